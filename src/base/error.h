/* The callee says what went wrong and each caller adds where. All of these accept a NULL `err`. */
#ifndef TENLODE_BASE_ERROR_H
#define TENLODE_BASE_ERROR_H

#include <inttypes.h>

#include "tenlode/errors.h"

#define PRINTF_LIKE TENLODE_PRINTF_LIKE
#define TRY TENLODE_TRY

__attribute__((cold)) PRINTF_LIKE(3) void error_format(tenlode_error *err, tenlode_status status,
                                                       const char *format, ...);
__attribute__((cold)) PRINTF_LIKE(2) void error_prefix(tenlode_error *err, const char *format, ...);
__attribute__((cold))
PRINTF_LIKE(3) void error_format_system(tenlode_error *err, int number, const char *format, ...);
__attribute__((cold)) void error_prefix_place(tenlode_error *err, const char *file,
                                              const char *path);
tenlode_status status_of_errno(int number);

/* Macros, so that compilers and analysers see which status comes back. `status` is used twice. */

/* Sets the message, and gives `status`. */
#define error_set(err, status, ...)                                                                \
    (error_format(err, status, __VA_ARGS__), (tenlode_status)(status))

#define error_memory(err) error_set(err, TENLODE_ERR_MEMORY, "out of memory")

/* Puts "context: " before the cause unless `status`, a variable, is TENLODE_OK; gives it. */
#define error_wrap(err, status, ...)                                                               \
    ((status) == TENLODE_OK ? TENLODE_OK : (error_prefix(err, __VA_ARGS__), (status)))

/* Likewise with "FILE: PATH: ", unless the message has its place already. `path` may be NULL. */
#define error_place(err, status, file, path)                                                       \
    ((status) == TENLODE_OK ? TENLODE_OK : (error_prefix_place(err, file, path), (status)))

/*
 * Ends a public call that worked on an error of its own. The caller's is written only on failure,
 * whatever was tried in vain on the way to a success.
 */
static inline tenlode_status error_deliver(tenlode_error *err, tenlode_status status,
                                           const tenlode_error *own)
{
    if (status != TENLODE_OK && err)
        *err = *own;
    return status;
}

/* Sets "what failed: strerror(number)", and gives the status that suits that errno value. */
#define error_system(err, number, ...)                                                             \
    __extension__({                                                                                \
        const int system_number = (number);                                                        \
        error_format_system(err, system_number, __VA_ARGS__);                                      \
        const tenlode_status system_status = status_of_errno(system_number);                       \
        system_status == TENLODE_OK ? TENLODE_ERR_IO : system_status;                              \
    })

#endif
