#include "value_stream.h"

#include "base/checked.h"
#include "base/error.h"
#include "lookup.h"

enum {
    BLOCK_BYTES = 4 << 20,
    CHUNKED_BLOCK_BYTES = 16 << 20, /* a chunk is decoded again for each block that cuts it */
    USUAL_STRING_BYTES = 256
};

value_view view_of_field(const value_view *view, const tenlode_info *field, selection *wider)
{
    value_view own = *view;
    if (!view->part)
        return own;
    *wider = *view->part;
    while (wider->range_count < field->rank) {
        const uint64_t extent = field->shape[wider->range_count];
        wider->ranges[wider->range_count++] = (tenlode_range){0, extent, 1};
        wider->shape[wider->rank++] = extent;
        wider->count *= extent;
    }
    own.part = wider;
    return own;
}

static uint64_t block_limit(const tenlode_info *info, tenlode_dtype dtype)
{
    const uint64_t size = dtype == TENLODE_STRING ? max_u64(info->string_size, USUAL_STRING_BYTES)
                                                  : max_u64(tenlode_dtype_size(dtype), 1);
    return max_u64((info->filters ? CHUNKED_BLOCK_BYTES : BLOCK_BYTES) / size, 1);
}

void value_stream_open(value_stream *stream, tenlode_node node, const tenlode_info *info,
                       const value_view *view)
{
    stream->node = node;
    stream->dtype = view->as ? view->as : info->dtype;
    /* The library then says what the type is. */
    if (stream->dtype == TENLODE_OTHER)
        stream->dtype = TENLODE_U8;
    stream->cast = view->cast;
    stream->rank = info->rank;
    stream->left = view->part && !info->is_null ? view->part->count : info->count;
    stream->numbers = (buffer){0};
    stream->texts = NULL;

    const uint64_t limit = max_u64(block_limit(info, stream->dtype), view->least_block);
    stream->is_one_read = stream->left == info->count && info->count <= limit;
    /* Damage is then found before any value has been printed. */
    stream->needs_verifying = stream->left == info->count && info->count > limit && info->filters;
    if (stream->is_one_read)
        return;
    selection all;
    select_all(info->rank, info->shape, &all);
    blocks_in_order(&stream->cutter, info->rank, (view->part ? view->part : &all)->ranges,
                    info->layout == TENLODE_LAYOUT_CHUNKED ? info->chunk : NULL, limit);
}

static tenlode_status read_block(value_stream *stream, const tenlode_read_options *options,
                                 tenlode_error *err)
{
    if (stream->dtype == TENLODE_STRING) {
        tenlode_free(stream->texts);
        stream->texts = NULL;
        TRY(tenlode_read_texts(stream->node, NULL, options, &stream->texts, err));
        stream->elements = stream->texts->items;
        return TENLODE_OK;
    }
    uint64_t size;
    if (!checked_mul(stream->count, tenlode_dtype_size(stream->dtype), &size))
        size = UINT64_MAX;
    void *numbers = size <= sizeof stream->few_numbers ? stream->few_numbers
                                                       : buffer_reuse(&stream->numbers, size);
    if (!numbers) {
        (void)error_memory(err);
        return place_at_node(stream->node, err);
    }
    stream->elements = numbers;
    return tenlode_read(stream->node, NULL, stream->dtype, numbers, stream->count, options, err);
}

tenlode_status value_stream_next(value_stream *stream, tenlode_error *err)
{
    stream->count = stream->left;
    if (!stream->left)
        return TENLODE_OK;
    if (stream->needs_verifying)
        TRY(tenlode_verify(stream->node, NULL, err));
    stream->needs_verifying = false;

    tenlode_read_options options = TENLODE_READ_OPTIONS(.cast = stream->cast);
    if (!stream->is_one_read) {
        stream->count = blocks_next(&stream->cutter, stream->block);
        options.slice = stream->block;
        options.slice_rank = stream->rank;
    }
    stream->left -= stream->count;
    return read_block(stream, &options, err);
}

void value_stream_close(value_stream *stream)
{
    buffer_free(&stream->numbers);
    tenlode_free(stream->texts);
}
