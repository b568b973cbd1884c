/*
 * Points are sorted as they are stored, and neighbours join a box while that is mostly worth
 * reading. A tile is a chunk, or the whole of a tensor that has none.
 */
#include "api/gather_points.h"

#include <stdlib.h>

#include "api/gather.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/keyed_sort.h"

typedef struct listed_axis {
    const uint64_t *items;
    uint32_t number;
    uint64_t tile;
    uint64_t tiles;
} listed_axis;

/* The least and greatest index on each listed axis. */
typedef struct bounds {
    uint64_t low[TENLODE_MAX_RANK];
    uint64_t high[TENLODE_MAX_RANK];
} bounds;

typedef struct point_gather {
    store_sink box_sink;
    store_sink *result;
    value *value;
    uint32_t rank; /* of the listed axes */
    listed_axis axes[TENLODE_MAX_RANK];
    uint64_t tile_size;  /* positions on the listed axes */
    uint64_t widest_gap; /* likewise */
    uint64_t inner;      /* elements of the ranges after the last list */
    uint32_t line_axis;  /* from this axis up to the last list, there are only lists */
    uint64_t place_pitch;
    uint64_t pitches[TENLODE_MAX_RANK]; /* in the result, of the axes with a range; else 0 */

    /* The box that is being read, and its points by their position on its listed axes. */
    tenlode_range box[TENLODE_MAX_RANK];
    uint64_t line_size; /* positions */
    const keyed *points;
    size_t count;
} point_gather;

/* Delivers elements `from` up to `to` of the line whose first position is `key`. */
static void scatter_line(const point_gather *g, uint64_t key, uint64_t base, uint64_t from,
                         uint64_t to, const uint8_t *elements)
{
    const uint64_t inner = g->inner;
    const size_t size = g->result->element_size;

    for (size_t i = keyed_first_from(g->points, g->count, key + from / inner); i < g->count; i++) {
        const uint64_t own = (g->points[i].key - key) * inner;
        if (own >= to)
            break;
        const uint64_t start = max_u64(own, from), end = min_u64(own + inner, to);
        sink_put(g->result, base + g->points[i].value * g->place_pitch + (start - own),
                 elements + (start - from) * size, (size_t)(end - start));
    }
}

static void scatter(store_sink *sink, uint64_t index, const void *elements, size_t count)
{
    const point_gather *g = (const point_gather *)sink;
    const uint64_t length = g->line_size * g->inner;
    const uint8_t *next = elements;

    for (const uint64_t end = index + count; index < end;) {
        const uint64_t from = index % length, to = min_u64(length, from + (end - index));
        uint64_t line = index / length, key = 0, key_pitch = g->line_size, base = 0;
        for (uint32_t axis = g->line_axis; axis-- > 0; line /= g->box[axis].count) {
            const uint64_t position = line % g->box[axis].count;
            base += position * g->pitches[axis];
            if (g->pitches[axis] == 0) {
                key += position * key_pitch;
                key_pitch *= g->box[axis].count;
            }
        }
        scatter_line(g, key, base, from, to, next);
        next += (to - from) * sink->element_size;
        index += to - from;
    }
}

/* It only finds neighbours, so it may wrap around in a huge tensor. */
static uint64_t stored_position(const point_gather *g, uint64_t point)
{
    uint64_t tile = 0, within = 0;

    for (const listed_axis *axis = g->axes; axis < g->axes + g->rank; axis++) {
        const uint64_t index = axis->items[point], cell = axis->tiles > 1 ? index / axis->tile : 0;
        tile = tile * axis->tiles + cell;
        within = within * axis->tile + (index - cell * axis->tile);
    }
    return tile * g->tile_size + within;
}

/* Widens the bounds for a point, unless they would then span more than `most` tiles or positions.
 */
static bool widen(const point_gather *g, bounds *b, uint64_t point, bool by_tiles, uint64_t most)
{
    uint64_t volume = 1;

    for (uint32_t i = 0; most != UINT64_MAX && i < g->rank; i++) {
        const listed_axis *axis = &g->axes[i];
        const uint64_t low = min_u64(b->low[i], axis->items[point]);
        const uint64_t high = max_u64(b->high[i], axis->items[point]);
        volume *= (by_tiles ? high / axis->tile - low / axis->tile : high - low) + 1;
    }
    if (volume > most)
        return false;
    for (uint32_t i = 0; i < g->rank; i++) {
        b->low[i] = min_u64(b->low[i], g->axes[i].items[point]);
        b->high[i] = max_u64(b->high[i], g->axes[i].items[point]);
    }
    return true;
}

