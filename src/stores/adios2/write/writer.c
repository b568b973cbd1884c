#include "stores/adios2/write/writer.h"

#include <stdlib.h>

#include "stores/adios2/stream.h"
#include "stores/adios2/write/attrs.h"
#include "stores/adios2/write/finish.h"
#include "stores/adios2/write/inherit.h"
#include "stores/adios2/write/objects.h"
#include "stores/adios2/write/put.h"
#include "stores/adios2/write/step.h"
#include "stores/adios2/write/tensors.h"

static bool is_stream(const writer *w)
{
    return w->options.format == TENLODE_FORMAT_SST;
}

/* ---- Looking --------------------------------------------------------------------------------- */

static tenlode_status select_object(store *s, store_ref object, const store_object **out,
                                    tenlode_error *err)
{
    tree *t = (tree *)s;
    bp_node *node = NULL;
    TRY(bp_tree_find(t, object.path, &node, err));
    *out = bp_tree_select(t, node);
    if (node->kind == TENLODE_KIND_TENSOR && node->plan->is_growable)
        t->object.value.has_max_shape = true;
    return TENLODE_OK;
}

static tenlode_status select_attr(store *s, store_ref object, const char *name,
                                  const store_object **out, tenlode_error *err)
{
    tree *t = (tree *)s;
    bp_node *node = NULL;
    bp_attr *attr = NULL;
    TRY(bp_tree_find(t, object.path, &node, err));
    TRY(bp_tree_attr(t, node, name, false, &attr, err));
    *out = attr && attr_exists(t, attr) ? bp_tree_select_attr(t, attr) : NULL;
    return TENLODE_OK;
}

static tenlode_status read_held(store *s, const tenlode_range *slice, store_sink *sink,
                                tenlode_error *err)
{
    const tree *t = (tree *)s;
    if (t->node && (!t->node->plan->is_held || t->node->plan->stamp != t->stamp))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "an ADIOS2 writer cannot read it back: open the file for reading");
    sink_put_slice(sink, t->value->elements, t->value->rank, t->value->shape, slice);
    return TENLODE_OK;
}

/* ---- Steps ----------------------------------------------------------------------------------- */

static tenlode_status check_unbroken(const writer *w, tenlode_error *err)
{
    const tenlode_status status =
        w->is_broken ? error_set(err, TENLODE_ERR_IO, "an earlier write failed") : TENLODE_OK;
    return team_agree(&w->team, status, err);
}

static tenlode_status publish(writer *w, bool is_commit, tenlode_error *err)
{
    put_await_votes(w);
    TRY(check_unbroken(w, err));
    /* A folder with no step has no markers, and readers of BP5 crash on it. */
    if (is_commit && w->output.is_hidden && w->steps == 0)
        TRY(writer_open_step(w, err));
    const bool is_due = w->output.is_hidden && !(w->options.flags & TENLODE_OPEN_WHOLE);
    tenlode_status status = w->is_step_open ? writer_finish_step(w, err) : TENLODE_OK;
    if (status == TENLODE_OK && !is_stream(w) && w->needs_sync && (is_commit || is_due)) {
        status = output_publish(&w->output, !(w->options.flags & TENLODE_OPEN_NO_SYNC), err);
        w->needs_sync = false;
    }
    w->is_broken = status != TENLODE_OK;
    w->is_cancelled = status == TENLODE_ERR_CANCELLED && w->output.is_hidden;
    return status;
}

static tenlode_status commit(store *s, bool is_staged, bool is_last, tenlode_error *err)
{
    (void)is_staged;
    writer *w = (writer *)s;
    TRY(publish(w, true, err));
    if (!is_last)
        return TENLODE_OK;
    const tenlode_status status = engine_close(&w->engine)
                                      ? output_adopt_profile(&w->output, err)
                                      : error_adios(err, TENLODE_ERR_IO, "close it");
    TRY(team_agree(&w->team, status, err));
    /* Closing clears the mark of a writer at work. */
    if (is_stream(w) || (w->options.flags & TENLODE_OPEN_NO_SYNC))
        return TENLODE_OK;
    return output_publish(&w->output, true, err);
}

static tenlode_status step_end(store *s, tenlode_error *err)
{
    return publish((writer *)s, false, err);
}

static tenlode_status step_begin(store *s, double timeout, tenlode_step_state *state,
                                 tenlode_error *err)
{
    (void)timeout;
    writer *w = (writer *)s;
    if (w->is_step_asked_for)
        TRY(step_end(s, err));
    TRY(writer_open_step(w, err));
    w->is_step_asked_for = true;
    *state = TENLODE_STEP_READY;
    return TENLODE_OK;
}

static tenlode_status step_count(store *s, uint64_t *count, tenlode_error *err)
{
    (void)err;
    const writer *w = (writer *)s;
    *count = w->is_flattened ? 1 : w->steps;
    return TENLODE_OK;
}

