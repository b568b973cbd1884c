/* A series, as the files of this folder share it. */
#ifndef TENLODE_OPENPMD_SERIES_H
#define TENLODE_OPENPMD_SERIES_H

#include "conventions/openpmd/draft.h"
#include "conventions/openpmd/pattern.h"
#include "conventions/openpmd/source.h"

typedef struct pmd_reader {
    pmd_source source; /* of a file-based series: the file that is open, if any */
    size_t next_file;
    uint64_t files_opened;
    buffer indices; /* what tenlode_pmd_iterations() lends */
} pmd_reader;

typedef struct pmd_writer {
    tenlode_file *file;     /* NULL between the iterations of a file-based series */
    tenlode_mode file_mode; /* in which the next file is opened */
    uint64_t files_opened;
    tenlode_pmd_encoding encoding;
    tenlode_attr_layout attr_layout;
    pmd_paths paths;
    bool has_fixed_paths; /* a copy cannot choose them any more */
    bool may_add_paths;   /* an update: the series may lack one only because it had no use for it */
    bool is_copy;         /* the series' attributes are another's, and get no optional ones */
    bool is_broken;       /* a stream that had to abandon a step */
    uint64_t iterations_ended;

    pmd_draft header; /* the series' attributes */
    pmd_object *root;
    bool has_news; /* the caller has changed one since the last iteration */

    bool is_open; /* the rest describes an iteration */
    pmd_place place;
    char base[32];
    tenlode_node group;
    pmd_draft draft;

    /* The source's file or step, and our file, that the last copy of what lies outside was for. */
    uint64_t outside_from;
    uint64_t outside_to;
} pmd_writer;

struct tenlode_pmd_series {
    char *name;
    char *parameters;
    tenlode_mode mode;
    tenlode_pmd_options options;
    tenlode_open_options open;
    tenlode_format format;
    pmd_pattern pattern;
    pmd_places known; /* a reader's files; a writer's iterations */
    buffer scratch;   /* a real path, or a file's name */
    pmd_reader reader;
    pmd_writer writer;
};

/* Fails unless the series was opened for reading, or for writing. */
TENLODE_NODISCARD tenlode_status pmd_expect(const tenlode_pmd_series *series, bool is_reader,
                                            tenlode_error *err);

/* Puts the series and a real path, "/" or from the open iteration, before a cause. */
void pmd_writer_prefix(const tenlode_pmd_series *series, const char *path, tenlode_error *err);

/* Likewise unless `status` is TENLODE_OK, and gives it. `path` may be NULL. */
static inline tenlode_status pmd_writer_place(const tenlode_pmd_series *series, const char *path,
                                              tenlode_status status, tenlode_error *err)
{
    if (status != TENLODE_OK)
        pmd_writer_prefix(series, path, err);
    return status;
}

static inline bool pmd_has_steps(const tenlode_pmd_series *series)
{
    return series->format != TENLODE_FORMAT_HDF5;
}

static inline bool pmd_is_file_based(const tenlode_pmd_series *series)
{
    return series->writer.encoding == TENLODE_PMD_FILE_BASED;
}

static inline bool pmd_is_variable_based(const tenlode_pmd_series *series)
{
    return series->writer.encoding == TENLODE_PMD_VARIABLE_BASED;
}

#endif
