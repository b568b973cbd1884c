/* What an open object or attribute is: its kind, type, shape and storage. */
#ifndef TENLODE_STORES_LIBHDF5_DESCRIPTIONS_H
#define TENLODE_STORES_LIBHDF5_DESCRIPTIONS_H

#include "stores/libhdf5/session.h"

/* As h5_open(), with its description up to date. */
TENLODE_NODISCARD tenlode_status h5_open_described(h5_store *s, const char *path, h5_object **out,
                                                   tenlode_error *err);

/* As h5_select(), if the answer is known without libhdf5. */
bool h5_recall_object(h5_store *s, const char *path, const store_object **out);

/* As in store_ops. */
tenlode_status h5_select(h5_store *s, const char *path, const store_object **out,
                         tenlode_error *err);
tenlode_status h5_select_attr(h5_store *s, const char *path, const char *name,
                              const store_object **out, tenlode_error *err);

#endif
