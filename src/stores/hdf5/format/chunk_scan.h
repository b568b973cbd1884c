/*
 * Matches the chunks that an index holds against those that a slice touches. Both come in the
 * order of the index, so each side can skip what the other lacks.
 */
#ifndef TENLODE_STORES_HDF5_FORMAT_CHUNK_SCAN_H
#define TENLODE_STORES_HDF5_FORMAT_CHUNK_SCAN_H

#include "stores/hdf5/format/layout.h"
#include "stores/hdf5/format/pipeline_message.h"

/* A tensor, as its header describes it. */
typedef struct stored_tensor {
    const store_value *value; /* its `max_shape` is always set */
    data_layout layout;
    stored_pipeline pipeline;
} stored_tensor;

typedef struct chunk_place {
    uint64_t address;
    uint64_t size;
    uint32_t skip_mask;
} chunk_place;

#define CHUNK_NOWHERE ((chunk_place){HDF5_UNDEFINED, 0, 0})

static inline hdf5_pipeline tensor_pipeline(const stored_tensor *tensor)
{
    return (hdf5_pipeline){tensor->value->filter_count, tensor->value->filters};
}

/* The skip mask of a chunk that none of the tensor's filters was applied to. */
static inline uint32_t chunk_unfiltered_mask(const stored_tensor *tensor)
{
    return (uint32_t)((UINT64_C(1) << tensor->value->filter_count) - 1);
}

/* The filters that a chunk went without, also because it lies on the edge of the tensor. */
uint32_t chunk_skip_mask(const stored_tensor *tensor, const uint64_t *cell,
                         const chunk_place *place);

static inline tenlode_status chunk_check_size(uint64_t size, tenlode_error *err)
{
    if (size > TENLODE_MAX_CHUNK)
        return error_set(err, TENLODE_ERR_LIMIT, "a chunk of %" PRIu64 " bytes is too large", size);
    return TENLODE_OK;
}

/* Whether a chunk with that mask can lie at `place`. Its size is taken from `budget`. */
TENLODE_NODISCARD tenlode_status chunk_check(const hdf5_extent *file, const stored_tensor *tensor,
                                             const chunk_place *place, uint32_t skip_mask,
                                             uint64_t *budget, tenlode_error *err);

/* `cell` is the chunk's position, in chunks along each axis. `place` is NULL for an unwritten one.
 */
typedef tenlode_status chunk_visitor(void *context, const uint64_t *cell, const chunk_place *place,
                                     tenlode_error *err);

typedef struct chunk_scan {
    const stored_tensor *tensor;
    const tenlode_range *slice; /* never NULL, and not empty */
    chunk_visitor *visit;
    void *context;
    bool wants_unwritten;
    /* Takes the first cells, until it lacks one, without the index being read. It may be NULL. */
    tenlode_status (*try_known)(void *context, const uint64_t *cell, bool *is_known,
                                tenlode_error *err);

    /* The rest is set by chunk_scan_start(). */
    uint32_t rank;
    bool is_done;
    uint8_t axes[TENLODE_MAX_RANK];    /* from the one that changes most slowly */
    uint64_t wanted[TENLODE_MAX_RANK]; /* the next cell that the slice touches */
} chunk_scan;

/* An index has its cells in row-major order, but for this axis, which is moved to the front. */
uint32_t chunk_leading_axis(const stored_tensor *tensor);

static inline uint32_t chunk_axis_at(uint32_t position, uint32_t leading_axis)
{
    return position == 0 ? leading_axis : position <= leading_axis ? position - 1 : position;
}

TENLODE_NODISCARD tenlode_status chunk_scan_start(chunk_scan *scan, tenlode_error *err);

/* Runs a scan without an index, to which every chunk is unwritten. */
TENLODE_NODISCARD tenlode_status chunk_cells_visit(const stored_tensor *tensor,
                                                   const tenlode_range *slice, chunk_visitor *visit,
                                                   void *context, tenlode_error *err);

/* Negative, zero or positive as `a` comes before `b`, is `b`, or comes after it. */
int chunk_scan_compare(const chunk_scan *scan, const uint64_t *a, const uint64_t *b);

/* The index has nothing more before `cell`; with NULL, nothing more at all. */
TENLODE_NODISCARD tenlode_status chunk_scan_skip(chunk_scan *scan, const uint64_t *cell,
                                                 tenlode_error *err);

/* The index's next chunk, wanted or not. It is unwritten if its address is HDF5_UNDEFINED. */
TENLODE_NODISCARD tenlode_status chunk_scan_offer(chunk_scan *scan, const uint64_t *cell,
                                                  const chunk_place *place, tenlode_error *err);

#endif
