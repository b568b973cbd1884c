/* The attributes that say where in a source things lie. */
#ifndef TENLODE_OPENPMD_SOURCE_HEADER_H
#define TENLODE_OPENPMD_SOURCE_HEADER_H

#include "conventions/openpmd/source_state.h"

/* Sets the version, the encoding, the base and the paths. */
TENLODE_NODISCARD tenlode_status pmd_read_header(pmd_source *source, tenlode_error *err);

/* Sets the paths that were missing so far. */
TENLODE_NODISCARD tenlode_status pmd_read_paths(pmd_source *source, tenlode_error *err);

/* Sets `paths.species` for the iteration that is being entered. */
TENLODE_NODISCARD tenlode_status pmd_read_species(pmd_source *source, tenlode_error *err);

#endif
