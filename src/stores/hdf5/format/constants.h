/* The numbers of the HDF5 file format. Sections are those of its specification, version 4.0. */
#ifndef TENLODE_STORES_HDF5_FORMAT_CONSTANTS_H
#define TENLODE_STORES_HDF5_FORMAT_CONSTANTS_H

#include <stdint.h>

#include "tenlode/tenlode.h"

/* An address that leads nowhere, and an extent with no limit: all ones, at any width. */
#define HDF5_UNDEFINED UINT64_MAX

#define HDF5_MAGIC_SIZE 4
#define HDF5_CHECKSUM_SIZE 4

#define HDF5_MAGIC_HEADER "OHDR"
#define HDF5_MAGIC_CONTINUATION "OCHK"
#define HDF5_MAGIC_BTREE1 "TREE"
#define HDF5_MAGIC_SYMBOL_NODE "SNOD"
#define HDF5_MAGIC_LOCAL_HEAP "HEAP"
#define HDF5_MAGIC_GLOBAL_HEAP "GCOL"
#define HDF5_MAGIC_BTREE2_HEADER "BTHD"
#define HDF5_MAGIC_BTREE2_INTERNAL "BTIN"
#define HDF5_MAGIC_BTREE2_LEAF "BTLF"
#define HDF5_MAGIC_FRACTAL_HEADER "FRHP"
#define HDF5_MAGIC_FRACTAL_DIRECT "FHDB"
#define HDF5_MAGIC_FRACTAL_INDIRECT "FHIB"
#define HDF5_MAGIC_FIXED_HEADER "FAHD"
#define HDF5_MAGIC_FIXED_DATA "FADB"
#define HDF5_MAGIC_EXTENSIBLE_HEADER "EAHD"
#define HDF5_MAGIC_EXTENSIBLE_INDEX "EAIB"
#define HDF5_MAGIC_EXTENSIBLE_SECONDARY "EASB"
#define HDF5_MAGIC_EXTENSIBLE_DATA "EADB"
#define HDF5_MAGIC_SHARED_TABLE "SMTB"

/* II.A: the status flags of a version 3 superblock. */
enum { HDF5_STATUS_WRITING = 1 << 0, HDF5_STATUS_SWMR_WRITING = 1 << 2 };

/* III.A.1: a node has room for 2K entries. These hold unless the superblock says otherwise. */
enum { HDF5_GROUP_LEAF_K = 4, HDF5_GROUP_INTERNAL_K = 16, HDF5_CHUNK_INTERNAL_K = 32 };
enum { HDF5_BTREE1_GROUP = 0, HDF5_BTREE1_CHUNKS = 1 };

/* III.A.2 */
enum {
    HDF5_BTREE2_HUGE_OBJECTS = 1,
    HDF5_BTREE2_FILTERED_HUGE_OBJECTS = 2,
    HDF5_BTREE2_LINK_NAMES = 5,
    HDF5_BTREE2_ATTR_NAMES = 8,
    HDF5_BTREE2_CHUNKS = 10,
    HDF5_BTREE2_FILTERED_CHUNKS = 11
};

/* III.C: what the scratch pad of a symbol table entry holds. */
enum { HDF5_CACHE_NOTHING = 0, HDF5_CACHE_GROUP = 1, HDF5_CACHE_SOFT_LINK = 2 };
#define HDF5_SCRATCH_PAD_SIZE 16

/* III.D: ends the free list of a local heap. libhdf5 uses this, not the undefined address. */
#define HDF5_LOCAL_HEAP_NO_FREE 1

/* III.E */
#define HDF5_GLOBAL_HEAP_MIN_SIZE 4096

/* IV.A.1.b: the flags of a version 2 object header. */
enum {
    HDF5_HEADER_SIZE_WIDTH = 3, /* log2 of the bytes that give the size of the first block */
    HDF5_HEADER_ORDER_TRACKED = 1 << 2,
    HDF5_HEADER_ORDER_INDEXED = 1 << 3,
    HDF5_HEADER_HAS_PHASES = 1 << 4,
    HDF5_HEADER_HAS_TIMES = 1 << 5
};

