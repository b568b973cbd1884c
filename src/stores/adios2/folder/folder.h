/* The files of a BP folder, and what is known of them. */
#ifndef TENLODE_STORES_ADIOS2_FOLDER_FOLDER_H
#define TENLODE_STORES_ADIOS2_FOLDER_FOLDER_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

#define INDEX_FILE "md.idx"
#define METADATA_FILE "md.0"
#define FORMATS_FILE "mmd.0"
#define INDEX_HEADER_SIZE 64

typedef struct folder_state {
    tenlode_format format;
    uint8_t writer_version[2]; /* of the ADIOS2 that made it: major and minor */
    uint64_t stored_steps;     /* that are complete, and follow only such ones */
    uint64_t steps;            /* those that a reader shows */
    uint64_t index_size;       /* the bytes of md.idx that describe the stored steps */
    uint64_t metadata_size;    /* and those of md.0 */
    uint64_t formats_size;     /* the bytes of mmd.0 that are whole records */
    bool is_unfinished;        /* its writer has not closed it */
    bool is_held;              /* and that writer is one of ours, and alive */
    bool lacks_listed_step;    /* a writer lists a step last, so a kill does not explain that */
    bool is_flattened;         /* BP5: its writer asked that all steps be read as one */
    bool is_column_major;      /* BP5 */
    bool has_uneven_index;     /* BP4: some step has several records in md.idx, or none */
    bool may_end_in_mid_step;  /* BP4: the last step, or the one before, has several records */
    char damage[96];           /* what is wrong with the step after the complete ones, or "" */
} folder_state;

/* Where in md.idx a writer marks that it is at work. */
static inline unsigned folder_flag_offset(tenlode_format format)
{
    return format == TENLODE_FORMAT_BP4 ? 38 : 39;
}

TENLODE_NODISCARD tenlode_status folder_open(const char *name, int *folder, tenlode_error *err);

/* A name for ADIOS2 that leads to this folder even after a rename, or a change of directory. */
#define FOLDER_ALIAS_SIZE 32
const char *folder_alias(int folder, char alias[FOLDER_ALIAS_SIZE]);

#endif
