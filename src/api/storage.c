#include "api/storage.h"

#include "base/checked.h"
#include "base/error.h"

/* Large enough to compress well, small enough for libhdf5's default chunk cache of 1 MiB. */
#define CHUNK_BYTES (512 << 10)

/* For a tensor that starts small and grows: an append rewrites its last chunk. */
#define GROWING_CHUNK_BYTES (16 << 10)

/* An object header message has a 16-bit size. */
#define LARGEST_COMPACT 65000

/* Keeps the last axes whole, so that chunks are runs of the tensor's row-major order. */
static void choose_chunk(store_value *value)
{
    const uint64_t size = value->type->size;
    uint64_t room = max_u64(CHUNK_BYTES / size, 1);
    uint64_t elements = 1;
    for (uint32_t axis = value->rank; axis-- > 0;) {
        uint64_t extent = max_u64(value->shape[axis], 1);
        if (axis == 0 && value->max_rows)
            extent = max_u64(extent, GROWING_CHUNK_BYTES / (elements * size));
        value->chunk[axis] = ceil_div(extent, ceil_div(extent, room));
        elements *= value->chunk[axis];
        room = extent > room ? 1 : room / value->chunk[axis];
    }
}

static tenlode_status take_chunk(store_value *value, const uint64_t *chunk, tenlode_error *err)
{
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        if (chunk[axis] == 0)
            return error_set(err, TENLODE_ERR_ARGUMENT, "axis %u of the chunk shape is 0", axis);
        const bool grows = axis == 0 && value->max_rows;
        value->chunk[axis] =
            grows ? chunk[axis] : min_u64(chunk[axis], max_u64(value->shape[axis], 1));
    }
    uint64_t count = 0;
    if (!checked_count(value->rank, value->chunk, &count) ||
        count > TENLODE_MAX_CHUNK / value->type->size)
        return error_set(err, TENLODE_ERR_LIMIT, "a chunk may have at most %" PRIu64 " bytes",
                         TENLODE_MAX_CHUNK);
    return TENLODE_OK;
}

static uint32_t filters_for(const store_value *value, const tenlode_write_options *options)
{
    const uint32_t flags = options->flags;
    uint32_t filters = options->deflate ? TENLODE_FILTER_DEFLATE : 0;
    if ((options->deflate || flags & TENLODE_WRITE_SHUFFLE) && !(flags & TENLODE_WRITE_NO_SHUFFLE))
        filters |= TENLODE_FILTER_SHUFFLE;
    if (flags & TENLODE_WRITE_FLETCHER32)
        filters |= TENLODE_FILTER_FLETCHER32;
    /* Variable-length strings lie outside their chunks, where no filter reaches them. */
    return filters && value->rank && !type_has_handles(value->type) ? filters : 0;
}

tenlode_status storage_settle(store_value *value, const tenlode_write_options *options,
                              tenlode_error *err)
{
    if (options->deflate > 9)
        return error_set(err, TENLODE_ERR_ARGUMENT, "deflate level %u is not from 0 to 9",
                         options->deflate);
    if ((unsigned)options->layout > TENLODE_LAYOUT_CHUNKED)
        return error_set(err, TENLODE_ERR_ARGUMENT, "that layout cannot be written");
    const bool grows = options->flags & (TENLODE_WRITE_GROWABLE | TENLODE_WRITE_APPEND);
    if (grows && value->rank == 0)
        return error_set(err, TENLODE_ERR_SHAPE, "a scalar has no axis to grow along");

    value->max_rows = grows ? STORE_UNLIMITED : 0;
    value->filters = filters_for(value, options);
    value->deflate_level = value->filters & TENLODE_FILTER_DEFLATE ? options->deflate : 0;
    value->layout = options->layout;
    const bool needs_chunks = value->rank && (grows || value->filters || options->chunk);
    if (needs_chunks && value->layout != TENLODE_LAYOUT_AUTO &&
        value->layout != TENLODE_LAYOUT_CHUNKED)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "filters, a chunk shape and growth need the chunked layout");
    if (value->layout == TENLODE_LAYOUT_COMPACT &&
        value->count * value->type->size > LARGEST_COMPACT)
        return error_set(err, TENLODE_ERR_LIMIT, "the compact layout holds at most %d bytes",
                         LARGEST_COMPACT);
    if (value->rank == 0 && value->layout == TENLODE_LAYOUT_CHUNKED)
        value->layout = TENLODE_LAYOUT_AUTO;
    if (!needs_chunks && value->layout != TENLODE_LAYOUT_CHUNKED)
        return TENLODE_OK;

    value->layout = TENLODE_LAYOUT_CHUNKED;
    if (options->chunk)
        return take_chunk(value, options->chunk, err);
    choose_chunk(value);
    return TENLODE_OK;
}
