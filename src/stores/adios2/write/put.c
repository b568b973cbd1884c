#include "stores/adios2/write/put.h"

#include "base/checked.h"
#include "base/slice.h"
#include "stores/adios2/codecs.h"
#include "stores/adios2/cxx_calls.h"
#include "stores/adios2/names.h"
#include "stores/adios2/types.h"
#include "stores/adios2/write/step.h"
#include "stores/adios2/write/values.h"

/* From this size on, BP5 can write a block straight from the caller's memory. */
#define LARGE_BLOCK_SIZE ((uint64_t)4 << 20)

/* The most bytes that BP5 is left to copy before it has to write them. */
#define MOST_UNFLUSHED ((uint64_t)64 << 20)

/* ---- ADIOS2 attributes ----------------------------------------------------------------------- */

/* The C API has no way to change an attribute but to remove it and define it again. */
tenlode_status put_attribute(writer *w, const char *name, bp_form form, const void *data,
                             uint64_t count, tenlode_error *err)
{
    adios2_io *io = w->engine.io;
    const adios2_type type = adios_type_of(form.dtype);
    adios2_bool was_there = adios2_false;
    adios2_remove_attribute(&was_there, io, name);
    return writer_check(w,
                        form.rank ? adios2_define_attribute_array(io, name, type, data, count)
                                  : adios2_define_attribute(io, name, type, data),
                        err);
}

tenlode_status put_char_attribute(writer *w, const char *name, const bp_value *value,
                                  tenlode_error *err)
{
    adios2_bool was_there = adios2_false;
    adios2_remove_attribute(&was_there, w->engine.io, name);
    return writer_check(w,
                        cxx_define_char_attribute(w->engine.adios, name, value->elements,
                                                  value->count, value->rank == 0),
                        err);
}

tenlode_status put_marker(writer *w, const char *prefix, const char *name, bp_form form,
                          const void *data, uint64_t count, tenlode_error *err)
{
    const char *joined = bp_tree_join(&w->tree, prefix, name);
    if (!joined)
        return error_memory(err);
    return put_attribute(w, joined, form, data, count, err);
}

tenlode_status put_flag(writer *w, const char *prefix, const char *name, unsigned *marks,
                        unsigned mark, bool is_set, tenlode_error *err)
{
    if (((*marks & mark) != 0) == is_set)
        return TENLODE_OK;
    *marks ^= mark;
    return put_marker(w, prefix, name, (bp_form){TENLODE_U8, 0}, &(uint8_t){is_set}, 1, err);
}

/* ---- ADIOS2 variables ------------------------------------------------------------------------ */

/* Gives a block's box and data. The smallest need care; `pair` is room for two elements. */
static const void *place_block(const writer *w, const block *b, tenlode_range *box,
                               max_align_t *pair)
{
    const uint32_t rank = b->form.rank;
    for (uint32_t axis = 0; axis < rank; axis++)
        box[axis] = b->box ? b->box[axis] : (tenlode_range){0, b->shape[axis], 1};
    const uint64_t count = slice_count(rank, box);
    if (count > 1 || rank == 0 || (count == 1 && !codec_needs_two_elements(b->codec)))
        return b->data;
    memset(pair, 0, 2 * sizeof *pair);
    if (count == 1)
        memcpy(pair, b->data, tenlode_dtype_size(b->form.dtype));
    if (codec_needs_two_elements(b->codec)) {
        /* The elements that it gains lie outside the shape. */
        for (uint32_t axis = 0; axis < rank && count == 0; axis++)
            box[axis] = (tenlode_range){b->shape[axis], 1, 1};
        box[rank - 1].count = 2;
    } else if (w->options.format != TENLODE_FORMAT_BP5) {
        /* At the origin, streams read junk from an empty block, and BP4 may take it for a scalar.
         */
        box[0].start = max_u64(b->shape[0], 1);
    }
    return pair;
}

