/* The list of weights, and their values. */
#include <stdlib.h>

#include "base/bytes.h"
#include "base/cast.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/options.h"
#include "conventions/keras/model.h"
#include "conventions/loaded.h"
#include "tenlode/blocks.h"

tenlode_status keras_attr_text(tenlode_keras *model, tenlode_node at, const char *path,
                               const char *name, const char **out, tenlode_error *err)
{
    char *text = NULL;
    const tenlode_status status = tenlode_read_attr_text(at, path, name, &text, err);

    if (status != TENLODE_OK)
        return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
    *out = arena_text(&model->memory, text, strlen(text));
    tenlode_free(text);
    return *out ? TENLODE_OK : error_memory(err);
}

/* Adds the parts of `text` to a path. None may lead elsewhere, in a file or when unpacked. */
static bool append_parts(buffer *key, const char *text)
{
    while (*(text += strspn(text, "/\\"))) {
        const size_t size = strcspn(text, "/\\");
        const bool is_dots = size <= 2 && strspn(text, ".") == size;
        if ((key->size && !buffer_append_text(key, "/", 1)) ||
            !buffer_append_text(key, is_dots ? "__" : text, size))
            return false;
        for (size_t i = key->size - size; i < key->size; i++)
            if (key->bytes[i] < ' ')
                key->bytes[i] = '_';
        text += size;
    }
    return true;
}

static tenlode_status claim_key(tenlode_keras *model, tenlode_keras_weight *weight,
                                tenlode_error *err)
{
    const size_t layer_size = strlen(weight->layer);
    const bool has_layer =
        strncmp(weight->name, weight->layer, layer_size) == 0 && weight->name[layer_size] == '/';
    buffer *key = &model->scratch;

    key->size = 0;
    if ((!has_layer && !append_parts(key, weight->layer)) || !append_parts(key, weight->name) ||
        (key->size == 0 && !buffer_append_text(key, "_", 1)))
        return error_memory(err);
    const size_t plain_size = key->size;
    for (;;) {
        map_entry *entry = map_insert(&model->keys, key->bytes, key->size);
        if (entry && !entry->value.pointer) {
            entry->value.pointer = weight;
            weight->key = entry->key;
            return TENLODE_OK;
        }
        key->size = plain_size;
        map_entry *repeats = entry ? map_insert(&model->repeats, key->bytes, key->size) : NULL;
        if (!repeats || !buffer_printf(key, "~%" PRIu64, ++repeats->value.number + 1))
            return error_memory(err);
    }
}

static bool is_opaque_bfloat16(const tenlode_info *info)
{
    return info->flavor == TENLODE_FLAVOR_OPAQUE && info->shape[info->rank - 1] == 2;
}

tenlode_status keras_add_weight(tenlode_keras *model, const keras_listing *listing,
                                tenlode_node node, tenlode_error *err)
{
    const char *variable = listing->variable;
    const bool is_state = listing->is_state;
    tenlode_info info;

    TRY(tenlode_describe(node, NULL, &info, err));
    if (info.kind != TENLODE_KIND_TENSOR || info.is_null)
        return error_at(err, node, TENLODE_ERR_FORMAT, "is listed as a weight, but is no tensor");
    if (model->keys.count >= TENLODE_MAX_KERAS_WEIGHTS)
        return error_at(err, node, TENLODE_ERR_LIMIT, "more than %" PRIu64 " weights",
                        TENLODE_MAX_KERAS_WEIGHTS);

    const bool is_bfloat16 = is_opaque_bfloat16(&info);
    const size_t path_size = tenlode_node_path(node, NULL, 0) + 1;
    char *path = arena_alloc(&model->memory, path_size);
    tenlode_keras_weight *weight = arena_alloc(&model->memory, sizeof *weight);
    if (!path || !weight)
        return error_memory(err);
    (void)tenlode_node_path(node, path, path_size);
    *weight = (tenlode_keras_weight){
        .layer = arena_text(&model->memory, listing->layer, strlen(listing->layer)),
        .name = arena_text(&model->memory, listing->name, strlen(listing->name)),
        .path = path,
        .shape = arena_copy(&model->memory, info.shape, info.rank * sizeof *info.shape),
        .count = is_bfloat16 ? info.count / 2 : info.count,
        .rank = info.rank - is_bfloat16,
        .dtype = is_bfloat16 ? TENLODE_BF16 : info.dtype,
        .node = node,
        .variable = variable ? arena_text(&model->memory, variable, strlen(variable)) : NULL,
        .is_guess = listing->is_guess,
    };
    if (!weight->layer || !weight->name || !weight->shape || (variable && !weight->variable) ||
        !buffer_append(is_state ? &model->state : &model->weights, &weight,
                       sizeof(tenlode_keras_weight *)))
        return error_memory(err);
    ++*(is_state ? &model->info.state_count : &model->info.weight_count);
    model->info.guess_count += listing->is_guess;
    return claim_key(model, weight, err);
}

const tenlode_keras_weight *tenlode_keras_weight_at(const tenlode_keras *model, uint64_t index)
{
    const uint64_t own = model->info.weight_count;

    if (index < own)
        return ((tenlode_keras_weight **)model->weights.bytes)[index];
    if (index - own < model->info.state_count)
        return ((tenlode_keras_weight **)model->state.bytes)[index - own];
    return NULL;
}

