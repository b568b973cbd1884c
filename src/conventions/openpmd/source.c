#include "conventions/openpmd/source.h"

#include <math.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "conventions/layout.h"

/* *text stays NULL if the root has no such attribute. */
static tenlode_status read_root_text(const pmd_source *source, const char *name, char **text,
                                     tenlode_error *err)
{
    tenlode_node attr;
    bool found = false;

    TRY(pmd_optional(tenlode_find_attr(tenlode_root(source->file), "/", name, &attr, err), &found));
    return found ? tenlode_read_text(attr, NULL, text, err) : TENLODE_OK;
}

/* A writer adds these attributes with its first mesh or species, which may come in any step. */
static tenlode_status read_path(const pmd_source *source, const char *name, const char *if_empty,
                                char **path, tenlode_error *err)
{
    char *text = NULL;

    if (*path)
        return TENLODE_OK;
    TRY(read_root_text(source, name, &text, err));
    tenlode_status status = text ? pmd_paths_set(path, text, err) : TENLODE_OK;
    if (status == TENLODE_OK && text && !*path && if_empty && !(*path = strdup(if_empty)))
        status = error_memory(err);
    tenlode_free(text);
    return error_place(err, status, source->about.name, name);
}

static tenlode_status read_paths(pmd_source *source, tenlode_error *err)
{
    TRY(read_path(source, "meshesPath", PMD_AT_TOP, &source->paths.meshes, err));
    return read_path(source, "particlesPath", NULL, &source->paths.particles, err);
}

static tenlode_status check_version(const pmd_source *source, const char *version,
                                    tenlode_error *err)
{
    /* The variables layout is openPMD's own, so it needs no further proof. */
    if (!version && source->about.attr_layout != TENLODE_ATTRS_VARIABLES)
        return layout_error(err, source->file, LAYOUT_OPENPMD, "its root has no attribute openPMD");
    if (version && strncmp(version, "1.", 2) != 0)
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, source->about.name, NULL,
                         "it is openPMD %s, and only versions 1.x can be read", version);
    return TENLODE_OK;
}

/* `base_path` is "/data/%T/", or "/data" in a variable-based series. */
static tenlode_status settle_layout(pmd_source *source, const char *encoding, const char *base_path,
                                    tenlode_error *err)
{
    const char *mark = strstr(base_path, "%T");
    size_t size = mark ? (size_t)(mark - base_path) : strlen(base_path);
    tenlode_pmd_encoding known = TENLODE_PMD_FILE_BASED;

    if (!encoding)
        encoding = pmd_encoding_name(mark ? TENLODE_PMD_GROUP_BASED : TENLODE_PMD_VARIABLE_BASED);
    while (strcmp(encoding, pmd_encoding_name(known)) != 0)
        if (++known > TENLODE_PMD_VARIABLE_BASED)
            return pmd_error(err, TENLODE_ERR_FORMAT, source->about.name, NULL,
                             "its iterationEncoding, \"%s\", is not one of the standard", encoding);
    if (*base_path != '/' || (mark ? mark[-1] != '/' || mark[2 + (mark[2] == '/')] != '\0'
                                   : known != TENLODE_PMD_VARIABLE_BASED))
        return pmd_error(err, TENLODE_ERR_FORMAT, source->about.name, NULL,
                         "its basePath, \"%s\", is not like /data/%%T/", base_path);
    while (size > 1 && base_path[size - 1] == '/')
        size--;
    source->base = strndup(base_path, size);
    if (!source->base)
        return pmd_error(err, TENLODE_ERR_MEMORY, source->about.name, NULL, "out of memory");
    source->encoding = known;
    return TENLODE_OK;
}

