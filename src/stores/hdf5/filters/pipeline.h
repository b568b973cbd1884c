/* The filters of a chunked tensor, applied to one chunk at a time. */
#ifndef TENLODE_STORES_HDF5_FILTERS_PIPELINE_H
#define TENLODE_STORES_HDF5_FILTERS_PIPELINE_H

#include "base/buffer.h"
#include "stores/hdf5/format/constants.h"

typedef struct hdf5_filter {
    uint32_t id;        /* HDF5_FILTER_... */
    uint32_t parameter; /* deflate: the level; shuffle: the size of an element, at least 1 */
} hdf5_filter;

/* In the order of the pipeline message, which is that of encoding. */
typedef struct hdf5_pipeline {
    uint32_t count;
    hdf5_filter filters[HDF5_MAX_FILTERS];
} hdf5_pipeline;

/* What one thread keeps from chunk to chunk. All zeros is a fresh one. */
typedef struct pipeline_scratch {
    buffer stages[2];
    struct libdeflate_decompressor *inflater;
    struct libdeflate_compressor *deflater;
    uint32_t deflater_level;
    struct ZSTD_DCtx_s *zstd;
} pipeline_scratch;

void pipeline_scratch_free(pipeline_scratch *scratch);

/* The pipeline of a new tensor, from TENLODE_FILTER_...: shuffle, deflate, Fletcher-32. */
void pipeline_of_flags(hdf5_pipeline *pipeline, uint32_t filters, uint32_t deflate_level,
                       uint32_t element_size);

bool pipeline_can_decode(uint32_t filter_id);
bool pipeline_can_encode(uint32_t filter_id);

/*
 * Undoes the filters whose bit in `skip_mask` is clear, which must give exactly `size` bytes.
 * With a `dst` they go there. Either way *chunk points to them, until `scratch` or `stored`
 * changes.
 */
TENLODE_NODISCARD tenlode_status pipeline_decode(const hdf5_pipeline *pipeline, uint32_t skip_mask,
                                                 pipeline_scratch *scratch, const void *stored,
                                                 size_t stored_size, void *dst, size_t size,
                                                 const uint8_t **chunk, tenlode_error *err);

/* Applies every filter, so the mask is 0. *stored lasts until `scratch` or `chunk` changes. */
TENLODE_NODISCARD tenlode_status pipeline_encode(const hdf5_pipeline *pipeline,
                                                 pipeline_scratch *scratch, const void *chunk,
                                                 size_t size, const uint8_t **stored,
                                                 size_t *stored_size, tenlode_error *err);

#endif
