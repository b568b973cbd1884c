/* Cuts dense elements into whole chunks, and encodes those on several threads. */
#ifndef TENLODE_STORES_HDF5_FILTERS_CHUNK_ENCODER_H
#define TENLODE_STORES_HDF5_FILTERS_CHUNK_ENCODER_H

#include "stores/hdf5/filters/pipeline.h"

/*
 * A box of a tensor that starts on chunk borders, and on each axis ends on one or at the tensor's
 * edge. It may be empty.
 */
typedef struct chunk_slab {
    uint32_t rank; /* at least 1 */
    uint32_t element_size;
    const uint64_t *chunk;
    const uint64_t *start; /* NULL: the origin */
    const uint64_t *count;
    const void *elements;
    const void *fill; /* one element, which pads the chunks at the edge; NULL: zeros */
} chunk_slab;

/* `offset` is that of the chunk's first element in the tensor. */
typedef tenlode_status chunk_receiver(void *context, const uint64_t *offset, const uint8_t *stored,
                                      size_t stored_size, uint32_t skip_mask, tenlode_error *err);

/*
 * Hands over each chunk in row-major order, always on the caller's thread. It needs some 32 MiB, or
 * a few chunks if they are larger than that.
 */
TENLODE_NODISCARD tenlode_status chunks_encode(const chunk_slab *slab,
                                               const hdf5_pipeline *pipeline, uint32_t threads,
                                               chunk_receiver *receive, void *context,
                                               tenlode_error *err);

#endif
