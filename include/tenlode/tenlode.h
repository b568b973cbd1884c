/*
 * tenlode: typed tensors and their attributes in HDF5, ADIOS2 and NumPy files.
 *
 * Rules that hold for every call:
 * - It returns a status, and on failure fills `err` with "FILE: PATH: cause". `err` and every
 *   `options` may be NULL. A failed call leaves nothing to free.
 * - It names its object by a node `at` and a `path`. A path that starts with '/' starts at the
 *   root; NULL, "" and "." mean `at` itself. Soft and external links on the way are followed.
 * - Elements are dense and row-major, in the host's byte order.
 * - Option structs start with their own size, zero means "default" in every field, and fields are
 *   only ever appended. In C, build one with its macro: &TENLODE_READ_OPTIONS(.cast = ...).
 * - Threads may share a file opened with TENLODE_READ. A walk, a file open for writing and a file
 *   that is being stepped through belong to one thread at a time.
 */
#ifndef TENLODE_TENLODE_H
#define TENLODE_TENLODE_H

#include <stddef.h>
#include <stdint.h>

#include "tenlode/limits.h"

#define TENLODE_VERSION "0.1.0"

#if defined(__GNUC__)
#define TENLODE_API __attribute__((visibility("default")))
#define TENLODE_NODISCARD __attribute__((warn_unused_result))
#else
#define TENLODE_API
#define TENLODE_NODISCARD
#endif
#define TENLODE_CALL TENLODE_API TENLODE_NODISCARD tenlode_status

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum tenlode_status {
    TENLODE_OK = 0,
    TENLODE_ERR_ARGUMENT = 1,    /* the call itself is wrong */
    TENLODE_ERR_NOT_FOUND = 2,   /* no such file, object, attribute, field or step */
    TENLODE_ERR_EXISTS = 3,      /* the name is taken */
    TENLODE_ERR_FORMAT = 4,      /* not the kind of file, or the layout, that the call needs */
    TENLODE_ERR_CORRUPT = 5,     /* damaged or cut short */
    TENLODE_ERR_UNSUPPORTED = 6, /* valid, but this store or this build cannot do it */
    TENLODE_ERR_TYPE = 7,        /* a group for a tensor, a string for a number, ... */
    TENLODE_ERR_SHAPE = 8,       /* a count, shape or slice does not match */
    TENLODE_ERR_RANGE = 9,       /* a value would not survive the cast */
    TENLODE_ERR_BUSY = 10,       /* another process or handle holds the file */
    TENLODE_ERR_RECOVER = 11,    /* a commit was interrupted: see tenlode_recover() */
    TENLODE_ERR_IO = 12,         /* the system refused: permission, a full disk, ... */
    TENLODE_ERR_MEMORY = 13,
    TENLODE_ERR_LIMIT = 14,   /* past a limit of tenlode/limits.h */
    TENLODE_ERR_OUTSIDE = 15, /* the file names another one outside its folder tree */
    TENLODE_ERR_TIMEOUT = 16,
    TENLODE_ERR_CANCELLED = 17, /* a callback asked to stop */
    TENLODE_ERR_STALE = 18,     /* a writer has overtaken this reader: see tenlode_refresh() */
    TENLODE_ERR_IN_USE = 19     /* something else in the file needs it: see tenlode/guard.h */
} tenlode_status;

/* Written only on failure. Names in `message` are the file's own bytes: escape them to print. */
typedef struct tenlode_error {
    tenlode_status status;
    uint32_t cause; /* message + cause is the message without its "FILE: PATH: " */
    char message[1016];
} tenlode_error;

/* A static word such as "corrupt". */
TENLODE_API const char *tenlode_status_name(tenlode_status status);

/* TENLODE_VERSION of the library that is running. */
TENLODE_API const char *tenlode_version(void);

/* Releases memory that a call handed over. NULL is fine. */
TENLODE_API void tenlode_free(void *memory);

/* ---- Types ----------------------------------------------------------------------------------- */

typedef enum tenlode_dtype {
    TENLODE_NO_DTYPE = 0,
    TENLODE_BOOL = 1, /* one byte, 0 or 1 */
    TENLODE_I8 = 2,
    TENLODE_I16 = 3,
    TENLODE_I32 = 4,
    TENLODE_I64 = 5,
    TENLODE_U8 = 6,
    TENLODE_U16 = 7,
    TENLODE_U32 = 8,
    TENLODE_U64 = 9,
    TENLODE_F16 = 10,  /* IEEE half, as the bits in a uint16_t */
    TENLODE_BF16 = 11, /* bfloat16, as the bits in a uint16_t */
    TENLODE_F32 = 12,
    TENLODE_F64 = 13,
    TENLODE_LONG_DOUBLE = 14,
    TENLODE_C64 = 15,    /* two floats: real, imaginary */
    TENLODE_C128 = 16,   /* two doubles */
    TENLODE_STRING = 17, /* tenlode_text */
    TENLODE_RECORD = 18, /* read one field at a time, or whole: see tenlode/types.h */
    TENLODE_OTHER = 19   /* references, sequences, ...: see tenlode/types.h */
} tenlode_dtype;

