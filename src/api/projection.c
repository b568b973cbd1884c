#include "api/projection.h"

#include "api/gather.h"
#include "api/gather_points.h"
#include "base/checked.h"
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
    s->has_lists = false;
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

static tenlode_status take_list(selection *s, const value *v, uint32_t axis, tenlode_indices list,
                                tenlode_error *err)
{
    if (axis >= v->stored->rank)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the axes of an array type take no list of indices");
    for (uint64_t i = 0; i < list.count; i++)
        if (list.items[i] >= v->shape[axis])
            return error_set(err, TENLODE_ERR_SHAPE,
                             "index %" PRIu64 " is past the end of axis %u, which has %" PRIu64,
                             list.items[i], axis, v->shape[axis]);
    const bool is_paired = s->are_points && s->has_lists;
    for (uint32_t other = 0; is_paired && other < axis; other++)
        if (s->lists[other].items && s->lists[other].count != list.count)
            return error_set(err, TENLODE_ERR_SHAPE,
                             "the points have %" PRIu64 " indices on axis %u, but %" PRIu64
                             " on axis %u",
                             s->lists[other].count, other, list.count, axis);
    s->lists[axis] = list;
    s->slice[axis] = (tenlode_range){0, is_paired ? 1 : list.count, 1};
    s->has_lists = true;
    return TENLODE_OK;
}

tenlode_status selection_for_reading(selection *s, const value *v,
                                     const tenlode_read_options *options, tenlode_error *err)
{
    const tenlode_indices *lists = options->indices;
    const uint32_t rank = options->slice_rank;
    if (options->flags & ~(uint64_t)TENLODE_READ_POINTS)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a flag is set that tenlode " TENLODE_VERSION " does not have");
    if (!lists && options->flags)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "TENLODE_READ_POINTS is set, but indices is NULL");
    if (!lists)
        return selection_settle(s, v, options->slice, rank, err);
    tenlode_range given[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank && axis < TENLODE_MAX_RANK; axis++)
        given[axis] = options->slice && !lists[axis].items ? options->slice[axis]
                                                           : (tenlode_range){0, TENLODE_TO_END, 1};
    TRY(selection_settle(s, v, given, rank, err));

    uint64_t counts[TENLODE_MAX_RANK];
    s->are_points = options->flags & TENLODE_READ_POINTS;
    for (uint32_t axis = 0; axis < v->rank; axis++) {
        s->lists[axis].items = NULL;
        if (axis < rank && lists[axis].items)
            TRY(take_list(s, v, axis, lists[axis], err));
        counts[axis] = s->slice[axis].count;
    }
    s->is_all &= !s->has_lists;
    if (s->has_lists && !checked_count(v->rank, counts, &s->count))
        return error_set(err, TENLODE_ERR_LIMIT, "the lists select more than 2^64 elements");
    return TENLODE_OK;
}

tenlode_status selection_check_buffer(const selection *s, const value *v, const void *dst,
                                      uint64_t count, tenlode_error *err)
{
    char shape[SHAPE_TEXT_SIZE];
    if (s->count != count)
        return error_set(err, TENLODE_ERR_SHAPE,
                         "the buffer has room for %" PRIu64 " elements, but %s %s has %" PRIu64,
                         count, s->is_all ? "the shape" : "this slice of the shape",
                         v->stored->is_null ? "(null)" : shape_text(v->rank, v->shape, shape),
                         s->count);
    return count && !dst ? error_set(err, TENLODE_ERR_ARGUMENT, "the buffer is NULL") : TENLODE_OK;
}

uint64_t selection_locate(const selection *s, const value *v, uint64_t index)
{
    if (s->is_all)
        return index;
    uint64_t places[TENLODE_MAX_RANK], point = 0, flat = 0;
    for (uint32_t axis = v->rank; axis-- > 0; index /= s->slice[axis].count) {
        places[axis] = index % s->slice[axis].count;
        point += s->has_lists && s->lists[axis].items ? places[axis] : 0;
    }
    for (uint32_t axis = 0; axis < v->rank; axis++) {
        const tenlode_range *range = &s->slice[axis];
        const uint64_t *list = s->has_lists ? s->lists[axis].items : NULL;
        flat = flat * v->shape[axis] + (list ? list[s->are_points ? point : places[axis]]
                                             : range->start + places[axis] * range->step);
    }
    return flat;
}

tenlode_status read_selected(value *v, const selection *s, store_sink *elements, tenlode_error *err)
{
    if (s->has_lists)
        return (s->are_points ? gather_points : gather_stored)(v, s->slice, s->lists, elements,
                                                               err);
    const bool is_all = s->is_all || slice_is_all(v->stored->rank, v->stored->shape, s->slice);
    return value_read_stored(v, is_all ? NULL : s->slice, elements, err);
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
    if (items->element_size == stored->type->size)
        return read_selected(v, s, items, err);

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
    } else if (stored->rank == v->rank) {
        p.elements.field = items;
        p.elements.field_offset = v->offset;
    }
    return read_selected(v, s, &p.elements, err);
}

tenlode_status read_items_into(value *v, const selection *s, uint32_t size, buffer *items,
                               tenlode_error *err)
{
    store_sink sink = {.element_size = size};
    if (s->count > SIZE_MAX / size || !(sink.direct = buffer_reuse(items, s->count * size)))
        return error_memory(err);
    return read_items(v, s, &sink, err);
}
