#include "base/blocks.h"
#include "base/checked.h"
#include "base/slice.h"
#include "stores/libhdf5/elements.h"
#include "stores/libhdf5/filters.h"
#include "stores/libhdf5/handles.h"
#include "stores/libhdf5/mpi_pending.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/operations.h"

/* What one call of H5Dread may cover. It keeps some 4 KB for each chunk that it touches. */
#define BLOCK_BYTES (UINT64_C(4) << 20)
#define BLOCK_CHUNKS 1024
#define BLOCK_HANDLES 1024 /* that are read only to be dropped */

typedef struct reading {
    h5_store *store;
    const h5_object *tensor;
    store_sink *sink;
    const tenlode_range *slice;
    hid_t transfer;
    size_t element_size;
    bool has_handles;
    bool needs_zeros; /* libhdf5 may leave parts of the buffer alone */
} reading;

/* Zeroed room for libhdf5 to read `count` elements into, on their way to `dst`. */
static void *landing(h5_store *s, const h5_type *type, void *dst, uint64_t count)
{
    uint64_t size;
    if (!checked_mul(count, type->held->size, &size))
        return NULL;
    void *held = type_has_handles(type->held) ? buffer_reuse(&s->held_elements, size) : dst;
    return held ? memset(held, 0, (size_t)size) : NULL;
}

static tenlode_status read_attr(h5_store *s, const tenlode_range *slice, store_sink *sink,
                                tenlode_error *err)
{
    const store_value *value = &s->attr.about.value;
    const h5_type *type = &s->attr.type;
    void *elements = buffer_reuse(&s->elements, value->count * value->type->size);
    void *held = elements ? landing(s, type, elements, value->count) : NULL;
    if (!held)
        return error_memory(err);
    H5_TRY(H5Aread(s->attr.id, type->id, held));
    if (held != elements)
        TRY(h5_import(s, type, H5P_DEFAULT, held, elements, value->count, err));
    if (!sink_discards(sink))
        sink_put_slice(sink, elements, value->rank, value->shape, slice);
    return TENLODE_OK;
}

static tenlode_status explain_read(const reading *r, tenlode_error *err)
{
    const tenlode_status status = h5_failure(r->store, err);
    if ((status == TENLODE_ERR_CORRUPT || status == TENLODE_ERR_UNSUPPORTED) &&
        r->tensor->about.value.layout == TENLODE_LAYOUT_CHUNKED)
        TRY(h5_check_filters(&r->tensor->about.value, err));
    return status;
}

static tenlode_status read_into(reading *r, const tenlode_range *block, uint64_t count, void *dst,
                                tenlode_error *err)
{
    h5_store *s = r->store;
    const size_t mark = s->temporary_count;
    hid_t in_file;
    hid_t in_memory;
    TRY(h5_select_slice(s, r->tensor->id, r->tensor->about.value.rank, block, &in_file, &in_memory,
                        err));
    const h5_type *type = &r->tensor->type;
    void *held = r->needs_zeros ? landing(s, type, dst, count) : dst;
    if (!held)
        return error_memory(err);
    if (H5Dread(r->tensor->id, type->id, in_memory, in_file, r->transfer, held) < 0)
        return explain_read(r, err);
    if (r->has_handles)
        TRY(h5_import(s, type, r->transfer, held, dst, count, err));
    h5_release(s, mark);
    return TENLODE_OK;
}

/* Where the elements of a block belong among those of the slice. */
static void place_block(const reading *r, const tenlode_range *block, slice_runs *runs)
{
    const uint32_t rank = r->tensor->about.value.rank;
    uint64_t shape[TENLODE_MAX_RANK];
    tenlode_range place[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++) {
        const tenlode_range *whole = &r->slice[axis];
        shape[axis] = whole->count;
        place[axis] =
            (tenlode_range){(block[axis].start - whole->start) / whole->step, block[axis].count, 1};
    }
    slice_runs_init(runs, rank, shape, place);
}

static tenlode_status read_block(reading *r, const tenlode_range *block, uint64_t count,
                                 tenlode_error *err)
{
    slice_runs runs;
    place_block(r, block, &runs);
    if (r->sink->direct && runs.total == 1 && runs.stride == 1)
        return read_into(r, block, count, r->sink->direct + runs.first * r->element_size, err);

    const uint8_t *next = buffer_reuse(&r->store->elements, count * r->element_size);
    if (!next)
        return error_memory(err);
    TRY(read_into(r, block, count, r->store->elements.bytes, err));
    if (sink_discards(r->sink)) {
        arena_reset(&r->store->lent);
        return TENLODE_OK;
    }
    const size_t together = runs.stride == 1 ? (size_t)runs.length : 1;
    for (uint64_t run = 0; run < runs.total; run++) {
        const uint64_t start = slice_run_start(&runs, run);
        for (uint64_t i = 0; i < runs.length; i += together, next += together * r->element_size)
            sink_put(r->sink, start + i * runs.stride, next, together);
    }
    return TENLODE_OK;
}

