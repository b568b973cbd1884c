/* Moves a reader among the iterations of a series: in one source, or from file to file. */
#ifndef TENLODE_OPENPMD_READER_H
#define TENLODE_OPENPMD_READER_H

#include "conventions/openpmd/series.h"

/* Sets up the reader. After a failure the series is still to be released. */
TENLODE_NODISCARD tenlode_status pmd_reader_open(tenlode_pmd_series *series, tenlode_error *err);

#endif
