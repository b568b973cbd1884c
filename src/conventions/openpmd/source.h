/* One file or stream that is being read. Its iterations are found as late as possible. */
#ifndef TENLODE_OPENPMD_SOURCE_H
#define TENLODE_OPENPMD_SOURCE_H

#include "conventions/openpmd/places.h"
#include "conventions/openpmd/standard.h"

/* All zeros is a closed one. */
typedef struct pmd_source {
    tenlode_file *file;
    tenlode_file_info about;
    tenlode_pmd_encoding encoding; /* TENLODE_PMD_AUTO until the root's attributes are read */
    pmd_paths paths;
    char *base; /* the group that holds the iterations: "/data" */

    pmd_places places;
    uint64_t steps_scanned; /* their iterations are in `places` */
    uint64_t step;          /* the file's current one, once one was scanned */
    bool is_exhausted;      /* no step is left to scan */

    bool has_last; /* `last` is the iteration that was tried last, whole or not */
    uint64_t last;
    bool has_current;
    tenlode_pmd_iteration current;
    buffer current_path;
} pmd_source;

/* After a failure it is closed. */
TENLODE_NODISCARD tenlode_status pmd_source_open(pmd_source *source, const char *name,
                                                 const tenlode_open_options *options,
                                                 tenlode_error *err);
void pmd_source_close(pmd_source *source);

/* As tenlode_pmd_next() and tenlode_pmd_seek(). */
TENLODE_NODISCARD tenlode_status pmd_source_next(pmd_source *source, double timeout,
                                                 tenlode_step_state *state, tenlode_error *err);
TENLODE_NODISCARD tenlode_status pmd_source_seek(pmd_source *source, uint64_t index, double timeout,
                                                 tenlode_error *err);

/* Finds the places of all complete steps, and starts over. Not for a stream. */
TENLODE_NODISCARD tenlode_status pmd_source_scan_all(pmd_source *source, tenlode_error *err);

static inline bool pmd_source_has_steps(const pmd_source *source)
{
    return source->about.capabilities & TENLODE_HAS_STEPS;
}

static inline bool pmd_source_is_stream(const pmd_source *source)
{
    return source->about.format == TENLODE_FORMAT_SST;
}

/* Turns TENLODE_ERR_NOT_FOUND into success. `found` may be NULL. */
static inline tenlode_status pmd_optional(tenlode_status status, bool *found)
{
    if (found)
        *found = status == TENLODE_OK;
    return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
}

/* Sets "FILE: PATH: cause", and gives `status`. `path` may be NULL. */
#define pmd_error(err, status, file, path, ...)                                                    \
    (error_format(err, status, __VA_ARGS__), error_prefix_place(err, file, path), (status))

/* Reads one number as a double. What is missing leaves *value alone. */
TENLODE_NODISCARD tenlode_status pmd_read_number(tenlode_node object, const char *name,
                                                 double *value, tenlode_error *err);

#endif
