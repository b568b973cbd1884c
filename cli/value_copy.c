#include "value_copy.h"

#include "base/slice.h"
#include "lookup.h"
#include "terminal.h"

tenlode_status write_value(const destination *to, const tenlode_tensor *tensor, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(to->file);
    return to->attr ? tenlode_write_attr(root, to->path, to->attr, tensor, &to->options, err)
                    : tenlode_write(root, to->path, tensor, &to->options, err);
}

/* The least that can be written at once. */
static uint64_t least_block(const tenlode_info *info, const selection *part, const destination *to)
{
    if (to->attr || info->dtype == TENLODE_STRING || part->count <= 1)
        return UINT64_MAX;
    if (!(to->options.flags & TENLODE_WRITE_APPEND))
        return 0;
    tenlode_info target;
    const bool is_one_row =
        tenlode_describe(tenlode_root(to->file), to->path, &target, NULL) == TENLODE_OK &&
        target.rank > part->rank;
    return is_one_row ? UINT64_MAX : part->count / part->shape[0];
}

/* Writes the stream's current block, which is not all of `part`. */
static tenlode_status write_block(const value_stream *stream, const selection *part,
                                  const destination *to, tenlode_error *err)
{
    tenlode_range slice[TENLODE_MAX_RANK];
    uint64_t shape[TENLODE_MAX_RANK];
    uint32_t rank = 0;
    for (uint32_t axis = 0; axis < part->range_count; axis++) {
        const tenlode_range *block = &stream->block[axis];
        if (part->dropped_axes >> axis & 1)
            continue;
        const uint64_t start = (block->start - part->ranges[axis].start) / block->step;
        slice[rank] = (tenlode_range){start, block->count, 1};
        shape[rank++] = block->count;
    }
    destination piece = *to;
    if (!(to->options.flags & TENLODE_WRITE_APPEND))
        piece.options =
            TENLODE_WRITE_OPTIONS(.cast = to->options.cast, .slice = slice, .slice_rank = rank);
    return write_value(&piece, &(tenlode_tensor){stream->dtype, rank, shape, stream->elements},
                       err);
}

static tenlode_status write_blocks(value_stream *stream, const selection *part,
                                   const destination *to, tenlode_error *err)
{
    TRY(value_stream_next(stream, err));
    if (!stream->left) {
        const void *elements = stream->count ? stream->elements : "";
        return write_value(to, &(tenlode_tensor){stream->dtype, part->rank, part->shape, elements},
                           err);
    }
    if (!(to->options.flags & (TENLODE_WRITE_APPEND | TENLODE_WRITE_IN_PLACE)))
        TRY(tenlode_define(tenlode_root(to->file), to->path, stream->dtype, part->rank, part->shape,
                           &to->options, err));
    while (stream->count) {
        TRY(write_block(stream, part, to, err));
        progress_show("copying", part->count - stream->left, part->count, "elements");
        TRY(value_stream_next(stream, err));
    }
    return TENLODE_OK;
}

static int32_t note_refusal(void *context, const tenlode_error *why)
{
    *(tenlode_error *)context = *why;
    return 1;
}

/* Only the value is asked for, so attributes that the target cannot hold are no obstacle. */
static tenlode_status copy_record(tenlode_node from, const tenlode_info *info,
                                  const value_view *view, const destination *to, tenlode_error *err)
{
    if (view->part || view->as || to->attr || (to->options.flags & TENLODE_WRITE_APPEND)) {
        error_format(err, TENLODE_ERR_UNSUPPORTED,
                     "records can only be copied whole, as a new tensor: take one field instead");
        return place_at_node(from, err);
    }
    const tenlode_node root = tenlode_root(to->file);
    tenlode_error refusal = {0};
    const tenlode_copy_options options =
        TENLODE_COPY_OPTIONS(.flags = to->options.flags, .deflate = to->options.deflate,
                             .filter = to->options.filter, .chunk = to->options.chunk,
                             .chunk_rank = to->options.chunk ? info->rank : 0, .context = &refusal,
                             .skip = info->attr_count ? note_refusal : NULL);
    TRY(tenlode_copy(from, NULL, root, to->path, &options, err));
    tenlode_node copy;
    if (refusal.status == TENLODE_OK || tenlode_find(root, to->path, &copy, NULL) == TENLODE_OK)
        return TENLODE_OK;
    *err = refusal;
    return refusal.status;
}

tenlode_status transfer_value(tenlode_node from, const tenlode_info *info, const value_view *view,
                              const destination *to, tenlode_error *err)
{
    if (info->dtype == TENLODE_RECORD)
        return copy_record(from, info, view, to, err);
    selection all;
    select_all(info->rank, info->shape, &all);
    const selection *part = view->part ? view->part : &all;
    destination target = *to;
    target.options.flags |= info->is_null ? TENLODE_WRITE_NULL : 0;
    value_view blockwise = *view;
    blockwise.least_block = least_block(info, part, to);

    value_stream stream;
    value_stream_open(&stream, from, info, &blockwise);
    stream.needs_verifying = false;
    const tenlode_status status = write_blocks(&stream, part, &target, err);
    value_stream_close(&stream);
    return status;
}
