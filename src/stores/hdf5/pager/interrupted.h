/* Reading the last commit of a fenced file through its log, which stays on disk. */
#ifndef TENLODE_STORES_HDF5_PAGER_INTERRUPTED_H
#define TENLODE_STORES_HDF5_PAGER_INTERRUPTED_H

#include "stores/hdf5/pager/log.h"

/* All zeros is one that changes nothing. */
typedef struct interrupted {
    buffer records; /* in the order of the file, without their bytes */
} interrupted;

static inline bool interrupted_is_used(const interrupted *undone)
{
    return undone->records.size != 0;
}

/* *size is the file's, and becomes that of its last commit if the log knows it. */
TENLODE_NODISCARD tenlode_status interrupted_load(interrupted *undone, const medium *m,
                                                  const fence *f, uint64_t *size,
                                                  tenlode_error *err);

/* Puts the old bytes into a copy of some of the file's. */
TENLODE_NODISCARD tenlode_status interrupted_apply(const interrupted *undone, const medium *m,
                                                   uint64_t offset, uint8_t *dst, size_t size,
                                                   tenlode_error *err);

void interrupted_free(interrupted *undone);

#endif
