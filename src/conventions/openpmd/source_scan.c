#include "conventions/openpmd/source_scan.h"

#include "conventions/openpmd/source_header.h"

tenlode_status pmd_find_group(pmd_source *source, const pmd_place *place, tenlode_node *group,
                              tenlode_error *err)
{
    buffer *path = &source->current_path;

    path->size = 0;
    if (!buffer_append_text(path, source->base, strlen(source->base)) ||
        (place->digits && !buffer_printf(path, "%s%0*" PRIu64, source->base[1] ? "/" : "",
                                         place->digits, place->index)))
        return pmd_source_lacks_memory(source, err);
    return tenlode_find(tenlode_root(source->file), (const char *)path->bytes, group, err);
}

tenlode_status pmd_go_to_steps(pmd_source *source, uint64_t first, uint64_t last,
                               tenlode_error *err)
{
    if (first == source->first_step && last == source->step)
        return TENLODE_OK;
    source->step = UINT64_MAX;
    TRY(tenlode_step_join(source->file, first, last, err));
    source->first_step = first;
    source->step = last;
    return TENLODE_OK;
}

/* ---- Finding the iterations of a step ---- */

/* The iteration that the step says it holds. A longer list has one for each step. */
static tenlode_status read_snapshot(const pmd_source *source, tenlode_node base, uint64_t *index,
                                    bool *found, tenlode_error *err)
{
    tenlode_node attr;
    tenlode_info info;

    TRY(pmd_optional(tenlode_find_attr(base, NULL, "snapshot", &attr, err), found));
    if (!*found)
        return TENLODE_OK;
    TRY(tenlode_describe(attr, NULL, &info, err));
    const tenlode_range one = {.start = info.count > 1 ? source->step : 0, .count = 1};
    return tenlode_read(attr, NULL, TENLODE_U64, index, 1,
                        &TENLODE_READ_OPTIONS(.slice = &one, .slice_rank = info.rank ? 1 : 0), err);
}

/* Attributes outlive their step, so only a tensor shows that an iteration was written again. */
static tenlode_status holds_tensor(pmd_source *source, const pmd_place *place, bool *found,
                                   tenlode_error *err)
{
    tenlode_node group;
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;

    TRY(pmd_optional(pmd_find_group(source, place, &group, err), found));
    if (!*found)
        return TENLODE_OK;
    tenlode_status status = tenlode_walk_open(group, NULL, TENLODE_WALK_RECURSIVE, &walk, err);
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK &&
           entry && entry->info.kind != TENLODE_KIND_TENSOR) {
    }
    *found = entry != NULL;
    tenlode_walk_close(walk);
    return status;
}

/* Whether the caller has had an iteration, or has passed it by. */
static bool was_given(const pmd_source *source, const pmd_place *place)
{
    const pmd_place *last =
        source->has_last ? pmd_places_find(&source->places, source->last) : NULL;
    return pmd_source_is_stream(source) || (last && place <= last);
}

/* Takes this step as more of a known iteration. */
static tenlode_status extend(pmd_source *source, pmd_place *place, bool has_tensor,
                             tenlode_error *err)
{
    const bool is_stream = pmd_source_is_stream(source);
    const bool is_late = has_tensor && was_given(source, place);

    if (!is_stream)
        place->last_step = source->step;
    if (!is_late)
        return TENLODE_OK;
    return pmd_error(err, TENLODE_ERR_UNSUPPORTED, source->about.name, NULL,
                     "iteration %" PRIu64 " goes on in step %" PRIu64 ", after it was read%s",
                     place->index, source->step,
                     is_stream ? ": the steps of a stream cannot be joined" : "");
}

/* Takes a group of this step as a new iteration, or as more of a known one. */
static tenlode_status add_group(pmd_source *source, const tenlode_entry *entry, pmd_places *fresh,
                                tenlode_error *err)
{
    pmd_place place = {.step = source->step, .last_step = source->step};
    bool found = false;

    if (entry->info.kind == TENLODE_KIND_TENSOR ||
        !pmd_place_parse(entry->name, strlen(entry->name), &place))
        return TENLODE_OK;
    pmd_place *known = (pmd_place *)pmd_places_find(&source->places, place.index);
    if (!known)
        return pmd_places_add(fresh, place) ? TENLODE_OK : pmd_source_lacks_memory(source, err);
    TRY(holds_tensor(source, known, &found, err));
    const bool goes_on =
        source->run_start < source->step || source->encoding == TENLODE_PMD_FILE_BASED;
    return found || goes_on ? extend(source, known, found, err) : TENLODE_OK;
}

/* The new iterations among the groups of `base`. Damage is reported after all else is added. */
static tenlode_status add_groups(pmd_source *source, tenlode_node base, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    pmd_places fresh = {0};
    tenlode_status status = TENLODE_OK;
    uint64_t repeated = 0;

    TRY(tenlode_walk_open(base, NULL, TENLODE_WALK_ANY_ORDER, &walk, err));
    while (status != TENLODE_ERR_MEMORY) {
        const tenlode_entry *entry = NULL;
        tenlode_error why;
        tenlode_status next = tenlode_walk_next(walk, &entry, &why);
        if (!entry && next == TENLODE_OK)
            break;
        /* A group that is damaged fails again when it is entered. */
        if (entry)
            next = add_group(source, entry, &fresh, &why);
        if (next != TENLODE_OK && err)
            *err = why;
        status = next == TENLODE_OK ? status : next;
    }
    tenlode_walk_close(walk);
    if (!pmd_places_sort(&fresh, &repeated))
        status = pmd_error(err, TENLODE_ERR_FORMAT, source->about.name, source->base,
                           "two groups hold iteration %" PRIu64, repeated);
    for (size_t i = 0; i < pmd_place_count(&fresh) && status != TENLODE_ERR_MEMORY; i++)
        if (!pmd_places_add(&source->places, *pmd_place_at(&fresh, i)))
            status = pmd_source_lacks_memory(source, err);
    pmd_places_free(&fresh);
    return status;
}