/* A static name such as "float32". */
TENLODE_API const char *tenlode_dtype_name(tenlode_dtype dtype);

/* The dtype with that name, in any letter case, or TENLODE_NO_DTYPE. */
TENLODE_API tenlode_dtype tenlode_dtype_named(const char *name);

/* Bytes of one element in memory; 0 for a record or TENLODE_OTHER. */
TENLODE_API size_t tenlode_dtype_size(tenlode_dtype dtype);

/* What a conversion may do to a value. Anything more is TENLODE_ERR_RANGE. */
typedef enum tenlode_cast_rule {
    TENLODE_CAST_DEFAULT = 0, /* a float may round to a narrower float, but never to infinity */
    TENLODE_CAST_EXACT = 1,   /* nothing */
    TENLODE_CAST_ROUND = 2,   /* any number may round to the nearest one (ties to even) in range */
    TENLODE_CAST_SATURATE = 3 /* it may also clamp to the range; NaN still fits no integer */
} tenlode_cast_rule;

/* Converts `count` numbers between buffers that do not overlap. */
TENLODE_CALL tenlode_cast(tenlode_dtype from, const void *src, tenlode_dtype to, void *dst,
                          uint64_t count, tenlode_cast_rule rule, tenlode_error *err);

/* A string of `size` bytes. Those that tenlode hands out have a NUL after the last byte. */
typedef struct tenlode_text {
    const char *bytes;
    uint64_t size;
} tenlode_text;

/* Strings in one allocation: release the struct with tenlode_free(). */
typedef struct tenlode_texts {
    uint64_t count;
    const tenlode_text *items;
} tenlode_texts;

/* `count` indices of one axis, from `start`, `step` apart (0 counts as 1). */
typedef struct tenlode_range {
    uint64_t start;
    uint64_t count; /* or TENLODE_TO_END */
    uint64_t step;
} tenlode_range;
#define TENLODE_TO_END UINT64_MAX

/* ---- Files ----------------------------------------------------------------------------------- */

typedef struct tenlode_file tenlode_file;

typedef enum tenlode_mode {
    TENLODE_READ = 0,
    TENLODE_CREATE = 1,  /* a new file; TENLODE_ERR_EXISTS if the name is taken */
    TENLODE_REPLACE = 2, /* a new file, which takes an old one's place at the first commit */
    TENLODE_UPDATE = 3,  /* an existing file; for ADIOS2, further steps */
    TENLODE_UPDATE_OR_CREATE = 4 /* TENLODE_UPDATE if the file exists, else TENLODE_CREATE */
} tenlode_mode;

typedef enum tenlode_format {
    TENLODE_FORMAT_AUTO = 0, /* an existing file's content; a new one's extension, else HDF5 */
    TENLODE_FORMAT_HDF5 = 1,
    TENLODE_FORMAT_NPY = 2, /* one tensor, at /data */
    TENLODE_FORMAT_NPZ = 3,
    TENLODE_FORMAT_BP4 = 4,
    TENLODE_FORMAT_BP5 = 5,
    TENLODE_FORMAT_SST = 6
} tenlode_format;

/* Which code reads or writes an HDF5 file. */
typedef enum tenlode_backend {
    TENLODE_BACKEND_AUTO = 0,   /* our own, handing over to libhdf5 what that does not support */
    TENLODE_BACKEND_DIRECT = 1, /* our own alone */
    TENLODE_BACKEND_LIBHDF5 = 2
} tenlode_backend;

/* How an ADIOS2 file holds attributes. Reading detects it. */
typedef enum tenlode_attr_layout {
    TENLODE_ATTRS_DEFAULT = 0,  /* native, unless OPENPMD_NEW_ATTRIBUTE_LAYOUT=1 is set */
    TENLODE_ATTRS_NATIVE = 1,   /* ADIOS attributes: openPMD's schema 0 */
    TENLODE_ATTRS_VARIABLES = 2 /* ADIOS variables: schema 20210209 */
} tenlode_attr_layout;

enum {
    TENLODE_OPEN_NO_SYNC = 1 << 0,       /* scratch data: commits survive a kill, not a power cut */
    TENLODE_OPEN_IGNORE_WRITER = 1 << 1, /* read a file that a writer holds, or left marked open */
    TENLODE_OPEN_ALLOW_OUTSIDE = 1 << 2, /* follow references out of the file's folder tree */
    TENLODE_OPEN_NO_WAIT = 1 << 3,       /* a stream's writer starts without a reader */
    TENLODE_OPEN_DROP_STEPS = 1 << 4,    /* a stream's writer drops steps when its queue is full */
    TENLODE_OPEN_MPI = 1 << 5,           /* `mpi_comm` is set: see tenlode/mpi.h */
    TENLODE_OPEN_WHOLE = 1 << 6,         /* a new BP file appears at a commit, not at a step */
    TENLODE_OPEN_FILL_MISSING = 1 << 7,  /* a missing virtual source is fill values, not an error */
    TENLODE_OPEN_TIMED_WAIT = 1 << 8     /* a stream's writer waits only `timeout` for a reader */
};

