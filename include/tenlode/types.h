/*
 * Every stored type, with nothing left out: records read and written whole, enums, sequences and
 * references. The rules of tenlode.h hold here too.
 */
#ifndef TENLODE_TYPES_H
#define TENLODE_TYPES_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Describing and building types ----------------------------------------------------------- */

typedef enum tenlode_class {
    TENLODE_CLASS_INTEGER = 1,
    TENLODE_CLASS_FLOAT = 2,
    TENLODE_CLASS_COMPLEX = 3, /* two floats of the type `base` */
    TENLODE_CLASS_STRING = 4,
    TENLODE_CLASS_BITFIELD = 5,
    TENLODE_CLASS_OPAQUE = 6,
    TENLODE_CLASS_TIME = 7, /* an integer with a unit */
    TENLODE_CLASS_ENUM = 8, /* labels for integers of the type `base`; a bool is one */
    TENLODE_CLASS_RECORD = 9,
    TENLODE_CLASS_ARRAY = 10,    /* a fixed shape of the type `base` */
    TENLODE_CLASS_SEQUENCE = 11, /* any number of the type `base` */
    TENLODE_CLASS_REFERENCE = 12
} tenlode_class;

typedef enum tenlode_reference_form {
    TENLODE_REFERENCE_NODE = 0,   /* in memory: a tenlode_reference */
    TENLODE_REFERENCE_OBJECT = 1, /* stored: to an object */
    TENLODE_REFERENCE_REGION = 2, /* stored: to part of a tensor */
    TENLODE_REFERENCE_ANY = 3     /* stored, since HDF5 1.12: also to attributes and other files */
} tenlode_reference_form;

typedef struct tenlode_field {
    const char *name;
    uint32_t offset; /* offset + type->size lies within one record */
    const tenlode_type *type;
} tenlode_field;

typedef struct tenlode_label {
    const char *name;
    uint64_t bits; /* the stored integer, zero-extended */
} tenlode_label;

/* Where the bits of a number are, counted from the lowest. */
typedef struct tenlode_bits {
    uint32_t offset;
    uint32_t precision;
    uint32_t is_signed;     /* integers */
    uint32_t sign_position; /* from here on, floats */
    uint32_t exponent_position;
    uint32_t exponent_size;
    uint32_t mantissa_position;
    uint32_t mantissa_size;
    uint32_t exponent_bias;
    uint32_t normalisation; /* the mantissa's top bit: 0 is stored, 1 is stored and set, 2 is not */
    uint32_t padding;       /* unused bits that are ones: 1 the low, 2 the high, 4 those between */
    uint32_t is_vax_order;
} tenlode_bits;

/*
 * A type is a tree. Only tenlode makes one, so the struct may grow at its end. The fields up to
 * `charset` are the view that tenlode_info gives, in which an element is `items` items of `dtype`.
 * An array repeats all fields of its `base` but its class, its size and its axes.
 */
struct tenlode_type {
    tenlode_dtype dtype; /* TENLODE_OTHER: a sequence, a reference, or what no C type holds */
    tenlode_flavor flavor;
    uint32_t size;      /* items * item_size, at least 1 */
    uint32_t item_size; /* a record's includes its padding */
    uint32_t items;     /* the product of `shape` */
    uint32_t rank;      /* axes of array types, outermost first, then an opaque type's size */
    const uint64_t *shape;
    uint8_t big_endian;
    uint8_t is_odd; /* a number whose `bits` are not those of `dtype`, to which it is widened */
    tenlode_padding padding;
    tenlode_charset charset;

    tenlode_class type_class;
    const tenlode_type *base;
    uint32_t field_count;
    uint32_t label_count;
    const tenlode_field *fields;
    const tenlode_label *labels;
    const tenlode_bits *bits;      /* of an odd number, else NULL */
    const char *const *part_names; /* of a complex that is stored as two fields, else NULL */
    const char *tag;               /* of an opaque type */
    const char *unit; /* of a time, as NumPy spells it ("M8[ns]", "m8[s]"); NULL: HDF5's class */
    tenlode_reference_form reference_form;
    tenlode_padding terminator; /* the padding that a variable-length string is marked with */
    const char *note;           /* of TENLODE_OTHER: what it is; of a record: what it lacks */
};

/* What to build. Each class takes the fields that name it. */
typedef struct tenlode_type_spec {
    uint32_t struct_size;
    tenlode_class type_class; /* 0: that of `dtype` */
    tenlode_dtype dtype;      /* numbers, bitfield, time; also stands in for a NULL `base` */
    tenlode_byte_order byte_order;
    uint32_t size; /* fixed-length string, opaque, odd number; record (0: its fields, packed) */
    tenlode_padding padding;
    tenlode_charset charset;
    tenlode_reference_form reference_form;
    const tenlode_type *base;
    const uint64_t *shape; /* array */
    const tenlode_field *fields;
    const tenlode_label *labels;
    uint32_t count;           /* of axes, fields or labels */
    tenlode_flavor flavor;    /* complex: TENLODE_FLAVOR_NATIVE_COMPLEX for the class of HDF5 2 */
    const tenlode_bits *bits; /* of an odd number, in place of `dtype` */
    const char *const *part_names; /* complex; NULL: "r" and "i" */
    const char *tag;
    const char *unit;
    tenlode_padding terminator; /* variable-length string; 0: TENLODE_NULL_TERMINATED */
    uint32_t reserved;
} tenlode_type_spec;
#define TENLODE_TYPE_SPEC(...)                                                                     \
    ((tenlode_type_spec){.struct_size = sizeof(tenlode_type_spec), __VA_ARGS__})

