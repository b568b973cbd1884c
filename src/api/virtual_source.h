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
                                                    const char *path, const value_job *job,
                                                    bool *is_missing, tenlode_error *err);

/* Lets the sources that are being read on this thread visit theirs for that many more elements. */
void virtual_source_expect(uint64_t count);

/*
 * Whether a mapping's `name`, which may hold %b, means the same file in `from` and in `to`. That
 * file must exist, or the first of a series, and `to` must be allowed to read it. "." is not asked.
 */
bool virtual_source_is_shared(const tenlode_file *from, const tenlode_file *to, const char *name);

#endif
