/*
 * What a BP folder holds whole. ADIOS2 hangs or crashes on a step that is not, so we check the
 * framing of its files first, and never ask it for more.
 */
#ifndef TENLODE_STORES_ADIOS2_FOLDER_H
#define TENLODE_STORES_ADIOS2_FOLDER_H

#include <stdbool.h>

#include "base/staged_folder.h"

#define INDEX_FILE "md.idx"
#define METADATA_FILE "md.0"
#define FORMATS_FILE "mmd.0"
#define INDEX_HEADER_SIZE 64

typedef struct folder_state {
    tenlode_format format;
    uint64_t steps;         /* that are complete, and follow only such ones */
    uint64_t index_size;    /* the bytes of md.idx that describe those steps */
    uint64_t metadata_size; /* and those of md.0 */
    uint64_t formats_size;  /* the bytes of mmd.0 that are whole records */
    bool is_unfinished;     /* its writer has not closed it */
    bool is_held;           /* and that writer is one of ours, and alive */
    bool lacks_listed_step; /* a writer lists a step last, so a kill does not explain that */
    char damage[96];        /* what is wrong with the step after the complete ones, or "" */
} folder_state;

/* Where in md.idx a writer marks that it is at work. */
static inline unsigned folder_flag_offset(tenlode_format format)
{
    return format == TENLODE_FORMAT_BP4 ? 38 : 39;
}

TENLODE_NODISCARD tenlode_status folder_open(const char *name, int *folder, tenlode_error *err);

/* Looks no further than `most_steps`. */
TENLODE_NODISCARD tenlode_status folder_inspect(int folder, uint64_t most_steps,
                                                folder_state *state, tenlode_error *err);

/* The size of a data file, 0 if it is missing, and what is left of that without a torn end. */
TENLODE_NODISCARD tenlode_status folder_measure_bp4_data(int folder, uint64_t number,
                                                         uint64_t *size, uint64_t *whole_size,
                                                         tenlode_error *err);

/* Whether some variable may be compressed. The C API does not tell. */
TENLODE_NODISCARD tenlode_status folder_has_codecs(int folder, tenlode_format format,
                                                   bool *has_codecs, tenlode_error *err);

/* A name for ADIOS2 that leads to this folder even after a rename, or a change of directory. */
#define FOLDER_ALIAS_SIZE 32
const char *folder_alias(int folder, char alias[FOLDER_ALIAS_SIZE]);

/*
 * Makes a temporary folder that holds just the complete steps of a damaged one: a shorter index,
 * and links to the rest. Release *view with folder_remove() and free().
 */
TENLODE_NODISCARD tenlode_status folder_make_view(int folder, const folder_state *state,
                                                  char **view, tenlode_error *err);

#endif
