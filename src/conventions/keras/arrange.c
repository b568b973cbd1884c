#include "conventions/keras/arrange.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/error.h"
#include "conventions/keras/builtins.h"

typedef struct arranger {
    item_tree *tree;
    buffer key;
    tenlode_error *err;
} arranger;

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

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* The size of "dense" in "dense_12". */
static size_t size_without_number(const char *name)
{
    const char *last = strrchr(name, '_');
    const bool has_number = last && last[1] && !last[1 + strspn(last + 1, "0123456789")];
    return has_number ? (size_t)(last - name) : strlen(name);
}

static const builtin *builtin_like(const char *name)
{
    return name ? builtin_named(name, size_without_number(name)) : NULL;
}

static bool is_within(const char *module, const char *package)
{
    const size_t size = strlen(package);
    return module && strncmp(module, package, size) == 0 && (!module[size] || module[size] == '.');
}

/* Puts the class of an entry of the config in a->key, as the file spells it. "" if it has none. */
static tenlode_status spell_class(arranger *a, const json_t *entry)
{
    const char *name = text_at(entry, "class_name");

    /* Keras 2 gives a registered class as "package>Name". */
    name = !name ? "" : strrchr(name, '>') ? strrchr(name, '>') + 1 : name;
    /* The config has a class's public name, and the file that in the source. */
    if (strcmp(name, "GroupQueryAttention") == 0)
        name = "GroupedQueryAttention";
    a->key.size = 0;
    return buffer_append_text(&a->key, "", 0) && append_snake_case(&a->key, name)
               ? TENLODE_OK
               : error_memory(a->err);
}

static tenlode_status take_entry(arranger *a, item *it, const json_t *entry)
{
    const char *module = text_at(entry, "module");
    const char *class_name = text_at(entry, "class_name");

    it->config = json_object_get(entry, "config");
    if (!class_name)
        return TENLODE_OK;
    it->is_custom =
        strchr(class_name, '>') || (json_object_get(entry, "module") &&
                                    !is_within(module, "keras") && !is_within(module, "tf_keras"));
    TRY(spell_class(a, entry));
    it->builtin = it->is_custom ? NULL : builtin_named((const char *)a->key.bytes, a->key.size);
    return TENLODE_OK;
}

/* ---- Lists ---- */

typedef struct listing {
    const item *list;
    map classes; /* to how often each was seen */
    map names;   /* to the children that Keras saved a name for */
    uint32_t count;
} listing;

/* A child's key is its class, with _1, _2, ... for further ones. Its own name is surer. */
static tenlode_status place_entry(arranger *a, listing *l, const json_t *entry)
{
    const char *name = text_at(json_object_get(entry, "config"), "name");
    item *it;

    TRY(spell_class(a, entry));
    if (a->key.size == 0 || is_within(text_at(entry, "module"), "keras.src.ops"))
        return TENLODE_OK;
    map_entry *earlier = map_insert(&l->classes, a->key.bytes, a->key.size);
    if (!earlier ||
        (earlier->value.number && !buffer_printf(&a->key, "_%" PRIu64, earlier->value.number)))
        return error_memory(a->err);
    earlier->value.number++;
    TRY(items_find(a->tree, l->list, (const char *)a->key.bytes, &it, a->err));

    const map_entry *namesake = name ? map_find(&l->names, name, strlen(name)) : NULL;
    if (namesake && !(it && it->name && strcmp(it->name, name) == 0))
        it = namesake->value.pointer;
    if (!it || it->place != UNPLACED)
        return TENLODE_OK;
    it->place = l->count++;
    if (!it->name && item_lists_layers(l->list))
        it->name = name;
    return take_entry(a, it, entry);
}

static tenlode_status place_entries(arranger *a, listing *l, json_t *entries)
{
    for (item *it = l->list->first_child; it; it = it->next) {
        map_entry *entry = it->name ? map_insert(&l->names, it->name, strlen(it->name)) : NULL;
        if (it->name && !entry)
            return error_memory(a->err);
        if (entry)
            entry->value.pointer = it;
        it->builtin = builtin_like(it->key);
    }
    for (size_t i = 0; i < json_array_size(entries); i++)
        TRY(place_entry(a, l, json_array_get(entries, i)));
    for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at))
        TRY(place_entry(a, l, json_object_iter_value(at)));
    return TENLODE_OK;
}

static tenlode_status place_listed(arranger *a, const item *owner, const item *list)
{
    listing l = {.list = list};
    const char *key = item_lists_layers(list) ? "layers" : list->key;
    const tenlode_status status = place_entries(a, &l, json_object_get(owner->config, key));
    map_free(&l.classes);
    map_free(&l.names);
    return status;
}

/* ---- Attributes ---- */

