/* Slices as people type them: Python's syntax, such as "0:10, ::2, -1". */
#ifndef TENLODE_API_SLICE_TEXT_H
#define TENLODE_API_SLICE_TEXT_H

#include "tenlode/selection.h"

/* Sets all of `out` but its lists. A NULL `text` is everything. */
TENLODE_NODISCARD tenlode_status select_by_text(const char *text, uint32_t rank,
                                                const uint64_t *shape, tenlode_selection *out,
                                                tenlode_error *err);

#endif
