/*
 * Makes tensors and changes their elements. Elements come in the form for writing (see type.h).
 * TENLODE_ERR_UNSUPPORTED means that nothing has changed. Another failure of a call that takes an
 * open tensor may leave the change half made, so the transaction must not be committed.
 */
#ifndef TENLODE_STORES_HDF5_TENSOR_EDIT_H
#define TENLODE_STORES_HDF5_TENSOR_EDIT_H

#include "stores/hdf5/state.h"

/*
 * Adds the messages of a new tensor to a header that has just been started, and stores `elements`
 * unless that is NULL. `type_address` is that of the committed type to share, whose count of links
 * the caller raises; or 0. A failure changes no other object, and the header is then of no use.
 */
TENLODE_NODISCARD tenlode_status tensor_define(hdf5_store *h, object_header *header,
                                               const store_definition *definition,
                                               uint64_t type_address, const void *elements,
                                               tenlode_error *err);

/*
 * A tensor that is being changed. It is ahead of its header until tensor_flush(), so `h->open` must
 * be set to it whenever it is described and read. It takes a few KB, and may stay open across
 * commits. It keeps no pointer to the header, which the calls that may edit it take anew.
 */
typedef struct open_tensor open_tensor;

/* Changes nothing. Release *out with tensor_close(). */
TENLODE_NODISCARD tenlode_status tensor_open(hdf5_store *h, const object_header *header,
                                             open_tensor **out, tenlode_error *err);

/* The operations of store.h. Each checks first that it can be done. */
TENLODE_NODISCARD tenlode_status tensor_write(hdf5_store *h, open_tensor *t, object_header *header,
                                              const tenlode_type *type, const tenlode_range *slice,
                                              const void *elements, tenlode_error *err);
TENLODE_NODISCARD tenlode_status tensor_write_chunk(hdf5_store *h, open_tensor *t,
                                                    const store_chunk *chunk, tenlode_error *err);
TENLODE_NODISCARD tenlode_status tensor_resize(hdf5_store *h, open_tensor *t, const uint64_t *shape,
                                               tenlode_error *err);

/* Whether one of those has failed after its checks. */
bool tensor_is_half_changed(const open_tensor *t);

/* Starts a commit: stores the chunks that wait, of all tensors at once and on threads. */
TENLODE_NODISCARD tenlode_status tensors_store_chunks(hdf5_store *h, tenlode_error *err);

/*
 * Stores all that the tensor still holds back, and brings the header up to date. It sets the
 * header's `is_changed` only if it does change it.
 */
TENLODE_NODISCARD tenlode_status tensor_flush(hdf5_store *h, open_tensor *t, object_header *header,
                                              tenlode_error *err);

/* Drops what was not flushed. `t` may be NULL. All are closed before tensors_free(). */
void tensor_close(hdf5_store *h, open_tensor *t);

/*
 * Gives back the space of a tensor's elements, of its chunk index and of what its handles lead to.
 * `t` is the tensor if it is open, and can then only be closed; otherwise NULL.
 */
TENLODE_NODISCARD tenlode_status tensor_release(hdf5_store *h, open_tensor *t,
                                                const object_header *header, tenlode_error *err);

#endif
