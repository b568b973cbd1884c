/* Finds a tensor by its name. */
#include "conventions/model/model.h"

/* A value of `by_name` is the subgraph in the upper half, and the index plus 1; or this. */
#define SEVERAL UINT64_MAX

static void index_subgraph(tenlode_model *model, uint32_t subgraph)
{
    flat_file *f = &model->flat;
    const flat_vector tensors = flat_items(f, model_subgraph(model, subgraph), SUBGRAPH_TENSORS, 4);
    for (uint32_t i = 0; i < tensors.count && flat_ok(f); i++) {
        const char *name = model_text(model, flat_table_item(f, tensors, i), TENSOR_NAME);
        map_entry *entry = map_insert(&model->by_name, name, strlen(name));
        if (entry)
            entry->value.number =
                entry->value.number ? SEVERAL : (uint64_t)subgraph << 32 | (i + 1);
        else
            flat_fail(f, TENLODE_ERR_MEMORY, "out of memory");
    }
}

static tenlode_status index_names(tenlode_model *model, tenlode_error *err)
{
    for (uint32_t i = 0; i < model->subgraphs.count && flat_ok(&model->flat); i++)
        index_subgraph(model, i);
    if (!flat_ok(&model->flat))
        map_free(&model->by_name);
    return model_status(model, err);
}

/* ONE's generator of test data adds ":0" to the names. */
static size_t size_without_port(const char *name)
{
    const size_t size = strlen(name);
    return size > 2 && strcmp(name + size - 2, ":0") == 0 ? size - 2 : size;
}

bool model_name_fits(const char *given, const char *own)
{
    const size_t size = size_without_port(given);
    return strcmp(given, own) == 0 || (strncmp(given, own, size) == 0 && !own[size]);
}

/* Models from ONNX start names with a slash, which a path in a file cannot keep. */
tenlode_status model_name_find(const map *names, const char *name, const map_entry **found,
                               tenlode_error *err)
{
    const size_t size = strlen(name);
    *found = map_find(names, name, size);
    if (*found || (*found = map_find(names, name, size_without_port(name))) || !size)
        return TENLODE_OK;
    buffer rooted = {0};
    const bool fits = buffer_append(&rooted, "/", 1) && buffer_append(&rooted, name, size);
    if (fits)
        *found = map_find(names, rooted.bytes, rooted.size);
    buffer_free(&rooted);
    return fits ? TENLODE_OK : error_memory(err);
}

tenlode_status tenlode_model_find_tensor(tenlode_model *model, const char *name, uint32_t *subgraph,
                                         tenlode_model_tensor *tensor, tenlode_error *err)
{
    if (model->by_name.count == 0)
        TRY(index_names(model, err));
    const map_entry *found = NULL;
    TRY(model_name_find(&model->by_name, name, &found, err));
    if (!found)
        flat_fail(&model->flat, TENLODE_ERR_NOT_FOUND, "has no tensor '%s'", name);
    else if (found->value.number == SEVERAL)
        flat_fail(&model->flat, TENLODE_ERR_ARGUMENT, "has several tensors '%s'", name);
    if (!found || !flat_ok(&model->flat))
        return model_status(model, err);
    *subgraph = (uint32_t)(found->value.number >> 32);
    return tenlode_model_tensor_at(model, *subgraph, (uint32_t)found->value.number - 1, tensor,
                                   err);
}
