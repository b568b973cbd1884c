/* The parameters of a new tensor's filters. */
#ifndef TENLODE_STORES_FILTER_SETTLE_H
#define TENLODE_STORES_FILTER_SETTLE_H

#include "stores/store.h"

/*
 * Replaces the filters of a value, whose type and chunk shape are settled, by a list in `memory`.
 * Their parameters are checked, and those that follow from the type, the chunk shape and `fill`
 * (one stored element, or NULL for zeros) are filled in, as other programs expect to find them.
 * A filter that we do not know stays as it is. Settling twice changes nothing.
 *
 * Chunks that are copied as they are stored need their own list, not a settled one.
 */
TENLODE_NODISCARD tenlode_status filters_settle(store_value *value, const void *fill, arena *memory,
                                                tenlode_error *err);

#endif