static tenlode_status read_header(pmd_source *source, tenlode_error *err)
{
    char *version = NULL;
    char *encoding = NULL;
    char *base_path = NULL;

    tenlode_describe_file(source->file, &source->about);
    tenlode_status status = read_root_text(source, "openPMD", &version, err);
    if (status == TENLODE_OK)
        status = check_version(source, version, err);
    if (status == TENLODE_OK)
        status = read_root_text(source, "iterationEncoding", &encoding, err);
    if (status == TENLODE_OK)
        status = read_root_text(source, "basePath", &base_path, err);
    if (status == TENLODE_OK)
        status = settle_layout(source, encoding, base_path ? base_path : "/data/%T/", err);
    tenlode_free(version);
    tenlode_free(encoding);
    tenlode_free(base_path);
    return status == TENLODE_OK ? read_paths(source, err) : status;
}

tenlode_status pmd_source_open(pmd_source *source, const char *name,
                               const tenlode_open_options *options, tenlode_error *err)
{
    *source = (pmd_source){0};
    TRY(layout_open(name, TENLODE_READ, options, LAYOUT_OPENPMD, &source->file, err));
    tenlode_describe_file(source->file, &source->about);
    const tenlode_status status =
        pmd_source_is_stream(source) ? TENLODE_OK : read_header(source, err);
    if (status != TENLODE_OK)
        pmd_source_close(source);
    return status;
}

void pmd_source_close(pmd_source *source)
{
    tenlode_discard(source->file);
    pmd_paths_free(&source->paths);
    free(source->base);
    pmd_places_free(&source->places);
    buffer_free(&source->current_path);
    *source = (pmd_source){0};
}

tenlode_status pmd_read_number(tenlode_node object, const char *name, double *value,
                               tenlode_error *err)
{
    return pmd_optional(tenlode_read_attr(object, NULL, name, TENLODE_F64, value, 1,
                                          &TENLODE_READ_OPTIONS(.cast = TENLODE_CAST_ROUND), err),
                        NULL);
}

static tenlode_status out_of_memory(const pmd_source *source, tenlode_error *err)
{
    return pmd_error(err, TENLODE_ERR_MEMORY, source->about.name, NULL, "out of memory");
}