/*
 * The static type of a dtype in memory, or NULL for a record. That of TENLODE_STRING is
 * tenlode_text.
 */
TENLODE_API const tenlode_type *tenlode_type_of(tenlode_dtype dtype);

/* The static type of tenlode_reference. */
TENLODE_API const tenlode_type *tenlode_reference_type(void);

/* Each of these three gives a type in one allocation of its own: release it with tenlode_free(). */
TENLODE_CALL tenlode_type_make(const tenlode_type_spec *spec, tenlode_type **out,
                               tenlode_error *err);

/* The stored type of a tensor, attribute, field or committed type. */
TENLODE_CALL tenlode_describe_type(tenlode_node at, const char *path, tenlode_type **out,
                                   tenlode_error *err);

/*
 * A type in which the values of `stored` can be held in memory: in the host's byte order, with
 * tenlode_text, tenlode_sequence and tenlode_reference, and with fields aligned as in a C struct.
 * Odd numbers are widened to their dtype. A fixed-length string stays one.
 */
TENLODE_CALL tenlode_type_for_memory(const tenlode_type *stored, tenlode_type **out,
                                     tenlode_error *err);

/* Whether two types are the same in every respect. */
TENLODE_API int32_t tenlode_types_equal(const tenlode_type *a, const tenlode_type *b);

/* Stores a type under a name, which must be free. Share it by `type_path` when writing. */
TENLODE_CALL tenlode_commit_type(tenlode_node at, const char *path, const tenlode_type *type,
                                 tenlode_error *err);

/* ---- Sequences and references in memory ------------------------------------------------------ */

typedef struct tenlode_sequence {
    const void *items;
    uint64_t count;
} tenlode_sequence;

/* Along one axis: `count` blocks of `block` indices each, whose starts are `stride` apart. */
typedef struct tenlode_span {
    uint64_t start;
    uint64_t stride;
    uint64_t count; /* in a virtual tensor, this or `block` may be TENLODE_UNLIMITED */
    uint64_t block;
} tenlode_span;

typedef enum tenlode_region_kind {
    TENLODE_REGION_ALL = 0,
    TENLODE_REGION_NONE = 1,
    TENLODE_REGION_POINTS = 2, /* `count` points of `rank` indices each, in their own order */
    TENLODE_REGION_SLABS = 3   /* `count` slabs of `rank` spans each, which do not overlap */
} tenlode_region_kind;

/* Some elements of a tensor. Those of slabs count in the tensor's row-major order. */
typedef struct tenlode_region {
    tenlode_region_kind kind;
    uint32_t rank;
    uint64_t count;
    const uint64_t *points;
    const tenlode_span *spans;
} tenlode_region;

/* All zeros is a reference to nothing. One is written from a node of the same file. */
typedef struct tenlode_reference {
    tenlode_node node;            /* its `file` is NULL if it leads nowhere */
    const tenlode_region *region; /* or NULL */
    uint32_t is_dangling;         /* it led to an object that is gone */
    uint32_t reserved;
} tenlode_reference;

/* ---- Reading and writing by type ------------------------------------------------------------- */

/*
 * Reads `count` elements of `type` into `dst`, in one pass and by the cast rules. The fields of a
 * record are matched by name: each of `type` must be stored, and the others are passed over. Enums
 * are matched by label. With the stored type itself, elements without handles come as stored.
 *
 * Here an array type belongs to the element: `count` and the slice are of the tensor's own axes.
 * Strings, sequences and regions point into *memory, one allocation: release it with
 * tenlode_free(). `memory` may be NULL if `type` has none of them.
 */
TENLODE_CALL tenlode_read_typed(tenlode_node at, const char *path, const tenlode_type *type,
                                void *dst, uint64_t count, const tenlode_read_options *options,
                                void **memory, tenlode_error *err);

/* The fill value of a tensor, as one element that is read in the same way. */
TENLODE_CALL tenlode_read_fill(tenlode_node at, const char *path, const tenlode_type *type,
                               void *dst, void **memory, tenlode_error *err);

/* Sequences in one allocation: release the struct with tenlode_free(). */
typedef struct tenlode_sequences {
    uint64_t count;
    const uint64_t *lengths;
    uint64_t item_count;
    const void *items; /* those of all sequences, end to end */
} tenlode_sequences;

/* Reads a tensor, attribute or field of sequences, with their items as `item_type`. */
TENLODE_CALL tenlode_read_sequences(tenlode_node at, const char *path,
                                    const tenlode_type *item_type,
                                    const tenlode_read_options *options, tenlode_sequences **out,
                                    tenlode_error *err);

/* Elements of any type in the caller's memory. `data` may be NULL, as for tenlode_define(). */
typedef struct tenlode_elements {
    const tenlode_type *type;
    uint32_t rank;
    const uint64_t *shape;
    const void *data;
} tenlode_elements;

/*
 * As tenlode_write() and tenlode_write_attr(); the options' `fill` has the elements' type. Unless
 * the options name a stored type, a new value gets that of the elements. Writing into existing
 * records changes the fields that the elements have, and keeps the others.
 */
TENLODE_CALL tenlode_write_typed(tenlode_node at, const char *path,
                                 const tenlode_elements *elements,
                                 const tenlode_write_options *options, tenlode_error *err);
TENLODE_CALL tenlode_write_attr_typed(tenlode_node at, const char *path, const char *name,
                                      const tenlode_elements *elements,
                                      const tenlode_write_options *options, tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
