/*
 * A BP4 writer that flushes within a step describes the step in several parts. ADIOS2's reader
 * takes only the last of them, and so loses what was put before the flush. A step in which nothing
 * was put has no part, and the reader crashes on it. This gives each step exactly one.
 */
#ifndef TENLODE_STORES_ADIOS2_FOLDER_BP4_MERGE_H
#define TENLODE_STORES_ADIOS2_FOLDER_BP4_MERGE_H

#include "stores/adios2/folder/folder.h"

/* Writes an md.idx and an md.0 with one record for each complete step into two empty files. */
TENLODE_NODISCARD tenlode_status bp4_merge_steps(int folder, const folder_state *state,
                                                 int new_index, int new_metadata,
                                                 tenlode_error *err);

#endif
