#include "conventions/keras/items.h"

#include <string.h>

#include "base/error.h"

/* The entry for a child, which is new if its value is NULL; NULL when memory runs out. */
static map_entry *entry_of(item_tree *t, const item *parent, const char *key)
{
    const uintptr_t address = (uintptr_t)parent;

    t->key.size = 0;
    if (!buffer_append(&t->key, &address, sizeof address) ||
        !buffer_append(&t->key, key, strlen(key)))
        return NULL;
    return map_insert(&t->items, t->key.bytes, t->key.size);
}

static tenlode_status add_item(item_tree *t, item *parent, const tenlode_entry *found, item **out,
                               tenlode_error *err)
{
    const bool is_tensor = found->info.kind == TENLODE_KIND_TENSOR;
    map_entry *entry = entry_of(t, parent, found->name);

    if (!is_tensor && found->info.kind != TENLODE_KIND_GROUP)
        return error_set(err, TENLODE_ERR_FORMAT,
                         "is neither a group nor a tensor, and Keras refuses links");
    if (!entry)
        return error_memory(err);
    item *it = *out = entry->value.pointer;
    if (it && (is_tensor || it->is_tensor))
        return error_set(err, TENLODE_ERR_FORMAT, "is in more than one shard");
    if (it) {
        if (found->info.attr_count)
            it->node = found->node;
        return TENLODE_OK;
    }
    if (!(it = *out = entry->value.pointer = arena_alloc(&t->memory, sizeof *it)))
        return error_memory(err);
    *it = (item){entry->key + sizeof(uintptr_t),
                 found->node,
                 is_tensor,
                 found->info.dtype,
                 found->info.rank,
                 .next = parent->first_child,
                 .place = UNPLACED};
    if (!is_tensor && strcmp(it->key, VARS) == 0)
        parent->vars = it;
    /* Keras stores bfloat16 as opaque bytes. */
    if (found->info.flavor == TENLODE_FLAVOR_OPAQUE) {
        it->dtype = TENLODE_BF16;
        it->rank--;
    }
    parent->first_child = it;
    parent->child_count++;
    return TENLODE_OK;
}

static tenlode_status add_items(item_tree *t, tenlode_file *file, tenlode_walk *walk,
                                tenlode_error *err)
{
    item *above[TENLODE_MAX_DEPTH + 2] = {&t->root};
    tenlode_file_info info;

    tenlode_describe_file(file, &info);
    for (const tenlode_entry *entry;;) {
        TRY(tenlode_walk_next(walk, &entry, err));
        if (!entry)
            return TENLODE_OK;
        const tenlode_status status =
            add_item(t, above[entry->depth - 1], entry, &above[entry->depth], err);
        TRY(error_place(err, status, info.name, entry->path));
    }
}

static tenlode_status read_names(tenlode_keras *model, item *it, tenlode_error *err)
{
    if (it->vars)
        TRY(keras_attr_text(model, it->vars->node, NULL, "name", &it->name, err));
    for (item *child = it->first_child; child; child = child->next)
        TRY(read_names(model, child, err));
    return TENLODE_OK;
}

tenlode_status items_load(item_tree *t, tenlode_keras *model, tenlode_error *err)
{
    t->root.key = "";
    for (size_t i = 0; i < keras_file_count(model); i++) {
        tenlode_file *file = keras_file(model, i);
        tenlode_walk *walk = NULL;
        TRY(tenlode_walk_open(tenlode_root(file), NULL,
                              TENLODE_WALK_RECURSIVE | TENLODE_WALK_ANY_ORDER, &walk, err));
        const tenlode_status status = add_items(t, file, walk, err);
        tenlode_walk_close(walk);
        TRY(status);
    }
    return read_names(model, &t->root, err);
}

tenlode_status items_find(item_tree *t, const item *parent, const char *key, item **out,
                          tenlode_error *err)
{
    const map_entry *entry = entry_of(t, parent, key);
    *out = entry ? entry->value.pointer : NULL;
    return entry ? TENLODE_OK : error_memory(err);
}

void items_free(item_tree *t)
{
    map_free(&t->items);
    arena_free(&t->memory);
    buffer_free(&t->key);
}

bool item_lists_layers(const item *it)
{
    return !it->vars && (strcmp(it->key, "layers") == 0 ||
                         strcmp(it->key, "_layer_checkpoint_dependencies") == 0);
}

bool item_holds_state(const item *it)
{
    const size_t size = strlen(it->key);
    const size_t suffix_size = strlen("optimizer");

    return (size >= suffix_size && strcmp(it->key + size - suffix_size, "optimizer") == 0) ||
           strcmp(it->key, "metrics") == 0;
}
