/* Opening, and moving from step to step. */
#include "stores/adios2/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "stores/adios2/stream.h"

/* Opening a folder costs about as much as passing this many of its steps. */
#define STEPS_PER_OPENING 16

static bool is_stream(const reader *r)
{
    return r->options.format == TENLODE_FORMAT_SST;
}

/* ---- The engine ------------------------------------------------------------------------------ */

static void forget_step(reader *r)
{
    r->is_in_step = false;
    r->is_scanned = false;
    r->blocks_of = NULL;
    r->joined = 0;
}

static void leave_step(reader *r)
{
    if (r->is_in_step && !r->has_history)
        adios2_end_step(r->engine.handle);
    forget_step(r);
}

static void close_engine(reader *r)
{
    leave_step(r);
    if (r->pending)
        stream_give_up(&r->engine, r->pending);
    engine_close(&r->engine);
    r->passed = 0;
    r->has_history = false;
    if (r->view)
        folder_remove(AT_FDCWD, r->view);
    free(r->view);
    r->view = NULL;
}

/* ---- Folders --------------------------------------------------------------------------------- */

static tenlode_status inspect(reader *r, tenlode_error *err)
{
    folder_state state = {0};
    const tenlode_status status =
        r->team.is_leader ? folder_inspect(r->folder, UINT64_MAX, &state, err) : TENLODE_OK;
    TRY(team_agree(&r->team, status, err));
    team_share(&r->team, &state, sizeof state);
    r->state = state;
    return TENLODE_OK;
}

static tenlode_status open_engine(reader *r, adios2_mode mode, tenlode_error *err)
{
    close_engine(r);
    tenlode_status status = engine_prepare(&r->engine, &r->team, &r->options, false, err);
    if (status == TENLODE_OK && mode == adios2_mode_readRandomAccess &&
        r->options.format == TENLODE_FORMAT_BP4)
        adios2_set_parameter(r->engine.io, "StreamReader", "Off");
    if (status == TENLODE_OK && r->state.damage[0])
        status = folder_make_view(r->folder, &r->state, &r->view, err);
    TRY(team_agree(&r->team, status, err));
    r->view_steps = r->state.steps;
    char alias[FOLDER_ALIAS_SIZE];
    r->engine.handle =
        adios2_open(r->engine.io, r->view ? r->view : folder_alias(r->folder, alias), mode);
    return r->engine.handle ? TENLODE_OK : error_adios(err, TENLODE_ERR_CORRUPT, "open it");
}