/*
 * What an HDF5 object keeps the creation order of. For a new object, 0 means "as the group above
 * it", which netCDF needs in order to append.
 */
enum {
    TENLODE_ORDER_LINKS = 1 << 0,
    TENLODE_ORDER_ATTRS = 1 << 1,
    TENLODE_ORDER_NONE = 1 << 2 /* for a new object: neither, whatever the group above it does */
};

/*
 * An HDF5 file in storage of the caller's. Each callback runs on the thread that called tenlode,
 * moves all `size` bytes, and returns 0 or an errno. A reader needs only `size` and `read`.
 */
typedef struct tenlode_io {
    uint32_t struct_size;
    uint32_t reserved;
    void *context;
    int32_t (*size)(void *context, uint64_t *size);
    int32_t (*read)(void *context, uint64_t offset, void *dst, uint64_t size);
    int32_t (*write)(void *context, uint64_t offset, const void *src, uint64_t size);
    int32_t (*truncate)(void *context, uint64_t size);
    int32_t (*sync)(void *context); /* may be NULL */
} tenlode_io;
#define TENLODE_IO(...) ((tenlode_io){.struct_size = sizeof(tenlode_io), __VA_ARGS__})

typedef struct tenlode_open_options {
    uint32_t struct_size;
    uint32_t flags;   /* TENLODE_OPEN_... */
    uint32_t threads; /* most threads one call may use; 0: the cores available; 1: the caller's */
    tenlode_format format;
    tenlode_backend backend;
    tenlode_attr_layout attr_layout;
    uint64_t update_memory; /* most bytes of changes that an update holds in memory; 0: 64 MiB */
    uint64_t offset;        /* reading: the file is the `size` bytes from here in a larger one */
    uint64_t size;          /* 0: to the end */
    const void *image; /* reading: the file is a copy of these `size` bytes; `name` labels it */
    double timeout;    /* seconds that a stream's reader waits for its writer; 0: 30 */
    const char *parameters; /* for the ADIOS2 engine: "Key=Value,Key=Value" */
    int64_t mpi_comm;
    const tenlode_io *io;     /* the file is behind these callbacks; `name` labels it */
    const void *user_block;   /* a new HDF5 file starts with these bytes; NULL: zeros */
    uint64_t user_block_size; /* 0, or a power of two from 512 */
    uint32_t root_order;      /* TENLODE_ORDER_..., for the root of a new HDF5 file */
    uint32_t reserved;
    uint64_t cache_memory; /* most bytes that a file's threads cache between them; 0: 128 MiB */
    /*
     * Asked before each change, during a long commit, and just before a new file takes its name.
     * Anything but 0 gives TENLODE_ERR_CANCELLED, and the last commit stands. It must be quick.
     */
    int32_t (*cancel)(void *context);
    void *cancel_context;
} tenlode_open_options;
#define TENLODE_OPEN_OPTIONS(...)                                                                  \
    ((tenlode_open_options){.struct_size = sizeof(tenlode_open_options), __VA_ARGS__})

/*
 * Opens `name`. Release *out with tenlode_close() or tenlode_discard(); on failure it is NULL.
 * Readers share an HDF5 file and a writer has it alone, by the same locks as libhdf5's.
 */
TENLODE_CALL tenlode_open(const char *name, tenlode_mode mode, const tenlode_open_options *options,
                          tenlode_file **out, tenlode_error *err);

/*
 * Publishes everything written so far, all or nothing; a new file appears under its name.
 * Once a write has failed part-way (TENLODE_ERR_IO, TENLODE_ERR_MEMORY), so does every commit.
 */
TENLODE_CALL tenlode_commit(tenlode_file *file, tenlode_error *err);

/* Commits, then releases `file` whatever the result. It cannot fail on a reader or on NULL. */
TENLODE_API tenlode_status tenlode_close(tenlode_file *file, tenlode_error *err);

/* Releases `file` and abandons what was written since the last commit. NULL is fine. */
TENLODE_API void tenlode_discard(tenlode_file *file);

/*
 * Abandons what was written to an HDF5 file since its last commit, also after a failed write. The
 * file stays open, and nodes stay valid. No walk may be open.
 */
TENLODE_CALL tenlode_rollback(tenlode_file *file, tenlode_error *err);

/*
 * Rolls an interrupted commit back, and cuts off what a killed writer left past the end.
 * *rolled_back, if not NULL, is 0 when the file was whole.
 */
TENLODE_CALL tenlode_recover(const char *name, int32_t *rolled_back, tenlode_error *err);

/*
 * A hint that most of an HDF5 file is about to be read, in no particular order. It brings as much
 * as the first 512 MiB into the system's cache, at the speed of a plain read.
 */
TENLODE_API void tenlode_read_ahead(tenlode_file *file);

