/* Short forms that all of the command line uses. */
#ifndef TENLODE_CLI_SHORTHANDS_H
#define TENLODE_CLI_SHORTHANDS_H

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "tenlode/errors.h"
#include "tenlode/text.h"

#define TRY TENLODE_TRY
#define PRINTF_LIKE TENLODE_PRINTF_LIKE
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The calls of tenlode/errors.h as expressions, which give the status. Those that add let
 * TENLODE_OK by. */
#define error_set(err, status, ...)                                                                \
    (tenlode_error_set(err, status, __VA_ARGS__), (tenlode_status)(status))
#define error_set_at(node, err, status, ...)                                                       \
    (tenlode_error_set(err, status, __VA_ARGS__), tenlode_error_place_at(err, node),               \
     (tenlode_status)(status))
#define error_memory(err) error_set(err, TENLODE_ERR_MEMORY, "out of memory")

static inline tenlode_status error_place(tenlode_error *err, tenlode_status status,
                                         const char *file, const char *path)
{
    if (status != TENLODE_OK)
        tenlode_error_place(err, file, path);
    return status;
}

static inline tenlode_status error_at_node(tenlode_error *err, tenlode_status status,
                                           tenlode_node node)
{
    if (status != TENLODE_OK)
        tenlode_error_place_at(err, node);
    return status;
}

static inline bool is_signed_integer(tenlode_dtype dtype)
{
    return dtype >= TENLODE_I8 && dtype <= TENLODE_I64;
}

#endif
