/* Going over what is stored of a value, and no more. */
#include "api/elements.h"
#include "base/blocks.h"
#include "base/error.h"
#include "base/slice.h"

static tenlode_status read_each_box(element_reader *reader, buffer *boxes, tenlode_error *err)
{
    const store_value *stored = reader->value->stored;
    const uint64_t *chunk = stored->layout == TENLODE_LAYOUT_CHUNKED ? stored->chunk : NULL;
    uint64_t box_count = 0;
    TRY(value_stored_boxes(reader->value, boxes, &box_count, err));
    for (uint64_t i = 0; i < box_count; i++) {
        blocks b;
        blocks_by_chunk(&b, stored->rank, (const tenlode_range *)boxes->bytes + i * stored->rank,
                        chunk, elements_per_block(reader));
        tenlode_range block[TENLODE_MAX_RANK];
        for (uint64_t count; (count = blocks_next(&b, block));)
            TRY(elements_verify(reader, block, count, err));
    }
    return TENLODE_OK;
}

static tenlode_status verify(value *v, void *context, tenlode_error *err)
{
    (void)context;
    TRY(value_check_readable(v, err));
    if (v->stored->count == 0)
        return TENLODE_OK;
    if (!type_has_handles(v->stored->type))
        return value_read_stored(v, NULL, &(store_sink){.element_size = v->stored->type->size},
                                 err);

    element_reader reader = {0};
    buffer boxes = {0};
    tenlode_status status = elements_begin(&reader, v, err);
    if (status == TENLODE_OK)
        status = read_each_box(&reader, &boxes, err);
    elements_free(&reader);
    buffer_free(&boxes);
    return status;
}

tenlode_status tenlode_verify(tenlode_node at, const char *path, tenlode_error *err)
{
    return value_run(&at, path, &(value_job){.action = verify, .reads = true}, err);
}

typedef struct boxes_request {
    buffer stored;
    buffer boxes;
    uint64_t count;
} boxes_request;

static tenlode_status list_boxes(value *v, void *context, tenlode_error *err)
{
    boxes_request *r = context;
    TRY(value_check_readable(v, err));
    r->stored.size = 0;
    TRY(value_stored_boxes(v, &r->stored, &r->count, err));
    tenlode_range *box = buffer_reuse(&r->boxes, r->count * v->rank * sizeof *box);
    if (!box)
        return error_memory(err);
    const size_t stored_size = v->stored->rank * sizeof *box;
    for (size_t i = 0; i < r->count; i++, box += v->rank) {
        slice_of_all(v->rank, v->shape, box);
        memcpy(box, r->stored.bytes + i * stored_size, stored_size);
    }
    return TENLODE_OK;
}

tenlode_status tenlode_stored_boxes(tenlode_node at, const char *path, tenlode_range **boxes,
                                    uint64_t *count, tenlode_error *err)
{
    if (!boxes || !count)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_stored_boxes: an argument is NULL");
    boxes_request r = {0};
    const tenlode_status status =
        value_run(&at, path, &(value_job){.action = list_boxes, .context = &r}, err);
    buffer_free(&r.stored);
    if (status != TENLODE_OK)
        buffer_free(&r.boxes);
    *boxes = (tenlode_range *)r.boxes.bytes;
    *count = status == TENLODE_OK ? r.count : 0;
    return status;
}