typedef enum tenlode_refresh_state {
    TENLODE_REFRESHED = 0, /* it now shows a newer commit */
    TENLODE_UNCHANGED = 1, /* the time ran out: ask again */
    TENLODE_NO_WRITER = 2  /* it shows the last commit, and nobody is writing the file */
} tenlode_refresh_state;

/*
 * Moves a reader that was opened with TENLODE_OPEN_IGNORE_WRITER to the newest commit, waiting
 * `timeout` seconds at most for one. No other thread may use the file meanwhile, and no walk be
 * open. Nodes stay valid. `state` may be NULL.
 */
TENLODE_CALL tenlode_refresh(tenlode_file *file, double timeout, tenlode_refresh_state *state,
                             tenlode_error *err);

/* The format of an existing file, from its content; TENLODE_ERR_FORMAT if it is none of ours. */
TENLODE_CALL tenlode_detect(const char *name, tenlode_format *format, tenlode_error *err);

/* The format that an extension such as ".npz" stands for, in any letter case, or ..._AUTO. */
TENLODE_API tenlode_format tenlode_format_for_name(const char *name);

/* What a file's store can hold or do. Anything else is TENLODE_ERR_UNSUPPORTED. */
enum {
    TENLODE_HAS_GROUPS = 1 << 0, /* groups of their own, so also empty ones */
    TENLODE_HAS_ATTRS = 1 << 1,
    TENLODE_HAS_LINKS = 1 << 2,
    TENLODE_HAS_STEPS = 1 << 3,
    TENLODE_HAS_SEEK = 1 << 4,     /* steps can be counted and sought: not a stream */
    TENLODE_HAS_PARALLEL = 1 << 5, /* threads that share the file read at the same time */
    TENLODE_HAS_RESIZE = 1 << 6    /* tensors grow and shrink on any axis, not just by rows */
};

typedef struct tenlode_file_info {
    const char *name; /* lent until the file is closed */
    tenlode_mode mode;
    tenlode_format format;
    tenlode_backend backend;         /* HDF5: the one in charge now */
    tenlode_attr_layout attr_layout; /* ADIOS2 */
    uint32_t capabilities;           /* TENLODE_HAS_... */
    uint32_t threads;
    uint64_t size; /* bytes on disk; 0 for a folder or a stream */
    uint64_t reserved[8];
} tenlode_file_info;

TENLODE_API void tenlode_describe_file(tenlode_file *file, tenlode_file_info *info);

/*
 * How often work went to libhdf5 for reason number `index` (from 0), or 0 past the last reason.
 * *reason is lent until the file is closed.
 */
TENLODE_API uint64_t tenlode_hand_overs(tenlode_file *file, uint32_t index, const char **reason);

/* The version of libhdf5, which this loads; TENLODE_ERR_UNSUPPORTED in a build without it. */
TENLODE_CALL tenlode_libhdf5_version(uint32_t version[3], tenlode_error *err);

/* ---- Finding and describing ------------------------------------------------------------------ */

/*
 * A group, tensor, attribute or field. Copy it freely; it is never closed, and lasts as long as
 * its file. Where objects come and go, by writes or steps, it means whatever is now at its path.
 */
typedef struct tenlode_node {
    tenlode_file *file;
    uint64_t opaque[15];
} tenlode_node;

typedef enum tenlode_kind {
    TENLODE_KIND_UNKNOWN = 0, /* an object that could not be read */
    TENLODE_KIND_GROUP = 1,
    TENLODE_KIND_TENSOR = 2,
    TENLODE_KIND_TYPE = 3, /* a committed datatype */
    TENLODE_KIND_LINK = 4, /* only from a walk */
    TENLODE_KIND_ATTR = 5
} tenlode_kind;

typedef enum tenlode_byte_order {
    TENLODE_HOST_ORDER = 0,
    TENLODE_LITTLE_ENDIAN = 1,
    TENLODE_BIG_ENDIAN = 2
} tenlode_byte_order;

/* How strings are stored: at their own length, or at a fixed one with this padding. */
typedef enum tenlode_padding {
    TENLODE_VARIABLE_LENGTH = 0,
    TENLODE_NULL_TERMINATED = 1,
    TENLODE_NULL_PADDED = 2,
    TENLODE_SPACE_PADDED = 3
} tenlode_padding;

/* A label only: bytes pass through unchanged. */
typedef enum tenlode_charset { TENLODE_UTF8 = 0, TENLODE_ASCII = 1 } tenlode_charset;

/* What the stored type says beyond its dtype. */
typedef enum tenlode_flavor {
    TENLODE_FLAVOR_PLAIN = 0,
    TENLODE_FLAVOR_ENUM = 1,           /* reads as its integer */
    TENLODE_FLAVOR_BITFIELD = 2,       /* reads as an unsigned integer */
    TENLODE_FLAVOR_OPAQUE = 3,         /* reads as uint8, with its size as one more axis */
    TENLODE_FLAVOR_NATIVE_COMPLEX = 4, /* HDF5 2's complex class, not a pair of fields */
    TENLODE_FLAVOR_TIME = 5            /* reads as a signed integer; its unit is in its type */
} tenlode_flavor;

