/* The framing of a BP4 folder. */
#ifndef TENLODE_STORES_ADIOS2_FOLDER_BP4_H
#define TENLODE_STORES_ADIOS2_FOLDER_BP4_H

#include "base/cursor.h"
#include "stores/adios2/folder/inspection.h"

#define BP4_RECORD_SIZE 64

/* A record of md.idx: a step, from 1, and where in md.0 its three indexes start and the last ends.
 */
typedef struct bp4_record {
    uint64_t step;
    uint64_t groups;
    uint64_t variables;
    uint64_t attributes;
    uint64_t end;
} bp4_record;

bp4_record bp4_take_record(cursor *index);

/* That of the next record, or 0. A step has one for each flush, and none if nothing was put. */
static inline uint64_t bp4_next_step(cursor index)
{
    return cursor_u64(&index);
}

/* Counts the complete steps. `index` is what follows the header of md.idx. */
void inspect_bp4(inspection *in, cursor index);

/* The size of a data file, 0 if it is missing, and what is left of that without a torn end. */
TENLODE_NODISCARD tenlode_status folder_measure_bp4_data(int folder, uint64_t number,
                                                         uint64_t *size, uint64_t *whole_size,
                                                         tenlode_error *err);

#endif
