#include "api/virtual_read.h"

#include <stdlib.h>

#include "api/virtual_boxes.h"
#include "api/virtual_gather.h"
#include "base/blocks.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/slice.h"

/* A sink that takes each element once gets them in blocks, since mappings may overlap. */
#define BLOCK_BYTES (UINT64_C(32) << 20)

typedef struct stand_in {
    store base;
    place *place;
    store_object object;
    arena types;
    virtual_plan *plan; /* from its first use on */
    virtual_gatherer gatherer;
    element_reader fill_reader;
    const void *fill;
    bool knows_fill;
} stand_in;

static stand_in *stand_in_of(store *s)
{
    return (stand_in *)s;
}

/* Makes the tensor current in its real store again, which a source may have used or replaced. */
static tenlode_status select_real(const stand_in *in, value *real, tenlode_error *err)
{
    store *s = in->place->view->store;
    if (!s)
        return error_set(err, TENLODE_ERR_IO, "the file is no longer open");
    *real = (value){.place = in->place, .store = s};
    TRY(s->ops->select(s, in->place->ref, &real->object, err));
    real->stored = &real->object->value;
    real->type = real->stored->type;
    return TENLODE_OK;
}

static tenlode_status need_plan(stand_in *in, tenlode_error *err)
{
    value real;
    if (in->plan)
        return TENLODE_OK;
    TRY(select_real(in, &real, err));
    TRY(virtual_plan_get(in->place, &in->object.value, in->gatherer.run, &in->plan, err));
    in->gatherer.plan = in->plan;
    return TENLODE_OK;
}

static tenlode_status virtual_fill(store *s, const void **element, tenlode_error *err)
{
    stand_in *in = stand_in_of(s);
    if (!in->knows_fill) {
        value real;
        const void *lent;
        TRY(select_real(in, &real, err));
        TRY(elements_begin(&in->fill_reader, &real, err));
        TRY(elements_fill(&in->fill_reader, &lent, err));
        if (lent && !(in->fill = arena_copy(&in->types, lent, in->object.value.type->size)))
            return error_memory(err);
        in->knows_fill = true;
    }
    *element = in->fill;
    return TENLODE_OK;
}

static tenlode_status read_dense(stand_in *in, const tenlode_range *slice, uint64_t count,
                                 uint8_t *dst, tenlode_error *err)
{
    store_sink all = {.element_size = in->object.value.type->size, .direct = dst};
    if (in->fill)
        sink_put_strided(&all, 0, in->fill, 0, count);
    else
        memset(dst, 0, (size_t)count * all.element_size);
    return virtual_gather(&in->gatherer, slice, dst, err);
}

static tenlode_status read_in_blocks(stand_in *in, uint32_t rank, const tenlode_range *slice,
                                     store_sink *sink, tenlode_error *err)
{
    blocks b;
    blocks_in_order(&b, rank, slice, NULL, max_u64(BLOCK_BYTES / sink->element_size, 1));
    uint8_t *room = malloc((size_t)b.largest * sink->element_size);
    tenlode_status status = room ? TENLODE_OK : error_memory(err);
    tenlode_range block[TENLODE_MAX_RANK];
    for (uint64_t index = 0, count; status == TENLODE_OK && (count = blocks_next(&b, block));
         index += count) {
        status = read_dense(in, block, count, room, err);
        if (status == TENLODE_OK)
            sink_put(sink, index, room, (size_t)count);
    }
    free(room);
    return status;
}

static tenlode_status virtual_read(store *s, const tenlode_range *slice, store_sink *sink,
                                   tenlode_error *err)
{
    stand_in *in = stand_in_of(s);
    const store_value *stored = &in->object.value;
    const uint32_t rank = stored->rank ? stored->rank : 1;
    tenlode_range all[TENLODE_MAX_RANK] = {{0, 1, 1}};
    const void *fill;

    if (!slice || !stored->rank) {
        slice_of_all(stored->rank, stored->shape, all);
        slice = all;
    }
    TRY(virtual_fill(s, &fill, err));
    TRY(need_plan(in, err));
    virtual_gatherer_forget(&in->gatherer);
    if (sink_discards(sink))
        return virtual_gather(&in->gatherer, slice, NULL, err);
    if (sink->direct)
        return read_dense(in, slice, slice_count(rank, slice), sink->direct, err);
    return read_in_blocks(in, rank, slice, sink, err);
}