typedef enum tenlode_layout {
    TENLODE_LAYOUT_AUTO = 0,
    TENLODE_LAYOUT_COMPACT = 1,
    TENLODE_LAYOUT_CONTIGUOUS = 2,
    TENLODE_LAYOUT_CHUNKED = 3,
    TENLODE_LAYOUT_VIRTUAL = 4
} tenlode_layout;

enum {
    TENLODE_FILTER_DEFLATE = 1 << 0,
    TENLODE_FILTER_SHUFFLE = 1 << 1,
    TENLODE_FILTER_FLETCHER32 = 1 << 2,
    TENLODE_FILTER_OTHER = 1 << 3
};

typedef struct tenlode_info {
    tenlode_kind kind;
    tenlode_dtype dtype;
    uint32_t rank;    /* 0 for a scalar; an array or opaque type adds its axes at the end */
    uint32_t is_null; /* a null dataspace: a type, but no shape and no elements */
    uint64_t count;   /* elements */
    uint64_t attr_count;
    uint32_t field_count;
    uint32_t string_size; /* bytes of a fixed-length string */
    tenlode_padding padding;
    tenlode_charset charset;
    tenlode_byte_order byte_order; /* as stored: never TENLODE_HOST_ORDER */
    tenlode_flavor flavor;
    tenlode_layout layout;
    uint32_t filters; /* TENLODE_FILTER_... */
    uint32_t deflate_level;
    uint32_t is_growable; /* the first axis can be appended to */
    uint64_t reserved[8];
    uint64_t shape[TENLODE_MAX_RANK]; /* the first `rank` are set */
    uint64_t chunk[TENLODE_MAX_RANK]; /* likewise, if chunked */
} tenlode_info;

TENLODE_API tenlode_node tenlode_root(tenlode_file *file);

TENLODE_CALL tenlode_find(tenlode_node at, const char *path, tenlode_node *out, tenlode_error *err);

/* The node of an attribute. Describe and read it like a tensor, with a NULL path. */
TENLODE_CALL tenlode_find_attr(tenlode_node at, const char *path, const char *name,
                               tenlode_node *out, tenlode_error *err);

/*
 * The node of one field of a record, which reads like a tensor of the record's shape, followed by
 * the field's own if it is an array. "a.b" is field b of field a, unless a field has that name.
 */
TENLODE_CALL tenlode_find_field(tenlode_node at, const char *path, const char *name,
                                tenlode_node *out, tenlode_error *err);

TENLODE_CALL tenlode_describe(tenlode_node at, const char *path, tenlode_info *info,
                              tenlode_error *err);

/* Writes the absolute path of a node's object as snprintf() would, and returns its length. */
TENLODE_API size_t tenlode_node_path(tenlode_node node, char *dst, size_t capacity);

/* Likewise the name of the attribute that a node stands for; that of any other node is "". */
TENLODE_API size_t tenlode_node_attr(tenlode_node node, char *dst, size_t capacity);

/* ---- Reading --------------------------------------------------------------------------------- */

/* Indices of one axis, in any order and with repeats. */
typedef struct tenlode_indices {
    const uint64_t *items;
    uint64_t count;
} tenlode_indices;

enum {
    /*
     * The lists have one length, and their items of one number make a point. In the result the
     * points take the place of the first axis that has a list, and the other such axes drop out.
     */
    TENLODE_READ_POINTS = 1
};

typedef struct tenlode_read_options {
    uint32_t struct_size;
    tenlode_cast_rule cast;
    const tenlode_range *slice; /* one range for each of the first `slice_rank` axes */
    const char *field;          /* as for tenlode_find_field() */
    uint32_t slice_rank;
    uint32_t reserved;
    /*
     * A list for each of the first `slice_rank` axes. One whose `items` are not NULL takes the
     * place of that axis's range; `slice` may then be NULL, for all of the other axes.
     */
    const tenlode_indices *indices;
    uint64_t flags;     /* TENLODE_READ_POINTS */
    uint64_t most_text; /* more bytes of strings and sequences are TENLODE_ERR_LIMIT; 0: 8 GiB */
} tenlode_read_options;
#define TENLODE_READ_OPTIONS(...)                                                                  \
    ((tenlode_read_options){.struct_size = sizeof(tenlode_read_options), __VA_ARGS__})

/* As tenlode_describe(), but with the shape and count of what a read with these options gives. */
TENLODE_CALL tenlode_describe_read(tenlode_node at, const char *path,
                                   const tenlode_read_options *options, tenlode_info *info,
                                   tenlode_error *err);

/*
 * Reads numbers into `dst` as `dtype`. `count` must be the number of elements of the tensor, or of
 * the slice. After a failure the content of `dst` is unspecified.
 */
TENLODE_CALL tenlode_read(tenlode_node at, const char *path, tenlode_dtype dtype, void *dst,
                          uint64_t count, const tenlode_read_options *options, tenlode_error *err);

/* Reads strings of any kind and shape, less their padding. Release *out with tenlode_free(). */
TENLODE_CALL tenlode_read_texts(tenlode_node at, const char *path,
                                const tenlode_read_options *options, tenlode_texts **out,
                                tenlode_error *err);

