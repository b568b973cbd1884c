/* The FlatBuffer reader, and the writing of ranges into whatever it accepts. */
#include "conventions/minmax/inner.h"
#include "conventions/model/model.h"
#include "memory_file.h"
#include "tenlode/minmax.h"

static void embed_everywhere(tenlode_model *model, const tenlode_minmax_plan *plan)
{
    buffer ranges = {0};
    for (uint64_t i = 0; i < plan->match_count; i++) {
        const tenlode_minmax_match *match = &plan->matches[i];
        const tenlode_model_range range = {match->key.subgraph, match->tensor, -1,
                                           (float)strlen(match->name)};
        if (!buffer_append(&ranges, &range, sizeof range))
            abort();
    }
    const memory_file out = memory_file_of(NULL, 0);
    tenlode_model *copy = NULL;
    if (model_write(model, (const tenlode_model_range *)ranges.bytes, plan->match_count, out.fd,
                    out.name, NULL) == TENLODE_OK &&
        tenlode_model_open(out.name, &copy, NULL) == TENLODE_OK &&
        copy->subgraphs.count != model->subgraphs.count)
        abort();
    tenlode_model_close(copy);
    close(out.fd);
    buffer_free(&ranges);
}

static void look_inside(tenlode_model *model, const tenlode_minmax_plan *plan)
{
    buffer gaps = {0};
    (void)!inner_find_gaps(model, 0, plan->matches, (size_t)plan->match_count, &gaps, NULL);
    buffer_free(&gaps);
    for (uint64_t i = 0; i < plan->match_count && i < 16; i++) {
        uint32_t subgraph = 0;
        tenlode_model_tensor tensor;
        tenlode_model_scales *scales = NULL;
        if (tenlode_model_find_tensor(model, plan->matches[i].name, &subgraph, &tensor, NULL) ==
            TENLODE_OK)
            (void)!tenlode_model_read_scales(model, subgraph, tensor.index, &scales, NULL);
        tenlode_free(scales);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const memory_file file = memory_file_of(data, size);
    tenlode_model *model = NULL;
    tenlode_minmax_plan *plan = NULL;
    tenlode_error err;
    if (tenlode_model_open(file.name, &model, &err) == TENLODE_OK &&
        tenlode_minmax_plan_model(NULL, NULL, model, 0, &plan, &err) == TENLODE_OK) {
        embed_everywhere(model, plan);
        look_inside(model, plan);
    }
    tenlode_free(plan);
    tenlode_model_close(model);
    close(file.fd);
    return 0;
}