tenlode_status tenlode_keras_find(const tenlode_keras *model, const char *key,
                                  const tenlode_keras_weight **out, tenlode_error *err)
{
    if (!model || !key || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    const map_entry *entry = map_find(&model->keys, key, strlen(key));
    *out = entry ? entry->value.pointer : NULL;
    if (*out)
        return TENLODE_OK;
    error_format(err, TENLODE_ERR_NOT_FOUND, "no such weight");
    error_prefix_place(err, model->name, key);
    return TENLODE_ERR_NOT_FOUND;
}

static tenlode_status read_whole(const tenlode_keras_weight *weight, tenlode_dtype dtype, void *dst,
                                 uint64_t count, tenlode_error *err)
{
    tenlode_info info;

    TRY(tenlode_describe(weight->node, NULL, &info, err));
    if (!is_opaque_bfloat16(&info) || !dtype_is_number(dtype))
        return tenlode_read(weight->node, NULL, dtype, dst, count, NULL, err);

    /* Opaque bytes have no byte order. The machines that Keras runs on are little-endian. */
    const cast_plan plan = {TENLODE_BF16, dtype, .swap_from = HOST_IS_BIG_ENDIAN};
    uint16_t *bits = malloc((size_t)count * sizeof *bits + 1);
    if (!bits)
        return error_memory(err);
    tenlode_status status =
        tenlode_read(weight->node, NULL, TENLODE_U8, bits, 2 * count, NULL, err);
    const size_t fitted = status == TENLODE_OK ? cast_run(&plan, bits, dst, (size_t)count) : 0;
    if (status == TENLODE_OK && fitted < count)
        status = error_at_node(err, cast_explain(&plan, &bits[fitted], fitted, err), weight->node);
    free(bits);
    return status;
}

tenlode_status tenlode_keras_read(const tenlode_keras_weight *weight, tenlode_dtype dtype,
                                  void *dst, uint64_t count, tenlode_error *err)
{
    if (!weight || (!dst && count))
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    if (count != weight->count)
        return error_at(err, weight->node, TENLODE_ERR_SHAPE,
                        "has %" PRIu64 " elements, but the buffer has %" PRIu64, weight->count,
                        count);
    return read_whole(weight, dtype, dst, count, err);
}

static tenlode_status write_blocks(const tenlode_keras_weight *weight, tenlode_blocks *reader,
                                   bool is_swapped, tenlode_node to, tenlode_write_options *options,
                                   loaded *l, tenlode_error *err)
{
    const uint32_t rank = weight->rank;
    uint64_t shape[TENLODE_MAX_RANK];
    const tenlode_block *block;

    TRY(tenlode_blocks_next(reader, &block, err));
    const bool is_whole = !block->left;
    if (!is_whole)
        TRY(tenlode_define(to, weight->key, weight->dtype, rank, weight->shape, options, err));
    do {
        tenlode_tensor part = {weight->dtype, rank, shape, block->count ? block->elements : ""};
        for (uint32_t axis = 0; axis < rank; axis++)
            shape[axis] = block->box[axis].count;
        if (is_swapped) {
            if (!buffer_reuse(&l->numbers, block->count * sizeof(uint16_t)))
                return error_memory(err);
            (void)!cast_run(&(cast_plan){TENLODE_BF16, TENLODE_BF16, .swap_from = true}, part.data,
                            l->numbers.bytes, (size_t)block->count);
            part.data = l->numbers.bytes;
        }
        if (!is_whole)
            *options = TENLODE_WRITE_OPTIONS(.cast = options->cast, .slice = block->box,
                                             .slice_rank = rank);
        TRY(tenlode_write(to, weight->key, &part, options, err));
        TRY(tenlode_blocks_next(reader, &block, err));
    } while (block->count);
    return TENLODE_OK;
}

static tenlode_status export_numbers(const tenlode_keras_weight *weight, tenlode_node to,
                                     tenlode_write_options *options, loaded *l, tenlode_error *err)
{
    tenlode_type *opaque = NULL;
    tenlode_blocks *reader = NULL;

    TRY(tenlode_describe(weight->node, NULL, &l->info, err));
    if (is_opaque_bfloat16(&l->info))
        TRY(tenlode_describe_type(weight->node, NULL, &opaque, err));
    tenlode_status status = tenlode_blocks_open(
        weight->node, NULL,
        &TENLODE_BLOCKS_OPTIONS(.dtype = weight->dtype, .type = opaque, .info = &l->info), &reader,
        err);
    if (status == TENLODE_OK)
        status = write_blocks(weight, reader, opaque && HOST_IS_BIG_ENDIAN, to, options, l, err);
    tenlode_blocks_close(reader);
    tenlode_free(opaque);
    return status;
}

tenlode_status tenlode_keras_export(const tenlode_keras_weight *weight, tenlode_node to,
                                    const tenlode_write_options *options, tenlode_error *err)
{
    tenlode_write_options own;
    tenlode_file_info target;
    loaded l = {0};
    tenlode_status status;

    if (!weight || !to.file)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    TRY(options_copy(&own, sizeof own, options, err));
    own.struct_size = sizeof own;
    tenlode_describe_file(to.file, &target);
    if (weight->dtype == TENLODE_BF16 && !own.stored_dtype &&
        (target.format == TENLODE_FORMAT_NPY || target.format == TENLODE_FORMAT_NPZ))
        own.stored_dtype = TENLODE_F32;

    /* Lookup layers keep their vocabulary as a weight of strings. */
    if (dtype_is_number(weight->dtype))
        status = export_numbers(weight, to, &own, &l, err);
    else if ((status = loaded_read(&l, weight->node, NULL, TENLODE_NO_DTYPE, err)) == TENLODE_OK)
        status = tenlode_write(to, weight->key, &l.tensor, &own, err);
    loaded_free(&l);
    return status;
}
