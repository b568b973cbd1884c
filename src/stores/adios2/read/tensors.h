/* The elements of variables. */
#ifndef TENLODE_STORES_ADIOS2_READ_TENSORS_H
#define TENLODE_STORES_ADIOS2_READ_TENSORS_H

#include "stores/adios2/read/state.h"

/* As in store_ops. */
tenlode_status reader_read(store *s, const tenlode_range *slice, store_sink *sink,
                           tenlode_error *err);

#endif
