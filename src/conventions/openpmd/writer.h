/* Begins and ends a writer's iterations. */
#ifndef TENLODE_OPENPMD_WRITER_H
#define TENLODE_OPENPMD_WRITER_H

#include "conventions/openpmd/series.h"

/* Ends the iteration, stores what is left and closes the file. */
TENLODE_NODISCARD tenlode_status pmd_writer_finish(tenlode_pmd_series *series, tenlode_error *err);

/* Opens the one file of the series, or that of the writer's place. */
TENLODE_NODISCARD tenlode_status pmd_writer_open_file(tenlode_pmd_series *series,
                                                      tenlode_error *err);

/* Opens the file of an iteration, unless it is open, and makes the iteration's group. */
TENLODE_NODISCARD tenlode_status pmd_writer_begin(tenlode_pmd_series *series, uint64_t index,
                                                  tenlode_error *err);

/* Takes back what was written of the open iteration. */
void pmd_writer_abandon(tenlode_pmd_series *series);

#endif
