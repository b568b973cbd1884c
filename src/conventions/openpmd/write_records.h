/* Takes a caller's components and attributes into the open iteration. */
#ifndef TENLODE_OPENPMD_WRITE_RECORDS_H
#define TENLODE_OPENPMD_WRITE_RECORDS_H

#include "conventions/openpmd/series.h"

/* As tenlode_pmd_write_attr(), at a real path and with any name. */
TENLODE_NODISCARD tenlode_status pmd_writer_set(tenlode_pmd_series *series, const char *path,
                                                const char *name, const tenlode_tensor *value,
                                                tenlode_error *err);

#endif
