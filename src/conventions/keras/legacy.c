/* Legacy .h5 files. Only their lists of names give the order: links go by the alphabet. */
#include <stdio.h>

#include "conventions/keras/model.h"
#include "conventions/loaded.h"
#include "conventions/numbered.h"

/* Keras leaves this group, which holds the weights of no layer, out of `layer_names`. */
#define MODELS_OWN "top_level_model_weights"

#define OPTIMIZERS_OWN "optimizer_weights"

typedef struct name_list {
    bool exists;
    buffer names; /* one after another, each with its terminator */
} name_list;

static tenlode_status append_names(tenlode_node attribute, name_list *list, tenlode_error *err)
{
    tenlode_info info;
    tenlode_texts *texts = NULL;
    tenlode_status status = TENLODE_OK;

    /* h5py takes an empty list for one of float64. */
    list->exists = true;
    TRY(tenlode_describe(attribute, NULL, &info, err));
    if (info.count == 0)
        return TENLODE_OK;
    TRY(tenlode_read_texts(attribute, NULL, NULL, &texts, err));
    for (uint64_t i = 0; status == TENLODE_OK && i < texts->count; i++) {
        const char *name = texts->items[i].bytes;
        if (!buffer_append(&list->names, name, strlen(name) + 1))
            status = error_memory(err);
    }
    tenlode_free(texts);
    return status;
}

/* Keras splits a long list into the attributes NAME0, NAME1, ... */
static tenlode_status read_names(tenlode_node group, const char *name, name_list *list,
                                 tenlode_error *err)
{
    char part_name[32 + NUMBER_NAME_SIZE];
    tenlode_node attribute;

    tenlode_status status = tenlode_find_attr(group, NULL, name, &attribute, err);
    if (status == TENLODE_OK)
        return append_names(attribute, list, err);
    for (uint64_t part = 0; status == TENLODE_ERR_NOT_FOUND; part++) {
        (void)snprintf(part_name, sizeof part_name, "%s%" PRIu64, name, part);
        const tenlode_status found = tenlode_find_attr(group, NULL, part_name, &attribute, err);
        if (found != TENLODE_OK)
            return found == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : found;
        TRY(append_names(attribute, list, err));
    }
    return status;
}

/* The name after `name`, the first after NULL, and NULL after the last. */
static const char *next_name(const name_list *list, const char *name)
{
    const char *start = (const char *)list->names.bytes;
    const size_t at = name ? (size_t)(name - start) + strlen(name) + 1 : 0;
    return at < list->names.size ? start + at : NULL;
}

static tenlode_status find_listed(tenlode_node group, const char *name, const char *list,
                                  tenlode_node *out, tenlode_error *err)
{
    const tenlode_status status = tenlode_find(group, name, out, err);

    if (status == TENLODE_ERR_NOT_FOUND)
        return error_at(err, group, TENLODE_ERR_CORRUPT, "%s has '%s', which is not in the file",
                        list, name);
    return status;
}

/* The variable of "dense/kernel:0" is "kernel". */
static tenlode_status add_listed(tenlode_keras *model, keras_listing listing, tenlode_node node,
                                 tenlode_error *err)
{
    const char *slash = strrchr(listing.name, '/');
    const char *last = slash ? slash + 1 : listing.name;

    listing.variable = arena_text(&model->memory, last, strcspn(last, ":"));
    return listing.variable ? keras_add_weight(model, &listing, node, err) : error_memory(err);
}

static tenlode_status read_layer(tenlode_keras *model, tenlode_node group, const char *layer,
                                 bool is_state, tenlode_error *err)
{
    name_list list = {0};
    tenlode_status status = read_names(group, "weight_names", &list, err);

    if (status == TENLODE_OK && !list.exists && !is_state)
        status = error_at(err, group, TENLODE_ERR_CORRUPT, "the layer has no weight_names");
    for (const char *name = NULL; status == TENLODE_OK && (name = next_name(&list, name));) {
        tenlode_node node;
        status = find_listed(group, name, "weight_names", &node, err);
        if (status == TENLODE_OK)
            status =
                add_listed(model, (keras_listing){layer, name, .is_state = is_state}, node, err);
    }
    buffer_free(&list.names);
    return status;
}

