/*
 * Elements with strings, sequences or references, between libhdf5's layout and ours. A handle that
 * we hand out starts with a `char *`, a tenlode_sequence, an object's address or a pointer to a
 * reference that is resolved already.
 */
#ifndef TENLODE_STORES_LIBHDF5_HANDLES_H
#define TENLODE_STORES_LIBHDF5_HANDLES_H

#include "stores/libhdf5/session.h"

/* Makes reads with this transfer list allocate in s->lent. */
herr_t h5_read_into_lent(h5_store *s, hid_t transfer);

/*
 * Turns `count` elements that libhdf5 has read with the list `transfer` into ours at `dst`, with
 * all that they point to in s->lent. Whatever the result, it releases what libhdf5 allocated.
 */
TENLODE_NODISCARD tenlode_status h5_import(h5_store *s, const h5_type *type, hid_t transfer,
                                           void *held, void *dst, uint64_t count,
                                           tenlode_error *err);

/* Gives elements in the form for writing as libhdf5 takes them, until the operation ends. */
TENLODE_NODISCARD tenlode_status h5_export(h5_store *s, const h5_type *type, const void *elements,
                                           uint64_t count, const void **out, tenlode_error *err);

/* As in store_ops. They do not call libhdf5, so a sink may use them. */
tenlode_status h5_text(store *s, const void *handle, tenlode_text *text, tenlode_error *err);
tenlode_status h5_sequence(store *s, const void *handle, uint32_t item_size,
                           tenlode_sequence *items, tenlode_error *err);

#endif