static tenlode_status read_slice(void *context, const tenlode_range *slice, tenlode_error *err)
{
    reading *r = context;
    const store_value *value = &r->tensor->about.value;
    const uint64_t *chunk = value->layout == TENLODE_LAYOUT_CHUNKED ? value->chunk : NULL;
    uint64_t limit =
        r->sink->direct && !r->has_handles ? UINT64_MAX : max_u64(BLOCK_BYTES / r->element_size, 1);
    if (sink_discards(r->sink) && r->has_handles)
        limit = min_u64(limit, BLOCK_HANDLES);
    if (chunk) {
        uint64_t per_chunk = 1;
        for (uint32_t axis = 0; axis < value->rank; axis++)
            per_chunk *= min_u64(max_u64(chunk[axis] / slice[axis].step, 1), slice[axis].count);
        if (per_chunk < limit / BLOCK_CHUNKS)
            limit = per_chunk * BLOCK_CHUNKS;
    }

    blocks parts;
    tenlode_range block[TENLODE_MAX_RANK];
    r->slice = slice;
    blocks_by_chunk(&parts, value->rank, slice, chunk, limit);
    for (uint64_t count; (count = blocks_next(&parts, block)) > 0;)
        TRY(read_block(r, block, count, err));
    return TENLODE_OK;
}

static bool is_never_filled(const h5_object *tensor)
{
    H5D_fill_time_t when;
    return H5Pget_fill_time(tensor->creation, &when) < 0 || when == H5D_FILL_TIME_NEVER;
}

static tenlode_status read_tensor(h5_store *s, const tenlode_range *slice, store_sink *sink,
                                  tenlode_error *err)
{
    const store_value *value = &s->current->about.value;
    reading r = {.store = s,
                 .tensor = s->current,
                 .sink = sink,
                 .element_size = value->type->size,
                 .has_handles = type_has_handles(value->type)};
    if (value->layout == TENLODE_LAYOUT_VIRTUAL || value->is_external)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "libhdf5 is not let into other files");
    TRY(h5_mpi_begin_read(s, s->current->id, err));
    r.needs_zeros = r.has_handles || is_never_filled(s->current);
    r.transfer = H5P_DEFAULT;
    if (r.has_handles) {
        H5_TRY(r.transfer = h5_temporary(s, H5Pcreate(H5P_DATASET_XFER)));
        H5_TRY(h5_read_into_lent(s, r.transfer));
    }

    if (!slice && sink_discards(sink))
        return h5_boxes(s, read_slice, &r, err);
    tenlode_range all[TENLODE_MAX_RANK];
    slice_of_all(value->rank, value->shape, all);
    return read_slice(&r, slice ? slice : all, err);
}

tenlode_status h5_read(h5_store *s, const tenlode_range *slice, store_sink *sink,
                       tenlode_error *err)
{
    arena_reset(&s->lent);
    if (s->current == &s->attr)
        return read_attr(s, slice, sink, err);
    return read_tensor(s, slice, sink, err);
}

tenlode_status h5_fill(h5_store *s, const void **element, tenlode_error *err)
{
    const h5_object *tensor = s->current;
    *element = NULL;
    if (tensor == &s->attr)
        return TENLODE_OK;
    TRY(h5_need_creation(s, s->current, err));
    if (is_never_filled(tensor))
        return TENLODE_OK;
    H5D_fill_value_t kind;
    H5_TRY(H5Pfill_value_defined(tensor->creation, &kind));
    if (kind != H5D_FILL_VALUE_USER_DEFINED)
        return TENLODE_OK;

    arena_reset(&s->lent);
    void *fill = arena_alloc(&s->lent, tensor->type.stored->size);
    void *held = fill ? landing(s, &tensor->type, fill, 1) : NULL;
    if (!held)
        return error_memory(err);
    H5_TRY(H5Pget_fill_value(tensor->creation, tensor->type.id, held));
    *element = fill;
    return held == fill ? TENLODE_OK : h5_import(s, &tensor->type, H5P_DEFAULT, held, fill, 1, err);
}
