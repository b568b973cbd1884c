/* Reads the scales and zero points of a quantized tensor. */
#include <stdlib.h>

#include "conventions/model/model.h"

/* Converters give a bias of one axis the axis number of its weights, and runtimes accept that. */
static uint32_t channel_axis(flat_file *f, flat_table quantization,
                             const tenlode_model_tensor *tensor, uint32_t count)
{
    const uint32_t axis =
        tensor->rank == 1 ? 0 : (uint32_t)flat_scalar(f, quantization, QUANTIZATION_AXIS, 4);
    if (axis >= tensor->rank || tensor->shape[axis] != count)
        flat_fail(f, TENLODE_ERR_CORRUPT,
                  "tensor '%s' has %" PRIu32 " scales, which is not its extent along axis %" PRIu32,
                  tensor->name, count, axis);
    return axis;
}

static tenlode_model_scales *load_scales(flat_file *f, flat_vector scales, flat_vector zero_points)
{
    const uint64_t size =
        sizeof(tenlode_model_scales) + (uint64_t)scales.count * (sizeof(int64_t) + sizeof(float));
    tenlode_model_scales *all = size == (size_t)size ? malloc((size_t)size) : NULL;
    if (!all) {
        flat_fail(f, TENLODE_ERR_MEMORY, "out of memory");
        return NULL;
    }
    int64_t *points = (int64_t *)(all + 1);
    float *numbers = (float *)(points + scales.count);
    *all = (tenlode_model_scales){.count = scales.count, .scales = numbers, .zero_points = points};
    for (uint32_t i = 0; i < scales.count; i++) {
        const int32_t bits = flat_int_item(f, scales, i);
        const uint64_t point = zero_points.first + (zero_points.count > 1 ? UINT64_C(8) * i : 0);
        memcpy(&numbers[i], &bits, sizeof bits);
        points[i] = zero_points.count ? (int64_t)flat_uint(f, point, 8) : 0;
    }
    return all;
}

tenlode_status tenlode_model_read_scales(tenlode_model *model, uint32_t subgraph, uint32_t index,
                                         tenlode_model_scales **out, tenlode_error *err)
{
    flat_file *f = &model->flat;
    tenlode_model_tensor tensor;
    *out = NULL;
    TRY(tenlode_model_tensor_at(model, subgraph, index, &tensor, err));
    const flat_table table = model_tensor(model, model_subgraph(model, subgraph), index);
    const flat_table quantization = flat_child(f, table, TENSOR_QUANTIZATION);
    const flat_vector scales = flat_items(f, quantization, QUANTIZATION_SCALE, 4);
    const flat_vector zero_points = flat_items(f, quantization, QUANTIZATION_ZERO_POINT, 8);
    if (scales.count && zero_points.count > 1 && zero_points.count != scales.count)
        flat_fail(f, TENLODE_ERR_CORRUPT,
                  "tensor '%s' has %" PRIu32 " zero points, and not as many scales", tensor.name,
                  zero_points.count);
    const uint32_t axis =
        scales.count > 1 ? channel_axis(f, quantization, &tensor, scales.count) : 0;

    tenlode_model_scales *all = flat_ok(f) ? load_scales(f, scales, zero_points) : NULL;
    if (all && flat_ok(f)) {
        all->axis = axis;
        *out = all;
    } else {
        free(all);
    }
    return model_status(model, err);
}
