/* From the name that a caller gives to the files of a series: .pmd files, %E and %T. */
#ifndef TENLODE_OPENPMD_NAMES_H
#define TENLODE_OPENPMD_NAMES_H

#include "conventions/openpmd/pattern.h"

/*
 * The name or pattern that `name` stands for; free() it. A new series takes `format` for %E.
 * An error gives the cause alone.
 */
TENLODE_NODISCARD tenlode_status pmd_resolve_name(const char *name, tenlode_mode mode,
                                                  tenlode_format format, char **resolved,
                                                  tenlode_error *err);

/* One allocation for `count` names that each end in a NUL; NULL when memory runs out. */
tenlode_texts *pmd_pack_names(const buffer *names, uint64_t count);

#endif
