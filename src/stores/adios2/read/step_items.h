/* The variables and attributes of the current step: from the engine, or from the history. */
#ifndef TENLODE_STORES_ADIOS2_READ_STEP_ITEMS_H
#define TENLODE_STORES_ADIOS2_READ_STEP_ITEMS_H

#include "stores/adios2/read/state.h"

/* These two replace r->items. */
TENLODE_NODISCARD tenlode_status reader_list_variables(reader *r, tenlode_error *err);
TENLODE_NODISCARD tenlode_status reader_list_attributes(reader *r, tenlode_error *err);

static inline size_t reader_item_count(const reader *r)
{
    return r->items.size / sizeof(step_item);
}

static inline const step_item *reader_item(const reader *r, size_t index)
{
    return (const step_item *)(const void *)r->items.bytes + index;
}

/* Puts an item's name in r->name. */
TENLODE_NODISCARD tenlode_status reader_fetch_name(reader *r, const step_item *item,
                                                   tenlode_error *err);

native_attribute reader_attribute_named(const reader *r, const char *name);

/* The marker attribute with this prefix for a name, if there is one. */
TENLODE_NODISCARD tenlode_status reader_marker(reader *r, const char *prefix, const char *name,
                                               native_attribute *marker, tenlode_error *err);

/* Whether that marker is there and says 1. */
TENLODE_NODISCARD tenlode_status reader_flag(reader *r, const char *prefix, const char *name,
                                             bool *is_set, tenlode_error *err);

#endif
