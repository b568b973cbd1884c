/* The filters of a chunked tensor, applied to one chunk at a time. */
#ifndef TENLODE_STORES_HDF5_FILTERS_PIPELINE_H
#define TENLODE_STORES_HDF5_FILTERS_PIPELINE_H

#include "base/buffer.h"
#include "stores/hdf5/filters/codec_table.h"
#include "stores/hdf5/format/constants.h"

/* A view of at most HDF5_MAX_FILTERS settled filters, in the order of encoding. */
typedef struct hdf5_pipeline {
    uint32_t count;
    const tenlode_filter *filters;
} hdf5_pipeline;

/* What one thread keeps from chunk to chunk, of any pipelines. All zeros is a fresh one. */
typedef struct pipeline_scratch {
    buffer stages[2];
    codec_states states;
} pipeline_scratch;

void pipeline_scratch_free(pipeline_scratch *scratch);

/* TENLODE_ERR_UNSUPPORTED, with its number and name, for the first filter that we lack. */
TENLODE_NODISCARD tenlode_status pipeline_check_decoding(const hdf5_pipeline *pipeline,
                                                         tenlode_error *err);

/* Likewise, also for a filter whose parameters ask for what we cannot do. */
TENLODE_NODISCARD tenlode_status pipeline_check_encoding(const hdf5_pipeline *pipeline,
                                                         tenlode_error *err);

/*
 * Undoes the filters whose bit in `skip_mask` is clear, which must give exactly `size` bytes.
 * With a `dst` they go there. Either way *chunk points to them, until `scratch` or `stored`
 * changes.
 */
TENLODE_NODISCARD tenlode_status pipeline_decode(const hdf5_pipeline *pipeline, uint32_t skip_mask,
                                                 pipeline_scratch *scratch, const void *stored,
                                                 size_t stored_size, void *dst, size_t size,
                                                 const uint8_t **chunk, tenlode_error *err);

/*
 * Applies the filters. An optional one that is of no use for this chunk is left out, and gets its
 * bit in *skip_mask. *stored lasts until `scratch` or `chunk` changes.
 */
TENLODE_NODISCARD tenlode_status pipeline_encode(const hdf5_pipeline *pipeline,
                                                 pipeline_scratch *scratch, const void *chunk,
                                                 size_t size, const uint8_t **stored,
                                                 size_t *stored_size, uint32_t *skip_mask,
                                                 tenlode_error *err);

#endif
