/* Finds the scales of quantized tensors, in the options or in a model. */
#include <math.h>
#include <stdlib.h>

#include "base/dtype.h"
#include "base/reference_text.h"
#include "comparison.h"
#include "tenlode/dumps.h"

/* A tensor of the model. */
typedef struct model_place {
    uint32_t subgraph;
    tenlode_model_tensor tensor;
} model_place;

static tenlode_status place_channels(const tenlode_info *info, int32_t number, scaling *s,
                                     tenlode_error *err)
{
    uint32_t axis;
    if (s->channels == 1)
        return TENLODE_OK;
    if (!axis_named(number, info->rank, &axis))
        return error_set(err, TENLODE_ERR_SHAPE, "it has no axis %" PRId32 " for the channels",
                         number);
    if (info->shape[axis] != s->channels)
        return error_set(err, TENLODE_ERR_SHAPE,
                         "there are %" PRIu32 " scales for the %" PRIu64
                         " channels of axis %" PRIu32,
                         s->channels, info->shape[axis], axis);
    s->stride = axis_stride(info->rank, info->shape, axis);
    return TENLODE_OK;
}

static tenlode_status find_named(const comparison *c, const char *name, model_place *out)
{
    return tenlode_model_find_tensor(c->options.model, name, &out->subgraph, &out->tensor, c->err);
}

/* A tensor that has only a number, or not even that, is an output. */
static tenlode_status find_output(const comparison *c, const char *number, model_place *out)
{
    tenlode_model_subgraph graph;
    TRY(tenlode_model_describe_subgraph(c->options.model, 0, &graph, c->err));
    if (!number && graph.output_count != 1)
        return error_set(c->err, TENLODE_ERR_NOT_FOUND,
                         "it has no name, and the model has %" PRIu32 " outputs: name its tensor",
                         graph.output_count);
    const uint64_t output = number ? min_u64(strtoull(number, NULL, 10), UINT32_MAX) : 0;
    out->subgraph = 0;
    return tenlode_model_output(c->options.model, 0, (uint32_t)output, &out->tensor, c->err);
}

static tenlode_status find_by_path(const comparison *c, int side, tenlode_node node,
                                   const char *path, model_place *out)
{
    bool is_record;
    const char *output = diff_output_of(path, &is_record);
    if (output) {
        char *label = diff_label_of(c, path, side);
        const tenlode_status status =
            label ? find_named(c, label, out) : find_output(c, output, out);
        tenlode_free(label);
        return status;
    }
    tenlode_file_info file;
    tenlode_describe_file(c->files[side], &file);
    if (file.format == TENLODE_FORMAT_NPY)
        return find_output(c, NULL, out);

    /* Below the top of the compared tree, or else from the root. */
    char *name;
    TRY(tenlode_dumps_name_of(node, &name, c->err));
    const size_t top_size = c->tops[side].size;
    const bool is_below = top_size > 1 && strlen(name) > top_size &&
                          find_named(c, name + top_size, out) == TENLODE_OK;
    const tenlode_status status = is_below ? TENLODE_OK : find_named(c, name, out);
    tenlode_free(name);
    return status;
}

static tenlode_status find_in_model(const comparison *c, int side, const value_side *value,
                                    model_place *out)
{
    if (c->options.model_tensor)
        return find_named(c, c->options.model_tensor, out);
    buffer path = {0};
    const tenlode_status status =
        append_node_path(&path, *value->node)
            ? find_by_path(c, side, *value->node, (const char *)path.bytes, out)
            : error_memory(c->err);
    buffer_free(&path);
    return status;
}

