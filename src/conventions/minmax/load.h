/* Opening an existing min-max file in whichever form it has. */
#ifndef TENLODE_MINMAX_LOAD_H
#define TENLODE_MINMAX_LOAD_H

#include "conventions/minmax/raw.h"

/*
 * `mode` is TENLODE_READ or TENLODE_UPDATE. On success either *tree is open or, if that is NULL,
 * raw->fd is; when updating, with the lock on it.
 */
TENLODE_NODISCARD tenlode_status minmax_open(const char *name, tenlode_mode mode,
                                             const tenlode_open_options *options,
                                             tenlode_file **tree, raw_file *raw,
                                             tenlode_error *err);

#endif
