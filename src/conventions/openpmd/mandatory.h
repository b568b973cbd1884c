/* What the standard demands of a whole iteration. Errors give the cause alone. */
#ifndef TENLODE_OPENPMD_MANDATORY_H
#define TENLODE_OPENPMD_MANDATORY_H

#include "conventions/openpmd/draft.h"

/* Changes nothing. A failure is TENLODE_ERR_FORMAT, and gives the object that is wrong. */
TENLODE_NODISCARD tenlode_status pmd_check_iteration(const pmd_draft *draft,
                                                     const pmd_object **culprit,
                                                     tenlode_error *err);

/* Sets the mandatory attributes that are missing and, unless it is lenient, positionOffset. */
TENLODE_NODISCARD tenlode_status pmd_fill_in(pmd_draft *draft, tenlode_error *err);

#endif
