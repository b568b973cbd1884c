/* What convert and cp share: their options, their messages and their exit status. */
#ifndef TENLODE_CLI_COPY_JOB_H
#define TENLODE_CLI_COPY_JOB_H

#include "files.h"
#include "tenlode/convert.h"

#define USES_COPYING                                                                               \
    (USES_INPUT | USES_STEPS | USES_OUTPUT | USES_FORCE | USES_EXCLUDES | USES_STORAGE |           \
     USES_COMPRESSION | USES_ADIOS_OUTPUT)

extern const option copy_job_options[];

typedef struct copy_job {
    const arguments *args;
    tenlode_file *to;
    tenlode_copy_options options;
    const tenlode_steps *steps; /* for the progress bar, which counts bytes if it is NULL */
    uint64_t total_bytes;       /* 0 if not known */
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

/* Works out the progress bar's total, if there is a bar of bytes. */
void copy_job_measure(copy_job *job, tenlode_node at, const char *path);

/* Reports a failure, and returns the exit status. */
int copy_job_end(const copy_job *job, const char *output, tenlode_status status,
                 const tenlode_error *err);

#endif
