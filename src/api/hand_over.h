/*
 * Passing work from the direct reader or writer to libhdf5. On entry `err` says what was
 * unsupported; each call gives TENLODE_OK if libhdf5 is ready to try it.
 */
#ifndef TENLODE_API_HAND_OVER_H
#define TENLODE_API_HAND_OVER_H

#include "api/file.h"

static inline bool can_hand_over(const tenlode_file *file)
{
    return file->backend == TENLODE_BACKEND_DIRECT &&
           file->request.options.backend == TENLODE_BACKEND_AUTO;
}

/* The whole file, until a rollback. Its transaction stays open. */
TENLODE_NODISCARD tenlode_status hand_over_file(tenlode_file *file, tenlode_error *err);

/* One value of a file that is being read. On success, call hand_over_end() when done with *out. */
TENLODE_NODISCARD tenlode_status hand_over_value(tenlode_file *file, bool is_counted, store **out,
                                                 tenlode_error *err);
void hand_over_end(tenlode_file *file);

#endif
