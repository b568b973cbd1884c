/* The parts of a tensor that have storage. A box too many is harmless; one too few is not. */
#include "base/checked.h"
#include "base/slice.h"
#include "stores/libhdf5/operations.h"
#include "stores/libhdf5/sources.h"

/* Asking for one chunk by its place costs about as much as passing this many in the index. */
#define PROBE_COST 64
#define MOST_PROBES (UINT64_C(1) << 24)

typedef struct chunk_search {
    h5_store *store;
    const h5_object *tensor;
    const store_value *value;
    store_box_visitor *visit;
    void *context;
    buffer offsets; /* `rank` hsize_t for each chunk */
    bool ran_out;
} chunk_search;

static bool chunk_exists(const chunk_search *c, const hsize_t *offset)
{
    hsize_t size = 0;
    for (uint32_t axis = 0; axis < c->value->rank; axis++)
        if (offset[axis] >= c->value->shape[axis] || offset[axis] % c->value->chunk[axis])
            return false;
    return H5Dget_chunk_storage_size(c->tensor->id, offset, &size) >= 0 && size > 0;
}

static int add_chunk(const hsize_t *offset, unsigned mask, haddr_t address, hsize_t size,
                     void *context)
{
    (void)mask;
    (void)address;
    (void)size;
    chunk_search *c = context;
    c->ran_out |= !buffer_append(&c->offsets, offset, c->value->rank * sizeof *offset);
    return c->ran_out ? H5_ITER_STOP : H5_ITER_CONT;
}

/* Some releases misplace the chunks of an extensible array, so each is asked for again. */
static uint64_t count_confirmed(const chunk_search *c)
{
    const size_t step = c->value->rank * sizeof(hsize_t);
    uint64_t count = 0;
    for (size_t at = 0; at < c->offsets.size; at += step)
        count += chunk_exists(c, (const hsize_t *)(c->offsets.bytes + at));
    return count;
}

static tenlode_status search_index(chunk_search *c, hid_t space, uint64_t stored, uint64_t places,
                                   tenlode_error *err)
{
    h5_store *s = c->store;
#if H5_VERSION_GE(1, 14, 1)
    (void)space;
    (void)stored;
    (void)places;
    H5_TRY(H5Dchunk_iter(c->tensor->id, H5P_DEFAULT, add_chunk, c));
#else
    /* Each of these calls walks the index from its start. */
    if (places <= MOST_PROBES && places / stored < stored / PROBE_COST)
        return TENLODE_OK;
    for (hsize_t i = 0; i < stored && !c->ran_out; i++) {
        hsize_t offset[H5S_MAX_RANK];
        H5_TRY(H5Dget_chunk_info(c->tensor->id, space, i, offset, NULL, NULL, NULL));
        (void)add_chunk(offset, 0, 0, 0, c);
    }
#endif
    return TENLODE_OK;
}

static void search_places(chunk_search *c, uint64_t places)
{
    hsize_t offset[H5S_MAX_RANK] = {0};
    c->offsets.size = 0;
    for (uint64_t i = 0; i < places && !c->ran_out; i++) {
        if (chunk_exists(c, offset))
            (void)add_chunk(offset, 0, 0, 0, c);
        for (uint32_t axis = c->value->rank;
             axis-- > 0 && (offset[axis] += c->value->chunk[axis]) >= c->value->shape[axis];)
            offset[axis] = 0;
    }
}

static tenlode_status visit_found(const chunk_search *c, tenlode_error *err)
{
    const store_value *value = c->value;
    for (size_t at = 0; at < c->offsets.size; at += value->rank * sizeof(hsize_t)) {
        const hsize_t *offset = (const hsize_t *)(c->offsets.bytes + at);
        tenlode_range box[TENLODE_MAX_RANK];
        for (uint32_t axis = 0; axis < value->rank; axis++)
            box[axis] = (tenlode_range){
                offset[axis], min_u64(value->chunk[axis], value->shape[axis] - offset[axis]), 1};
        TRY(c->visit(c->context, box, err));
    }
    return TENLODE_OK;
}

