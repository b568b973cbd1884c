/* A writer's attributes, which are held until the step ends. */
#ifndef TENLODE_STORES_ADIOS2_WRITE_ATTRS_H
#define TENLODE_STORES_ADIOS2_WRITE_ATTRS_H

#include "stores/adios2/write/state.h"

/* As in store_ops. */
tenlode_status writer_set_attr(store *s, const char *path, const char *name,
                               const store_value *value, const void *elements, tenlode_error *err);
tenlode_status writer_remove_attr(store *s, const char *path, const char *name, tenlode_error *err);

#endif
