#include "stores/adios2/read/position.h"

#include "stores/adios2/folder/inspect.h"
#include "stores/adios2/read/random_access.h"
#include "stores/adios2/read/scan.h"
#include "stores/adios2/stream.h"
#include "stores/adios2/waiting.h"

/* Opening a folder costs about as much as passing this many of its steps. */
#define STEPS_PER_OPENING 16

/* ---- The engine ------------------------------------------------------------------------------ */

static void forget_step(reader *r)
{
    r->is_in_step = false;
    r->is_scanned = false;
    r->blocks_of = NULL;
    r->joined = 0;
}

void reader_leave_step(reader *r)
{
    if (r->is_in_step && !r->has_history && !r->state.is_flattened)
        adios2_end_step(r->engine.handle);
    forget_step(r);
}

void reader_close_engine(reader *r)
{
    reader_leave_step(r);
    if (r->pending)
        stream_give_up(&r->engine, r->pending);
    engine_close(&r->engine);
    r->passed = 0;
    r->has_history = false;
    folder_view_remove(&r->view);
}

/* ---- Folders --------------------------------------------------------------------------------- */

/* Whether it has damage that a writer's death does not explain. */
static bool is_cut(const folder_state *state)
{
    return (!state->is_unfinished || state->lacks_listed_step) && state->damage[0];
}

/* Holds back a last step that may lack blocks, for those would read as zeros. */
static tenlode_status count_shown_steps(const reader *r, folder_state *state, tenlode_error *err)
{
    bool ignores_flattening = false;
    TRY(engine_ignores_flattening(r->options.parameters, &ignores_flattening, err));
    if (ignores_flattening) {
        state->is_flattened = false;
        state->steps = state->stored_steps;
    }
    const bool is_open = state->is_unfinished && !(r->options.flags & TENLODE_OPEN_IGNORE_WRITER);
    if (state->is_flattened && (is_open || is_cut(state)))
        state->steps = 0;
    if (state->may_end_in_mid_step && is_open && !state->is_held)
        state->steps--;
    return TENLODE_OK;
}

tenlode_status reader_inspect(reader *r, tenlode_error *err)
{
    folder_state state = {0};
    const tenlode_status status =
        r->team.is_leader ? folder_inspect(r->folder, UINT64_MAX, &state, err) : TENLODE_OK;
    TRY(team_agree(&r->team, status, err));
    team_share(&r->team, &state, sizeof state);
    TRY(count_shown_steps(r, &state, err));
    r->state = state;
    return TENLODE_OK;
}

static tenlode_status open_engine(reader *r, adios2_mode mode, tenlode_error *err)
{
    reader_close_engine(r);
    tenlode_status status = engine_prepare(&r->engine, &r->team, &r->options, false, err);
    if (status == TENLODE_OK && mode == adios2_mode_readRandomAccess &&
        r->options.format == TENLODE_FORMAT_BP4)
        adios2_set_parameter(r->engine.io, "StreamReader", "Off");
    if (status == TENLODE_OK && folder_needs_view(&r->state))
        status = folder_view_make(&r->view, r->folder, &r->state, err);
    TRY(team_agree(&r->team, status, err));
    r->view_steps = r->state.steps;
    char alias[FOLDER_ALIAS_SIZE];
    r->engine.handle =
        adios2_open(r->engine.io, folder_alias(r->view.name ? r->view.fd : r->folder, alias), mode);
    return r->engine.handle ? TENLODE_OK : error_adios(err, TENLODE_ERR_CORRUPT, "open it");
}

/* ADIOS2 shows a flattened folder only under random access, and crashes on a step of one. */
static tenlode_status open_flattened(reader *r, tenlode_error *err)
{
    TRY(open_engine(r, adios2_mode_readRandomAccess, err));
    r->is_in_step = true;
    r->passed = 1;
    return reader_scan(r, err);
}

/* `index` is that of a complete step. */
static tenlode_status pass_to_step(reader *r, uint64_t index, tenlode_error *err)
{
    if (!r->engine.handle || r->has_history || index + 1 < r->passed ||
        ((r->view.name || r->state.has_uneven_index) && index >= r->view_steps))
        TRY(open_engine(r, adios2_mode_read, err));
    while (r->passed <= index) {
        reader_leave_step(r);
        if (engine_begin_reading(&r->engine, 1) != adios2_step_status_ok) {
            const uint64_t failed = r->passed;
            reader_close_engine(r);
            const tenlode_status status = error_adios(err, TENLODE_ERR_CORRUPT, "read it");
            return error_wrap(err, status, "step %" PRIu64, failed);
        }
        r->is_in_step = true;
        r->passed++;
        /* It settles the layout, and may be the only one with the attributes of the root. */
        if (!r->knows_layout)
            TRY(reader_scan(r, err));
    }
    return TENLODE_OK;
}

void reader_forget_history(reader *r)
{
    history_free(&r->past_variables);
    history_free(&r->past_attributes);
}

