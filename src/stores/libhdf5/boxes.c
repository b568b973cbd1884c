/* The parts of a tensor that have storage. A box too many is harmless; one too few is not. */
#include "base/checked.h"
#include "base/slice.h"
#include "stores/libhdf5/chunks.h"
#include "stores/libhdf5/operations.h"

static tenlode_status visit_found(const store_value *value, const buffer *offsets,
                                  store_box_visitor *visit, void *context, tenlode_error *err)
{
    for (size_t at = 0; at < offsets->size; at += value->rank * sizeof(uint64_t)) {
        const uint64_t *offset = (const uint64_t *)(offsets->bytes + at);
        tenlode_range box[TENLODE_MAX_RANK];
        for (uint32_t axis = 0; axis < value->rank; axis++)
            box[axis] = (tenlode_range){
                offset[axis], min_u64(value->chunk[axis], value->shape[axis] - offset[axis]), 1};
        TRY(visit(context, box, err));
    }
    return TENLODE_OK;
}

static tenlode_status visit_chunks(h5_store *s, const tenlode_range *all, store_box_visitor *visit,
                                   void *context, tenlode_error *err)
{
    const store_value *value = &s->current->about.value;
    uint64_t stored;
    TRY(h5_count_chunks(s, s->current, &stored, err));
    if (stored >= h5_chunk_places(value))
        return visit(context, all, err);
    buffer offsets = {0};
    tenlode_status status = h5_list_chunks(s, s->current, &offsets, err);
    if (status == TENLODE_OK)
        status = visit_found(value, &offsets, visit, context, err);
    else if (status == TENLODE_ERR_UNSUPPORTED)
        status = visit(context, all, err);
    buffer_free(&offsets);
    return status;
}

tenlode_status h5_boxes(h5_store *s, store_box_visitor *visit, void *context, tenlode_error *err)
{
    const h5_object *tensor = s->current;
    const store_value *value = &tensor->about.value;
    tenlode_range box[TENLODE_MAX_RANK];
    slice_of_all(value->rank, value->shape, box);
    if (value->count == 0)
        return TENLODE_OK;

    if (value->layout == TENLODE_LAYOUT_CHUNKED)
        return visit_chunks(s, box, visit, context, err);
    if (value->layout == TENLODE_LAYOUT_CONTIGUOUS && !value->is_external) {
        H5D_space_status_t storage;
        H5_TRY(H5Dget_space_status(tensor->id, &storage));
        if (storage == H5D_SPACE_STATUS_NOT_ALLOCATED)
            return TENLODE_OK;
    }
    return visit(context, box, err);
}
