#include "api/gather.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/keyed_sort.h"

typedef struct gather_axis {
    keyed *picks; /* each index, with its place in the list; NULL for an axis with a range */
    uint64_t count;
    uint64_t first; /* the picks that the current box covers */
    uint64_t end;
    uint64_t widest_gap;
    uint64_t pitch; /* elements of the result from one place to the next */
} gather_axis;

typedef struct gather {
    store_sink box_sink;
    store_sink *result;
    value *value;
    uint32_t last; /* the last axis with a list */
    tenlode_range box[TENLODE_MAX_RANK];
    gather_axis axes[TENLODE_MAX_RANK];
} gather;

/* The first pick of the current box that is not before `index`. */
static uint64_t first_pick_from(const gather_axis *axis, uint64_t index)
{
    return axis->first +
           keyed_first_from(axis->picks + axis->first, (size_t)(axis->end - axis->first), index);
}

/* Part of the box with one index on each axis before `last`: elements `from` up to `to` of it. */
typedef struct line {
    uint64_t position[TENLODE_MAX_RANK];
    uint64_t from;
    uint64_t to;
    const uint8_t *elements;
} line;

static void scatter_line(const gather *g, const line *l, uint32_t number, uint64_t base)
{
    const gather_axis *axis = &g->axes[number];
    const uint64_t start = g->box[number].start;
    if (number == g->last) {
        const uint64_t inner = axis->pitch;
        for (uint64_t i = first_pick_from(axis, start + l->from / inner); i < axis->end; i++) {
            const uint64_t own = (axis->picks[i].key - start) * inner;
            if (own >= l->to)
                break;
            const uint64_t from = max_u64(own, l->from), to = min_u64(own + inner, l->to);
            sink_put(g->result, base + axis->picks[i].value * inner + (from - own),
                     l->elements + (from - l->from) * g->result->element_size, (size_t)(to - from));
        }
    } else if (!axis->picks) {
        scatter_line(g, l, number + 1, base + l->position[number] * axis->pitch);
    } else {
        const uint64_t index = start + l->position[number];
        for (uint64_t i = first_pick_from(axis, index);
             i < axis->end && axis->picks[i].key == index; i++)
            scatter_line(g, l, number + 1, base + axis->picks[i].value * axis->pitch);
    }
}

static void scatter(store_sink *sink, uint64_t index, const void *elements, size_t count)
{
    const gather *g = (const gather *)sink;
    const uint64_t length = g->box[g->last].count * g->axes[g->last].pitch;
    line l;
    l.elements = elements;
    for (const uint64_t end = index + count; index < end;) {
        uint64_t number = index / length;
        l.from = index % length;
        l.to = min_u64(length, l.from + (end - index));
        for (uint32_t axis = g->last; axis-- > 0; number /= g->box[axis].count)
            l.position[axis] = number % g->box[axis].count;
        scatter_line(g, &l, 0, 0);
        l.elements += (l.to - l.from) * sink->element_size;
        index += l.to - l.from;
    }
}

/* Picks in one filtered chunk or its neighbour share a read, which decodes each chunk once. */
static bool are_near(const gather *g, uint32_t number, uint64_t a, uint64_t b)
{
    const store_value *stored = g->value->stored;
    return b - a <= g->axes[number].widest_gap ||
           (stored->filter_count && b / stored->chunk[number] - a / stored->chunk[number] <= 1);
}

static tenlode_status read_boxes(gather *g, uint32_t number, tenlode_error *err)
{
    if (number > g->last)
        return value_read_stored(g->value, g->box, &g->box_sink, err);
    gather_axis *axis = &g->axes[number];
    if (!axis->picks)
        return read_boxes(g, number + 1, err);
    const keyed *picks = axis->picks;
    for (axis->first = 0; axis->first < axis->count; axis->first = axis->end) {
        axis->end = axis->first + 1;
        while (axis->end < axis->count &&
               are_near(g, number, picks[axis->end - 1].key, picks[axis->end].key))
            axis->end++;
        const uint64_t start = picks[axis->first].key;
        g->box[number] = (tenlode_range){start, picks[axis->end - 1].key - start + 1, 1};
        TRY(read_boxes(g, number + 1, err));
    }
    return TENLODE_OK;
}

static keyed *sort_picks(const tenlode_indices *list, arena *memory)
{
    keyed *picks = arena_alloc(memory, list->count * 2 * sizeof *picks);
    if (!picks)
        return NULL;
    for (uint64_t i = 0; i < list->count; i++)
        picks[i] = (keyed){list->items[i], i};
    keyed_sort(picks, (size_t)list->count, NULL);
    return picks;
}

uint64_t gather_widest_gap(const value *v)
{
    const tenlode_file *file = v->place->file;
    const tenlode_format format = file->request.options.format;
    const bool is_ours = file->backend == TENLODE_BACKEND_DIRECT || format == TENLODE_FORMAT_NPY ||
                         format == TENLODE_FORMAT_NPZ;
    return is_ours ? 4 << 10 : 64 << 10;
}

tenlode_status gather_stored(value *v, const tenlode_range *slice, const tenlode_indices *lists,
                             store_sink *sink, tenlode_error *err)
{
    const store_value *stored = v->stored;
    gather g = {.box_sink = {.element_size = sink->element_size, .put = scatter},
                .result = sink,
                .value = v};
    arena memory = {0};
    tenlode_status status = TENLODE_OK;
    uint64_t pitch = 1, stored_pitch = sink->element_size;
    for (uint32_t number = stored->rank; number-- > 0;) {
        gather_axis *axis = &g.axes[number];
        g.box[number] = slice[number];
        axis->count = lists[number].items ? lists[number].count : slice[number].count;
        axis->pitch = pitch;
        axis->widest_gap = 1 + gather_widest_gap(v) / stored_pitch;
        pitch *= axis->count;
        stored_pitch *= stored->layout == TENLODE_LAYOUT_CHUNKED ? stored->chunk[number]
                                                                 : stored->shape[number];
        if (!lists[number].items)
            continue;
        g.last = number > g.last ? number : g.last;
        if (!(axis->picks = sort_picks(&lists[number], &memory)))
            status = error_memory(err);
    }
    if (status == TENLODE_OK)
        status = read_boxes(&g, 0, err);
    arena_free(&memory);
    return status;
}
