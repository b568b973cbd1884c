#include "stores/adios2/read/reader.h"

#include <stdlib.h>
#include <unistd.h>

#include "stores/adios2/read/attrs.h"
#include "stores/adios2/read/blocks.h"
#include "stores/adios2/read/describe.h"
#include "stores/adios2/read/position.h"
#include "stores/adios2/read/scan.h"
#include "stores/adios2/read/tensors.h"
#include "stores/adios2/stream.h"

/* Between steps there is nothing but the root. */
static tenlode_status prepare_slowly(reader *r, tenlode_error *err)
{
    if (reader_is_stream(r) && !r->has_begun && r->passed == 0 && !r->team.is_parallel) {
        tenlode_step_state state = TENLODE_STEP_END;
        TRY(reader_await_stream_step(r, r->options.timeout, &state, err));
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
    if (reader_is_stream(r))
        return reader_await_stream_step(r, timeout, state, err);
    if (!r->engine.handle && r->state.steps && r->knows_layout)
        return error_set(err, TENLODE_ERR_CORRUPT, "no step follows one that could not be read");
    return reader_await_file_step(r, r->passed, timeout, state, err);
}

/* A step of a file holds nobody up, so it stays in view. */
static tenlode_status step_end(store *s, tenlode_error *err)
{
    (void)err;
    reader *r = (reader *)s;
    r->has_begun |= r->is_in_step;
    if (reader_is_stream(r))
        reader_leave_step(r);
    return TENLODE_OK;
}

static tenlode_status step_count(store *s, uint64_t *count, tenlode_error *err)
{
    reader *r = (reader *)s;
    if (reader_is_stream(r))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a stream's steps cannot be counted or sought");
    if (r->state.is_unfinished)
        TRY(reader_inspect(r, err));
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
        TRY(reader_explain_end(r, err));
    if (index >= count)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no step %" PRIu64 ": there %s %" PRIu64,
                         index, count == 1 ? "is" : "are", count);
    r->has_begun = true;
    return reader_go_to_step(r, index, err);
}

static tenlode_status step_join(store *s, uint64_t first, uint64_t last, tenlode_error *err)
{
    reader *r = (reader *)s;
    TRY(step_seek(s, last, err));
    return reader_join_steps(r, first, last, err);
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
    reader_close_engine(r);
    if (r->folder >= 0)
        close(r->folder);
    team_leave(&r->team);
    bp_tree_free(&r->tree);
    reader_forget_history(r);
    map_free(&r->attribute_names);
    map_free(&r->variable_names);
    buffer *buffers[] = {&r->attribute_order, &r->variable_order, &r->name,  &r->tensors, &r->attrs,
                         &r->bounce,          &r->items,          &r->saved, &r->ahead};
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

static tenlode_status open_folder(reader *r, tenlode_error *err)
{
    r->tree.store.capabilities |= TENLODE_HAS_SEEK;
    TRY(team_agree(&r->team, folder_open(r->request->name, &r->folder, err), err));
    TRY(reader_inspect(r, err));
    r->options.format = r->state.format;
    return r->state.steps ? reader_go_to_step(r, 0, err) : reader_explain_end(r, err);
}

static tenlode_status start(reader *r, tenlode_error *err)
{
    TRY(team_join(&r->team, &r->options, err));
    TRY(team_agree(&r->team, bp_tree_init(&r->tree, &reader_ops, err), err));
    r->tree.store.attr_layout = TENLODE_ATTRS_NATIVE;
    return reader_is_stream(r) ? stream_connect(&r->engine, &r->team, r->request, err)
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
