/* What the guard of a copy needs of that of a removal. */
#ifndef TENLODE_CONVENTIONS_GUARD_REMOVAL_H
#define TENLODE_CONVENTIONS_GUARD_REMOVAL_H

#include "conventions/guard/survey.h"

bool is_hdf5(tenlode_node at);

/* Removes the links of `s` together, as tenlode_remove_guarded() would one, and empties `s`. */
TENLODE_NODISCARD tenlode_status remove_links(survey *s, tenlode_error *err);

#endif
