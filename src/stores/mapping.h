/* The mappings of a virtual tensor, as descriptions. */
#ifndef TENLODE_STORES_MAPPING_H
#define TENLODE_STORES_MAPPING_H

#include "stores/store.h"

/*
 * TENLODE_ERR_ARGUMENT, with the cause, unless each mapping is well formed and suits `value`. No
 * source is looked at.
 */
TENLODE_NODISCARD tenlode_status mappings_check(const store_value *value,
                                                const tenlode_mapping *mappings, uint64_t count,
                                                tenlode_error *err);

/* Whether a checked mapping has a source for each block of its target. */
bool mapping_is_series(const tenlode_mapping *mapping);

/* A checked name with `block` for "%b" and '%' for "%%"; NULL when memory runs out. */
const char *mapping_name(const char *pattern, uint64_t block, arena *memory);

#endif
