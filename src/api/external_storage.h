/* Tensors whose elements lie in plain files. Only one of those is open at a time. */
#ifndef TENLODE_API_EXTERNAL_STORAGE_H
#define TENLODE_API_EXTERNAL_STORAGE_H

#include "api/file.h"

/* As store_ops.read, for the current tensor of `s`, a store of `file`. */
TENLODE_NODISCARD tenlode_status external_storage_read(const tenlode_file *file, store *s,
                                                       const store_value *stored,
                                                       const tenlode_range *slice, store_sink *sink,
                                                       tenlode_error *err);

#endif
