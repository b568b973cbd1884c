/*
 * Reads fields ahead for a caller that takes a tensor of records one field at a time, so that the
 * records are read and decoded a few times in all, and not once for each field.
 */
#ifndef TENLODE_STORES_HDF5_FIELD_CACHE_H
#define TENLODE_STORES_HDF5_FIELD_CACHE_H

#include "base/cache_budget.h"
#include "stores/store.h"

/* All zeros is an empty one. */
typedef struct field_cache {
    uint64_t id; /* the tensor that is being read, and the slice of it */
    tenlode_range slice[TENLODE_MAX_RANK];
    uint32_t last_offset;
    uint32_t passes; /* over its records */
    uint32_t used;   /* fields, since the last pass */
    buffer fields;   /* those of the type that hold no others */
    uint8_t *columns;
    uint64_t size; /* of `columns`, which is taken from the budget */
    uint32_t unread;
} field_cache;

typedef struct field_request {
    store *store;
    /* Delivers whole records of the current value. */
    tenlode_status (*read)(store *s, const tenlode_range *slice, store_sink *sink,
                           tenlode_error *err);
    uint64_t id; /* of a tensor that will not change */
    const store_value *value;
    const tenlode_range *slice; /* or NULL */
    cache_budget *budget;
} field_request;

/* As store_ops.read, for a sink that has a `field`. */
TENLODE_NODISCARD tenlode_status field_cache_read(field_cache *cache, const field_request *request,
                                                  store_sink *sink, tenlode_error *err);

void field_cache_free(field_cache *cache, cache_budget *budget);

#endif
