#include "stores/adios2/write/attrs.h"

#include "stores/adios2/names.h"
#include "stores/adios2/write/exact_names.h"
#include "stores/adios2/write/objects.h"
#include "stores/adios2/write/step.h"
#include "stores/adios2/write/values.h"

static bool is_same_value(const bp_value *a, const bp_value *b)
{
    if (a->dtype != b->dtype || a->rank != b->rank ||
        (a->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) != 0))
        return false;
    if (a->dtype != TENLODE_STRING)
        return !a->count ||
               !memcmp(a->elements, b->elements, a->count * tenlode_dtype_size(a->dtype));
    const tenlode_text *left = a->elements;
    const tenlode_text *right = b->elements;
    for (uint64_t i = 0; i < a->count; i++) {
        if (left[i].size != right[i].size ||
            (left[i].size && memcmp(left[i].bytes, right[i].bytes, left[i].size) != 0))
            return false;
    }
    return true;
}

static tenlode_status check_attr_name(const writer *w, const char *name, tenlode_error *err)
{
    if (strchr(name, '/'))
        return unsupported(err, "ADIOS2 would take the slash in an attribute's name for a group");
    if (strlen(name) > LONGEST_NAME)
        return unsupported(err, "ADIOS2 cannot hold a name of more than %d bytes", LONGEST_NAME);
    if (writer_uses_variables(w) && strcmp(name, DATA_NAME) == 0)
        return unsupported(err, "the variables layout keeps this name for tensors");
    return TENLODE_OK;
}

tenlode_status writer_set_attr(store *s, const char *path, const char *name,
                               const store_value *value, const void *elements, tenlode_error *err)
{
    writer *w = (writer *)s;
    uint64_t shape[TENLODE_MAX_RANK];
    bp_value given;
    bp_node *node = NULL;
    bp_attr *attr = NULL;
    const void *items = NULL;
    TRY(bp_tree_find(&w->tree, path, &node, err));
    TRY(check_attr_name(w, name, err));
    TRY(value_of_stored(value, shape, &given, err));
    if (given.count == 0 && !writer_uses_variables(w))
        return unsupported(err, "the native layout of ADIOS2 has no attributes without elements");
    const bp_form form = form_of_attr(w, given.dtype, given.rank);
    TRY(value_plain_items(w, value->type, elements, given.count, &items, err));
    TRY(value_check_strings(w, form, items, given.count, err));
    given.elements = (void *)items;
    TRY(bp_tree_attr(&w->tree, node, name, true, &attr, err));
    TRY(form_check(attr->form, form, !writer_uses_variables(w), err));
    TRY(writer_touch(w, node, err));
    TRY(writer_name_attr(w, attr, value->flat_name, err));
    if (attr->form.dtype == TENLODE_NO_DTYPE)
        attr->value.is_char = given.is_char;
    if (attr->stamp && is_same_value(&attr->value, &given))
        return TENLODE_OK;
    TRY(value_copy(&w->tree, &attr->value, &given, err));
    attr->stamp = 1;
    attr->has_changed = true;
    return TENLODE_OK;
}

tenlode_status writer_remove_attr(store *s, const char *path, const char *name, tenlode_error *err)
{
    writer *w = (writer *)s;
    bp_node *node = NULL;
    bp_attr *attr = NULL;
    TRY(bp_tree_find(&w->tree, path, &node, err));
    TRY(bp_tree_attr(&w->tree, node, name, false, &attr, err));
    if (!attr || !attr->stamp)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no such attribute");
    TRY(writer_touch(w, node, err));
    writer_unset_attr(attr);
    return TENLODE_OK;
}
