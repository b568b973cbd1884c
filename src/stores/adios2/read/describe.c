#include "stores/adios2/read/describe.h"

#include "base/checked.h"
#include "base/dtype.h"
#include "stores/adios2/names.h"
#include "stores/adios2/read/step_items.h"
#include "stores/adios2/types.h"

tenlode_status reader_failed(const reader *r, tenlode_error *err)
{
    return r->folder < 0 ? error_adios(err, TENLODE_ERR_IO, "fetch it from the writer")
                         : error_adios(err, TENLODE_ERR_CORRUPT, "read it");
}

adios2_varinfo *reader_inquire_blocks(const reader *r, adios2_variable *variable, const char *name)
{
    /* Under random access, BP5 counts only the steps that hold the variable. */
    size_t step;
    if (!r->has_history)
        step = reader_engine_step(r);
    else if (r->options.format == TENLODE_FORMAT_BP5)
        step = history_find(&r->past_variables, name)->ordinal;
    else
        step = history_find(&r->past_variables, name)->step;
    return adios2_inquire_blockinfo(r->engine.handle, variable, step);
}

/* To tell the shape of the selected block, ADIOS2 lists all blocks again. So `info` goes first. */
bool variable_select_block(adios2_variable *variable, const adios2_varinfo *info, size_t block,
                           size_t rank, uint64_t *shape)
{
    if (adios2_set_block_selection(variable, block) != adios2_error_none)
        return false;
    if (info->IsValue || info->IsReverseDims || info->Dims != (int)rank ||
        !info->BlocksInfo[block].Count)
        return adios2_variable_count(shape, variable) == adios2_error_none;
    memcpy(shape, info->BlocksInfo[block].Count, rank * sizeof *shape);
    return true;
}

/* The blocks of a local array, one after another along the first axis, if they fit that way. */
static bool join_blocks(const reader *r, adios2_variable *variable, size_t rank, uint64_t *shape)
{
    adios2_varinfo *info = reader_inquire_blocks(r, variable, "");
    bool fits =
        rank && info && info->nblocks && variable_select_block(variable, info, 0, rank, shape);
    for (size_t block = 1; fits && block < info->nblocks; block++) {
        uint64_t next[TENLODE_MAX_RANK];
        fits = variable_select_block(variable, info, block, rank, next) &&
               memcmp(next + 1, shape + 1, (rank - 1) * sizeof *shape) == 0 &&
               checked_add(shape[0], next[0], shape);
    }
    adios2_free_blockinfo(info);
    return fits;
}

/*
 * BP4 reads a block whose shape, start and count are all zero as a scalar. It then keeps the shape
 * of an earlier step, or takes the variable for a scalar in all steps. The block itself knows
 * better.
 */
static void correct_bp4(const reader *r, adios2_variable *variable, tenlode_dtype *dtype,
                        size_t *rank, uint64_t *shape)
{
    adios2_varinfo *info = reader_inquire_blocks(r, variable, "");
    if (info && !info->IsValue && info->Dims == 0) {
        *rank = max_u64(*rank, 1);
        memset(shape, 0, *rank * sizeof *shape);
    } else if (info && !info->IsValue && *rank == 0) {
        *dtype = TENLODE_OTHER;
    }
    adios2_free_blockinfo(info);
}

/* ADIOS2 gives the shape of a flattened folder's first step. The blocks know the last. */
static void correct_flattened(const reader *r, adios2_variable *variable, size_t rank,
                              uint64_t *shape)
{
    adios2_varinfo *info = reader_inquire_blocks(r, variable, "");
    const bool knows_last = info && !info->IsValue && info->Shape && info->Dims == (int)rank;
    for (size_t axis = 0; knows_last && axis < rank; axis++)
        shape[axis] = max_u64(shape[axis], info->Shape[axis]);
    adios2_free_blockinfo(info);
}