/* IV.A.2 */
enum {
    HDF5_MESSAGE_NIL = 0x00,
    HDF5_MESSAGE_DATASPACE = 0x01,
    HDF5_MESSAGE_LINK_INFO = 0x02,
    HDF5_MESSAGE_DATATYPE = 0x03,
    HDF5_MESSAGE_OLD_FILL = 0x04,
    HDF5_MESSAGE_FILL = 0x05,
    HDF5_MESSAGE_LINK = 0x06,
    HDF5_MESSAGE_EXTERNAL_FILES = 0x07,
    HDF5_MESSAGE_LAYOUT = 0x08,
    HDF5_MESSAGE_GROUP_INFO = 0x0a,
    HDF5_MESSAGE_PIPELINE = 0x0b,
    HDF5_MESSAGE_ATTRIBUTE = 0x0c,
    HDF5_MESSAGE_COMMENT = 0x0d,
    HDF5_MESSAGE_SHARED_TABLE = 0x0f,
    HDF5_MESSAGE_CONTINUATION = 0x10,
    HDF5_MESSAGE_SYMBOL_TABLE = 0x11,
    HDF5_MESSAGE_BTREE_K = 0x13,
    HDF5_MESSAGE_DRIVER_INFO = 0x14,
    HDF5_MESSAGE_ATTR_INFO = 0x15,
    HDF5_MESSAGE_REFERENCE_COUNT = 0x16,
    HDF5_MESSAGE_FILE_SPACE = 0x17,
    HDF5_MESSAGE_CACHE_IMAGE = 0x18,
    HDF5_MESSAGE_TYPES
};

enum {
    HDF5_MESSAGE_IS_CONSTANT = 1 << 0,
    HDF5_MESSAGE_IS_SHARED = 1 << 1,
    HDF5_MESSAGE_NEVER_SHARED = 1 << 2,
    HDF5_MESSAGE_MUST_BE_KNOWN_TO_WRITE = 1 << 3,
    HDF5_MESSAGE_MARK_IF_UNKNOWN = 1 << 4,
    HDF5_MESSAGE_WAS_UNKNOWN = 1 << 5,
    HDF5_MESSAGE_IS_SHAREABLE = 1 << 6,
    HDF5_MESSAGE_MUST_BE_KNOWN = 1 << 7
};

/* IV.A.2.b */
enum { HDF5_SPACE_SCALAR = 0, HDF5_SPACE_SIMPLE = 1, HDF5_SPACE_NULL = 2 };
enum { HDF5_SPACE_HAS_MAXIMUM = 1 << 0 };

/* IV.A.2.d */
enum {
    HDF5_CLASS_INTEGER = 0,
    HDF5_CLASS_FLOAT = 1,
    HDF5_CLASS_TIME = 2,
    HDF5_CLASS_STRING = 3,
    HDF5_CLASS_BITFIELD = 4,
    HDF5_CLASS_OPAQUE = 5,
    HDF5_CLASS_COMPOUND = 6,
    HDF5_CLASS_REFERENCE = 7,
    HDF5_CLASS_ENUM = 8,
    HDF5_CLASS_VARIABLE = 9,
    HDF5_CLASS_ARRAY = 10,
    HDF5_CLASS_COMPLEX = 11
};

