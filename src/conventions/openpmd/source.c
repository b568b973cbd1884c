#include "conventions/openpmd/source.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "conventions/layout.h"
#include "conventions/openpmd/source_header.h"
#include "conventions/openpmd/source_scan.h"

tenlode_status pmd_source_open(pmd_source *source, const char *name,
                               const tenlode_open_options *options, tenlode_error *err)
{
    *source = (pmd_source){0};
    TRY(layout_open(name, TENLODE_READ, options, LAYOUT_OPENPMD, &source->file, err));
    tenlode_describe_file(source->file, &source->about);
    const tenlode_status status =
        pmd_source_is_stream(source) ? TENLODE_OK : pmd_read_header(source, err);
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

/* ---- Moving to an iteration ---- */

/* The last steps of a file whose writer has not finished may hold only part of an iteration. */
static tenlode_status check_is_whole(pmd_source *source, const pmd_place *place, tenlode_error *err)
{
    const bool may_be_part =
        source->encoding == TENLODE_PMD_FILE_BASED ||
        (source->encoding == TENLODE_PMD_GROUP_BASED && place->step < place->last_step);
    tenlode_step_state state = TENLODE_STEP_END;
    bool is_closed = false;

    if (!may_be_part || !pmd_source_has_steps(source) || pmd_source_is_stream(source) ||
        place->last_step + 1 != source->steps_scanned)
        return TENLODE_OK;
    TRY(pmd_is_closed(source, place->index, &is_closed, err));
    if (is_closed)
        return TENLODE_OK;
    source->step = UINT64_MAX;
    TRY(tenlode_step_begin(source->file, 0, &state, err));
    if (state != TENLODE_STEP_END)
        return pmd_error(err, TENLODE_ERR_BUSY, source->about.name, NULL,
                         "iteration %" PRIu64 " is still being written", place->index);
    return pmd_go_to_steps(source, place->step, place->last_step, err);
}

static tenlode_status enter(pmd_source *source, pmd_place place, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    tenlode_pmd_iteration *it = &source->current;

    source->has_last = true;
    source->last = place.index;
    *it =
        (tenlode_pmd_iteration){.index = place.index, .time = NAN, .dt = NAN, .time_unit_si = NAN};
    TRY(pmd_go_to_steps(source, place.step, place.last_step, err));
    TRY(check_is_whole(source, &place, err));
    TRY(pmd_find_group(source, &place, &it->node, err));
    TRY(pmd_read_number(it->node, "time", &it->time, err));
    TRY(pmd_read_number(it->node, "dt", &it->dt, err));
    TRY(pmd_read_number(it->node, "timeUnitSI", &it->time_unit_si, err));
    TRY(pmd_read_species(source, err));
    /* A step is whole or absent, but an HDF5 writer may have stopped anywhere. */
    if (isnan(it->time) && isnan(it->dt) && isnan(it->time_unit_si) &&
        !pmd_source_has_steps(source) && !source->is_beam_physics)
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

/* Scans the complete steps. A step that repeats an iteration is no failure here. */
static tenlode_status scan_complete_steps(pmd_source *source, tenlode_error *err)
{
    tenlode_step_state state = TENLODE_STEP_READY;
    uint64_t steps = 0;

    TRY(tenlode_step_count(source->file, &steps, err));
    while (source->steps_scanned < steps && state == TENLODE_STEP_READY) {
        const tenlode_status status = pmd_scan_step(source, 0, &state, err);
        if (status != TENLODE_OK && (status != TENLODE_ERR_UNSUPPORTED || source->is_exhausted))
            return status;
    }
    return TENLODE_OK;
}

/* Where each iteration has names of its own, any later step may hold more of it. */
static bool must_look_ahead(const pmd_source *source)
{
    return pmd_source_has_steps(source) && !pmd_source_is_stream(source) && !source->is_exhausted &&
           source->encoding != TENLODE_PMD_VARIABLE_BASED;
}

tenlode_status pmd_source_next(pmd_source *source, double timeout, tenlode_step_state *state,
                               tenlode_error *err)
{
    source->has_current = false;
    while (!following(source)) {
        TRY(pmd_scan_step(source, timeout, state, err));
        if (*state != TENLODE_STEP_READY)
            return TENLODE_OK;
    }
    *state = TENLODE_STEP_READY;
    if (must_look_ahead(source))
        TRY(scan_complete_steps(source, err));
    return enter(source, *following(source), err);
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
        pmd_find_group(source, &unpadded, &group, NULL) == TENLODE_OK)
        return enter(source, unpadded, err);
    /* Damage on the way matters only if it may hide this iteration. */
    while (!(place = pmd_places_find(&source->places, index)) && state == TENLODE_STEP_READY) {
        const tenlode_status status = pmd_scan_step(source, is_stream ? timeout : 0, &state, err);
        if (status != TENLODE_OK)
            trouble = status;
    }
    if (place && is_stream && place->last_step != source->step)
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, source->about.name, NULL,
                         "iteration %" PRIu64 " has passed: a stream only moves forward", index);
    if (place && must_look_ahead(source)) {
        TRY(scan_complete_steps(source, err));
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
    return scan_complete_steps(source, err);
}
