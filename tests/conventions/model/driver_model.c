/*
 * driver_model MODEL: prints each subgraph's inputs and outputs, and the error past the last.
 * driver_model MODEL OUT SUBGRAPH TENSOR: saves a copy in which that tensor has the range -1 to 2.
 * driver_model MODEL NAME: prints where that tensor is, its axis, and its scales and zero points.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tenlode/model.h"

typedef tenlode_status getter(tenlode_model *model, uint32_t subgraph, uint32_t number,
                              tenlode_model_tensor *tensor, tenlode_error *err);

static void print_tensors(tenlode_model *model, uint32_t subgraph, getter *get)
{
    tenlode_model_tensor tensor;
    tenlode_error err;
    for (uint32_t i = 0; get(model, subgraph, i, &tensor, &err) == TENLODE_OK; i++) {
        printf("%" PRIu32 " %s %s %s", tensor.index, tensor.name, tensor.type_name,
               tenlode_dtype_name(tensor.dtype));
        for (uint32_t axis = 0; axis < tensor.rank; axis++)
            printf(" %" PRIu64 "%s", tensor.shape[axis],
                   tensor.unknown_axes >> axis & 1 ? "?" : "");
        putchar('\n');
    }
    puts(err.message + err.cause);
}

static void print_model(tenlode_model *model)
{
    tenlode_model_subgraph subgraph;
    tenlode_error err;
    for (uint32_t i = 0; tenlode_model_describe_subgraph(model, i, &subgraph, &err) == TENLODE_OK;
         i++) {
        printf("%s: %" PRIu32 " tensors\n", subgraph.name, subgraph.tensor_count);
        print_tensors(model, i, tenlode_model_input);
        print_tensors(model, i, tenlode_model_output);
    }
    puts(err.message + err.cause);
}

static tenlode_status print_scales(tenlode_model *model, const char *name, tenlode_error *err)
{
    uint32_t subgraph = 0;
    tenlode_model_tensor tensor;
    tenlode_model_scales *scales = NULL;
    tenlode_status status = tenlode_model_find_tensor(model, name, &subgraph, &tensor, err);
    if (status == TENLODE_OK)
        status = tenlode_model_read_scales(model, subgraph, tensor.index, &scales, err);
    if (status != TENLODE_OK)
        return status;
    printf("%" PRIu32 ".%" PRIu32 " axis %" PRIu32, subgraph, tensor.index, scales->axis);
    for (uint32_t i = 0; i < scales->count; i++)
        printf(" %g/%" PRId64, (double)scales->scales[i], scales->zero_points[i]);
    tenlode_free(scales);
    return TENLODE_OK;
}

int main(int argc, char **argv)
{
    tenlode_model *model = NULL;
    tenlode_error err;
    tenlode_status status = tenlode_model_open(argv[1], &model, &err);
    if (status == TENLODE_OK && argc == 5) {
        const tenlode_model_range range = {(uint32_t)strtoul(argv[3], NULL, 10),
                                           (uint32_t)strtoul(argv[4], NULL, 10), -1, 2};
        status = tenlode_model_save_with_ranges(model, &range, 1, argv[2], TENLODE_CREATE, &err);
    } else if (status == TENLODE_OK && argc == 3) {
        status = print_scales(model, argv[2], &err);
    } else if (status == TENLODE_OK) {
        print_model(model);
    }
    tenlode_model_close(model);
    if (status != TENLODE_OK)
        fprintf(stderr, "%s\n", err.message);
    return status != TENLODE_OK;
}