static tenlode_status read_layer_if_any(tenlode_keras *model, tenlode_node at, const char *name,
                                        bool is_state, tenlode_error *err)
{
    tenlode_node group;
    const tenlode_status status = tenlode_find(at, name, &group, err);

    if (status == TENLODE_OK)
        return read_layer(model, group, name, is_state, err);
    return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
}

static tenlode_status read_layers(tenlode_keras *model, tenlode_node top, const name_list *list,
                                  tenlode_error *err)
{
    bool lists_own = false;

    for (const char *name = NULL; (name = next_name(list, name));) {
        tenlode_node group;
        TRY(find_listed(top, name, "layer_names", &group, err));
        TRY(read_layer(model, group, name, false, err));
        lists_own |= strcmp(name, MODELS_OWN) == 0;
    }
    return lists_own ? TENLODE_OK : read_layer_if_any(model, top, MODELS_OWN, false, err);
}

/* Keras 0 has no names: the root counts groups layer_<k>, and each its tensors param_<n>. */
static tenlode_status read_counted(tenlode_keras *model, tenlode_node root, uint64_t layer_count,
                                   tenlode_error *err)
{
    char layer[8 + NUMBER_NAME_SIZE];
    char name[8 + NUMBER_NAME_SIZE];
    tenlode_node group;
    tenlode_node node;

    for (uint64_t k = 0, count = 0; k < layer_count; k++) {
        (void)number_name(k, stpcpy(layer, "layer_"));
        TRY(find_listed(root, layer, "nb_layers", &group, err));
        TRY(tenlode_read_attr(group, NULL, "nb_params", TENLODE_U64, &count, 1, NULL, err));
        for (uint64_t n = 0; n < count; n++) {
            (void)number_name(n, stpcpy(name, "param_"));
            TRY(find_listed(group, name, "nb_params", &node, err));
            TRY(keras_add_weight(model, &(keras_listing){.layer = layer, .name = name}, node, err));
        }
    }
    return TENLODE_OK;
}

static tenlode_status read_weights(tenlode_keras *model, tenlode_node root, name_list *layers,
                                   tenlode_error *err)
{
    tenlode_node top = root;
    uint64_t layer_count = 0;

    TRY(read_names(root, "layer_names", layers, err));
    if (!layers->exists) {
        const tenlode_status status = tenlode_find(root, "model_weights", &top, err);
        if (status != TENLODE_ERR_NOT_FOUND) {
            TRY(status);
            TRY(read_names(top, "layer_names", layers, err));
        }
    }
    if (layers->exists) {
        TRY(keras_attr_text(model, top, NULL, "keras_version", &model->info.version, err));
        TRY(read_layers(model, top, layers, err));
        return read_layer_if_any(model, root, OPTIMIZERS_OWN, true, err);
    }
    const tenlode_status status =
        tenlode_read_attr(root, NULL, "nb_layers", TENLODE_U64, &layer_count, 1, NULL, err);
    layers->exists = status == TENLODE_OK;
    if (layers->exists)
        return read_counted(model, root, layer_count, err);
    return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
}

tenlode_status keras_read_legacy(tenlode_keras *model, bool *is_legacy, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(keras_file(model, 0));
    tenlode_keras_info *info = &model->info;
    name_list layers = {0};

    const tenlode_status status = read_weights(model, root, &layers, err);
    buffer_free(&layers.names);
    *is_legacy = layers.exists;
    if (status != TENLODE_OK || !*is_legacy)
        return status;
    info->format = TENLODE_KERAS_LEGACY;
    info->is_ordered = true;
    TRY(keras_attr_text(model, root, NULL, "keras_version", &info->version, err));
    TRY(keras_attr_text(model, root, NULL, "model_config", &info->config, err));
    return keras_attr_text(model, root, NULL, "training_config", &info->training_config, err);
}
