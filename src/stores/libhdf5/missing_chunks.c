#include "stores/libhdf5/missing_chunks.h"

#include "base/blocks.h"
#include "stores/libhdf5/chunks.h"
#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/mpi_write.h"
#include "stores/sink.h"

tenlode_status h5_get_fill(h5_store *s, const h5_target *target, const void **out,
                           tenlode_error *err)
{
    H5D_fill_value_t kind;
    H5_TRY(H5Pfill_value_defined(target->creation, &kind));
    if (kind != H5D_FILL_VALUE_USER_DEFINED)
        return TENLODE_OK;
    void *fill = arena_alloc(&s->scratch, target->value->type->size);
    if (!fill)
        return error_memory(err);
    H5_TRY(H5Pget_fill_value(target->creation, target->memory_type, fill));
    *out = fill;
    return TENLODE_OK;
}

static uint64_t chunk_bytes(const store_value *value)
{
    uint64_t size = value->type->size;
    for (uint32_t axis = 0; axis < value->rank; axis++)
        size *= value->chunk[axis];
    return size;
}

/* Stores `bytes` as each missing chunk of which the slice has at most `most` bytes. */
static tenlode_status put_missing_chunks(h5_store *s, const h5_target *target,
                                         const tenlode_range *slice, uint64_t most,
                                         const void *bytes, tenlode_error *err)
{
    const store_value *value = target->value;
    blocks parts;
    tenlode_range block[TENLODE_MAX_RANK];
    blocks_by_chunk(&parts, value->rank, slice, value->chunk, 1);
    for (uint64_t count; (count = blocks_next(&parts, block)) > 0;) {
        uint64_t offset[TENLODE_MAX_RANK];
        for (uint32_t axis = 0; axis < value->rank; axis++)
            offset[axis] = block[axis].start - block[axis].start % value->chunk[axis];
        if (count * value->type->size <= most && h5_chunk_size(target->tensor, offset) == 0)
            TRY(h5_put_chunk(s, target->tensor,
                             &(store_chunk){offset, 0, chunk_bytes(value), bytes}, false, err));
    }
    return TENLODE_OK;
}

tenlode_status h5_clear_large_chunks(h5_store *s, const h5_target *target,
                                     const tenlode_range *slice, tenlode_error *err)
{
    const uint64_t size = chunk_bytes(target->value);
    H5D_fill_time_t when;
    H5_TRY(H5Pget_fill_time(target->creation, &when));
    if (when != H5D_FILL_TIME_NEVER || target->value->filter_count || size <= H5_CHUNK_CACHE_BYTES)
        return TENLODE_OK;
    const void *zeros = arena_alloc(&s->scratch, size);
    return zeros ? put_missing_chunks(s, target, slice, size - 1, zeros, err) : error_memory(err);
}

static tenlode_status fill_chunks(h5_store *s, const h5_target *target, const tenlode_range *box,
                                  tenlode_error *err)
{
    const uint64_t size = chunk_bytes(target->value), element_size = target->value->type->size;
    const void *fill = NULL;
    TRY(h5_get_fill(s, target, &fill, err));
    uint8_t *bytes = arena_alloc(&s->scratch, size);
    if (!bytes)
        return error_memory(err);
    if (fill)
        sink_put_strided(&(store_sink){.element_size = element_size, .direct = bytes}, 0, fill, 0,
                         size / element_size);
    return put_missing_chunks(s, target, box, size, bytes, err);
}

tenlode_status h5_give_chunks_space(h5_store *s, const h5_target *target,
                                    const tenlode_range *slice, tenlode_error *err)
{
    const store_value *value = target->value;
    if (value->layout != TENLODE_LAYOUT_CHUNKED || value->filter_count || s->ranks == 1)
        return TENLODE_OK;
    H5D_alloc_time_t when;
    H5_TRY(H5Pget_alloc_time(target->creation, &when));
    tenlode_range box[TENLODE_MAX_RANK];
    if (when == H5D_ALLOC_TIME_EARLY || !h5_mpi_enclose(s, value->rank, slice, box))
        return TENLODE_OK;
    return h5_mpi_agree(s, fill_chunks(s, target, box, err), err);
}
