/* The one way by which a change reaches a store. */
#ifndef TENLODE_API_CHANGE_H
#define TENLODE_API_CHANGE_H

#include "api/file.h"

typedef enum change_kind {
    CHANGE_DEFINE,
    CHANGE_WRITE,
    CHANGE_WRITE_CHUNK,
    CHANGE_RESIZE,
    CHANGE_SET_ATTR,
    CHANGE_MAKE_GROUP,
    CHANGE_MAKE_TYPE,
    CHANGE_MAKE_LINK,
    CHANGE_MOVE,
    CHANGE_SET_COMMENT,
    CHANGE_REMOVE,
    CHANGE_REMOVE_ATTR
} change_kind;

/* The arguments of the store operation of that name. */
typedef struct change {
    change_kind kind;
    const char *path;
    const char *attr;
    const store_definition *definition;
    const store_value *value;
    const tenlode_type *type;
    const store_link *link;
    const tenlode_range *slice;
    const void *elements;
    const store_chunk *chunk;
    const uint64_t *shape;
    const char *text; /* a comment, or where to move */
    uint32_t order;
} change;

TENLODE_NODISCARD tenlode_status file_check_writable(const tenlode_file *file, tenlode_error *err);

/* TENLODE_ERR_EXISTS if there is a link at that absolute path. */
TENLODE_NODISCARD tenlode_status file_check_free(tenlode_file *file, const char *path,
                                                 tenlode_error *err);

/* Hands over to libhdf5 if need be. A failure part-way breaks the file. */
TENLODE_NODISCARD tenlode_status file_change(tenlode_file *file, const change *c,
                                             tenlode_error *err);

/* The number of names in an absolute path. */
size_t path_levels(const char *path);

/* A walk must be able to enter every group, and the root is its first level. */
TENLODE_NODISCARD tenlode_status file_check_levels(size_t levels, tenlode_error *err);

#endif