/* Sets `current_path` to that of a place, and finds its group. */
static tenlode_status find_group(pmd_source *source, const pmd_place *place, tenlode_node *group,
                                 tenlode_error *err)
{
    buffer *path = &source->current_path;

    path->size = 0;
    if (!buffer_append_text(path, source->base, strlen(source->base)) ||
        (place->digits && !buffer_printf(path, "%s%0*" PRIu64, source->base[1] ? "/" : "",
                                         place->digits, place->index)))
        return out_of_memory(source, err);
    return tenlode_find(tenlode_root(source->file), (const char *)path->bytes, group, err);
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

static tenlode_status refuse_split(const pmd_source *source, uint64_t index, tenlode_error *err)
{
    return pmd_error(err, TENLODE_ERR_UNSUPPORTED, source->about.name, NULL,
                     "iteration %" PRIu64 " is spread over several steps, and cannot be read as a "
                     "whole: `tenlode dump` shows each step",
                     index);
}

/* Attributes outlive their step, so only a tensor shows that an iteration was written again. */
static tenlode_status holds_tensor(pmd_source *source, const pmd_place *place, bool *found,
                                   tenlode_error *err)
{
    tenlode_node group;
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;

    TRY(pmd_optional(find_group(source, place, &group, err), found));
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

/* Takes a group of this step as a new iteration, or as more of a known one. */
static tenlode_status add_group(pmd_source *source, const tenlode_entry *entry, pmd_places *fresh,
                                tenlode_error *err)
{
    pmd_place place = {.step = source->step};
    bool found = false;

    if (entry->info.kind == TENLODE_KIND_TENSOR ||
        !pmd_place_parse(entry->name, strlen(entry->name), &place))
        return TENLODE_OK;
    pmd_place *known = (pmd_place *)pmd_places_find(&source->places, place.index);
    if (!known)
        return pmd_places_add(fresh, place) ? TENLODE_OK : out_of_memory(source, err);
    if (!known->is_split)
        TRY(holds_tensor(source, known, &found, err));
    known->is_split |= found;
    return found ? refuse_split(source, known->index, err) : TENLODE_OK;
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
            status = out_of_memory(source, err);
    pmd_places_free(&fresh);
    return status;
}

static tenlode_status add_snapshot(pmd_source *source, tenlode_node base, tenlode_error *err)
{
    pmd_place place = {.index = source->step, .step = source->step};
    tenlode_info info;
    bool found = false;

    TRY(read_snapshot(source, base, &place.index, &found, err));
    const pmd_place *earlier = pmd_places_find(&source->places, place.index);
    if (earlier) {
        TRY(holds_tensor(source, earlier, &found, err));
        if (!found)
            return TENLODE_OK;
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, source->about.name, NULL,
                         "step %" PRIu64 " holds iteration %" PRIu64
                         " again, and is left out: step %" PRIu64 " counts",
                         source->step, earlier->index, earlier->step);
    }
    if (!found) {
        TRY(tenlode_describe(base, NULL, &info, err));
        if (info.attr_count == 0)
            return TENLODE_OK;
    }
    return pmd_places_add(&source->places, place) ? TENLODE_OK : out_of_memory(source, err);
}

static tenlode_status add_iterations(pmd_source *source, tenlode_error *err)
{
    tenlode_node base;
    bool found = false;

    TRY(pmd_optional(tenlode_find(tenlode_root(source->file), source->base, &base, err), &found));
    if (!found)
        return TENLODE_OK;
    return source->encoding == TENLODE_PMD_VARIABLE_BASED ? add_snapshot(source, base, err)
                                                          : add_groups(source, base, err);
}

static tenlode_status go_to_step(pmd_source *source, uint64_t step, tenlode_error *err)
{
    if (step == source->step)
        return TENLODE_OK;
    source->step = UINT64_MAX;
    TRY(tenlode_step_seek(source->file, step, err));
    source->step = step;
    return TENLODE_OK;
}

static tenlode_status scan_step(pmd_source *source, double timeout, tenlode_step_state *state,
                                tenlode_error *err)
{
    *state = TENLODE_STEP_END;
    if (source->is_exhausted)
        return TENLODE_OK;
    /* Nothing lies beyond a step that cannot be begun. */
    source->is_exhausted = true;
    if (source->steps_scanned)
        TRY(go_to_step(source, source->steps_scanned - 1, err));
    const uint64_t step = source->steps_scanned;
    source->step = UINT64_MAX;
    TRY(tenlode_step_begin(source->file, timeout, state, err));
    if (*state == TENLODE_STEP_NOT_YET) {
        source->is_exhausted = false;
        source->step = pmd_source_is_stream(source) ? step - 1 : UINT64_MAX;
    }
    if (*state != TENLODE_STEP_READY)
        return TENLODE_OK;
    source->step = step;
    source->steps_scanned++;
    TRY(source->base ? read_paths(source, err) : read_header(source, err));
    source->is_exhausted = !pmd_source_has_steps(source);
    return add_iterations(source, err);
}

/* ---- Moving to an iteration ---- */

static tenlode_status enter(pmd_source *source, pmd_place place, tenlode_error *err)
{
    tenlode_pmd_iteration *it = &source->current;

    source->has_last = true;
    source->last = place.index;
    *it =
        (tenlode_pmd_iteration){.index = place.index, .time = NAN, .dt = NAN, .time_unit_si = NAN};
    if (place.is_split)
        return refuse_split(source, place.index, err);
    TRY(go_to_step(source, place.step, err));
    TRY(find_group(source, &place, &it->node, err));
    TRY(pmd_read_number(it->node, "time", &it->time, err));
    TRY(pmd_read_number(it->node, "dt", &it->dt, err));
    TRY(pmd_read_number(it->node, "timeUnitSI", &it->time_unit_si, err));
    /* A step is whole or absent, but an HDF5 writer may have stopped anywhere. */
    if (isnan(it->time) && isnan(it->dt) && isnan(it->time_unit_si) &&
        !pmd_source_has_steps(source))
        return pmd_error(err, TENLODE_ERR_CORRUPT, source->about.name,
                         (const char *)source->current_path.bytes,
                         "the iteration is unfinished: it has no time, dt or timeUnitSI");
    source->has_current = true;
    return TENLODE_OK;
}

/* The place after the last one tried, among those that are known. */
static const pmd_place *following(const pmd_source *source)
{
    const pmd_places *places = &source->places;
    const pmd_place *last = source->has_last ? pmd_places_find(places, source->last) : NULL;

    if (source->has_last && !last)
        return NULL;
    const size_t position = last ? (size_t)(last - pmd_place_at(places, 0)) + 1 : 0;
    return position < pmd_place_count(places) ? pmd_place_at(places, position) : NULL;
}

tenlode_status pmd_source_next(pmd_source *source, double timeout, tenlode_step_state *state,
                               tenlode_error *err)
{
    const pmd_place *place = NULL;

    source->has_current = false;
    while (!(place = following(source))) {
        TRY(scan_step(source, timeout, state, err));
        if (*state != TENLODE_STEP_READY)
            return TENLODE_OK;
    }
    *state = TENLODE_STEP_READY;
    return enter(source, *place, err);
}

/* Scans the complete steps below `limit`. A step that repeats an iteration is no failure here. */
static tenlode_status scan_until(pmd_source *source, uint64_t limit, tenlode_error *err)
{
    tenlode_step_state state = TENLODE_STEP_READY;
    uint64_t steps = 0;

    TRY(tenlode_step_count(source->file, &steps, err));
    while (source->steps_scanned < min_u64(steps, limit) && state == TENLODE_STEP_READY) {
        const tenlode_status status = scan_step(source, 0, &state, err);
        if (status != TENLODE_OK && (status != TENLODE_ERR_UNSUPPORTED || source->is_exhausted))
            return status;
    }
    return TENLODE_OK;
}

tenlode_status pmd_source_seek(pmd_source *source, uint64_t index, double timeout,
                               tenlode_error *err)
{
    const bool is_stream = pmd_source_is_stream(source);
    const pmd_place unpadded = {.index = index, .digits = 1};
    const pmd_place *place = NULL;
    tenlode_step_state state = TENLODE_STEP_READY;
    tenlode_status trouble = TENLODE_OK;
    tenlode_node group;

    source->has_current = false;
    if (!pmd_source_has_steps(source) && source->encoding != TENLODE_PMD_VARIABLE_BASED &&
        find_group(source, &unpadded, &group, NULL) == TENLODE_OK)
        return enter(source, unpadded, err);
    /* Damage on the way matters only if it may hide this iteration. */
    while (!(place = pmd_places_find(&source->places, index)) && state == TENLODE_STEP_READY) {
        const tenlode_status status = scan_step(source, is_stream ? timeout : 0, &state, err);
        if (status != TENLODE_OK)
            trouble = status;
    }
    if (place && is_stream && place->step != source->step)
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, source->about.name, NULL,
                         "iteration %" PRIu64 " has passed: a stream only moves forward", index);
    /* The next step tells whether the iteration goes on. */
    if (place && !is_stream && source->encoding != TENLODE_PMD_VARIABLE_BASED) {
        if (pmd_source_has_steps(source))
            TRY(scan_until(source, place->step + 2, err));
        place = pmd_places_find(&source->places, index);
    }
    if (place)
        return enter(source, *place, err);
    if (trouble != TENLODE_OK)
        return trouble;
    if (state == TENLODE_STEP_NOT_YET && is_stream)
        return pmd_error(err, TENLODE_ERR_TIMEOUT, source->about.name, NULL,
                         "no step came within %g s, in the wait for iteration %" PRIu64, timeout,
                         index);
    return pmd_error(err, TENLODE_ERR_NOT_FOUND, source->about.name, NULL,
                     "it has no iteration %" PRIu64 "%s", index,
                     state == TENLODE_STEP_NOT_YET ? " so far: its writer has not finished" : "");
}

tenlode_status pmd_source_scan_all(pmd_source *source, tenlode_error *err)
{
    source->has_current = source->has_last = false;
    return scan_until(source, UINT64_MAX, err);
}
