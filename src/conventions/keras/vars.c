/*
 * The weights of Keras 3. An object's own are in its group `vars`, beside a group for each of its
 * Python attributes. Within a list, such as `layers`, a layer's key is its class in snake case,
 * with _1, _2, ... for further ones. So order and names come from the config, where there is one.
 */
#include <stdlib.h>
#include <string.h>

#include "conventions/keras/arrange.h"
#include "conventions/loaded.h"

typedef struct tree {
    tenlode_keras *model;
    item_tree items;
    buffer layer;      /* the names from the model down to the item in hand */
    bool wants_extras; /* they follow all the others, and so get a pass of their own */
    bool has_extras;
} tree;

/* dense_2 comes before dense_10. */
static int compare_items(const void *a, const void *b)
{
    const item *left = *(item *const *)a;
    const item *right = *(item *const *)b;

    if (left->place != right->place)
        return left->place < right->place ? -1 : 1;
    return strverscmp(left->key, right->key);
}

/* What holds for the children of one item. */
typedef struct scope {
    size_t named_size; /* of t->layer, less the keys of lists, which only a nameless layer keeps */
    const char *owner; /* the layer that a weight here belongs to, if not t->layer */
    bool is_state;
    bool is_list;
    bool is_guess;
} scope;

static tenlode_status visit(tree *t, const item *parent, scope here, tenlode_error *err);

static tenlode_status visit_group(tree *t, const item *parent, const item *it, scope here,
                                  tenlode_error *err)
{
    const char *name = it->name;

    here.is_guess |= it->is_guess;
    if (it == parent->vars)
        return visit(t, it, here, err);
    if (!here.is_list && item_lists_layers(it)) {
        here.is_list = true;
        return visit(t, it, here, err);
    }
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
    const bool is_layer = here.is_list || it->vars;
    const scope inner = {.named_size = is_layer ? t->layer.size : here.named_size,
                         .is_state = here.is_state || (!here.is_list && item_holds_state(it)),
                         .is_guess = here.is_guess};
    if (status == TENLODE_OK)
        status = visit(t, it, inner, err);
    buffer_free(&t->layer);
    t->layer = outer;
    return status;
}

static tenlode_status visit_tensor(tree *t, const item *it, scope here, tenlode_error *err)
{
    t->has_extras |= it->is_extra;
    if (it->is_copy || it->is_extra != t->wants_extras)
        return TENLODE_OK;
    const keras_listing listing = {.layer = here.owner ? here.owner : (const char *)t->layer.bytes,
                                   .name = it->key,
                                   .variable = it->variable,
                                   .is_state = here.is_state,
                                   .is_guess = (here.is_guess || it->is_guess) && !here.is_state &&
                                               !it->is_extra};
    return keras_add_weight(t->model, &listing, it->node, err);
}

static tenlode_status visit(tree *t, const item *parent, scope here, tenlode_error *err)
{
    item **children = arena_alloc(&t->items.memory, parent->child_count * sizeof(item *));
    size_t count = 0;

    if (!children)
        return error_memory(err);
    for (item *it = parent->first_child; it; it = it->next)
        children[count++] = it;
    qsort(children, count, sizeof(item *), compare_items);

    for (size_t i = 0; i < count; i++)
        TRY(children[i]->is_tensor ? visit_tensor(t, children[i], here, err)
                                   : visit_group(t, parent, children[i], here, err));
    return TENLODE_OK;
}

static tenlode_status read_tree(tree *t, const json_t *config, tenlode_error *err)
{
    const item *root = &t->items.root;
    tenlode_keras_info *info = &t->model->info;

    TRY(items_load(&t->items, t->model, err));
    TRY(keras_arrange(&t->items, config, err));
    if (!buffer_append_text(&t->layer, "", 0))
        return error_memory(err);
    const scope top = {.owner = root->name ? root->name : "model"};
    TRY(visit(t, root, top, err));
    info->is_ordered = json_is_array(json_object_get(root->config, "layers")) && !info->guess_count;
    t->wants_extras = true;
    return t->has_extras ? visit(t, root, top, err) : TENLODE_OK;
}

tenlode_status keras_read_vars(tenlode_keras *model, const json_t *config, tenlode_error *err)
{
    tree t = {.model = model};

    const tenlode_status status = read_tree(&t, config, err);
    items_free(&t.items);
    buffer_free(&t.layer);
    return status;
}