/* `index` is that of a complete step. */
static tenlode_status pass_to_step(reader *r, uint64_t index, tenlode_error *err)
{
    if (!r->engine.handle || r->has_history || index + 1 < r->passed ||
        (r->view && index >= r->view_steps))
        TRY(open_engine(r, adios2_mode_read, err));
    while (r->passed <= index) {
        leave_step(r);
        if (engine_begin_reading(&r->engine, 1) != adios2_step_status_ok) {
            const uint64_t failed = r->passed;
            close_engine(r);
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

static void forget_history(reader *r)
{
    history_free(&r->past_variables);
    history_free(&r->past_attributes);
}

static tenlode_status begin_random_access(reader *r, tenlode_error *err)
{
    forget_history(r);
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
static tenlode_status go_to_step(reader *r, uint64_t index, tenlode_error *err)
{
    if (!r->has_history && index + 1 < r->passed && !r->team.is_parallel &&
        r->noted_steps < r->state.steps &&
        (r->replayed += index + STEPS_PER_OPENING) > 2 * r->state.steps) {
        tenlode_error ignored;
        if (begin_random_access(r, &ignored) != TENLODE_OK || !r->has_history) {
            close_engine(r);
            forget_history(r);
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

/* Why there is no step after the complete ones, if that is not simply the end. */
static tenlode_status explain_end(const reader *r, tenlode_error *err)
{
    const folder_state *state = &r->state;
    const char *steps_are = state->steps == 1 ? "step is" : "steps are";
    if (state->is_unfinished && !(r->options.flags & TENLODE_OPEN_IGNORE_WRITER))
        return error_set(err, TENLODE_ERR_BUSY,
                         "unfinished: its writer was killed or is still at work; %" PRIu64
                         " %s complete",
                         state->steps, steps_are);
    if ((!state->is_unfinished || state->lacks_listed_step) && state->damage[0])
        return error_set(err, TENLODE_ERR_CORRUPT, "%s; %" PRIu64 " %s complete", state->damage,
                         state->steps, steps_are);
    return TENLODE_OK;
}

static tenlode_status await_file_step(reader *r, uint64_t index, double timeout,
                                      tenlode_step_state *state, tenlode_error *err)
{
    const double deadline = monotonic_seconds() + timeout;
    for (bool waits = r->state.is_unfinished; waits && index >= r->state.steps;) {
        TRY(inspect(r, err));
        waits = r->state.is_held && index >= r->state.steps && pause_until(deadline);
        team_share(&r->team, &waits, sizeof waits);
    }
    if (index < r->state.steps) {
        *state = TENLODE_STEP_READY;
        return go_to_step(r, index, err);
    }
    *state = r->state.is_held ? TENLODE_STEP_NOT_YET : TENLODE_STEP_END;
    return r->state.is_held ? TENLODE_OK : explain_end(r, err);
}

static tenlode_status open_folder(reader *r, tenlode_error *err)
{
    r->tree.store.capabilities |= TENLODE_HAS_SEEK;
    TRY(team_agree(&r->team, folder_open(r->request->name, &r->folder, err), err));
    TRY(inspect(r, err));
    r->options.format = r->state.format;
    return r->state.steps ? go_to_step(r, 0, err) : explain_end(r, err);
}

/* ---- Streams --------------------------------------------------------------------------------- */

static tenlode_status await_stream_step(reader *r, double timeout, tenlode_step_state *state,
                                        tenlode_error *err)
{
    leave_step(r);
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

/* ---- The store's operations ------------------------------------------------------------------ */

/* Between steps there is nothing but the root. */
static tenlode_status prepare_slowly(reader *r, tenlode_error *err)
{
    if (is_stream(r) && !r->has_begun && r->passed == 0 && !r->team.is_parallel) {
        tenlode_step_state state = TENLODE_STEP_END;
        TRY(await_stream_step(r, r->options.timeout, &state, err));
        if (state == TENLODE_STEP_NOT_YET)
            return error_set(err, TENLODE_ERR_TIMEOUT,
                             "the stream's writer sent no step within %g s", r->options.timeout);
    }
    return r->is_scanned ? TENLODE_OK : reader_scan(r, err);
}

static tenlode_status prepare(store *s, tenlode_error *err)
{
    reader *r = (reader *)s;
    return r->is_scanned ? TENLODE_OK : prepare_slowly(r, err);
}

static tenlode_status lookup(store *s, store_ref group, const char *name, size_t name_size,
                             store_link *link, bool *found, tenlode_error *err)
{
    TRY(prepare(s, err));
    return bp_tree_lookup(s, group, name, name_size, link, found, err);
}

static tenlode_status list(store *s, store_ref group, store_listing *listing, tenlode_error *err)
{
    TRY(prepare(s, err));
    return bp_tree_list(s, group, listing, err);
}

static tenlode_status list_attrs(store *s, store_ref object, store_listing *listing,
                                 tenlode_error *err)
{
    TRY(prepare(s, err));
    return bp_tree_list_attrs(s, object, listing, err);
}

static tenlode_status select_object(store *s, store_ref object, const store_object **out,
                                    tenlode_error *err)
{
    reader *r = (reader *)s;
    bp_node *node = NULL;
    TRY(prepare(s, err));
    TRY(bp_tree_find(&r->tree, object.path, &node, err));
    if (node->kind == TENLODE_KIND_TENSOR)
        TRY(reader_describe_tensor(r, node, err));
    *out = bp_tree_select(&r->tree, node);
    return TENLODE_OK;
}

static tenlode_status select_attr(store *s, store_ref object, const char *name,
                                  const store_object **out, tenlode_error *err)
{
    reader *r = (reader *)s;
    bp_node *node = NULL;
    bp_attr *attr = NULL;
    *out = NULL;
    TRY(prepare(s, err));
    TRY(bp_tree_find(&r->tree, object.path, &node, err));
    TRY(bp_tree_attr(&r->tree, node, name, false, &attr, err));
    if (!attr || !attr_exists(&r->tree, attr))
        return TENLODE_OK;
    TRY(reader_load_attr(r, attr, err));
    *out = bp_tree_select_attr(&r->tree, attr);
    return TENLODE_OK;
}

static tenlode_status step_begin(store *s, double timeout, tenlode_step_state *state,
                                 tenlode_error *err)
{
    reader *r = (reader *)s;
    const bool stays = !r->has_begun && r->is_in_step;
    r->has_begun = true;
    *state = TENLODE_STEP_READY;
    if (stays)
        return TENLODE_OK;
    if (is_stream(r))
        return await_stream_step(r, timeout, state, err);
    if (!r->engine.handle && r->state.steps && r->knows_layout)
        return error_set(err, TENLODE_ERR_CORRUPT, "no step follows one that could not be read");
    return await_file_step(r, r->passed, timeout, state, err);
}

/* A step of a file holds nobody up, so it stays in view. */
static tenlode_status step_end(store *s, tenlode_error *err)
{
    (void)err;
    reader *r = (reader *)s;
    r->has_begun |= r->is_in_step;
    if (is_stream(r))
        leave_step(r);
    return TENLODE_OK;
}

static tenlode_status step_count(store *s, uint64_t *count, tenlode_error *err)
{
    reader *r = (reader *)s;
    if (is_stream(r))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a stream's steps cannot be counted or sought");
    if (r->state.is_unfinished)
        TRY(inspect(r, err));
    *count = r->state.steps;
    return TENLODE_OK;
}

static tenlode_status step_seek(store *s, uint64_t index, tenlode_error *err)
{
    reader *r = (reader *)s;
    uint64_t count = r->state.steps;
    if (index >= count)
        TRY(step_count(s, &count, err));
    if (index >= count && r->state.damage[0])
        TRY(explain_end(r, err));
    if (index >= count)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no step %" PRIu64 ": there %s %" PRIu64,
                         index, count == 1 ? "is" : "are", count);
    r->has_begun = true;
    return go_to_step(r, index, err);
}

static tenlode_status step_join(store *s, uint64_t first, uint64_t last, tenlode_error *err)
{
    reader *r = (reader *)s;
    TRY(step_seek(s, last, err));
    const tenlode_status status = r->has_history ? TENLODE_OK : begin_random_access(r, err);
    if (status == TENLODE_OK && r->has_history && reader_recall_step(r, first, last)) {
        forget_step(r);
        r->is_in_step = true;
        r->passed = last + 1;
        r->joined = last - first;
        return TENLODE_OK;
    }
    close_engine(r);
    forget_history(r);
    TRY(status);
    TRY(pass_to_step(r, last, err));
    return error_set(err, TENLODE_ERR_UNSUPPORTED,
                     "steps %" PRIu64 " to %" PRIu64 " cannot be joined: ADIOS2 does not show them "
                     "all at once",
                     first, last);
}

static tenlode_status step_continues(store *s, int32_t *continues, tenlode_error *err)
{
    TRY(prepare(s, err));
    *continues = ((reader *)s)->continues;
    return TENLODE_OK;
}

static void reader_close(store *s)
{
    reader *r = (reader *)s;
    close_engine(r);
    if (r->folder >= 0)
        close(r->folder);
    team_leave(&r->team);
    bp_tree_free(&r->tree);
    forget_history(r);
    map_free(&r->attribute_names);
    map_free(&r->variable_names);
    buffer *buffers[] = {&r->attribute_order, &r->variable_order, &r->name,  &r->tensors,
                         &r->attrs,           &r->bounce,         &r->items, &r->saved};
    for (size_t i = 0; i < sizeof buffers / sizeof(buffer *); i++)
        buffer_free(buffers[i]);
    box_set_free(&r->blocks);
    free(r);
}

static const store_ops reader_ops = {
    .close = reader_close,
    .lookup = lookup,
    .list = list,
    .list_attrs = list_attrs,
    .select = select_object,
    .select_attr = select_attr,
    .read = reader_read,
    .text = bp_tree_text,
    .boxes = reader_boxes,
    .tiling = reader_tiling,
    .fill = reader_fill,
    .step_begin = step_begin,
    .step_end = step_end,
    .step_count = step_count,
    .step_seek = step_seek,
    .step_join = step_join,
    .step_continues = step_continues,
};

static tenlode_status start(reader *r, tenlode_error *err)
{
    TRY(team_join(&r->team, &r->options, err));
    TRY(team_agree(&r->team, bp_tree_init(&r->tree, &reader_ops, err), err));
    r->tree.store.attr_layout = TENLODE_ATTRS_NATIVE;
    return is_stream(r) ? stream_connect(&r->engine, &r->team, r->request, err)
                        : open_folder(r, err);
}

tenlode_status reader_open(const store_request *request, store **out, tenlode_error *err)
{
    reader *r = calloc(1, sizeof *r);
    if (!r)
        return error_memory(err);
    r->request = request;
    r->options = request->options;
    r->folder = -1;
    const tenlode_status status = start(r, err);
    if (status == TENLODE_OK)
        *out = &r->tree.store;
    else
        reader_close(&r->tree.store);
    return status;
}
