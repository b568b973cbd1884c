/* The optional names of tensors. */
#include "conventions/minmax/tree.h"

static tenlode_status read_name(tenlode_minmax *set, const tenlode_entry *attr,
                                tenlode_minmax_key *key, tenlode_error *err)
{
    if (attr->info.dtype != TENLODE_STRING || attr->info.count != 1 ||
        !key_parse_leaf(attr->name, key))
        return TENLODE_OK;
    tenlode_minmax_series *series = (tenlode_minmax_series *)tenlode_minmax_find(set, key);
    if (!series)
        return TENLODE_OK;
    tenlode_texts *texts = NULL;
    TRY(tenlode_read_texts(attr->node, NULL, NULL, &texts, err));
    series->name = arena_text(&set->texts, texts->items[0].bytes, (size_t)texts->items[0].size);
    tenlode_free(texts);
    return series->name ? TENLODE_OK : error_memory(err);
}

static tenlode_status read_subgraph_names(tenlode_minmax *set, tenlode_node group,
                                          tenlode_minmax_key *key, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *attr = NULL;
    tenlode_status status = tenlode_walk_open(group, NULL, TENLODE_WALK_ATTRS, &walk, err);
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &attr, err)) == TENLODE_OK &&
           attr)
        status = read_name(set, attr, key, err);
    tenlode_walk_close(walk);
    return status;
}

tenlode_status tree_read_names(tenlode_file *file, tenlode_minmax *set, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    tenlode_status status = tenlode_walk_open(
        tenlode_root(file), NAME_GROUP, TENLODE_WALK_RECURSIVE | TENLODE_WALK_SELF, &walk, err);
    if (status == TENLODE_ERR_NOT_FOUND)
        return TENLODE_OK;

    tenlode_minmax_key key = {0};
    const tenlode_entry *entry = NULL;
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK &&
           entry) {
        if (entry->info.kind != TENLODE_KIND_GROUP || entry->depth == 0 ||
            (entry->depth == 1 && name_parse(entry->name, MODEL_PREFIX, &key.model)))
            continue;
        if (entry->depth == 2 && name_parse(entry->name, SUBGRAPH_PREFIX, &key.subgraph))
            status = read_subgraph_names(set, entry->node, &key, err);
        tenlode_walk_skip(walk);
    }
    tenlode_walk_close(walk);
    return status;
}

tenlode_status tree_write_names(tenlode_file *file, const tenlode_minmax *set, tenlode_error *err)
{
    tenlode_file_info info;
    tenlode_describe_file(file, &info);
    for (uint32_t i = 0; i < set->series_count && info.capabilities & TENLODE_HAS_ATTRS; i++) {
        const tenlode_minmax_series *series = &set->series[i];
        if (!series->name)
            continue;
        char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
        tenlode_node group;
        key_print_group(stpcpy(text, NAME_GROUP "/"), &series->key);
        TRY(tenlode_make_group(tenlode_root(file), text, &group, err));
        key_print_leaf(text, &series->key);
        TRY(tenlode_write_attr_text(group, NULL, text, series->name, NULL, err));
    }
    return TENLODE_OK;
}