/* The bit field of a number's type. */
enum { HDF5_TYPE_BIG_ENDIAN = 1 << 0, HDF5_TYPE_SIGNED = 1 << 3, HDF5_TYPE_VAX_ORDER = 1 << 6 };
enum { HDF5_PAD_NULL_TERMINATED = 0, HDF5_PAD_NULLS = 1, HDF5_PAD_SPACES = 2 };
enum { HDF5_CHARSET_ASCII = 0, HDF5_CHARSET_UTF8 = 1 };
enum { HDF5_VARIABLE_SEQUENCE = 0, HDF5_VARIABLE_STRING = 1 };
enum { HDF5_COMPLEX_FORM = 7, HDF5_COMPLEX_RECTANGULAR = 1 };
enum {
    HDF5_REFERENCE_OLD_OBJECT = 0,
    HDF5_REFERENCE_OLD_REGION = 1,
    HDF5_REFERENCE_TO_OBJECT = 2,
    HDF5_REFERENCE_TO_REGION = 3,
    HDF5_REFERENCE_TO_ATTR = 4
};
enum { HDF5_MANTISSA_PLAIN = 0, HDF5_MANTISSA_TOP_SET = 1, HDF5_MANTISSA_TOP_IMPLIED = 2 };

/* The fields of a float, in bits. The mantissa starts at 0, and the exponent follows it. */
typedef struct hdf5_float_layout {
    uint8_t size; /* in bytes */
    uint8_t precision;
    uint8_t sign_position;
    uint8_t exponent_size;
    uint8_t mantissa_size;
    uint8_t normalisation; /* HDF5_MANTISSA_... */
    uint32_t exponent_bias;
} hdf5_float_layout;

/* `dtype` is a float. TENLODE_LONG_DOUBLE has the host's layout. */
const hdf5_float_layout *hdf5_float_layout_of(tenlode_dtype dtype);

/* IV.A.2.f */
enum { HDF5_ALLOCATE_EARLY = 1, HDF5_ALLOCATE_LATE = 2, HDF5_ALLOCATE_INCREMENTAL = 3 };
enum { HDF5_FILL_ON_ALLOCATION = 0, HDF5_FILL_NEVER = 1, HDF5_FILL_IF_SET = 2 };
enum { HDF5_FILL_IS_UNDEFINED = 1 << 4, HDF5_FILL_HAS_VALUE = 1 << 5 };

/* IV.A.2.g */
enum { HDF5_LINK_HARD = 0, HDF5_LINK_SOFT = 1, HDF5_LINK_EXTERNAL = 64 };
enum {
    HDF5_LINK_NAME_WIDTH = 3, /* log2 of the bytes that give the size of the name */
    HDF5_LINK_HAS_ORDER = 1 << 2,
    HDF5_LINK_HAS_KIND = 1 << 3,
    HDF5_LINK_HAS_CHARSET = 1 << 4
};

/* IV.A.2.i */
enum {
    HDF5_LAYOUT_COMPACT = 0,
    HDF5_LAYOUT_CONTIGUOUS = 1,
    HDF5_LAYOUT_CHUNKED = 2,
    HDF5_LAYOUT_VIRTUAL = 3
};
enum { HDF5_CHUNKS_EDGES_UNFILTERED = 1 << 0, HDF5_CHUNKS_SINGLE_FILTERED = 1 << 1 };
enum {
    HDF5_INDEX_BTREE1 = 0, /* implied by layout messages before version 4 */
    HDF5_INDEX_SINGLE = 1,
    HDF5_INDEX_IMPLICIT = 2,
    HDF5_INDEX_FIXED_ARRAY = 3,
    HDF5_INDEX_EXTENSIBLE_ARRAY = 4,
    HDF5_INDEX_BTREE2 = 5
};

/* IV.A.2.l, and The HDF Group's register of filters. */
enum {
    HDF5_FILTER_FIRST_NAMED = 256 /* from here on, a version 2 message stores the name */
};
enum { HDF5_FILTER_IS_OPTIONAL = 1 << 0 };
#define HDF5_MAX_FILTERS 32

/* IV.A.2.m */
enum { HDF5_ATTR_TYPE_SHARED = 1 << 0, HDF5_ATTR_SPACE_SHARED = 1 << 1 };

#endif