/*
 * Reads a value that is exactly one string, such as a scalar or shape (1, 1). Release *out with
 * tenlode_free(). One that holds a NUL is TENLODE_ERR_RANGE: use tenlode_read_texts().
 */
TENLODE_CALL tenlode_read_text(tenlode_node at, const char *path, char **out, tenlode_error *err);

/* The same three, for the attribute `name` of the object at `path`. */
TENLODE_CALL tenlode_read_attr(tenlode_node at, const char *path, const char *name,
                               tenlode_dtype dtype, void *dst, uint64_t count,
                               const tenlode_read_options *options, tenlode_error *err);
TENLODE_CALL tenlode_read_attr_texts(tenlode_node at, const char *path, const char *name,
                                     const tenlode_read_options *options, tenlode_texts **out,
                                     tenlode_error *err);
TENLODE_CALL tenlode_read_attr_text(tenlode_node at, const char *path, const char *name, char **out,
                                    tenlode_error *err);

/* Reads and decodes all that is stored of a tensor or attribute, in bounded memory. */
TENLODE_CALL tenlode_verify(tenlode_node at, const char *path, tenlode_error *err);

/*
 * The parts of a tensor that have storage: *count boxes that do not overlap, each `rank` ranges of
 * step 1 in *boxes. All elements outside them hold one fill value. Release *boxes with
 * tenlode_free().
 */
TENLODE_CALL tenlode_stored_boxes(tenlode_node at, const char *path, tenlode_range **boxes,
                                  uint64_t *count, tenlode_error *err);

/* ---- Walking --------------------------------------------------------------------------------- */

typedef struct tenlode_walk tenlode_walk;

enum {
    TENLODE_WALK_CHILDREN = 0,       /* the links of a group, in byte order of their names */
    TENLODE_WALK_RECURSIVE = 1 << 0, /* and theirs, parents first */
    TENLODE_WALK_SELF = 1 << 1,      /* first the object itself, which need not be a group */
    TENLODE_WALK_ANY_ORDER = 1 << 2, /* siblings as stored: the fastest, in the least memory */
    TENLODE_WALK_ATTRS = 1 << 3,     /* instead, the attributes of the object, in byte order */
    TENLODE_WALK_FIELDS = 1 << 4,    /* instead, the fields of a record, in their own order */
    TENLODE_WALK_VALUES = 1 << 5, /* with the `values` of small tensors: faster than reading each */
    TENLODE_WALK_NO_INFO = 1 << 6, /* children are not looked at: their kind is unknown, or link */
    TENLODE_WALK_CREATION_ORDER = 1
                                  << 7 /* links or attributes as they were made, if that is kept */
};

typedef enum tenlode_link_kind {
    TENLODE_LINK_HARD = 0,
    TENLODE_LINK_SOFT = 1,
    TENLODE_LINK_EXTERNAL = 2,
    TENLODE_LINK_CUSTOM = 3 /* user-defined: it cannot be followed */
} tenlode_link_kind;

/*
 * Links are not followed: a soft or external one has the kind TENLODE_KIND_LINK. So has, in a
 * recursive walk, a hard link to a group that was met before; its target is the earlier path.
 */
typedef struct tenlode_entry {
    const char *path; /* absolute; for an attribute or a field, that of its object */
    const char *name;
    const char *target;      /* of a link, else NULL */
    const char *target_file; /* of an external link, else NULL */
    uint32_t depth;          /* 0 for the object itself, 1 for its children, ... */
    tenlode_link_kind link;
    tenlode_node node; /* may be kept; that of a link stands for what the link leads to */
    tenlode_info info;
    /*
     * With TENLODE_WALK_VALUES, the elements of a child that holds up to 256 bytes of numbers, as
     * info.dtype. Else NULL, as when they cannot be read: tenlode_read() then tells why.
     */
    const void *values;
} tenlode_entry;

/* Release *out with tenlode_walk_close(), before the file. Do not change what is being walked. */
TENLODE_CALL tenlode_walk_open(tenlode_node at, const char *path, uint32_t flags,
                               tenlode_walk **out, tenlode_error *err);

/*
 * Lends the next entry until the next call; *entry is NULL at the end. Damage is an error, after
 * which the walk can go on: *entry is then the object that could not be read (of the kind
 * TENLODE_KIND_UNKNOWN), or NULL if it is the rest of a group's links that could not.
 */
TENLODE_CALL tenlode_walk_next(tenlode_walk *walk, const tenlode_entry **entry, tenlode_error *err);

/* Leaves out the children of the group that was just returned. */
TENLODE_API void tenlode_walk_skip(tenlode_walk *walk);

TENLODE_API void tenlode_walk_close(tenlode_walk *walk);

/* ---- Writing --------------------------------------------------------------------------------- */

/* Values in the caller's memory. Those of TENLODE_STRING are tenlode_text. */
typedef struct tenlode_tensor {
    tenlode_dtype dtype;
    uint32_t rank;
    const uint64_t *shape;
    const void *data;
} tenlode_tensor;

