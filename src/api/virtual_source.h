/* From a virtual tensor to one of its sources, which may be virtual in its turn. */
#ifndef TENLODE_API_VIRTUAL_SOURCE_H
#define TENLODE_API_VIRTUAL_SOURCE_H

#include "api/value.h"

/*
 * Runs an action on the tensor that `from` calls `file` and `path`. Meanwhile the view of `from`
 * may serve the source, so afterwards nothing is current in it. *is_missing tells a file or path
 * that does not exist from any other failure.
 */
TENLODE_NODISCARD tenlode_status virtual_source_run(const place *from, const char *file,
                                                    const char *path, value_runner *run,
                                                    const value_job *job, bool *is_missing,
                                                    tenlode_error *err);

static inline bool virtual_fills_missing(const tenlode_file *file)
{
    return file->owner->request.options.flags & TENLODE_OPEN_FILL_MISSING;
}

/* Lets the sources that are being read on this thread visit theirs for that many more elements. */
void virtual_source_expect(uint64_t count);

#endif
