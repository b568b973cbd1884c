/* How a new tensor is laid out: chunks and filters. */
#ifndef TENLODE_API_STORAGE_H
#define TENLODE_API_STORAGE_H

#include "stores/store.h"

/*
 * Sets the layout, chunk shape, filters and growth of `value`, whose type and shape are set, from
 * the options' `flags`, `layout`, `chunk` and `deflate`.
 */
TENLODE_NODISCARD tenlode_status storage_settle(store_value *value,
                                                const tenlode_write_options *options,
                                                tenlode_error *err);

#endif
