/* Writing into a tensor that exists: a slice, all of it, or more rows. */
#ifndef TENLODE_API_WRITE_INTO_H
#define TENLODE_API_WRITE_INTO_H

#include "api/writing.h"

/* If there is no such tensor, *is_missing is set along with the error. */
TENLODE_NODISCARD tenlode_status write_into(writing *w, const tenlode_node *at, const char *path,
                                            bool *is_missing, tenlode_error *err);

#endif
