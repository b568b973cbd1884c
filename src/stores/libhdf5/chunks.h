/* The chunks that a tensor has, and their bytes as they are stored. */
#ifndef TENLODE_STORES_LIBHDF5_CHUNKS_H
#define TENLODE_STORES_LIBHDF5_CHUNKS_H

#include "stores/libhdf5/session.h"

/* How many chunks the shape has room for. */
uint64_t h5_chunk_places(const store_value *value);

TENLODE_NODISCARD tenlode_status h5_count_chunks(h5_store *s, const h5_object *tensor,
                                                 uint64_t *count, tenlode_error *err);

/*
 * Appends the offset of each stored chunk, as `rank` uint64_t. TENLODE_ERR_UNSUPPORTED if this
 * libhdf5 cannot tell where all of them are.
 */
TENLODE_NODISCARD tenlode_status h5_list_chunks(h5_store *s, const h5_object *tensor,
                                                buffer *offsets, tenlode_error *err);

/* 0 for a chunk that is not stored. */
uint64_t h5_chunk_size(hid_t tensor, const uint64_t *offset);

/* Completes `chunk`, which has its offset, with bytes that lie in `bytes`. */
TENLODE_NODISCARD tenlode_status h5_read_chunk(h5_store *s, const char *path, store_chunk *chunk,
                                               buffer *bytes, tenlode_error *err);

/* `may_exist` is false if the chunk is known to be new. */
TENLODE_NODISCARD tenlode_status h5_put_chunk(h5_store *s, hid_t tensor, const store_chunk *chunk,
                                              bool may_exist, tenlode_error *err);

#endif
