/* Decoded types by the bytes of their messages: most files have few, and use each often. */
#ifndef TENLODE_STORES_HDF5_FORMAT_TYPE_CACHE_H
#define TENLODE_STORES_HDF5_FORMAT_TYPE_CACHE_H

#include "stores/hdf5/format/shared_message.h"
#include "stores/type.h"

/* All zeros is an empty one. */
typedef struct type_cache {
    map by_message[2]; /* plain messages, and shared ones */
    const map_entry *last[2];
    arena types;
    uint64_t weight;
} type_cache;

/* *out lasts until the next call. */
TENLODE_NODISCARD tenlode_status type_cache_get(type_cache *cache, shared_messages *shared,
                                                cursor message, bool is_shared,
                                                const tenlode_type **out, tenlode_error *err);

void type_cache_free(type_cache *cache);

#endif
