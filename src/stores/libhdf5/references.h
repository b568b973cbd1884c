/* References in their three forms, between libhdf5's and ours. */
#ifndef TENLODE_STORES_LIBHDF5_REFERENCES_H
#define TENLODE_STORES_LIBHDF5_REFERENCES_H

#include "stores/libhdf5/session.h"

/* Makes our handle, which is all zeros so far. Damage shows only when that is followed. */
TENLODE_NODISCARD tenlode_status h5_import_reference(h5_store *s, tenlode_reference_form form,
                                                     const void *held, void *handle,
                                                     tenlode_error *err);

/* Makes libhdf5's reference, which is all zeros so far, until the operation ends. */
TENLODE_NODISCARD tenlode_status h5_export_reference(h5_store *s, tenlode_reference_form form,
                                                     const store_reference *reference, void *held,
                                                     tenlode_error *err);

/* As in store_ops. It does not call libhdf5, so a sink may use it. */
tenlode_status h5_reference(store *s, const void *handle, const tenlode_type *type,
                            store_reference *reference, tenlode_error *err);

#endif