tenlode_status reader_save_variable(reader *r, adios2_variable *variable, buffer *room,
                                    tenlode_error *err)
{
    tenlode_dtype dtype = dtype_of_variable(variable);
    adios2_shapeid kind = adios2_shapeid_unknown;
    size_t rank = 0;
    uint64_t shape[TENLODE_MAX_RANK] = {0};
    adios2_variable_shapeid(&kind, variable);
    if (kind != adios2_shapeid_global_value)
        adios2_variable_ndims(&rank, variable);
    const bool is_local = kind == adios2_shapeid_local_array;
    if (dtype == TENLODE_OTHER || rank > TENLODE_MAX_RANK || (rank && dtype == TENLODE_STRING) ||
        (is_local && !join_blocks(r, variable, rank, shape))) {
        dtype = TENLODE_OTHER;
        rank = 0;
    } else if (rank && !is_local && adios2_variable_shape(shape, variable) != adios2_error_none) {
        return reader_failed(r, err);
    }
    if (r->options.format != TENLODE_FORMAT_BP5 && dtype_is_number(dtype) && !is_local)
        correct_bp4(r, variable, &dtype, &rank, shape);
    if (r->state.is_flattened && rank && !is_local)
        correct_flattened(r, variable, rank, shape);
    const variable_facts facts = {dtype, (uint32_t)rank, is_local,
                                  dtype == TENLODE_I8 && variable_is_char(variable)};
    room->size = 0;
    return buffer_append(room, &facts, sizeof facts) &&
                   buffer_append(room, shape, rank * sizeof *shape)
               ? TENLODE_OK
               : error_memory(err);
}

tenlode_status reader_describe_variable(reader *r, adios2_variable *variable, const char *name,
                                        bp_value *value, bool *is_local, tenlode_error *err)
{
    if (!r->has_history)
        TRY(reader_save_variable(r, variable, &r->saved, err));
    const variable_facts *facts =
        r->has_history ? history_find(&r->past_variables, name)->facts : r->saved.bytes;
    *is_local = facts->is_local;
    value->is_char = facts->is_char;
    value->elements = NULL;
    return bp_value_describe(&r->tree, value, facts->dtype, facts->rank,
                             (const uint64_t *)(facts + 1), err);
}

static tenlode_status list_local_rows(reader *r, bp_node *node, tenlode_error *err)
{
    adios2_varinfo *info = reader_inquire_blocks(r, node->variable, node->stored_name);
    const size_t count = info ? info->nblocks : 0;
    uint64_t *rows = arena_alloc(&r->tree.step_memory, count * sizeof *rows);
    tenlode_status status = !info ? reader_failed(r, err) : rows ? TENLODE_OK : error_memory(err);
    for (size_t block = 0; status == TENLODE_OK && block < count; block++) {
        uint64_t shape[TENLODE_MAX_RANK];
        if (variable_select_block(node->variable, info, block, node->value.rank, shape))
            rows[block] = shape[0];
        else
            status = reader_failed(r, err);
    }
    adios2_free_blockinfo(info);
    node->value.local_rows = rows;
    node->value.local_blocks = count;
    return status;
}

tenlode_status reader_describe_tensor(reader *r, bp_node *node, tenlode_error *err)
{
    bp_value *value = &node->value;
    if (node->is_described)
        return TENLODE_OK;
    TRY(reader_describe_variable(r, node->variable, node->stored_name, value, &node->is_local,
                                 err));
    node->form = (bp_form){value->dtype, value->rank};
    value->local_rows = NULL;
    if (node->is_local && value->rank)
        TRY(list_local_rows(r, node, err));
    bool is_bool = false;
    bool is_strings = false;
    native_attribute fill;
    if (value->dtype == TENLODE_U8) {
        TRY(reader_flag(r, TENSOR_BOOL_OF, node->stored_name, &is_bool, err));
        TRY(reader_flag(r, TENSOR_STRINGS_OF, node->stored_name, &is_strings, err));
    }
    TRY(reader_marker(r, TENSOR_FILL_OF, node->stored_name, &fill, err));
    node->marks = (is_bool ? MARK_BOOL : 0U) | (is_strings ? MARK_STRINGS : 0U) |
                  (attribute_exists(fill) ? MARK_FILL : 0U);
    /* The width of the rows stays in the shape, just past the rank. */
    if (is_strings && value->rank > 1 && !node->is_local)
        TRY(bp_value_describe(&r->tree, value, TENLODE_STRING, value->rank - 1, value->shape, err));
    else if (is_bool)
        value->dtype = TENLODE_BOOL;
    node->is_described = true;
    return TENLODE_OK;
}