enum {
    TENLODE_WRITE_NEW = 1 << 0,      /* TENLODE_ERR_EXISTS rather than replace */
    TENLODE_WRITE_IN_PLACE = 1 << 1, /* into the existing tensor; a slice implies it */
    TENLODE_WRITE_APPEND = 1 << 2,   /* along the first axis: rows, or one row with an axis less */
    TENLODE_WRITE_GROWABLE = 1 << 3, /* a new tensor can be appended to; appending implies it */
    TENLODE_WRITE_NULL = 1 << 4,     /* a null dataspace: only the dtype counts */
    TENLODE_WRITE_NO_SHUFFLE = 1 << 5,
    TENLODE_WRITE_SHUFFLE = 1 << 6, /* even without deflate */
    TENLODE_WRITE_FLETCHER32 = 1 << 7
};

/* When storage gets the fill value. Whatever it says, tenlode never leaves old bytes in it. */
typedef enum tenlode_fill_time {
    TENLODE_FILL_IF_SET = 0,
    TENLODE_FILL_ALWAYS = 1,
    TENLODE_FILL_NEVER = 2
} tenlode_fill_time;

typedef struct tenlode_type tenlode_type;     /* see tenlode/types.h */
typedef struct tenlode_filter tenlode_filter; /* see tenlode/storage.h */

/* In a maximum shape, an axis without limit. */
#define TENLODE_UNLIMITED UINT64_MAX

/* The fields from `stored_dtype` on shape a new value; an existing one keeps its own. */
typedef struct tenlode_write_options {
    uint32_t struct_size;
    uint32_t flags; /* TENLODE_WRITE_... */
    tenlode_cast_rule cast;
    uint32_t slice_rank;
    const tenlode_range *slice; /* where in the existing tensor the elements go */
    tenlode_dtype stored_dtype; /* 0: the tensor's own */
    tenlode_byte_order byte_order;
    tenlode_padding padding;
    uint32_t string_size; /* implies fixed length; 0: the longest, and its terminator if any */
    tenlode_charset charset;
    tenlode_layout layout;
    const uint64_t *chunk; /* one extent for each axis; NULL: automatic */
    const void *fill;      /* one element of the tensor's dtype, for what is never written */
    const char *codec;     /* only for ADIOS2: an operator, "name" or "name:key=value,key=value" */
    uint32_t deflate; /* level 1 to 9, with shuffle; scalars and variable strings take no filter */
    uint32_t reserved;
    const tenlode_type *stored_type; /* in place of the fields from `stored_dtype` to `charset` */
    const char *type_path;         /* likewise: the committed type at this path, which is shared */
    const uint64_t *max_shape;     /* how far each axis may grow, or TENLODE_UNLIMITED */
    const char *filter;            /* in place of `deflate`: "zstd", "blosc:5", ... */
    const tenlode_filter *filters; /* or the whole list, in the order of encoding */
    uint32_t filter_count;
    tenlode_fill_time fill_time;
    uint32_t order; /* TENLODE_ORDER_... */
    uint32_t reserved_too;
} tenlode_write_options;
#define TENLODE_WRITE_OPTIONS(...)                                                                 \
    ((tenlode_write_options){.struct_size = sizeof(tenlode_write_options), __VA_ARGS__})

/*
 * Writes a tensor, and makes the groups above it. It replaces a tensor (with its attributes) or a
 * link of that name, never a group. A value that does not fit changes nothing.
 */
TENLODE_CALL tenlode_write(tenlode_node at, const char *path, const tenlode_tensor *tensor,
                           const tenlode_write_options *options, tenlode_error *err);

/* As tenlode_write(), but every element is the fill value until a slice is written over it. */
TENLODE_CALL tenlode_define(tenlode_node at, const char *path, tenlode_dtype dtype, uint32_t rank,
                            const uint64_t *shape, const tenlode_write_options *options,
                            tenlode_error *err);

/* Sets or replaces an attribute of an existing object. Slices and filters do not apply. */
TENLODE_CALL tenlode_write_attr(tenlode_node at, const char *path, const char *name,
                                const tenlode_tensor *tensor, const tenlode_write_options *options,
                                tenlode_error *err);

/* Shorthands for a scalar string. */
TENLODE_CALL tenlode_write_text(tenlode_node at, const char *path, const char *text,
                                const tenlode_write_options *options, tenlode_error *err);
TENLODE_CALL tenlode_write_attr_text(tenlode_node at, const char *path, const char *name,
                                     const char *text, const tenlode_write_options *options,
                                     tenlode_error *err);

/* Makes a group and those above it; one that exists is fine. `out` may be NULL. */
TENLODE_CALL tenlode_make_group(tenlode_node at, const char *path, tenlode_node *out,
                                tenlode_error *err);

/* Makes `path`, which must be free, a soft link to `target`, which need not exist. */
TENLODE_CALL tenlode_link(tenlode_node at, const char *path, const char *target,
                          tenlode_error *err);

