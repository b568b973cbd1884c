/* One file or stream that is being read. Its iterations are found as late as possible. */
#ifndef TENLODE_OPENPMD_SOURCE_H
#define TENLODE_OPENPMD_SOURCE_H

#include "conventions/openpmd/source_state.h"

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

/* Reads one number as a double. What is missing leaves *value alone. */
TENLODE_NODISCARD tenlode_status pmd_read_number(tenlode_node object, const char *name,
                                                 double *value, tenlode_error *err);

#endif
