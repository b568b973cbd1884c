#include "stores/adios2/read/step_items.h"

#include <stdlib.h>

#include "stores/adios2/names.h"

static tenlode_status list_noted(reader *r, const history *h, tenlode_error *err)
{
    for (size_t i = 0; i < history_count(h); i++) {
        const timeline *t = history_at(h, i);
        const step_item item = {t->variable, {.copy = t->variable ? NULL : t->facts}, t};
        if (!t->facts)
            continue;
        if (t->variable &&
            adios2_set_step_selection(t->variable, t->ordinal, 1) != adios2_error_none)
            return error_adios(err, TENLODE_ERR_CORRUPT, "find the step");
        if (!buffer_append(&r->items, &item, sizeof item))
            return error_memory(err);
    }
    return TENLODE_OK;
}

tenlode_status reader_list_variables(reader *r, tenlode_error *err)
{
    adios2_variable **variables = NULL;
    size_t count = 0;
    r->items.size = 0;
    if (r->has_history)
        return list_noted(r, &r->past_variables, err);
    if (adios2_inquire_all_variables(&variables, &count, r->engine.io) != adios2_error_none)
        return error_adios(err, TENLODE_ERR_CORRUPT, "list the variables");
    bool fits = true;
    for (size_t i = 0; fits && i < count; i++)
        fits = !variables[i] ||
               buffer_append(&r->items, &(step_item){.variable = variables[i]}, sizeof(step_item));
    free((void *)variables);
    return fits ? TENLODE_OK : error_memory(err);
}

tenlode_status reader_list_attributes(reader *r, tenlode_error *err)
{
    adios2_attribute **attributes = NULL;
    size_t count = 0;
    r->items.size = 0;
    if (r->has_history)
        return list_noted(r, &r->past_attributes, err);
    if (adios2_inquire_all_attributes(&attributes, &count, r->engine.io) != adios2_error_none)
        return error_adios(err, TENLODE_ERR_CORRUPT, "list the attributes");
    bool fits = true;
    for (size_t i = 0; fits && i < count; i++)
        fits = !attributes[i] ||
               buffer_append(
                   &r->items,
                   &(step_item){.attribute = {.live = attributes[i], .adios = r->engine.adios}},
                   sizeof(step_item));
    free((void *)attributes);
    return fits ? TENLODE_OK : error_memory(err);
}

tenlode_status reader_fetch_name(reader *r, const step_item *item, tenlode_error *err)
{
    size_t size = 0;
    if (item->noted)
        size = item->noted->name_size;
    else if (item->variable)
        adios2_variable_name(NULL, &size, item->variable);
    else
        adios2_attribute_name(NULL, &size, item->attribute.live);
    if (size > TENLODE_MAX_PATH)
        return error_set(err, TENLODE_ERR_LIMIT, "a name of %zu bytes", size);
    char *name = buffer_reuse(&r->name, size);
    if (!name)
        return error_memory(err);
    if (item->noted)
        memcpy(name, item->noted->name, size);
    else if (item->variable)
        adios2_variable_name(name, &size, item->variable);
    else
        adios2_attribute_name(name, &size, item->attribute.live);
    name[size] = 0;
    return TENLODE_OK;
}

native_attribute reader_attribute_named(const reader *r, const char *name)
{
    if (!r->has_history)
        return (native_attribute){.live = adios2_inquire_attribute(r->engine.io, name),
                                  .adios = r->engine.adios};
    const timeline *t = history_find(&r->past_attributes, name);
    return (native_attribute){.copy = t ? t->facts : NULL};
}

tenlode_status reader_marker(reader *r, const char *prefix, const char *name,
                             native_attribute *marker, tenlode_error *err)
{
    *marker = (native_attribute){0};
    if (!r->has_own_markers && strncmp(prefix, OWN_PREFIX, strlen(OWN_PREFIX)) == 0)
        return TENLODE_OK;
    const char *joined = bp_tree_join(&r->tree, prefix, name);
    if (!joined)
        return error_memory(err);
    *marker = reader_attribute_named(r, joined);
    return TENLODE_OK;
}

tenlode_status reader_flag(reader *r, const char *prefix, const char *name, bool *is_set,
                           tenlode_error *err)
{
    native_attribute marker;
    TRY(reader_marker(r, prefix, name, &marker, err));
    *is_set = attribute_number(marker, TENLODE_U8, 0) == 1;
    return TENLODE_OK;
}
