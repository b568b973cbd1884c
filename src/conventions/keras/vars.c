/*
 * The weights of Keras 3. An object's own are in its group `vars`, beside a group for each of its
 * Python attributes. Within a list, such as `layers`, a layer's key is its class in snake case,
 * with _1, _2, ... for further ones. So order and names come from the config, where there is one.
 */
#include <stdlib.h>

#include "base/checked.h"
#include "conventions/keras/model.h"
#include "conventions/loaded.h"

#define UNPLACED UINT32_MAX

/* An object of the file, or of any shard. */
typedef struct item {
    const char *key;
    tenlode_node node;
    bool is_tensor;
    uint32_t place;       /* among its siblings, or UNPLACED */
    const json_t *config; /* what is under "config" in a layer's own */
    struct item *first_child;
    struct item *next;
    size_t child_count;
} item;

typedef struct tree {
    tenlode_keras *model;
    item root;
    map items; /* by parent and key */
    arena memory;
    buffer key;
    buffer layer; /* the names from the model down to the item in hand */
} tree;

/* The entry for a child, which is new if its value is NULL; NULL when memory runs out. */
static map_entry *entry_of(tree *t, const item *parent, const char *key)
{
    const uintptr_t address = (uintptr_t)parent;

    t->key.size = 0;
    if (!buffer_append(&t->key, &address, sizeof address) ||
        !buffer_append(&t->key, key, strlen(key)))
        return NULL;
    return map_insert(&t->items, t->key.bytes, t->key.size);
}

static tenlode_status add_item(tree *t, item *parent, const tenlode_entry *found, item **out,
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
    *it = (item){entry->key + sizeof(uintptr_t), found->node, is_tensor, UNPLACED,
                 .next = parent->first_child};
    parent->first_child = it;
    parent->child_count++;
    return TENLODE_OK;
}

static tenlode_status add_items(tree *t, tenlode_file *file, tenlode_walk *walk, tenlode_error *err)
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

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

/* As Keras has it: Conv2D gives conv2d, PReLU p_re_lu, and Conv2DTranspose conv2d_transpose. */
static bool append_snake_case(buffer *key, const char *name)
{
    for (const char *c = name; *c; c++) {
        const bool starts_word = c > name && is_upper(*c) && (is_lower(c[-1]) || is_lower(c[1]));
        if (!buffer_printf(key, starts_word ? "_%c" : "%c", is_upper(*c) ? *c - 'A' + 'a' : *c))
            return false;
    }
    return true;
}

static tenlode_status place_layer(tree *t, const item *list, const json_t *layer, uint32_t place,
                                  map *seen, buffer *key, tenlode_error *err)
{
    const char *class_name = json_string_value(json_object_get(layer, "class_name"));

    if (!class_name || !class_name[0])
        return TENLODE_OK;
    /* Keras 2 gives a registered class as "package>Name". */
    const char *package_end = strrchr(class_name, '>');
    key->size = 0;
    if (!buffer_append_text(key, "", 0) ||
        !append_snake_case(key, package_end ? package_end + 1 : class_name))
        return error_memory(err);
    map_entry *earlier = map_insert(seen, key->bytes, key->size);
    if (!earlier ||
        (earlier->value.number && !buffer_printf(key, "_%" PRIu64, earlier->value.number)))
        return error_memory(err);
    earlier->value.number++;

    const map_entry *entry = entry_of(t, list, (const char *)key->bytes);
    if (!entry)
        return error_memory(err);
    item *it = entry->value.pointer;
    if (it) {
        it->place = place;
        it->config = json_object_get(layer, "config");
    }
    return TENLODE_OK;
}

static tenlode_status place_layers(tree *t, const item *list, const json_t *layers,
                                   tenlode_error *err)
{
    map seen = {0};
    buffer key = {0};
    tenlode_status status = TENLODE_OK;

    for (uint32_t i = 0; status == TENLODE_OK && i < json_array_size(layers); i++)
        status = place_layer(t, list, json_array_get(layers, i), i, &seen, &key, err);
    map_free(&seen);
    buffer_free(&key);
    return status;
}

static bool is_layer_list(const item *it)
{
    return strcmp(it->key, "layers") == 0 || strcmp(it->key, "_layer_checkpoint_dependencies") == 0;
}

/* Those of Keras's own layers are in the order in which they make them. */
static void place_attributes(const item *owner)
{
    static const char *const order[] = {"vars",           "layers",      "forward_layer",
                                        "backward_layer", "query_dense", "key_dense",
                                        "value_dense",    "output_dense"};

    for (item *it = owner->first_child; it; it = it->next) {
        for (uint32_t i = 0; i < COUNT_OF(order); i++)
            if (strcmp(it->key + (it->key[0] == '_'), order[i]) == 0)
                it->place = i;
        /* The config of a Bidirectional has its forward layer under another key. */
        const char *key = strcmp(it->key, "forward_layer") == 0 ? "layer" : it->key;
        it->config = json_object_get(json_object_get(owner->config, key), "config");
    }
}

