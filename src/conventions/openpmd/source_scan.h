/* Goes through the steps of a source, and notes where its iterations lie. */
#ifndef TENLODE_OPENPMD_SOURCE_SCAN_H
#define TENLODE_OPENPMD_SOURCE_SCAN_H

#include "conventions/openpmd/source_state.h"

/* Begins the first step that was not scanned yet, and adds what it holds to the places. */
TENLODE_NODISCARD tenlode_status pmd_scan_step(pmd_source *source, double timeout,
                                               tenlode_step_state *state, tenlode_error *err);

/* Shows these steps as one. */
TENLODE_NODISCARD tenlode_status pmd_go_to_steps(pmd_source *source, uint64_t first, uint64_t last,
                                                 tenlode_error *err);

/* Sets `current_path` to that of a place, and finds its group. */
TENLODE_NODISCARD tenlode_status pmd_find_group(pmd_source *source, const pmd_place *place,
                                                tenlode_node *group, tenlode_error *err);

/* Whether the current step says that the writer has closed this iteration. */
TENLODE_NODISCARD tenlode_status pmd_is_closed(const pmd_source *source, uint64_t index,
                                               bool *is_closed, tenlode_error *err);

#endif