static tenlode_status visit_chunks(chunk_search *c, const tenlode_range *all, tenlode_error *err)
{
    h5_store *s = c->store;
    uint64_t places = 1;
    for (uint32_t axis = 0; axis < c->value->rank; axis++)
        places *= ceil_div(c->value->shape[axis], c->value->chunk[axis]);
    hsize_t stored;
    H5_TEMPORARY(space, H5Dget_space(c->tensor->id));
    H5_TRY(H5Dget_num_chunks(c->tensor->id, space, &stored));
    if (stored == 0)
        return TENLODE_OK;
    if (stored >= places)
        return c->visit(c->context, all, err);

    TRY(search_index(c, space, stored, places, err));
    bool is_complete = count_confirmed(c) == stored;
    if (!is_complete && places <= MOST_PROBES) {
        search_places(c, places);
        is_complete = c->offsets.size == stored * c->value->rank * sizeof(hsize_t);
    }
    if (c->ran_out)
        return error_memory(err);
    return is_complete ? visit_found(c, err) : c->visit(c->context, all, err);
}

/* Narrows `box` to the bounds of all mappings, which may overlap. */
static tenlode_status bound_mappings(h5_store *s, const h5_object *tensor, tenlode_range *box,
                                     tenlode_error *err)
{
    const store_value *value = &tensor->about.value;
    uint64_t end[TENLODE_MAX_RANK] = {0};
    size_t count;
    H5_TRY(H5Pget_virtual_count(tensor->creation, &count));
    for (uint32_t axis = 0; axis < value->rank; axis++)
        box[axis].start = value->shape[axis];
    for (size_t i = 0, mark = s->temporary_count; i < count; i++, h5_release(s, mark)) {
        hsize_t first[H5S_MAX_RANK];
        hsize_t last[H5S_MAX_RANK];
        H5_TEMPORARY(space, H5Pget_virtual_vspace(tensor->creation, i));
        if (H5Sget_select_npoints(space) == 0)
            continue;
        H5_TRY(H5Sget_select_bounds(space, first, last));
        for (uint32_t axis = 0; axis < value->rank; axis++) {
            box[axis].start = min_u64(box[axis].start, first[axis]);
            end[axis] = max_u64(end[axis], min_u64(last[axis], value->shape[axis] - 1) + 1);
        }
    }
    for (uint32_t axis = 0; axis < value->rank; axis++)
        box[axis].count = end[axis] - min_u64(end[axis], box[axis].start);
    return TENLODE_OK;
}

tenlode_status h5_boxes(h5_store *s, store_box_visitor *visit, void *context, tenlode_error *err)
{
    const h5_object *tensor = s->current;
    const store_value *value = &tensor->about.value;
    tenlode_range box[TENLODE_MAX_RANK];
    slice_of_all(value->rank, value->shape, box);
    if (value->count == 0)
        return TENLODE_OK;

    if (value->layout == TENLODE_LAYOUT_CHUNKED) {
        chunk_search c = {
            .store = s, .tensor = tensor, .value = value, .visit = visit, .context = context};
        const tenlode_status status = visit_chunks(&c, box, err);
        buffer_free(&c.offsets);
        return status;
    }
    if (value->layout == TENLODE_LAYOUT_CONTIGUOUS && !h5_has_sources(tensor)) {
        H5D_space_status_t storage;
        H5_TRY(H5Dget_space_status(tensor->id, &storage));
        if (storage == H5D_SPACE_STATUS_NOT_ALLOCATED)
            return TENLODE_OK;
    }
    if (value->layout == TENLODE_LAYOUT_VIRTUAL)
        TRY(h5_need_creation(s, s->current, err));
    if (value->layout == TENLODE_LAYOUT_VIRTUAL && !h5_shape_needs_sources(s, tensor->creation))
        TRY(bound_mappings(s, tensor, box, err));
    return slice_count(value->rank, box) ? visit(context, box, err) : TENLODE_OK;
}
