/* Takes the attributes of a source's objects into the drafts of a writer. */
#ifndef TENLODE_OPENPMD_COPY_ATTRS_H
#define TENLODE_OPENPMD_COPY_ATTRS_H

#include "conventions/openpmd/copier.h"

/* Those of one object, for that at a real path. One that `has_values` gets no `value` and `shape`.
 */
TENLODE_NODISCARD tenlode_status pmd_copy_attrs(pmd_copier *c, tenlode_node object,
                                                const char *real, bool has_values,
                                                tenlode_error *err);

/* Takes over the paths that the writer may still choose, or lacks. An error gives the cause alone.
 */
TENLODE_NODISCARD tenlode_status pmd_adopt_paths(pmd_copier *c, tenlode_error *err);

/* Takes over the attributes of the series. */
TENLODE_NODISCARD tenlode_status pmd_adopt_attrs(pmd_copier *c, tenlode_error *err);

/* Both, for a writer that goes on with the series of `source`. */
TENLODE_NODISCARD tenlode_status pmd_writer_adopt(tenlode_pmd_series *series,
                                                  const pmd_source *source, tenlode_error *err);

#endif
