/* The optional names of tensors. */
#include "conventions/minmax/tree.h"

typedef struct name_reader {
    const tenlode_minmax_key *only;
    name_visitor *visit;
    void *context;
} name_reader;

static tenlode_status read_name(const name_reader *r, const tenlode_entry *attr,
                                tenlode_minmax_key *key, tenlode_error *err)
{
    if (attr->info.dtype != TENLODE_STRING || attr->info.count != 1 ||
        !key_parse_leaf(attr->name, key) || (r->only && !key_equals(key, r->only)))
        return TENLODE_OK;
    tenlode_texts *texts = NULL;
    TRY(tenlode_read_texts(attr->node, NULL, NULL, &texts, err));
    const char *name = texts->items[0].bytes;
    const tenlode_status status = name[0] ? r->visit(r->context, key, name, err) : TENLODE_OK;
    tenlode_free(texts);
    return status;
}

static tenlode_status read_subgraph_names(const name_reader *r, tenlode_node group,
                                          tenlode_minmax_key *key, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *attr = NULL;
    tenlode_status status = tenlode_walk_open(group, NULL, TENLODE_WALK_ATTRS, &walk, err);
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &attr, err)) == TENLODE_OK &&
           attr)
        status = read_name(r, attr, key, err);
    tenlode_walk_close(walk);
    return status;
}

tenlode_status tree_read_names(tenlode_file *file, const tenlode_minmax_key *only,
                               name_visitor *visit, void *context, tenlode_error *err)
{
    const name_reader r = {only, visit, context};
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
            status = read_subgraph_names(&r, entry->node, &key, err);
        tenlode_walk_skip(walk);
    }
    tenlode_walk_close(walk);
    return status;
}

tenlode_status tree_write_name(tenlode_file *file, const tenlode_minmax_key *key, const char *name,
                               tenlode_error *err)
{
    char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
    tenlode_node group;
    key_print_group(stpcpy(text, NAME_GROUP "/"), key);
    TRY(tenlode_make_group(tenlode_root(file), text, &group, err));
    key_print_leaf(text, key);
    return tenlode_write_attr_text(group, NULL, text, name, NULL, err);
}
