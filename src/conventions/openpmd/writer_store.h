/* Stores the attributes that have waited in a writer's drafts. */
#ifndef TENLODE_OPENPMD_WRITER_STORE_H
#define TENLODE_OPENPMD_WRITER_STORE_H

#include "conventions/openpmd/series.h"

/* Those of the series, with the ones that it lacks. */
TENLODE_NODISCARD tenlode_status pmd_store_header(tenlode_pmd_series *series, tenlode_error *err);

/* The groups and attributes of the open iteration, with the mandatory ones that it lacks. */
TENLODE_NODISCARD tenlode_status pmd_store_objects(tenlode_pmd_series *series, tenlode_error *err);

#endif