static tenlode_status take_from_model(const comparison *c, const tenlode_info *info,
                                      const model_place *found, scaling *s)
{
    const tenlode_model_tensor *tensor = &found->tensor;
    tenlode_model_scales *stored;
    if (!(tensor->flags & TENLODE_MODEL_HAS_SCALE))
        return error_set(c->err, TENLODE_ERR_NOT_FOUND, "the model's %s tensor '%s' has no scale",
                         tensor->type_name, tensor->name);
    /* Types that we lack, such as int4, come widened. */
    if (tensor->dtype != info->dtype && tensor->dtype != TENLODE_OTHER)
        return error_set(c->err, TENLODE_ERR_TYPE, "it is %s, but the model's tensor '%s' is %s",
                         tenlode_dtype_name(info->dtype), tensor->name, tensor->type_name);
    TRY(tenlode_model_read_scales(c->options.model, found->subgraph, tensor->index, &stored,
                                  c->err));
    s->memory[1] = stored;
    double *scales = s->memory[0] = calloc((size_t)stored->count + 1, sizeof *scales);
    if (!scales)
        return error_memory(c->err);
    for (uint32_t i = 0; i < stored->count; i++)
        if (!isfinite(scales[i] = stored->scales[i]) || scales[i] < 0)
            return error_set(c->err, TENLODE_ERR_CORRUPT,
                             "the model's tensor '%s' has a scale that is negative or not finite",
                             tensor->name);
    s->channels = stored->count;
    s->scales = scales;
    s->zero_points = stored->zero_points;
    /* Counted from the end, so that samples may be stacked along new axes in front. */
    return place_channels(info, (int32_t)stored->axis - (int32_t)tensor->rank, s, c->err);
}

static tenlode_status find_scaling(const comparison *c, int side, const value_side *value,
                                   scaling *s)
{
    const tenlode_diff_options *options = &c->options;
    if (options->model) {
        model_place found;
        TRY(find_in_model(c, side, value, &found));
        return take_from_model(c, value->info, &found, s);
    }
    s->channels = options->channel_count;
    s->scales = options->scales;
    s->zero_points = options->zero_points;
    return place_channels(value->info, options->channel_axis, s, c->err);
}

tenlode_status diff_find_scalings(const comparison *c, const value_side sides[2],
                                  scaling scalings[2])
{
    const tenlode_dtype a = sides[0].info->dtype;
    const tenlode_dtype b = sides[1].info->dtype;
    if ((!c->options.model && !c->options.channel_count) ||
        sides[0].info->kind != TENLODE_KIND_TENSOR)
        return TENLODE_OK;

    if (a == b && dtype_is_integer(a)) {
        tenlode_status status = TENLODE_OK;
        for (int side = 0; status == TENLODE_OK && side < 2; side++) {
            status = find_scaling(c, side, &sides[side], &scalings[side]);
            scalings[side].real = TENLODE_F64;
        }
        /* Integers without a scale, such as shapes, are compared as they are. */
        if (status != TENLODE_ERR_NOT_FOUND)
            return status;
        scaling_release(&scalings[0]);
        return TENLODE_OK;
    }
    const int side = dtype_is_integer(b);
    const tenlode_dtype other = side ? a : b;
    if (!dtype_is_integer(sides[side].info->dtype) || !dtype_is_float(other))
        return TENLODE_OK;
    scalings[side].real = fits_float32(other) ? TENLODE_F32 : TENLODE_F64;
    return find_scaling(c, side, &sides[side], &scalings[side]);
}

tenlode_status diff_check_scales(const comparison *c)
{
    const tenlode_diff_options *options = &c->options;
    if (options->model && options->channel_count)
        return error_set(c->err, TENLODE_ERR_ARGUMENT, "give scales or a model, not both");
    if (options->channel_count ? !options->scales : options->zero_points != NULL)
        return error_set(c->err, TENLODE_ERR_ARGUMENT, "the scales are missing");
    for (uint32_t i = 0; i < options->channel_count; i++)
        if (!(options->scales[i] > 0) || isinf(options->scales[i]))
            return error_set(c->err, TENLODE_ERR_ARGUMENT,
                             "a scale must be a finite number above 0");
    if (options->model_tensor && !options->model)
        return error_set(c->err, TENLODE_ERR_ARGUMENT, "a model's tensor is named, but no model");
    model_place found;
    return options->model_tensor ? find_named(c, options->model_tensor, &found) : TENLODE_OK;
}
