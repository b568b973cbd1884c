/* Makes a value current in the store that can serve it, and runs a job on it. */
#ifndef TENLODE_API_VALUE_RUN_H
#define TENLODE_API_VALUE_RUN_H

#include "api/value.h"

TENLODE_NODISCARD value_runner value_run_at;

/* Resolves the path and runs the job. Errors get their file and path; `err` may be NULL. */
TENLODE_NODISCARD tenlode_status value_run(const tenlode_node *at, const char *path,
                                           const value_job *job, tenlode_error *err);

#endif