/* Removes a tensor, a link (not its target) or a group with all that is below it. */
TENLODE_CALL tenlode_remove(tenlode_node at, const char *path, tenlode_error *err);
TENLODE_CALL tenlode_remove_attr(tenlode_node at, const char *path, const char *name,
                                 tenlode_error *err);

/* ---- Copying --------------------------------------------------------------------------------- */

enum {
    TENLODE_COPY_SHALLOW = 1 << 0,         /* a group's children, but not theirs */
    TENLODE_COPY_FOLLOW_SOFT = 1 << 1,     /* the object that a soft link leads to, not the link */
    TENLODE_COPY_FOLLOW_EXTERNAL = 1 << 2, /* likewise, for an external link */
    TENLODE_COPY_NEW = 1 << 3,             /* TENLODE_ERR_EXISTS if `to_path` is taken */
    TENLODE_COPY_NAN_GAPS = 1 << 4 /* from ADIOS2 to HDF5: floats that have no data read as NaN */
};

typedef struct tenlode_copy_options {
    uint32_t struct_size;
    uint32_t flags;   /* with `deflate`: TENLODE_WRITE_NO_SHUFFLE, TENLODE_WRITE_FLETCHER32 */
    uint32_t deflate; /* 0: each tensor keeps its chunks and filters */
    uint32_t reserved;
    const char *codec; /* as in tenlode_write_options */
    void *context;     /* for the callbacks, which may be NULL and must use neither file */
    /* Hears of what the target cannot hold. Non-zero leaves it out; zero fails the copy. */
    int32_t (*skip)(void *context, const tenlode_error *why);
    /* Hears of the objects and bytes copied so far. Non-zero cancels the copy. */
    int32_t (*progress)(void *context, uint64_t objects, uint64_t bytes);
    /*
     * Hears of what the copy holds in another form, such as the values of a virtual tensor, with
     * the status TENLODE_OK; and, with another status, of a scale that was not copied along.
     */
    void (*note)(void *context, const tenlode_error *what);
    const char *filter;         /* in place of `deflate`: as in tenlode_write_options, or "none" */
    const uint64_t *chunk;      /* a new chunk shape, for the tensors of `chunk_rank` axes */
    const char *const *exclude; /* patterns of paths to leave out, ended by NULL */
    const char *const *exclude_attrs; /* likewise, of the names of attributes */
    uint32_t chunk_rank;
    uint32_t scope; /* TENLODE_COPY_... */
} tenlode_copy_options;
#define TENLODE_COPY_OPTIONS(...)                                                                  \
    ((tenlode_copy_options){.struct_size = sizeof(tenlode_copy_options), __VA_ARGS__})

/*
 * Copies a tensor, or a group and all below it, in bounded memory. Only what has storage is copied:
 * see tenlode_stored_boxes(). Between HDF5 files, or within
 * one, everything comes along, and references lead to the copies. One that leads out of the copy
 * is offered to `skip`, which makes it null; within one file it stays. The user block and the
 * root's order are open options of the target. After a failure, discard the target.
 */
TENLODE_CALL tenlode_copy(tenlode_node from, const char *from_path, tenlode_node to,
                          const char *to_path, const tenlode_copy_options *options,
                          tenlode_error *err);

/* ---- Steps ----------------------------------------------------------------------------------- */

/*
 * An ADIOS2 file or stream is a sequence of steps, and every other call sees the current one. A
 * file opened for reading shows its first step at once; a writer begins a step at its first write
 * and ends it at a commit. Any other file counts as one step, so one loop reads them all.
 */
typedef enum tenlode_step_state {
    TENLODE_STEP_READY = 0,
    TENLODE_STEP_NOT_YET = 1, /* the time ran out: ask again */
    TENLODE_STEP_END = 2
} tenlode_step_state;

/* Moves to the next step, the first call to the first one, waiting `timeout` seconds at most. */
TENLODE_CALL tenlode_step_begin(tenlode_file *file, double timeout, tenlode_step_state *state,
                                tenlode_error *err);

/* A writer publishes the step; a reader lets go of it. A file without steps ignores it. */
TENLODE_CALL tenlode_step_end(tenlode_file *file, tenlode_error *err);

/* The number of complete steps. Not for a stream. */
TENLODE_CALL tenlode_step_count(tenlode_file *file, uint64_t *count, tenlode_error *err);

/* Makes step `index`, from 0, the current one, as if it had just begun. Not for a stream. */
TENLODE_CALL tenlode_step_seek(tenlode_file *file, uint64_t index, tenlode_error *err);

/*
 * As tenlode_step_seek() to `last`, but the steps from `first` on show as one. A tensor has the
 * blocks of them all and its latest shape, and an attribute its latest value.
 */
TENLODE_CALL tenlode_step_join(tenlode_file *file, uint64_t first, uint64_t last,
                               tenlode_error *err);

/* Whether a reader's current step only goes on with the one before, as openPMD-api's may. */
TENLODE_CALL tenlode_step_continues(tenlode_file *file, int32_t *continues, tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
