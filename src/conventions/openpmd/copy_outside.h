/* Copies what lies beside the iterations of a series. */
#ifndef TENLODE_OPENPMD_COPY_OUTSIDE_H
#define TENLODE_OPENPMD_COPY_OUTSIDE_H

#include "conventions/openpmd/copier.h"

/*
 * Objects outside basePath go along once for each file or step of the source, and once for each
 * file of the target. `source_unit` tells the former apart.
 */
TENLODE_NODISCARD tenlode_status pmd_copy_outside(pmd_copier *c, uint64_t source_unit,
                                                  tenlode_error *err);

#endif
