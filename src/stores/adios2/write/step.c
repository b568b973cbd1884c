#include "stores/adios2/write/step.h"

#include "stores/adios2/folder/folder.h"

#define CACHE_LINE 64

/* About as much of ADIOS2's variable as a put uses. A wrong size only costs time. */
#define VARIABLE_BYTES 384

tenlode_status writer_check(writer *w, bool is_ok, tenlode_error *err)
{
    w->is_broken |= !is_ok;
    return is_ok ? TENLODE_OK : error_adios(err, TENLODE_ERR_IO, "write it");
}

tenlode_status writer_check_code(writer *w, adios2_error code, tenlode_error *err)
{
    return writer_check(w, code == adios2_error_none, err);
}

tenlode_status writer_begin_engine_step(writer *w, tenlode_error *err)
{
    if (w->is_engine_in_step)
        return TENLODE_OK;
    /* No sooner: to open a BP4 folder and close it again adds a step. */
    if (!w->engine.handle) {
        char alias[FOLDER_ALIAS_SIZE];
        w->engine.handle = adios2_open(w->engine.io, folder_alias(w->output.folder, alias),
                                       w->steps ? adios2_mode_append : adios2_mode_write);
        TRY(writer_check(w, w->engine.handle, err));
    }
    w->is_engine_in_step = true;
    adios2_step_status status = adios2_step_status_other_error;
    const adios2_error code =
        adios2_begin_step(w->engine.handle, adios2_step_mode_append, -1, &status);
    return writer_check(w, code == adios2_error_none && status == adios2_step_status_ok, err);
}

static tenlode_status add_to_step(writer *w, bp_node *node, tenlode_error *err)
{
    if (node->stamp != w->tree.stamp && !buffer_append(&w->touched, &node, sizeof(bp_node *)))
        return error_memory(err);
    node->stamp = w->tree.stamp;
    return TENLODE_OK;
}

static void prefetch(const void *start, size_t size)
{
    for (size_t at = 0; start && at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)start + at, 1);
}

/* The node that the last step took this many turns after the next one, or NULL. */
static bp_node *expected(const writer *w, size_t later)
{
    const size_t index = w->touched.size / sizeof(bp_node *) + later;
    return index < w->touched_before ? ((bp_node **)(void *)w->touched.bytes)[index] : NULL;
}

/* Each turn follows one more pointer, through what the turn before has fetched. */
void writer_expect_repeat(writer *w)
{
    prefetch(expected(w, 3), sizeof(bp_node));
    const bp_node *node = expected(w, 2);
    if (node) {
        prefetch(node->path, 1);
        prefetch(node->value.shape, 1);
        prefetch(node->plan, sizeof *node->plan);
    }
    node = expected(w, 1);
    if (node && node->plan) {
        prefetch(node->plan->boxes.boxes.bytes, 1);
        prefetch(node->variable, VARIABLE_BYTES);
    }
    if (expected(w, 0))
        w->tree.last_found = expected(w, 0);
}

tenlode_status writer_open_step(writer *w, tenlode_error *err)
{
    if (w->is_step_open)
        return TENLODE_OK;
    /* Alone, we wait for the first block: until then the step can be dropped without a trace. */
    if (w->team.is_parallel)
        TRY(writer_begin_engine_step(w, err));
    TRY(add_to_step(w, w->tree.root, err));
    w->is_step_open = true;
    return TENLODE_OK;
}

tenlode_status writer_touch(writer *w, bp_node *node, tenlode_error *err)
{
    if (node->stamp == w->tree.stamp && node->kind != TENLODE_KIND_UNKNOWN)
        return TENLODE_OK;
    TRY(writer_open_step(w, err));
    TRY(add_to_step(w, node, err));
    for (bp_node *above = node_parent(node); above; above = node_parent(above)) {
        TRY(add_to_step(w, above, err));
        above->kind = TENLODE_KIND_GROUP;
    }
    return TENLODE_OK;
}

tenlode_status writer_plan(writer *w, bp_node *node, tenlode_error *err)
{
    if (node->plan)
        return TENLODE_OK;
    if (!(node->plan = arena_alloc(&w->tree.memory, sizeof *node->plan)))
        return error_memory(err);
    node->plan->older = w->newest_plan;
    w->newest_plan = node->plan;
    return TENLODE_OK;
}