static tenlode_status define_variable(writer *w, const block *b, adios2_variable **variable,
                                      tenlode_error *err)
{
    static const size_t origin[TENLODE_MAX_RANK];
    const uint32_t rank = b->form.rank;
    const bool is_global = rank && !b->is_local;
    if (!b->is_char)
        *variable = adios2_define_variable(
            w->engine.io, b->name, adios_type_of(b->form.dtype), rank, is_global ? b->shape : NULL,
            is_global ? origin : NULL, rank ? b->shape : NULL, adios2_constant_dims_false);
    else if (cxx_define_char_variable(w->engine.adios, b->name, rank, b->shape, b->is_local))
        *variable = adios2_inquire_variable(w->engine.io, b->name);
    TRY(writer_check(w, *variable, err));
    return b->codec ? engine_add_codec(&w->engine, *variable, b->codec, err) : TENLODE_OK;
}

/* A copy's variable has two nodes if only some steps have names below it. */
static adios2_variable *find_variable(const writer *w, const block *b)
{
    adios2_variable *variable = adios2_inquire_variable(w->engine.io, b->name);
    return variable && dtype_of_variable(variable) == b->form.dtype ? variable : NULL;
}

/* Notes where the block lies, and tells whether the one before it lay there too. */
static bool repeats_placement(const block *b, const tenlode_range *box)
{
    placement *last = b->last;
    if (!last)
        return false;
    const uint32_t rank = b->is_local || b->form.rank > COUNT_OF(last->axes) ? 0 : b->form.rank;
    bool is_same = rank && rank == last->rank;
    last->rank = rank;
    for (uint32_t axis = 0; axis < rank; axis++) {
        const uint64_t now[] = {b->shape[axis], box[axis].start, box[axis].count};
        for (size_t i = 0; i < COUNT_OF(now); i++) {
            is_same &= last->axes[axis][i] == now[i];
            last->axes[axis][i] = now[i];
        }
    }
    return is_same;
}

tenlode_status put_block(writer *w, adios2_variable **variable, const block *b, adios2_mode mode,
                         tenlode_error *err)
{
    const uint32_t rank = b->form.rank;
    TRY(writer_begin_engine_step(w, err));
    const bool is_new = !*variable;
    if (is_new && (*variable = find_variable(w, b)))
        w->shares_variables = true;
    else if (is_new)
        TRY(define_variable(w, b, variable, err));
    tenlode_range box[TENLODE_MAX_RANK];
    max_align_t pair[2];
    const void *data = b->is_local ? b->data : place_block(w, b, box, pair);
    const bool is_placed = repeats_placement(b, box) && !is_new && !w->shares_variables;
    if (b->is_local) {
        TRY(writer_check_code(w, adios2_set_selection(*variable, rank, NULL, b->shape), err));
    } else if (rank && !is_placed) {
        TRY(writer_check_code(w, adios2_set_shape(*variable, rank, b->shape), err));
        TRY(writer_check(w, select_box(*variable, rank, b->shape, box), err));
    }
    w->has_variables = true;
    return writer_check_code(
        w, adios2_put(w->engine.handle, *variable, data, data == b->data ? mode : adios2_mode_sync),
        err);
}

tenlode_status put_held(writer *w, adios2_variable **variable, block b, const bp_value *value,
                        uint32_t rank, tenlode_error *err)
{
    const tenlode_text *texts = value->elements;
    uint64_t shape[TENLODE_MAX_RANK];
    b.data = value->elements;
    if (value->dtype == TENLODE_STRING && rank == 0) {
        b.data = texts->size ? texts->bytes : "";
    } else if (value->dtype == TENLODE_STRING) {
        uint64_t width = 1;
        uint64_t size = 0;
        for (uint64_t i = 0; i < value->count; i++)
            width = max_u64(width, texts[i].size + 1);
        if (!checked_mul(value->count, width, &size) || size > TENLODE_MAX_TEXTS)
            return error_set(err, TENLODE_ERR_LIMIT,
                             "%s: padded, its strings take more than %" PRIu64 " bytes", b.name,
                             TENLODE_MAX_TEXTS);
        char *rows = buffer_reuse(&w->scratch, size);
        if (!rows)
            return error_memory(err);
        memset(rows, 0, size);
        for (uint64_t i = 0; i < value->count; i++)
            memcpy(rows + i * width, texts[i].size ? texts[i].bytes : "", texts[i].size);
        memcpy(shape, b.shape, rank * sizeof *shape);
        shape[rank] = width;
        b.shape = shape;
        b.data = rows;
    }
    return put_block(w, variable, &b, adios2_mode_sync, err);
}