static tenlode_status place_attribute(arranger *a, const item *owner, item *it)
{
    const builtin *implied;
    /* The config of a Bidirectional has its forward layer under another key. */
    const json_t *entry =
        json_object_get(owner->config, strcmp(it->key, "forward_layer") == 0 ? "layer" : it->key);

    it->place = builtin_attribute(it->key, &implied);
    /* Unless it is given a name, a layer is called after its class. */
    it->builtin = implied && owner->builtin ? implied : builtin_like(it->name);
    if (!it->builtin && it->key[0] == '_')
        it->builtin = implied;
    if (!it->name)
        it->name = text_at(json_object_get(entry, "config"), "name");
    return take_entry(a, it, entry);
}

/* ---- What is only a guess ---- */

static bool competes(const item *parent, const item *it)
{
    return it->has_weights && it != parent->vars;
}

static bool have_one_stem(const char *a, const char *b)
{
    return a && b && size_without_number(a) == size_without_number(b) &&
           memcmp(a, b, size_without_number(a)) == 0;
}

/* The 12 of "dense_12", and 0 for "dense". */
static uint32_t number_in(const char *name)
{
    const char *rest = name + size_without_number(name);
    return (uint32_t)min_u64(*rest ? strtoull(rest + 1, NULL, 10) : 0, UNPLACED - 2);
}

/* Keras numbers the layers that it names in the order in which they are made. */
static uint32_t place_by_name(const item *it)
{
    return number_in(it->name) + 1;
}

/* model.weights has a list's layers as they joined it, which differs after an insert(). */
static tenlode_status find_reordering(arranger *a, const item *list, bool *is_reordered)
{
    for (const item *it = list->first_child; it && !*is_reordered; it = it->next) {
        const uint32_t number = number_in(it->key);
        item *before;
        if (number == 0 || !have_one_stem(it->name, it->key))
            continue;
        a->key.size = 0;
        if (!buffer_append_text(&a->key, it->key, size_without_number(it->key)) ||
            (number > 1 && !buffer_printf(&a->key, "_%" PRIu32, number - 1)))
            return error_memory(a->err);
        TRY(items_find(a->tree, list, (const char *)a->key.bytes, &before, a->err));
        *is_reordered = before && have_one_stem(before->name, it->name) &&
                        number_in(before->name) > number_in(it->name);
    }
    return TENLODE_OK;
}

static void mark_guesses(const item *parent, bool is_list, bool is_reordered)
{
    const item *first = NULL;
    size_t count = 0;
    bool are_placed = is_list || parent->builtin;
    bool keys_agree = is_list && !is_reordered;
    bool names_agree = !is_list;

    for (const item *it = parent->first_child; it; it = it->next) {
        if (!competes(parent, it))
            continue;
        first = count++ ? first : it;
        are_placed &= it->place != UNPLACED;
        keys_agree &= have_one_stem(it->key, first->key);
        names_agree &= have_one_stem(it->name, first->name);
    }
    /* In a list of one class, the keys count in order. */
    if (count < 2 || are_placed || keys_agree)
        return;
    for (item *it = parent->first_child; it; it = it->next) {
        it->is_guess |= competes(parent, it);
        if (competes(parent, it) && names_agree)
            it->place = place_by_name(it);
    }
}

/* A layer that saves its variables under names of its own loses their order. */
static void arrange_variables(const item *layer)
{
    item *vars = layer->vars;

    for (item *it = vars->first_child; it; it = it->next) {
        const bool is_named = it->key[strspn(it->key, "0123456789")];
        it->variable = is_named ? it->key : NULL;
        it->is_extra = strcmp(it->key, "idf_weights") == 0 && !layer->is_custom;
        it->is_guess = is_named && vars->child_count > 1;
        vars->has_weights |= !it->is_extra;
    }
    if (layer->builtin)
        builtin_name_variables(layer);
}

static tenlode_status arrange(arranger *a, item *parent, bool is_list)
{
    for (item *it = parent->first_child; it; it = it->next) {
        const bool holds_list = !is_list && !it->vars;
        if (!is_list)
            TRY(place_attribute(a, parent, it));
        if (it == parent->vars)
            continue;
        if (holds_list)
            TRY(place_listed(a, parent, it));
        TRY(arrange(a, it, holds_list));
        it->has_weights = (it->has_weights || it->is_tensor) && (is_list || !item_holds_state(it));
        parent->has_weights |= it->has_weights;
    }
    if (parent->vars) {
        arrange_variables(parent);
        parent->has_weights |= parent->vars->has_weights;
    }
    bool is_reordered = false;
    if (is_list && !item_lists_layers(parent))
        TRY(find_reordering(a, parent, &is_reordered));
    mark_guesses(parent, is_list, is_reordered);
    return TENLODE_OK;
}

tenlode_status keras_arrange(item_tree *t, const json_t *config, tenlode_error *err)
{
    arranger a = {.tree = t, .err = err};

    if (!t->root.name)
        t->root.name = text_at(json_object_get(config, "config"), "name");
    tenlode_status status = take_entry(&a, &t->root, config);
    if (status == TENLODE_OK)
        status = arrange(&a, &t->root, false);
    buffer_free(&a.key);
    return status;
}
