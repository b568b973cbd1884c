/*
 * Errors in tenlode's own form, "FILE: PATH: cause", for programs that are built on it. The code
 * that finds a fault sets the cause, and its callers add where. Each call accepts a NULL `err`.
 */
#ifndef TENLODE_ERRORS_H
#define TENLODE_ERRORS_H

#include "tenlode/tenlode.h"

#if defined(__GNUC__)
#define TENLODE_PRINTF_LIKE(format_index)                                                          \
    __attribute__((format(printf, format_index, format_index + 1)))
#define TENLODE_RARELY(condition) __builtin_expect(condition, 0)
#else
#define TENLODE_RARELY(condition) (condition)
#define TENLODE_PRINTF_LIKE(format_index)
#endif

/* Returns from the calling function unless `call` gives TENLODE_OK. */
#define TENLODE_TRY(call)                                                                          \
    do {                                                                                           \
        const tenlode_status tenlode_try_status = (call);                                          \
        if (TENLODE_RARELY(tenlode_try_status != TENLODE_OK))                                      \
            return tenlode_try_status;                                                             \
    } while (0)

#ifdef __cplusplus
extern "C" {
#endif

/* Starts an error with this status and cause. A message that is too long is cut. */
TENLODE_API TENLODE_PRINTF_LIKE(3) void tenlode_error_set(tenlode_error *err, tenlode_status status,
                                                          const char *format, ...);

/* Puts "context: " before the cause. */
TENLODE_API TENLODE_PRINTF_LIKE(2) void tenlode_error_wrap(tenlode_error *err, const char *format,
                                                           ...);

/* Puts "FILE: PATH: " first, unless the message has its place already. Either may be NULL. */
TENLODE_API void tenlode_error_place(tenlode_error *err, const char *file, const char *path);

/* Likewise, with the file and the path of a node. */
TENLODE_API void tenlode_error_place_at(tenlode_error *err, tenlode_node node);

#ifdef __cplusplus
}
#endif
#endif