static tenlode_status virtual_text(store *s, const void *handle, tenlode_text *text,
                                   tenlode_error *err)
{
    (void)s, (void)err;
    memcpy(text, handle, sizeof *text);
    if (!text->bytes)
        text->bytes = "";
    return TENLODE_OK;
}

static tenlode_status virtual_sequence(store *s, const void *handle, uint32_t item_size,
                                       tenlode_sequence *items, tenlode_error *err)
{
    (void)s, (void)item_size, (void)err;
    memcpy(items, handle, sizeof *items);
    return TENLODE_OK;
}

static tenlode_status virtual_reference(store *s, const void *handle, const tenlode_type *type,
                                        store_reference *reference, tenlode_error *err)
{
    (void)s, (void)type, (void)err;
    const store_reference *gathered;
    memcpy(&gathered, handle, sizeof(void *));
    *reference = gathered ? *gathered : (store_reference){0};
    return TENLODE_OK;
}

static tenlode_status visit_boxes(store *s, store_box_visitor *visit, void *context,
                                  tenlode_error *err)
{
    stand_in *in = stand_in_of(s);
    TRY(need_plan(in, err));
    return virtual_boxes(in->plan, in->object.value.rank, visit, context, err);
}

static tenlode_status real_storage(store *s, bool measure, tenlode_storage *storage,
                                   tenlode_error *err)
{
    value real;
    TRY(select_real(stand_in_of(s), &real, err));
    return real.store->ops->storage(real.store, measure, storage, err);
}

static tenlode_status real_details(store *s, tenlode_object *object, tenlode_error *err)
{
    value real;
    TRY(select_real(stand_in_of(s), &real, err));
    return real.store->ops->details ? real.store->ops->details(real.store, object, err)
                                    : TENLODE_OK;
}

static const store_ops stand_in_ops = {
    .read = virtual_read,
    .text = virtual_text,
    .sequence = virtual_sequence,
    .reference = virtual_reference,
    .boxes = visit_boxes,
    .fill = virtual_fill,
    .storage = real_storage,
    .details = real_details,
};

/* The stored shape lags behind sources that grow. */
static tenlode_status take_shape(stand_in *in, bool reads, tenlode_error *err)
{
    store_value *stored = &in->object.value;
    const tenlode_status status = need_plan(in, err);
    if (!in->plan)
        return reads || status == TENLODE_ERR_MEMORY ? status : TENLODE_OK;
    memcpy(stored->shape, in->plan->shape, stored->rank * sizeof *stored->shape);
    (void)checked_count(stored->rank, stored->shape, &stored->count);
    return TENLODE_OK;
}

tenlode_status virtual_enter(value *v, bool reads, value_runner *run, tenlode_error *err)
{
    /* libhdf5, as the direct reader's fallback, is held by one call and cannot serve a source. */
    if (v->store != v->place->view->store)
        return reads ? error_set(err, TENLODE_ERR_UNSUPPORTED, "virtual dataset") : TENLODE_OK;
    stand_in *in = calloc(1, sizeof *in);
    if (!in)
        return error_memory(err);
    in->base = *v->store;
    in->base.ops = &stand_in_ops;
    in->gatherer.place = in->place = v->place;
    in->gatherer.run = run;
    in->gatherer.stored = &in->object.value;
    in->object = *v->object;
    v->store = &in->base;
    v->object = &in->object;

    store_value *stored = &in->object.value;
    if (!(stored->type = type_clone(stored->type, &in->types)) ||
        !(stored->type = type_for_writing(stored->type, &in->types)))
        return error_memory(err);
    if (stored->count > UINT64_MAX / stored->type->size)
        return error_set(err, TENLODE_ERR_LIMIT, "it is larger than 2^64 bytes");
    return stored->has_max_shape ? take_shape(in, reads, err) : TENLODE_OK;
}

void virtual_leave(value *v)
{
    stand_in *in = stand_in_of(v->store);
    v->wants_hand_over = false; /* each source has had its own */
    virtual_gatherer_free(&in->gatherer);
    virtual_plan_release(in->plan);
    elements_free(&in->fill_reader);
    arena_free(&in->types);
    free(in);
}
