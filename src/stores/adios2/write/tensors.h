/* A writer's tensors. A change is checked against what ADIOS2 can hold before anything is touched.
 */
#ifndef TENLODE_STORES_ADIOS2_WRITE_TENSORS_H
#define TENLODE_STORES_ADIOS2_WRITE_TENSORS_H

#include "stores/adios2/write/state.h"

/* As in store_ops. */
tenlode_status writer_define(store *s, const char *path, const store_definition *definition,
                             const void *elements, tenlode_error *err);
tenlode_status writer_write(store *s, const char *path, const tenlode_type *type,
                            const tenlode_range *slice, const void *elements, tenlode_error *err);
tenlode_status writer_grow(store *s, const char *path, const uint64_t *grown, tenlode_error *err);

#endif