/* dense_2 comes before dense_10. */
static int compare_items(const void *a, const void *b)
{
    const item *left = *(item *const *)a;
    const item *right = *(item *const *)b;

    if (left->place != right->place)
        return left->place < right->place ? -1 : 1;
    return strverscmp(left->key, right->key);
}

static bool holds_state(const item *it)
{
    const size_t size = strlen(it->key);
    const size_t suffix_size = strlen("optimizer");

    return (size >= suffix_size && strcmp(it->key + size - suffix_size, "optimizer") == 0) ||
           strcmp(it->key, "metrics") == 0;
}

/* The name that Keras saved, from 3.6 on; or else the config's; or NULL. */
static tenlode_status name_of(tree *t, const item *it, const char **name, tenlode_error *err)
{
    *name = json_string_value(json_object_get(it->config, "name"));
    for (const item *child = it->first_child; child; child = child->next)
        if (strcmp(child->key, "vars") == 0)
            TRY(keras_attr_text(t->model, child->node, NULL, "name", name, err));
    return TENLODE_OK;
}

static bool has_vars(const item *it)
{
    for (const item *child = it->first_child; child; child = child->next)
        if (strcmp(child->key, "vars") == 0)
            return true;
    return false;
}

/* What holds for the children of one item. */
typedef struct scope {
    size_t named_size; /* of t->layer, less the keys of lists, which only a nameless layer keeps */
    const char *owner; /* the layer that a weight here belongs to, if not t->layer */
    bool is_state;
    bool is_list;
} scope;

static tenlode_status visit(tree *t, const item *parent, scope here, tenlode_error *err);

static tenlode_status visit_group(tree *t, const item *parent, const item *it, scope here,
                                  tenlode_error *err)
{
    const char *name = NULL;

    if (strcmp(it->key, "vars") == 0)
        return visit(t, it, here, err);
    if (!here.is_list && is_layer_list(it) && !has_vars(it)) {
        TRY(place_layers(t, it, json_object_get(parent->config, "layers"), err));
        here.is_list = true;
        return visit(t, it, here, err);
    }
    TRY(name_of(t, it, &name, err));
    const size_t size = name ? here.named_size : t->layer.size;
    const buffer outer = t->layer;
    t->layer = (buffer){0};
    tenlode_status status = TENLODE_OK;
    if (!buffer_printf(&t->layer, "%.*s%s%s", (int)size, (const char *)outer.bytes, size ? "/" : "",
                       name ? name : it->key))
        status = error_memory(err);
    else if (t->layer.size > TENLODE_MAX_KERAS_NAME)
        status = error_at(err, it->node, TENLODE_ERR_LIMIT, "the layer's name has over %d bytes",
                          TENLODE_MAX_KERAS_NAME);
    const bool is_layer = here.is_list || has_vars(it);
    const scope inner = {.named_size = is_layer ? t->layer.size : here.named_size,
                         .is_state = here.is_state || (!here.is_list && holds_state(it))};
    if (status == TENLODE_OK)
        status = visit(t, it, inner, err);
    buffer_free(&t->layer);
    t->layer = outer;
    return status;
}

static tenlode_status visit(tree *t, const item *parent, scope here, tenlode_error *err)
{
    item **children = arena_alloc(&t->memory, parent->child_count * sizeof(item *));
    size_t count = 0;

    if (!children)
        return error_memory(err);
    if (!here.is_list)
        place_attributes(parent);
    for (item *it = parent->first_child; it; it = it->next)
        children[count++] = it;
    qsort(children, count, sizeof(item *), compare_items);

    for (size_t i = 0; i < count; i++) {
        const item *it = children[i];
        const char *layer = here.owner ? here.owner : (const char *)t->layer.bytes;
        if (it->is_tensor)
            TRY(keras_add_weight(t->model, layer, it->key, it->node, here.is_state, err));
        else
            TRY(visit_group(t, parent, it, here, err));
    }
    return TENLODE_OK;
}

static tenlode_status read_tree(tree *t, tenlode_error *err)
{
    const char *name = NULL;

    for (size_t i = 0; i < keras_file_count(t->model); i++) {
        tenlode_file *file = keras_file(t->model, i);
        tenlode_walk *walk = NULL;
        TRY(tenlode_walk_open(tenlode_root(file), NULL,
                              TENLODE_WALK_RECURSIVE | TENLODE_WALK_ANY_ORDER, &walk, err));
        const tenlode_status status = add_items(t, file, walk, err);
        tenlode_walk_close(walk);
        TRY(status);
    }
    if (!buffer_append_text(&t->layer, "", 0))
        return error_memory(err);
    TRY(name_of(t, &t->root, &name, err));
    return visit(t, &t->root, (scope){.owner = name ? name : "model"}, err);
}

tenlode_status keras_read_vars(tenlode_keras *model, const json_t *config, tenlode_error *err)
{
    tree t = {.model = model, .root = {.key = "", .config = json_object_get(config, "config")}};

    model->info.is_ordered = json_is_array(json_object_get(t.root.config, "layers"));
    const tenlode_status status = read_tree(&t, err);
    map_free(&t.items);
    arena_free(&t.memory);
    buffer_free(&t.key);
    buffer_free(&t.layer);
    return status;
}
