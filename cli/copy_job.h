/* What convert and cp share: their options, their messages and their exit status. */
#ifndef TENLODE_CLI_COPY_JOB_H
#define TENLODE_CLI_COPY_JOB_H

#include "files.h"

#define USES_COPYING                                                                               \
    (USES_INPUT | USES_STEPS | USES_OUTPUT | USES_FORCE | USES_EXCLUDES | USES_STORAGE |           \
     USES_COMPRESSION | USES_ADIOS_OUTPUT)

#define WALK_EVERYTHING (TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE | TENLODE_WALK_ANY_ORDER)

extern const option copy_job_options[];

typedef struct copy_job {
    const arguments *args;
    tenlode_file *to;
    tenlode_copy_options options;
    uint64_t step; /* for the progress bar, unless `step_count` is 1 */
    uint64_t step_count;
    uint64_t total_bytes; /* 0 if not known */
    bool is_whole;
    bool was_refused;
    chunk_shape chunk;
    const char *excluded_paths[MAX_GIVEN + 1];
    const char *excluded_attrs[MAX_GIVEN + 1];
} copy_job;

/* Returns EXIT_DONE, or reports bad usage. */
int copy_job_begin(copy_job *job, const arguments *args);

/* Opens `to`. A new HDF5 file gets the user block and the root's order of `from`. */
TENLODE_NODISCARD tenlode_status copy_job_open(copy_job *job, tenlode_file *from, const char *name,
                                               tenlode_mode mode, uint32_t flags,
                                               tenlode_error *err);

/* Copies `top` to `path`; or, into a .npy file, the one tensor at or below it. */
TENLODE_NODISCARD tenlode_status copy_job_run(copy_job *job, tenlode_node top, const char *path,
                                              tenlode_error *err);

/* Reports a failure, and returns the exit status. */
int copy_job_end(const copy_job *job, const char *output, tenlode_status status,
                 const tenlode_error *err);

#endif
