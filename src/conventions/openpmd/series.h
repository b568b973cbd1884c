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

/* These set up the part of their mode. After a failure the series is still to be released. */
TENLODE_NODISCARD tenlode_status pmd_reader_open(tenlode_pmd_series *series, tenlode_error *err);
TENLODE_NODISCARD tenlode_status pmd_writer_open(tenlode_pmd_series *series, tenlode_error *err);

/* Ends the iteration, stores what is left and closes the file. */
TENLODE_NODISCARD tenlode_status pmd_writer_finish(tenlode_pmd_series *series, tenlode_error *err);

/* Fails unless the series was opened for reading, or for writing. */
TENLODE_NODISCARD tenlode_status pmd_expect(const tenlode_pmd_series *series, bool is_reader,
                                            tenlode_error *err);

/* Opens the one file of the series, or that of the writer's place. */
TENLODE_NODISCARD tenlode_status pmd_writer_open_file(tenlode_pmd_series *series,
                                                      tenlode_error *err);

/* Opens the file of an iteration, unless it is open, and makes the iteration's group. */
TENLODE_NODISCARD tenlode_status pmd_writer_begin(tenlode_pmd_series *series, uint64_t index,
                                                  tenlode_error *err);

/* Takes back what was written of the open iteration. */
void pmd_writer_abandon(tenlode_pmd_series *series);

/* Takes over from a source the paths that the writer lacks, and all of the root's attributes. */
TENLODE_NODISCARD tenlode_status pmd_writer_adopt(tenlode_pmd_series *series,
                                                  const pmd_source *source, tenlode_error *err);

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

/* As tenlode_pmd_write_attr(), at a real path and with any name. */
TENLODE_NODISCARD tenlode_status pmd_writer_set(tenlode_pmd_series *series, const char *path,
                                                const char *name, const tenlode_tensor *value,
                                                tenlode_error *err);

/* Describes the constant component at a node. *found is false for any other group. */
TENLODE_NODISCARD tenlode_status pmd_describe_constant(tenlode_node group,
                                                       tenlode_pmd_component *component,
                                                       bool *found, tenlode_error *err);

static inline bool pmd_has_steps(const tenlode_pmd_series *series)
{
    return series->format != TENLODE_FORMAT_HDF5;
}

#endif
