/* Settles how a series is written: its format and encoding, and what an update finds there. */
#ifndef TENLODE_OPENPMD_WRITER_OPEN_H
#define TENLODE_OPENPMD_WRITER_OPEN_H

#include "conventions/openpmd/series.h"

/* Sets up the writer. After a failure the series is still to be released. */
TENLODE_NODISCARD tenlode_status pmd_writer_open(tenlode_pmd_series *series, tenlode_error *err);

#endif