static tenlode_status step_seek(store *s, uint64_t index, tenlode_error *err)
{
    (void)s, (void)index;
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "an ADIOS2 writer can only add steps");
}

/* ---- Opening and closing --------------------------------------------------------------------- */

static void writer_close(store *s)
{
    writer *w = (writer *)s;
    /*
     * To close the engine would publish its open step, or tell a stream's reader that all has come.
     * A stream's engine cannot be destroyed either: at exit, ADIOS2 would unlink a name that it has
     * freed. It stays until the process ends.
     */
    if (is_stream(w) && w->engine.handle) {
        if (w->team.is_leader)
            stream_withdraw(w->name);
    } else if (w->is_engine_in_step || (w->is_broken && !w->is_cancelled)) {
        engine_abandon(&w->engine);
    } else {
        engine_close(&w->engine);
    }
    output_close(&w->output);
    team_leave(&w->team);
    for (tensor_plan *plan = w->newest_plan; plan; plan = plan->older)
        box_set_free(&plan->boxes);
    bp_tree_free(&w->tree);
    buffer_free(&w->touched);
    buffer_free(&w->scratch);
    free(w);
}

static const store_ops writer_ops = {
    .close = writer_close,
    .lookup = bp_tree_lookup,
    .list = bp_tree_list,
    .list_attrs = bp_tree_list_attrs,
    .select = select_object,
    .select_attr = select_attr,
    .read = read_held,
    .text = bp_tree_text,
    .define = writer_define,
    .write = writer_write,
    .resize = writer_grow,
    .set_attr = writer_set_attr,
    .make_group = writer_make_group,
    .remove = writer_remove,
    .remove_attr = writer_remove_attr,
    .commit = commit,
    .step_begin = step_begin,
    .step_end = step_end,
    .step_count = step_count,
    .step_seek = step_seek,
};

static tenlode_attr_layout chosen_layout(const tenlode_open_options *options)
{
    if (options->attr_layout != TENLODE_ATTRS_DEFAULT)
        return options->attr_layout;
    const char *setting = getenv("OPENPMD_NEW_ATTRIBUTE_LAYOUT");
    return setting && strcmp(setting, "1") == 0 ? TENLODE_ATTRS_VARIABLES : TENLODE_ATTRS_NATIVE;
}

/* Whatever would refuse the options must do so before steps are dropped. */
static tenlode_status check_restart(writer *w, const store_request *request, uint64_t kept_steps,
                                    tenlode_error *err)
{
    const tenlode_status status = engine_prepare(&w->engine, &w->team, &w->options, true, err);
    engine_abandon(&w->engine);
    TRY(team_agree(&w->team, status, err));
    if (kept_steps == 0 || w->options.attr_layout == TENLODE_ATTRS_DEFAULT)
        return TENLODE_OK;
    return team_agree(&w->team, writer_check_layout(w, request, err), err);
}

static tenlode_status open_folder(writer *w, const store_request *request, tenlode_error *err)
{
    const bool is_update = request->mode == TENLODE_UPDATE;
    uint64_t kept_steps = 0;
    TRY(engine_kept_steps(w->options.parameters, &kept_steps, err));
    if (is_update && kept_steps != UINT64_MAX)
        TRY(check_restart(w, request, kept_steps, err));
    if (is_update) {
        TRY(output_resume(&w->output, &w->team, request, kept_steps, err));
        TRY(team_agree(&w->team, writer_inherit(w, request, err), err));
    } else {
        TRY(output_create(&w->output, &w->team, request, err));
    }
    return team_agree(&w->team, engine_prepare(&w->engine, &w->team, &w->options, true, err), err);
}

static tenlode_status start(writer *w, const store_request *request, tenlode_error *err)
{
    TRY(team_join(&w->team, &w->options, err));
    TRY(team_agree(&w->team, bp_tree_init(&w->tree, &writer_ops, err), err));
    w->tree.keeps_earlier_steps = true;
    w->tree.stamp = 1;
    w->tree.store.attr_layout = chosen_layout(&w->options);
    w->has_group_table = !writer_uses_variables(w);
    w->needs_file_markers = true;
    if (is_stream(w))
        return stream_offer(&w->engine, &w->team, request, err);
    w->tree.store.capabilities |= TENLODE_HAS_SEEK;
    return open_folder(w, request, err);
}

tenlode_status writer_open(const store_request *request, store **out, tenlode_error *err)
{
    writer *w = calloc(1, sizeof *w);
    if (!w)
        return error_memory(err);
    w->name = request->name;
    w->options = request->options;
    w->output = OUTPUT_NONE;
    const tenlode_status status = start(w, request, err);
    if (status == TENLODE_OK)
        *out = &w->tree.store;
    else
        writer_close(&w->tree.store);
    return status;
}
