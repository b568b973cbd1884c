#include "api/virtual_gather.h"

#include "api/virtual_source.h"
#include "base/blocks.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/slice.h"
#include "stores/region_pairs.h"

/* One piece, on its way into the result. */
typedef struct transfer {
    virtual_gatherer *gatherer;
    const virtual_piece *piece;
    const tenlode_range *slice;
    uint8_t *dst;
    uint64_t counts[TENLODE_MAX_RANK]; /* the shape of `dst` */
    numbered_region source, target;
    value *value; /* of the source */
    bool converts;
} transfer;

/* Puts the elements of a read into a slice of the result. */
typedef struct scatter {
    store_sink base;
    uint8_t *dst;
    slice_runs runs;
} scatter;

static void scatter_put(store_sink *sink, uint64_t index, const void *elements, size_t count)
{
    const scatter *s = (const scatter *)sink;
    const size_t size = sink->element_size;
    for (const uint8_t *next = elements; count;) {
        const uint64_t inside = index % s->runs.length;
        const size_t taken = (size_t)min_u64(count, s->runs.length - inside);
        uint8_t *to =
            s->dst +
            (slice_run_start(&s->runs, index / s->runs.length) + inside * s->runs.stride) * size;
        if (s->runs.stride == 1)
            memcpy(to, next, taken * size);
        for (size_t i = 0; s->runs.stride != 1 && i < taken; i++)
            memcpy(to + i * s->runs.stride * size, next + i * size, size);
        next += taken * size;
        index += taken;
        count -= taken;
    }
}

/* The reader's next read would end the strings and items of this one. */
static tenlode_status keep_handles(virtual_gatherer *g, tenlode_error *err)
{
    if (!type_has_handles(g->stored->type))
        return TENLODE_OK;
    if (!buffer_append(&g->arenas, &g->reader.converter.data, sizeof(arena)))
        return error_memory(err);
    g->reader.converter.data = (arena){0};
    return TENLODE_OK;
}

static tenlode_status convert_part(transfer *t, const tenlode_range *from, store_sink *sink,
                                   tenlode_error *err)
{
    element_reader *reader = &t->gatherer->reader;
    const store_value *stored = t->value->stored;
    blocks b;
    blocks_in_order(&b, stored->rank, from,
                    stored->layout == TENLODE_LAYOUT_CHUNKED ? stored->chunk : NULL,
                    elements_per_block(reader));
    tenlode_range block[TENLODE_MAX_RANK];
    for (uint64_t index = 0, count; (count = blocks_next(&b, block)); index += count) {
        const void *elements;
        TRY(elements_read(reader, block, count, TENLODE_MAX_TEXTS, &elements, err));
        if (!elements)
            return error_set(err, TENLODE_ERR_LIMIT, "its strings take more than %" PRIu64 " bytes",
                             TENLODE_MAX_TEXTS);
        sink_put(sink, index, elements, (size_t)count);
        TRY(keep_handles(t->gatherer, err));
    }
    return TENLODE_OK;
}

static tenlode_status read_part(void *context, const tenlode_range *from, const tenlode_range *to,
                                tenlode_error *err)
{
    transfer *t = context;
    scatter s;
    s.base = (store_sink){.element_size = t->gatherer->stored->type->size, .put = scatter_put};
    s.dst = t->dst;
    slice_runs_init(&s.runs, t->target.rank, t->counts, to);
    if (s.runs.total == 1 && s.runs.stride == 1)
        s.base.direct = t->dst + s.runs.first * s.base.element_size;
    virtual_source_expect(s.runs.total * s.runs.length);
    if (t->converts)
        return convert_part(t, from, &s.base, err);
    return value_read_stored(t->value, t->value->stored->rank ? from : NULL, &s.base, err);
}

/* A source that is mapped whole may have got more rows since, which are left out. */
static void cut_new_rows(numbered_region *source, const numbered_region *target)
{
    const numbered_region whole = *source;
    const uint64_t row = source->total / source->shape[0];
    source->axes[0].count = target->total / row;
    source->total = source->axes[0].count * row;
    if (!regions_are_alike(source, target))
        *source = whole;
}

