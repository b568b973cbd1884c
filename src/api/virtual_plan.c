#include "api/virtual_plan.h"

#include <stdlib.h>

#include "api/virtual_source.h"
#include "base/checked.h"
#include "base/error.h"
#include "stores/mapping.h"
#include "stores/region_pairs.h"

/* A plan of fewer pieces is made again sooner than it earns its memory. */
#define LEAST_KEPT_PIECES 16

typedef struct planner {
    const place *place;
    const store_value *stored;
    value_runner *run;
    virtual_plan *plan;
    bool grows[TENLODE_MAX_RANK];    /* an unlimited mapping runs along the axis */
    uint64_t ends[TENLODE_MAX_RANK]; /* of all pieces */
    buffer bounds;
} planner;

static tenlode_status add_piece(planner *p, const tenlode_mapping *mapping,
                                uint64_t unlimited_count, tenlode_error *err)
{
    const tenlode_region *target = &mapping->target;
    const virtual_piece piece = {unlimited_count, *mapping};
    const size_t rank = (size_t)max_u64(p->stored->rank, 1);
    box_side sides[TENLODE_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++)
        sides[axis] = (box_side){0, UINT64_MAX};
    for (uint64_t i = 0; target->kind == TENLODE_REGION_SLABS && i < target->count; i++) {
        for (uint32_t axis = 0; axis < target->rank; axis++) {
            const stripe s = stripe_of(&target->spans[i * target->rank + axis], unlimited_count);
            uint64_t end;
            if (!stripe_end(&s, &end))
                return error_set(err, TENLODE_ERR_LIMIT, "its sources make an axis too long");
            p->ends[axis] = max_u64(p->ends[axis], end);
            sides[axis].start = i ? min_u64(sides[axis].start, s.start) : s.start;
            sides[axis].end = i ? max_u64(sides[axis].end, end) : end;
        }
    }
    for (uint32_t axis = 0; target->kind == TENLODE_REGION_ALL && axis < p->stored->rank; axis++)
        p->ends[axis] = max_u64(p->ends[axis], p->stored->shape[axis]);
    if (!buffer_append(&p->plan->pieces, &piece, sizeof piece) ||
        !buffer_append(&p->bounds, sides, rank * sizeof *sides))
        return error_memory(err);
    return TENLODE_OK;
}

typedef struct measuring {
    const tenlode_region *source;
    uint64_t count;
} measuring;

static tenlode_status measure_source(value *v, void *context, tenlode_error *err)
{
    measuring *m = context;
    const int axis = region_unlimited_axis(m->source);
    TRY(value_check_elements(v, err));
    if (axis >= 0 && v->stored->rank != m->source->rank)
        return error_set(err, TENLODE_ERR_CORRUPT, "it lacks the part that is mapped");
    if (axis >= 0)
        m->count = span_count_below(&m->source->spans[axis], v->stored->shape[axis]);
    return TENLODE_OK;
}

static tenlode_status spell_out(planner *p, const tenlode_mapping *pattern, uint64_t block,
                                tenlode_mapping *out, tenlode_error *err)
{
    *out = *pattern;
    out->file = mapping_name(pattern->file, block, &p->plan->memory);
    out->path = mapping_name(pattern->path, block, &p->plan->memory);
    return out->file && out->path ? TENLODE_OK : error_memory(err);
}

static tenlode_status measure(const planner *p, const tenlode_mapping *m, uint64_t *count,
                              bool *is_missing, tenlode_error *err)
{
    measuring state = {&m->source, 0};
    const value_job job = {.action = measure_source, .context = &state, .reads = true};
    const tenlode_status status =
        virtual_source_run(p->place, m->file, m->path, p->run, &job, is_missing, err);
    *count = state.count;
    return status;
}

/* A numbered series of sources ends at the first one that is missing. */
static tenlode_status add_series(planner *p, const tenlode_mapping *pattern, int axis,
                                 tenlode_error *err)
{
    for (uint64_t block = 0;; block++) {
        tenlode_mapping m;
        uint64_t ignored, shift;
        bool is_missing;
        TRY(spell_out(p, pattern, block, &m, err));
        const tenlode_status status = measure(p, &m, &ignored, &is_missing, err);
        if (status != TENLODE_OK)
            return is_missing ? TENLODE_OK : status;
        if (!region_keep(&m.target, &p->plan->memory))
            return error_memory(err);
        tenlode_span *span = (tenlode_span *)&m.target.spans[axis];
        span->count = 1;
        if (!checked_mul(block, span->stride, &shift) ||
            !checked_add(span->start, shift, &span->start))
            return error_set(err, TENLODE_ERR_LIMIT, "its sources make an axis too long");
        TRY(add_piece(p, &m, 0, err));
    }
}