/* A filtered chunk is decoded whole, so a box has all of its points, and no chunk without one. */
static size_t take_chunks(const point_gather *g, const keyed *points, size_t count, bounds *b)
{
    uint64_t chunks = 1, start = points[0].key - points[0].key % g->tile_size;
    size_t taken = 1;

    for (; taken < count; taken++) {
        const bool is_next = points[taken].key - start >= g->tile_size;
        if (!widen(g, b, points[taken].value, true, is_next ? ++chunks : UINT64_MAX))
            break;
        if (is_next)
            start = points[taken].key - points[taken].key % g->tile_size;
    }
    return taken;
}

static size_t take_near(const point_gather *g, const keyed *points, size_t count, bounds *b)
{
    size_t taken = 1;

    while (taken < count && points[taken].key - points[taken - 1].key <= g->widest_gap &&
           widen(g, b, points[taken].value, false, 2 * (taken + 1) * g->widest_gap))
        taken++;
    return taken;
}

/* `spare` has room for `count` more. */
static tenlode_status read_box(point_gather *g, const bounds *b, keyed *points, size_t count,
                               keyed *spare, tenlode_error *err)
{
    g->line_size = 1;
    for (uint32_t i = 0; i < g->rank; i++) {
        const uint32_t number = g->axes[i].number;
        g->box[number] = (tenlode_range){b->low[i], b->high[i] - b->low[i] + 1, 1};
        g->line_size *= number >= g->line_axis ? g->box[number].count : 1;
    }
    for (keyed *point = points; point < points + count; point++) {
        point->key = 0;
        for (uint32_t i = 0; i < g->rank; i++)
            point->key = point->key * (b->high[i] - b->low[i] + 1) +
                         (g->axes[i].items[point->value] - b->low[i]);
    }
    keyed_sort_by_key(points, spare, count);
    g->points = points;
    g->count = count;
    return value_read_stored(g->value, g->box, &g->box_sink, err);
}

static tenlode_status read_sorted(point_gather *g, keyed *points, size_t count, tenlode_error *err)
{
    const bool is_filtered = g->value->stored->filter_count > 0;
    bounds b;

    for (size_t done = 0, taken; done < count; done += taken) {
        for (uint32_t i = 0; i < g->rank; i++)
            b.low[i] = b.high[i] = g->axes[i].items[points[done].value];
        taken = (is_filtered ? take_chunks : take_near)(g, points + done, count - done, &b);
        TRY(read_box(g, &b, points + done, taken, points + count, err));
    }
    return TENLODE_OK;
}

static uint64_t tile_extent(const store_value *stored, uint32_t axis)
{
    return stored->layout == TENLODE_LAYOUT_CHUNKED
               ? min_u64(stored->chunk[axis], stored->shape[axis])
               : stored->shape[axis];
}

static void lay_out(point_gather *g, const tenlode_range *slice, const tenlode_indices *lists)
{
    const store_value *stored = g->value->stored;
    uint64_t pitch = 1, position_bytes = g->result->element_size;

    g->tile_size = 1;
    for (uint32_t number = 0; number < stored->rank; number++) {
        const uint64_t tile = tile_extent(stored, number);
        g->box[number] = slice[number];
        if (!lists[number].items)
            continue;
        if (number == 0 || !lists[number - 1].items)
            g->line_axis = number;
        g->axes[g->rank++] =
            (listed_axis){lists[number].items, number, tile, ceil_div(stored->shape[number], tile)};
        g->tile_size *= tile;
    }
    for (uint32_t number = stored->rank; number-- > 0;) {
        if (number == g->axes[g->rank - 1].number) {
            g->inner = pitch;
            g->widest_gap = 1 + gather_widest_gap(g->value) / position_bytes;
        }
        if (number == g->axes[0].number) {
            g->place_pitch = pitch;
            pitch *= lists[number].count;
        } else if (!lists[number].items) {
            g->pitches[number] = pitch;
            pitch *= slice[number].count;
            position_bytes *= tile_extent(stored, number);
        }
    }
}

tenlode_status gather_points(value *v, const tenlode_range *slice, const tenlode_indices *lists,
                             store_sink *sink, tenlode_error *err)
{
    point_gather g = {.box_sink = {.element_size = sink->element_size, .put = scatter},
                      .result = sink,
                      .value = v};

    lay_out(&g, slice, lists);
    const size_t count = (size_t)lists[g.axes[0].number].count;
    keyed *points = reallocarray(NULL, count, 2 * sizeof *points);
    if (!points)
        return error_memory(err);
    for (size_t i = 0; i < count; i++)
        points[i] = (keyed){stored_position(&g, i), i};
    keyed_sort(points, count, NULL);
    const tenlode_status status = read_sorted(&g, points, count, err);
    free(points);
    return status;
}