static tenlode_status number_source(transfer *t, tenlode_error *err)
{
    const store_value *stored = t->value->stored;
    const tenlode_region *region = &t->piece->mapping.source;
    const int axis = region_unlimited_axis(region);
    if (stored->count == 0 ||
        region_check(region, stored->rank, stored->shape, true, NULL) != TENLODE_OK ||
        (axis >= 0 &&
         span_count_below(&region->spans[axis], stored->shape[axis]) < t->piece->unlimited_count))
        return error_set(err, TENLODE_ERR_CORRUPT, "it lacks the part that is mapped");
    numbered_region_free(&t->source);
    TRY(region_number(region, stored->rank, stored->shape, t->piece->unlimited_count, &t->source,
                      err));
    if (region->kind == TENLODE_REGION_ALL && t->source.total > t->target.total)
        cut_new_rows(&t->source, &t->target);
    if (t->source.total != t->target.total)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "it has %" PRIu64 " elements, but %" PRIu64 " are mapped", t->source.total,
                         t->target.total);
    return TENLODE_OK;
}

/* An id means nothing outside its file. */
static tenlode_status name_file(void *context, store_reference *reference, tenlode_error *err)
{
    (void)err;
    const transfer *t = context;
    const tenlode_file *file = t->value->place->file;
    if (!reference->file && file != t->gatherer->place->file)
        reference->file = file->request.name;
    return TENLODE_OK;
}

static tenlode_status read_source(value *v, void *context, tenlode_error *err)
{
    transfer *t = context;
    element_reader *reader = &t->gatherer->reader;
    const tenlode_type *type = t->gatherer->stored->type;
    TRY(value_check_elements(v, err));
    t->value = v;
    TRY(number_source(t, err));
    t->converts = type_has_handles(type) || !tenlode_types_equal(type, v->stored->type);
    if (t->converts) {
        reader->map_reference = name_file;
        reader->context = t;
        TRY(elements_begin_as(reader, v, type, err));
    }
    if (t->dst)
        return regions_pair(&t->source, &t->target, t->slice, read_part, t, err);
    tenlode_range bounds[TENLODE_MAX_RANK];
    region_bounds(&t->source, bounds);
    return value_read_stored(v, v->stored->rank ? bounds : NULL,
                             &(store_sink){.element_size = v->stored->type->size}, err);
}

static tenlode_status gather_piece(transfer *t, tenlode_error *err)
{
    const virtual_gatherer *g = t->gatherer;
    const tenlode_mapping *m = &t->piece->mapping;
    TRY(region_number(&m->target, g->stored->rank, g->stored->shape, t->piece->unlimited_count,
                      &t->target, err));
    if (!region_meets(&t->target, t->slice))
        return TENLODE_OK;
    bool is_missing;
    const value_job job = {.action = read_source, .context = t, .reads = true};
    const tenlode_status status =
        virtual_source_run(g->place, m->file, m->path, g->run, &job, &is_missing, err);
    return is_missing && virtual_fills_missing(g->place->file) ? TENLODE_OK : status;
}

tenlode_status virtual_gather(virtual_gatherer *g, const tenlode_range *slice, uint8_t *dst,
                              tenlode_error *err)
{
    const virtual_piece *pieces = (const virtual_piece *)g->plan->pieces.bytes;
    transfer t = {.gatherer = g, .slice = slice};
    t.dst = dst;
    for (uint32_t axis = 0; axis < max_u64(g->stored->rank, 1); axis++)
        t.counts[axis] = slice[axis].count;

    /* In the order of the mappings, as a later one covers an earlier one. */
    if (!box_tree_find(&g->plan->targets, slice, &g->met))
        return error_memory(err);
    for (size_t i = 0; i < g->met.size / sizeof(size_t); i++) {
        t.piece = &pieces[((const size_t *)g->met.bytes)[i]];
        const tenlode_status status = gather_piece(&t, err);
        numbered_region_free(&t.source);
        numbered_region_free(&t.target);
        TRY(status);
    }
    return TENLODE_OK;
}

void virtual_gatherer_forget(virtual_gatherer *g)
{
    for (size_t i = 0; i < g->arenas.size / sizeof(arena); i++)
        arena_free((arena *)g->arenas.bytes + i);
    g->arenas.size = 0;
}

void virtual_gatherer_free(virtual_gatherer *g)
{
    virtual_gatherer_forget(g);
    buffer_free(&g->arenas);
    buffer_free(&g->met);
    elements_free(&g->reader);
}
