#include "api/storage.h"

#include "base/checked.h"
#include "base/error.h"
#include "stores/filter_settle.h"

/* For a tensor that starts small and grows: an append rewrites its last chunk. */
#define GROWING_CHUNK_BYTES (16 << 10)
#define GROWING_EXTENT 32 /* on any axis but the first */

/* Keeps the last axes whole, so that chunks are runs of the tensor's row-major order. */
static void choose_chunk(store_value *value)
{
    const uint64_t size = value->type->size;
    uint64_t room = max_u64(CHUNK_BYTES / size, 1);
    uint64_t elements = 1;
    for (uint32_t axis = value->rank; axis-- > 0;) {
        uint64_t extent = max_u64(value->shape[axis], 1);
        const uint64_t growing = axis ? GROWING_EXTENT : GROWING_CHUNK_BYTES / (elements * size);
        extent = max_u64(extent, min_u64(growing, value_max_extent(value, axis)));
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
        value->chunk[axis] = min_u64(chunk[axis], max_u64(value_max_extent(value, axis), 1));
    }
    uint64_t count = 0;
    if (!checked_count(value->rank, value->chunk, &count) ||
        count > TENLODE_MAX_CHUNK / value->type->size)
        return error_set(err, TENLODE_ERR_LIMIT, "a chunk may have at most %" PRIu64 " bytes",
                         TENLODE_MAX_CHUNK);
    return TENLODE_OK;
}

static tenlode_status choose_filters(store_value *value, const tenlode_write_options *options,
                                     arena *memory, tenlode_error *err)
{
    if ((options->deflate > 0) + (options->filter != NULL) + (options->filter_count > 0) > 1)
        return error_set(err, TENLODE_ERR_ARGUMENT, "give either a deflate level or a filter");
    if (options->filter_count) {
        value->filter_count = options->filter_count;
        value->filters = options->filters;
        return value->filters ? TENLODE_OK
                              : error_set(err, TENLODE_ERR_ARGUMENT, "the filters are NULL");
    }
    const uint32_t flags = options->flags;
    uint32_t parameters[FILTER_PARSED_PARAMETERS];
    tenlode_filter codec = {0};
    if (options->deflate)
        codec = (tenlode_filter){TENLODE_FILTER_ID_DEFLATE, true, 1, &options->deflate, NULL};
    if (options->filter)
        TRY(filter_parse(options->filter, &codec, parameters, err));

    tenlode_filter chosen[3];
    uint32_t count = 0;
    if (((codec.id && filter_wants_shuffle(codec.id)) || flags & TENLODE_WRITE_SHUFFLE) &&
        !(flags & TENLODE_WRITE_NO_SHUFFLE))
        chosen[count++] = (tenlode_filter){.id = TENLODE_FILTER_ID_SHUFFLE, .is_optional = true};
    if (codec.id)
        chosen[count++] = codec;
    if (flags & TENLODE_WRITE_FLETCHER32)
        chosen[count++] = (tenlode_filter){.id = TENLODE_FILTER_ID_FLETCHER32};
    /* Variable-length strings lie outside their chunks, where no filter reaches them. */
    value->filter_count = count && value->rank && !type_has_handles(value->type) ? count : 0;
    if (value->filter_count && !(value->filters = filters_clone(chosen, count, memory)))
        return error_memory(err);
    return TENLODE_OK;
}

tenlode_status storage_check_order(uint32_t order, tenlode_error *err)
{
    return order <= TENLODE_ORDER_NONE
               ? TENLODE_OK
               : error_set(err, TENLODE_ERR_ARGUMENT, "there is no such order");
}

static tenlode_status choose_max_shape(store_value *value, const tenlode_write_options *options,
                                       tenlode_error *err)
{
    const bool takes_rows = options->flags & (TENLODE_WRITE_GROWABLE | TENLODE_WRITE_APPEND);
    value->has_max_shape = false;
    if (takes_rows && value->rank == 0)
        return error_set(err, TENLODE_ERR_SHAPE, "a scalar has no axis to grow along");
    for (uint32_t axis = 0; (takes_rows || options->max_shape) && axis < value->rank; axis++) {
        const uint64_t most = options->max_shape ? options->max_shape[axis]
                              : axis             ? value->shape[axis]
                                                 : TENLODE_UNLIMITED;
        if (most < value->shape[axis])
            return error_set(err, TENLODE_ERR_SHAPE,
                             "axis %u has %" PRIu64 " elements, more than its maximum of %" PRIu64,
                             axis, value->shape[axis], most);
        value->max_shape[axis] = most;
        value->has_max_shape |= most > value->shape[axis];
    }
    return TENLODE_OK;
}

tenlode_status storage_settle(store_definition *definition, const tenlode_write_options *options,
                              arena *memory, tenlode_error *err)
{
    store_value *value = &definition->value;
    definition->order = (uint8_t)options->order;
    definition->fill_time = options->fill_time;
    definition->mappings = NULL;
    definition->mapping_count = 0;
    if (options->deflate > 9)
        return error_set(err, TENLODE_ERR_ARGUMENT, "deflate level %u is not from 0 to 9",
                         options->deflate);
    if ((unsigned)options->layout > TENLODE_LAYOUT_CHUNKED)
        return error_set(err, TENLODE_ERR_ARGUMENT, "that layout cannot be written");
    if ((unsigned)options->fill_time > TENLODE_FILL_NEVER)
        return error_set(err, TENLODE_ERR_ARGUMENT, "there is no such fill time");
    TRY(storage_check_order(options->order, err));
    TRY(choose_max_shape(value, options, err));
    TRY(choose_filters(value, options, memory, err));
    value->layout = options->layout;
    const bool needs_chunks = value->rank && (value->has_max_shape || options->max_shape ||
                                              value->filter_count || options->chunk);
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
        TRY(take_chunk(value, options->chunk, err));
    else
        choose_chunk(value);
    return filters_settle(value, definition->fill, memory, err);
}