static tenlode_status begin_random_access(reader *r, tenlode_error *err)
{
    reader_forget_history(r);
    r->noted_steps = r->state.steps;
    r->replayed = 0;
    for (uint64_t step = 0; step < r->noted_steps; step++) {
        TRY(pass_to_step(r, step, err));
        TRY(reader_note_step(r, err));
    }
    TRY(open_engine(r, adios2_mode_readRandomAccess, err));
    r->has_history = reader_attach_history(r);
    return TENLODE_OK;
}

/*
 * Going back means starting again, until that has cost as much as noting the history will. Should
 * that fail, so that a step cannot be had by random access, it stays that way.
 */
tenlode_status reader_go_to_step(reader *r, uint64_t index, tenlode_error *err)
{
    if (r->state.is_flattened)
        return r->engine.handle ? TENLODE_OK : open_flattened(r, err);
    if (!r->has_history && index + 1 < r->passed && !r->team.is_parallel &&
        r->noted_steps < r->state.steps &&
        (r->replayed += index + STEPS_PER_OPENING) > 2 * r->state.steps) {
        tenlode_error ignored;
        if (begin_random_access(r, &ignored) != TENLODE_OK || !r->has_history) {
            reader_close_engine(r);
            reader_forget_history(r);
        }
    }
    if (r->has_history && index + 1 == r->passed && !r->joined)
        return TENLODE_OK;
    if (!r->has_history || index >= r->noted_steps || !reader_recall_step(r, index, index))
        return pass_to_step(r, index, err);
    forget_step(r);
    r->is_in_step = true;
    r->passed = index + 1;
    return TENLODE_OK;
}

tenlode_status reader_join_steps(reader *r, uint64_t first, uint64_t last, tenlode_error *err)
{
    if (first == last)
        return TENLODE_OK;
    const tenlode_status status = r->has_history ? TENLODE_OK : begin_random_access(r, err);
    if (status == TENLODE_OK && r->has_history && reader_recall_step(r, first, last)) {
        forget_step(r);
        r->is_in_step = true;
        r->passed = last + 1;
        r->joined = last - first;
        return TENLODE_OK;
    }
    reader_close_engine(r);
    reader_forget_history(r);
    TRY(status);
    TRY(pass_to_step(r, last, err));
    return error_set(err, TENLODE_ERR_UNSUPPORTED,
                     "steps %" PRIu64 " to %" PRIu64 " cannot be joined: ADIOS2 does not show them "
                     "all at once",
                     first, last);
}

tenlode_status reader_explain_end(const reader *r, tenlode_error *err)
{
    const folder_state *state = &r->state;
    const char *steps_are = state->steps == 1 ? "step is" : "steps are";
    const char *why = state->is_flattened ? ", since FlattenSteps makes all of them one" : "";
    if (state->is_unfinished && !(r->options.flags & TENLODE_OPEN_IGNORE_WRITER))
        return error_set(err, TENLODE_ERR_BUSY,
                         "unfinished: its writer was killed or is still at work; %" PRIu64
                         " %s complete%s",
                         state->steps, steps_are, why);
    if (is_cut(state))
        return error_set(err, TENLODE_ERR_CORRUPT, "%s; %" PRIu64 " %s complete%s", state->damage,
                         state->steps, steps_are, why);
    return TENLODE_OK;
}

tenlode_status reader_await_file_step(reader *r, uint64_t index, double timeout,
                                      tenlode_step_state *state, tenlode_error *err)
{
    const double deadline = monotonic_seconds() + timeout;
    for (bool waits = r->state.is_unfinished; waits && index >= r->state.steps;) {
        TRY(reader_inspect(r, err));
        waits = r->state.is_held && index >= r->state.steps && pause_until(deadline);
        team_share(&r->team, &waits, sizeof waits);
    }
    if (index < r->state.steps) {
        *state = TENLODE_STEP_READY;
        return reader_go_to_step(r, index, err);
    }
    *state = r->state.is_held ? TENLODE_STEP_NOT_YET : TENLODE_STEP_END;
    return r->state.is_held ? TENLODE_OK : reader_explain_end(r, err);
}

/* ---- Streams --------------------------------------------------------------------------------- */

tenlode_status reader_await_stream_step(reader *r, double timeout, tenlode_step_state *state,
                                        tenlode_error *err)
{
    reader_leave_step(r);
    adios2_step_status status = adios2_step_status_end_of_stream;
    /* MPI may not allow calls from another thread. */
    if (!r->has_ended && r->team.is_parallel)
        status = engine_begin_reading(&r->engine, timeout);
    else if (!r->has_ended)
        TRY(stream_begin_step(&r->engine, &r->pending, timeout, &status, err));
    r->is_in_step = status == adios2_step_status_ok;
    r->passed += r->is_in_step;
    if (status == adios2_step_status_other_error)
        return error_set(err, TENLODE_ERR_IO,
                         "the stream broke off after %" PRIu64 " step%s: its writer is gone",
                         r->passed, r->passed == 1 ? "" : "s");
    r->has_ended = status == adios2_step_status_end_of_stream;
    *state = r->is_in_step  ? TENLODE_STEP_READY
             : r->has_ended ? TENLODE_STEP_END
                            : TENLODE_STEP_NOT_YET;
    return r->is_in_step && !r->knows_layout ? reader_scan(r, err) : TENLODE_OK;
}
