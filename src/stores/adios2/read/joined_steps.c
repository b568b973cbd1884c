#include "stores/adios2/read/joined_steps.h"

#include "base/checked.h"
#include "base/slice.h"
#include "stores/adios2/engine.h"
#include "stores/adios2/types.h"

static bool select_step(const timeline *t)
{
    return adios2_set_step_selection(t->variable, t->ordinal, 1) == adios2_error_none;
}

static tenlode_status visit_step(const timeline *t, const variable_facts *last, step_visitor *visit,
                                 void *context, tenlode_error *err)
{
    const variable_facts *facts = t->facts;
    if (facts->dtype != last->dtype || facts->rank != last->rank)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "it has another type or rank in step %" PRIu64, t->step);
    if (!select_step(t))
        return error_adios(err, TENLODE_ERR_CORRUPT, "find the step");
    return visit(context, (const uint64_t *)(facts + 1), err);
}

tenlode_status joined_steps_visit(timeline *t, uint64_t first, const uint64_t *shape,
                                  step_visitor *visit, void *context, tenlode_error *err)
{
    if (!t)
        return visit(context, shape, err);
    const uint64_t last = t->step;
    const variable_facts *facts = t->facts;
    tenlode_status status = TENLODE_OK;
    for (uint64_t step = first; !status && step <= last && timeline_advance(t, step);
         step = t->step + 1)
        status = visit_step(t, facts, visit, context, err);
    timeline_go_to(t, last, last);
    (void)select_step(t);
    return status;
}

bool joined_steps_are_several(const timeline *t, uint64_t first)
{
    if (!t)
        return false;
    timeline earliest = *t;
    return timeline_advance(&earliest, first) && earliest.step < t->step;
}

typedef struct box_fetch {
    adios2_engine *handle;
    adios2_variable *variable;
    uint32_t rank;
    size_t element_size;
    const tenlode_range *box;
    uint8_t *dst;
    buffer part;
} box_fetch;

static tenlode_status fetch(const box_fetch *f, const tenlode_range *box, void *dst,
                            tenlode_error *err)
{
    if (!select_box(f->variable, f->rank, NULL, box) ||
        adios2_get(f->handle, f->variable, dst, adios2_mode_sync) != adios2_error_none)
        return error_adios(err, TENLODE_ERR_CORRUPT, "read it");
    return TENLODE_OK;
}

/* ADIOS2 takes no box that reaches past the shape, which may be smaller in an early step. */
static tenlode_status fetch_step(void *context, const uint64_t *shape, tenlode_error *err)
{
    box_fetch *f = context;
    tenlode_range part[TENLODE_MAX_RANK];
    tenlode_range within[TENLODE_MAX_RANK];
    uint64_t extent[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < f->rank; axis++) {
        part[axis] = f->box[axis];
        extent[axis] = part[axis].count;
        if (part[axis].start >= shape[axis])
            return TENLODE_OK;
        part[axis].count = min_u64(part[axis].count, shape[axis] - part[axis].start);
        within[axis] = (tenlode_range){0, part[axis].count, 1};
    }
    slice_runs runs;
    slice_runs_init(&runs, f->rank, extent, within);
    if (runs.total == 1 && runs.stride == 1)
        return fetch(f, part, f->dst, err);

    const size_t size = f->element_size;
    const uint64_t count = runs.total * runs.length;
    uint8_t *bytes = buffer_reuse(&f->part, count * size);
    if (!bytes)
        return error_memory(err);
    const uint64_t at_once = runs.stride == 1 ? runs.length : 1;
    for (int is_fetched = 0; is_fetched < 2; is_fetched++) {
        if (is_fetched)
            TRY(fetch(f, part, bytes, err));
        for (uint64_t i = 0; i < count; i += at_once) {
            const uint64_t at =
                slice_run_start(&runs, i / runs.length) + i % runs.length * runs.stride;
            uint8_t *ends[2] = {bytes + i * size, f->dst + at * size};
            memcpy(ends[is_fetched], ends[!is_fetched], at_once * size);
        }
    }
    return TENLODE_OK;
}

tenlode_status joined_steps_get(adios2_engine *handle, timeline *t, uint64_t first,
                                const tenlode_range *box, void *dst, tenlode_error *err)
{
    const variable_facts *facts = t->facts;
    box_fetch f = {handle, t->variable, facts->rank, tenlode_dtype_size(facts->dtype),
                   box,    dst,         {0}};
    const tenlode_status status = joined_steps_visit(t, first, NULL, fetch_step, &f, err);
    buffer_free(&f.part);
    return status;
}

bool blocks_fill_shape(const adios2_varinfo *info, uint32_t rank, const uint64_t *shape)
{
    uint64_t left = 0;
    if (!info || info->Dims != (int)rank || !checked_count(rank, shape, &left) || left == 0)
        return false;
    for (size_t i = 0; i < info->nblocks && info->BlocksInfo[i].Count; i++) {
        uint64_t count = 0;
        if (checked_count(rank, info->BlocksInfo[i].Count, &count))
            left -= min_u64(left, count);
    }
    return left == 0;
}

tenlode_status joined_steps_refuse(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_UNSUPPORTED,
                     "several of the joined steps hold all of it: `tenlode dump` shows each step");
}