/* Looks into the next step, and comes back unless that goes on with this one. */
static tenlode_status is_continued(pmd_source *source, double timeout, int32_t *continues,
                                   tenlode_error *err)
{
    const uint64_t step = source->step;
    tenlode_step_state state = TENLODE_STEP_END;

    *continues = 0;
    if (pmd_source_is_stream(source) || source->about.attr_layout != TENLODE_ATTRS_NATIVE ||
        !pmd_source_has_steps(source))
        return TENLODE_OK;
    source->step = UINT64_MAX;
    /* What is wrong with that step is reported when it is scanned. */
    if (tenlode_step_begin(source->file, timeout, &state, NULL) == TENLODE_OK &&
        state == TENLODE_STEP_READY)
        TRY(tenlode_step_continues(source->file, continues, err));
    return *continues ? TENLODE_OK : pmd_go_to_steps(source, step, step, err);
}

/* openPMD-api names an iteration in the last of its steps. Until then the old snapshot shows. */
static tenlode_status add_snapshot(pmd_source *source, tenlode_node base, double timeout,
                                   tenlode_error *err)
{
    pmd_place place = {.index = source->step, .step = source->run_start, .last_step = source->step};
    const bool goes_on = place.step < place.last_step;
    tenlode_info info;
    bool is_named = false;
    bool has_tensor = false;
    int32_t continues = 0;

    /* From here on the snapshots of such a stream may come a step late, and name the wrong data. */
    if (goes_on && pmd_source_is_stream(source)) {
        source->is_exhausted = true;
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, source->about.name, NULL,
                         "step %" PRIu64 " goes on with the one before, which was no whole "
                         "iteration: the steps of a stream cannot be joined",
                         source->step);
    }
    TRY(read_snapshot(source, base, &place.index, &is_named, err));
    pmd_place *earlier = (pmd_place *)pmd_places_find(&source->places, place.index);
    if (is_named && !earlier)
        return pmd_places_add(&source->places, place) ? TENLODE_OK
                                                      : pmd_source_lacks_memory(source, err);
    TRY(holds_tensor(source, &place, &has_tensor, err));
    if (is_named && goes_on && earlier->step == place.step)
        return extend(source, earlier, has_tensor, err);
    TRY(tenlode_describe(base, NULL, &info, err));
    TRY(is_continued(source, is_named || goes_on || place.step == 0 ? timeout : 0, &continues,
                     err));
    if (continues)
        return TENLODE_OK;
    if (goes_on)
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, source->about.name, NULL,
                         "steps %" PRIu64 " to %" PRIu64 " are left out: their iteration is "
                         "unfinished, or came before",
                         place.step, place.last_step);
    if (earlier && has_tensor)
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, source->about.name, NULL,
                         "step %" PRIu64 " holds iteration %" PRIu64
                         " again, and is left out: step %" PRIu64 " counts",
                         source->step, earlier->index, earlier->step);
    if (earlier || info.attr_count == 0)
        return TENLODE_OK;
    return pmd_places_add(&source->places, place) ? TENLODE_OK
                                                  : pmd_source_lacks_memory(source, err);
}

static tenlode_status add_iterations(pmd_source *source, double timeout, tenlode_error *err)
{
    tenlode_node base;
    bool found = false;

    TRY(pmd_optional(tenlode_find(tenlode_root(source->file), source->base, &base, err), &found));
    if (!found)
        return TENLODE_OK;
    return source->encoding == TENLODE_PMD_VARIABLE_BASED ? add_snapshot(source, base, timeout, err)
                                                          : add_groups(source, base, err);
}

tenlode_status pmd_scan_step(pmd_source *source, double timeout, tenlode_step_state *state,
                             tenlode_error *err)
{
    *state = TENLODE_STEP_END;
    if (source->is_exhausted)
        return TENLODE_OK;
    /* Nothing lies beyond a step that cannot be begun. */
    source->is_exhausted = true;
    if (source->steps_scanned)
        TRY(pmd_go_to_steps(source, source->steps_scanned - 1, source->steps_scanned - 1, err));
    const uint64_t step = source->steps_scanned;
    source->step = UINT64_MAX;
    TRY(tenlode_step_begin(source->file, timeout, state, err));
    if (*state == TENLODE_STEP_NOT_YET) {
        source->is_exhausted = false;
        source->step = pmd_source_is_stream(source) ? step - 1 : UINT64_MAX;
    }
    if (*state != TENLODE_STEP_READY)
        return TENLODE_OK;
    source->first_step = source->step = step;
    source->steps_scanned++;
    TRY(source->base ? pmd_read_paths(source, err) : pmd_read_header(source, err));
    source->is_exhausted = !pmd_source_has_steps(source);
    int32_t continues = 0;
    TRY(tenlode_step_continues(source->file, &continues, err));
    if (!continues)
        source->run_start = step;
    return add_iterations(source, timeout, err);
}

tenlode_status pmd_is_closed(const pmd_source *source, uint64_t index, bool *is_closed,
                             tenlode_error *err)
{
    tenlode_node base;
    uint64_t named = 0;

    TRY(tenlode_find(tenlode_root(source->file), source->base, &base, err));
    TRY(read_snapshot(source, base, &named, is_closed, err));
    *is_closed &= named == index;
    return TENLODE_OK;
}
