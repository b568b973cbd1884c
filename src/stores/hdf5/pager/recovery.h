/* What to make of a fenced file. */
#ifndef TENLODE_STORES_HDF5_PAGER_RECOVERY_H
#define TENLODE_STORES_HDF5_PAGER_RECOVERY_H

#include "stores/hdf5/pager/log.h"

/*
 * Tells whether the last commit is the file as it is or, if it `needs_log`, with the records of
 * *log put back. That log has been checked. It writes nothing.
 */
TENLODE_NODISCARD tenlode_status recovery_judge(const medium *m, uint64_t size, const fence *f,
                                                undo_log *log, bool *needs_log, tenlode_error *err);

/* Puts the records of a log back, unless it is NULL, and lowers the fence. The log stays. */
TENLODE_NODISCARD tenlode_status recovery_finish(const medium *m, const fence *f,
                                                 const undo_log *log, bool sync,
                                                 tenlode_error *err);

#endif