static tenlode_status add_mapping(planner *p, const tenlode_mapping *pattern, tenlode_error *err)
{
    const int axis = region_unlimited_axis(&pattern->target);
    if (axis >= 0)
        p->grows[axis] = true;
    if (mapping_is_series(pattern))
        return add_series(p, pattern, axis, err);
    tenlode_mapping m;
    uint64_t count = 0;
    bool is_missing = false;
    TRY(spell_out(p, pattern, 0, &m, err));
    const tenlode_status status = axis < 0 ? TENLODE_OK : measure(p, &m, &count, &is_missing, err);
    if (!is_missing || !virtual_fills_missing(p->place->file))
        TRY(status);
    return add_piece(p, &m, count, err);
}

/* The store lends its mappings only until a source is looked at. */
static tenlode_status load_mappings(const planner *p, tenlode_mapping **mappings, uint64_t *count,
                                    tenlode_error *err)
{
    store *s = p->place->view->store;
    arena *memory = &p->plan->memory;
    tenlode_storage storage = {0};
    TRY(s->ops->storage(s, false, &storage, err));
    *count = storage.mapping_count;
    if (mappings_check(p->stored, storage.mappings, *count, err) != TENLODE_OK)
        return err->status = TENLODE_ERR_CORRUPT;
    if (!(*mappings = arena_copy(memory, storage.mappings, (size_t)*count * sizeof **mappings)))
        return error_memory(err);
    for (tenlode_mapping *m = *mappings; m < *mappings + *count; m++)
        if (!(m->file = arena_text(memory, m->file, strlen(m->file))) ||
            !(m->path = arena_text(memory, m->path, strlen(m->path))) ||
            !region_keep(&m->source, memory) || !region_keep(&m->target, memory))
            return error_memory(err);
    return TENLODE_OK;
}

static tenlode_status make_plan(planner *p, tenlode_error *err)
{
    const store_value *stored = p->stored;
    tenlode_mapping *mappings;
    uint64_t count;
    TRY(load_mappings(p, &mappings, &count, err));
    for (uint64_t i = 0; i < count; i++)
        TRY(add_mapping(p, &mappings[i], err));
    if (!box_tree_build(&p->plan->targets, (uint32_t)max_u64(stored->rank, 1),
                        (const box_side *)p->bounds.bytes,
                        p->plan->pieces.size / sizeof(virtual_piece)))
        return error_memory(err);

    for (uint32_t axis = 0; axis < stored->rank; axis++)
        p->plan->shape[axis] = p->grows[axis] && stored->has_max_shape
                                   ? min_u64(p->ends[axis], stored->max_shape[axis])
                                   : stored->shape[axis];
    if (!checked_count(stored->rank, p->plan->shape, &count) ||
        !checked_mul(count, stored->type->size, &count))
        return error_set(err, TENLODE_ERR_LIMIT, "its sources make it larger than 2^64 bytes");
    return TENLODE_OK;
}

/* Finds the plan that the file keeps for a place. If it has none, it keeps `offered`, if any. */
static virtual_plan *kept_plan(const place *p, virtual_plan *offered)
{
    tenlode_file *file = p->file;
    if (file->mode != TENLODE_READ || file->request.options.flags & TENLODE_OPEN_IGNORE_WRITER)
        return NULL;
    pthread_mutex_lock(&file->lock);
    map_entry *entry = offered ? map_insert(&file->virtual_plans, p->ref.path, strlen(p->ref.path))
                               : map_find(&file->virtual_plans, p->ref.path, strlen(p->ref.path));
    if (entry && offered && !entry->value.pointer) {
        offered->is_kept = true;
        offered->earlier = file->last_virtual_plan;
        entry->value.pointer = file->last_virtual_plan = offered;
    }
    virtual_plan *plan = entry ? entry->value.pointer : NULL;
    pthread_mutex_unlock(&file->lock);
    return plan;
}

tenlode_status virtual_plan_get(const place *p, const store_value *stored, value_runner *run,
                                virtual_plan **out, tenlode_error *err)
{
    if ((*out = kept_plan(p, NULL)))
        return TENLODE_OK;
    planner state = {p, stored, run, .plan = calloc(1, sizeof(virtual_plan))};
    if (!state.plan)
        return error_memory(err);
    const tenlode_status status = make_plan(&state, err);
    buffer_free(&state.bounds);
    if (status != TENLODE_OK) {
        virtual_plan_release(state.plan);
        return status;
    }
    if (state.plan->pieces.size >= LEAST_KEPT_PIECES * sizeof(virtual_piece))
        (void)kept_plan(p, state.plan);
    *out = state.plan;
    return TENLODE_OK;
}

void virtual_plan_release(virtual_plan *plan)
{
    if (!plan || plan->is_kept)
        return;
    buffer_free(&plan->pieces);
    box_tree_free(&plan->targets);
    arena_free(&plan->memory);
    free(plan);
}

void virtual_plans_free(tenlode_file *file)
{
    while (file->last_virtual_plan) {
        virtual_plan *plan = file->last_virtual_plan;
        file->last_virtual_plan = plan->earlier;
        plan->is_kept = false;
        virtual_plan_release(plan);
    }
    map_free(&file->virtual_plans);
}
