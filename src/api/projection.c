#include "api/projection.h"

#include "base/error.h"
#include "base/slice.h"

typedef struct projection {
    store_sink elements;
    store_sink *items;
    const value *value;
    const tenlode_range *slice;
    uint64_t per_element;
} projection;

tenlode_status selection_settle(selection *s, const value *v, const tenlode_range *given,
                                uint32_t given_rank, tenlode_error *err)
{
    s->is_all = given_rank == 0;
    s->count = v->count;
    if (s->is_all && given && v->rank > 0)
        return error_set(err, TENLODE_ERR_ARGUMENT, "slice is set, but slice_rank is 0");
    if (s->is_all)
        return TENLODE_OK;
    TRY(slice_settle(given, given_rank, v->stored->is_null ? 0 : v->rank, v->shape, s->slice,
                     &s->count, err));
    s->is_all = slice_is_all(v->rank, v->shape, s->slice);
    return TENLODE_OK;
}

static void put_all_items(store_sink *sink, uint64_t index, const void *elements, size_t count)
{
    const projection *p = (const projection *)sink;
    p->items->put(p->items, index * p->per_element, elements, count * (size_t)p->per_element);
}

static void put_axis(const projection *p, uint32_t axis, const uint8_t *base, uint64_t *index)
{
    const tenlode_range *range = &p->slice[axis];
    const size_t stride = (size_t)range->step * p->value->pitch[axis];
    base += range->start * p->value->pitch[axis];
    if (axis + 1 == p->value->rank) {
        sink_put_strided(p->items, *index, base, stride, range->count);
        *index += range->count;
        return;
    }
    for (uint64_t i = 0; i < range->count; i++)
        put_axis(p, axis + 1, base + i * stride, index);
}

static void put_some_items(store_sink *sink, uint64_t index, const void *elements, size_t count)
{
    const projection *p = (const projection *)sink;
    const uint8_t *first = (const uint8_t *)elements + p->value->offset;
    const uint32_t outer_rank = p->value->stored->rank;
    if (outer_rank == p->value->rank) {
        sink_put_strided(p->items, index, first, sink->element_size, count);
        return;
    }
    index *= p->per_element;
    for (size_t i = 0; i < count; i++)
        put_axis(p, outer_rank, first + i * sink->element_size, &index);
}

tenlode_status read_items(value *v, const selection *s, store_sink *items, tenlode_error *err)
{
    const store_value *stored = v->stored;
    if (s->count == 0)
        return TENLODE_OK;
    const bool is_all = s->is_all || slice_is_all(stored->rank, stored->shape, s->slice);
    const tenlode_range *outer = is_all ? NULL : s->slice;
    if (items->element_size == stored->type->size)
        return value_read_stored(v, outer, items, err);

    tenlode_range all[TENLODE_MAX_RANK];
    slice_of_all(v->rank, v->shape, all);
    projection p = {.elements = {.element_size = stored->type->size, .put = put_some_items},
                    .items = items,
                    .value = v,
                    .slice = s->is_all ? all : s->slice};
    p.per_element = slice_count(v->rank - stored->rank, p.slice + stored->rank);
    if (p.per_element * items->element_size == stored->type->size) {
        p.elements.direct = items->direct;
        p.elements.put = put_all_items;
    }
    return value_read_stored(v, outer, &p.elements, err);
}