tenlode_status put_local(writer *w, adios2_variable **variable, block b, const bp_value *value,
                         tenlode_error *err)
{
    uint64_t shape[TENLODE_MAX_RANK];
    memcpy(shape, value->shape, value->rank * sizeof *shape);
    const uint64_t row_size =
        value->count / max_u64(shape[0], 1) * tenlode_dtype_size(value->dtype);
    b.is_local = true;
    b.shape = shape;
    b.data = value->elements;
    for (uint64_t i = 0; i < (value->local_rows ? value->local_blocks : 1); i++) {
        shape[0] = value->local_rows ? value->local_rows[i] : shape[0];
        /* Outside BP5, an empty block may be taken for a scalar. */
        if (shape[0] || !value->count || w->options.format == TENLODE_FORMAT_BP5)
            TRY(put_block(w, variable, &b, adios2_mode_sync, err));
        b.data = (const char *)b.data + shape[0] * row_size;
    }
    return TENLODE_OK;
}

/* ---- Tensors --------------------------------------------------------------------------------- */

tenlode_status put_describe_tensor(writer *w, bp_node *node, block *b, tenlode_error *err)
{
    if (!node->stored_name) {
        const char *name =
            bp_tree_join(&w->tree, node->path, writer_uses_variables(w) ? DATA_SUFFIX : "");
        if (!name || !(node->stored_name = arena_text(&w->tree.memory, name, strlen(name))))
            return error_memory(err);
    }
    node->form = form_of_tensor(node->value.dtype, node->value.rank);
    *b = (block){.name = node->stored_name,
                 .codec = node->plan->codec,
                 .form = node->form,
                 .is_char = value_is_char(&node->value),
                 .shape = node->value.shape,
                 .last = &node->plan->placed};
    return TENLODE_OK;
}

static tenlode_status flush(writer *w, tenlode_error *err)
{
    w->unflushed = 0;
    return writer_check_code(w, adios2_perform_data_write(w->engine.handle), err);
}

tenlode_status writer_put(writer *w, bp_node *node, const tenlode_range *box, const void *elements,
                          tenlode_error *err)
{
    block b;
    TRY(put_describe_tensor(w, node, &b, err));
    b.box = box;
    b.data = elements;
    const uint64_t size = slice_count(b.form.rank, box) * tenlode_dtype_size(b.form.dtype);
    w->unflushed += size;
    const bool flushes = w->options.format == TENLODE_FORMAT_BP5 &&
                         (!w->team.is_parallel || w->vote != VOTE_NONE) &&
                         (size >= LARGE_BLOCK_SIZE || w->unflushed >= MOST_UNFLUSHED);
    TRY(put_block(w, &node->variable, &b, flushes ? adios2_mode_deferred : adios2_mode_sync, err));
    node->plan->put_rows = node->value.shape[0];
    node->plan->put_stamp = w->tree.stamp;
    if (flushes && w->team.is_parallel)
        w->vote = VOTE_FLUSH;
    return flushes && !w->team.is_parallel ? flush(w, err) : TENLODE_OK;
}

static bool has_votes(const writer *w)
{
    return w->team.is_parallel && w->options.format == TENLODE_FORMAT_BP5 && w->is_engine_in_step;
}

void put_begin_vote(writer *w, const bp_node *node)
{
    const uint64_t least = LARGE_BLOCK_SIZE / tenlode_dtype_size(node->value.dtype);
    w->vote = has_votes(w) && node->value.count >= least ? VOTE_KEEP : VOTE_NONE;
}

tenlode_status put_end_vote(writer *w, tenlode_status status, tenlode_error *err)
{
    const int own = (int)w->vote;
    w->vote = VOTE_NONE;
    if (own == VOTE_NONE || team_highest(&w->team, own) != VOTE_FLUSH)
        return status;
    tenlode_error later;
    const tenlode_status flushed = flush(w, status == TENLODE_OK ? err : &later);
    return status == TENLODE_OK ? flushed : status;
}

void put_await_votes(writer *w)
{
    tenlode_error ignored; /* a failure breaks the writer, which the step's end reports */
    for (int result; w->team.is_parallel && (result = team_highest(&w->team, VOTE_NONE));)
        if (result == VOTE_FLUSH && has_votes(w))
            (void)flush(w, &ignored);
}
