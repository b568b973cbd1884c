/* Errors that code on the public API finds in an object. */
#ifndef TENLODE_BASE_NODE_ERROR_H
#define TENLODE_BASE_NODE_ERROR_H

#include "base/error.h"

/* As error_place(), with the file and path of `at`. */
static inline tenlode_status error_at_node(tenlode_error *err, tenlode_status status,
                                           tenlode_node at)
{
    if (status == TENLODE_OK)
        return TENLODE_OK;
    char path[sizeof err->message];
    tenlode_file_info file;
    tenlode_describe_file(at.file, &file);
    tenlode_node_path(at, path, sizeof path);
    return error_place(err, status, file.name, path);
}

/* As error_set(), at a node. */
#define error_set_at(node, err, status, ...)                                                       \
    (error_at_node(err, error_set(err, status, __VA_ARGS__), node), (tenlode_status)(status))

#endif
