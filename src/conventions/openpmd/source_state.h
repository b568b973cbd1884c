/* What is known of one file or stream that is being read. */
#ifndef TENLODE_OPENPMD_SOURCE_STATE_H
#define TENLODE_OPENPMD_SOURCE_STATE_H

#include "base/error.h"
#include "conventions/openpmd/places.h"
#include "conventions/openpmd/standard.h"

/* All zeros is a closed one. */
typedef struct pmd_source {
    tenlode_file *file;
    tenlode_file_info about;
    tenlode_pmd_encoding encoding; /* TENLODE_PMD_AUTO until the root's attributes are read */
    pmd_paths paths;
    bool is_version_2;
    bool is_beam_physics; /* of version 2, and without an iterationEncoding */
    bool is_field_map;    /* such a one, whose iterations are in its externalFieldPath */
    char *base;           /* the group that holds the iterations: "/data" */

    pmd_places places;
    uint64_t steps_scanned; /* their iterations are in `places` */
    uint64_t step;          /* the file's current one, once one was scanned */
    uint64_t first_step;    /* of those that show as one with it */
    uint64_t run_start;     /* the last scanned step that did not go on with the one before */
    bool is_exhausted;      /* no step is left to scan */

    bool has_last; /* `last` is the iteration that was tried last, whole or not */
    uint64_t last;
    bool has_current;
    tenlode_pmd_iteration current;
    buffer current_path;
} pmd_source;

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

static inline tenlode_status pmd_source_lacks_memory(const pmd_source *source, tenlode_error *err)
{
    return pmd_error(err, TENLODE_ERR_MEMORY, source->about.name, NULL, "out of memory");
}

#endif
