/*
 * How tensors are stored and objects are linked: filters, growth, virtual tensors, creation order,
 * comments and user blocks. The rules of tenlode.h hold here too.
 */
#ifndef TENLODE_STORAGE_H
#define TENLODE_STORAGE_H

#include "tenlode/types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Filters --------------------------------------------------------------------------------- */

/* HDF5's registered numbers. */
enum {
    TENLODE_FILTER_ID_DEFLATE = 1,
    TENLODE_FILTER_ID_SHUFFLE = 2,
    TENLODE_FILTER_ID_FLETCHER32 = 3,
    TENLODE_FILTER_ID_SZIP = 4,
    TENLODE_FILTER_ID_NBIT = 5,
    TENLODE_FILTER_ID_SCALE_OFFSET = 6,
    TENLODE_FILTER_ID_BZIP2 = 307,
    TENLODE_FILTER_ID_LZF = 32000,
    TENLODE_FILTER_ID_BLOSC = 32001,
    TENLODE_FILTER_ID_LZ4 = 32004,
    TENLODE_FILTER_ID_BITSHUFFLE = 32008,
    TENLODE_FILTER_ID_ZSTD = 32015
};

/*
 * When writing, give the parameters that H5Pset_filter() would take, or none for the defaults.
 * Those that follow from the type and the chunk shape are filled in.
 */
struct tenlode_filter {
    uint32_t id;
    uint32_t is_optional; /* a chunk that it fails on is stored without it */
    uint32_t parameter_count;
    const uint32_t *parameters;
    const char *name; /* as the file gives it, or NULL */
};

/* The static name of a filter that tenlode knows, such as "zstd"; otherwise NULL. */
TENLODE_API const char *tenlode_filter_name(uint32_t id);

/* ---- Storage --------------------------------------------------------------------------------- */

/* Part of a virtual tensor, and where its elements come from. */
typedef struct tenlode_mapping {
    const char *file; /* "." is the tensor's own; here and in `path`, %b counts blocks */
    const char *path;
    tenlode_region source;
    tenlode_region target;
} tenlode_mapping;

/* Bytes of a tensor that lie in a plain file. */
typedef struct tenlode_external {
    const char *file;
    uint64_t offset;
    uint64_t size; /* or TENLODE_UNLIMITED */
} tenlode_external;

/* Only tenlode makes one, so the struct may grow at its end. The axes of a type are not in it. */
typedef struct tenlode_storage {
    tenlode_layout layout;
    uint32_t rank;
    const uint64_t *shape;
    const uint64_t *max_shape; /* an axis may be TENLODE_UNLIMITED */
    const uint64_t *chunk;     /* NULL unless it is chunked */
    const tenlode_filter *filters;
    uint32_t filter_count;
    uint64_t type_id; /* of the committed type that it shares, or 0 */

    uint32_t has_fill; /* its writer chose the fill value */
    tenlode_fill_time fill_time;
    uint64_t stored_bytes; /* of its elements in this file; only with TENLODE_STORAGE_MEASURE */
    uint64_t mapping_count;
    const tenlode_mapping *mappings;
    uint64_t external_count;
    const tenlode_external *externals;
    uint32_t needs_hdf5_1_10; /* the tensor, or its file, has a format that libhdf5 1.8 lacks */
} tenlode_storage;

enum { TENLODE_STORAGE_MEASURE = 1 << 0 /* go through the chunk index, for `stored_bytes` */ };

/* The storage of a tensor or an attribute. Release *out, one allocation, with tenlode_free(). */
TENLODE_CALL tenlode_describe_storage(tenlode_node at, const char *path, uint32_t flags,
                                      tenlode_storage **out, tenlode_error *err);

/*
 * Gives a chunked tensor another shape, within its maximum. New elements hold the fill value, and
 * so do those that were cut off and come back.
 */
TENLODE_CALL tenlode_resize(tenlode_node at, const char *path, uint32_t rank, const uint64_t *shape,
                            tenlode_error *err);

/*
 * As tenlode_write_typed() without data, for a virtual tensor. What no mapping covers reads as the
 * fill value. A source need not exist until it is read: see TENLODE_OPEN_FILL_MISSING.
 */
TENLODE_CALL tenlode_define_virtual(tenlode_node at, const char *path,
                                    const tenlode_elements *elements,
                                    const tenlode_mapping *mappings, uint64_t mapping_count,
                                    const tenlode_write_options *options, tenlode_error *err);

/* ---- Objects and links ----------------------------------------------------------------------- */

/* Only tenlode makes one, so the struct may grow at its end. */
typedef struct tenlode_object {
    tenlode_kind kind;
    uint32_t order; /* TENLODE_ORDER_LINKS, TENLODE_ORDER_ATTRS */
    uint64_t id;    /* the same for all hard links to it; 0 in a store without links */
    uint64_t hard_links;
    uint64_t link_count; /* of a group */
    const char *comment; /* or NULL */
} tenlode_object;

/* Release *out, one allocation, with tenlode_free(). */
TENLODE_CALL tenlode_describe_object(tenlode_node at, const char *path, tenlode_object **out,
                                     tenlode_error *err);

/* The object with that id, by its first path. The first call walks the whole file. */
TENLODE_CALL tenlode_find_id(tenlode_file *file, uint64_t id, tenlode_node *out,
                             tenlode_error *err);

typedef struct tenlode_link_info {
    tenlode_link_kind kind;
    const char *target;      /* of a soft or external link, else NULL */
    const char *target_file; /* of an external link, else NULL */
} tenlode_link_info;

/* The last link of `path` itself, which is not followed. Release *out with tenlode_free(). */
TENLODE_CALL tenlode_describe_link(tenlode_node at, const char *path, tenlode_link_info **out,
                                   tenlode_error *err);

/* As tenlode_make_group(), but `path` must be free. `order` is TENLODE_ORDER_... */
TENLODE_CALL tenlode_make_new_group(tenlode_node at, const char *path, uint32_t order,
                                    tenlode_node *out, tenlode_error *err);

/* Makes `path`, which must be free, one more name of the object at `target`, in the same file. */
TENLODE_CALL tenlode_link_hard(tenlode_node at, const char *path, tenlode_node target_at,
                               const char *target, tenlode_error *err);

/* Makes `path`, which must be free, a link to `target` in the HDF5 file `target_file`. */
TENLODE_CALL tenlode_link_external(tenlode_node at, const char *path, const char *target_file,
                                   const char *target, tenlode_error *err);

/*
 * Renames an object or a link, without copying, and makes the groups above `to`, which must be
 * free. References follow the object; soft links and nodes keep the old path.
 */
TENLODE_CALL tenlode_move(tenlode_node at, const char *from, const char *to, tenlode_error *err);

/* NULL or "" removes the comment. */
TENLODE_CALL tenlode_set_comment(tenlode_node at, const char *path, const char *comment,
                                 tenlode_error *err);

/*
 * The bytes that stand before an HDF5 file's own, such as MATLAB's header; *size may be 0. Release
 * *bytes with tenlode_free().
 */
TENLODE_CALL tenlode_read_user_block(tenlode_file *file, void **bytes, uint64_t *size,
                                     tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
