#include "stores/hdf5/format/type_cache.h"

#include "stores/hdf5/format/datatype.h"

/* Past this many bytes of messages, all types are forgotten. Decoded ones are some times larger. */
#define MOST_WEIGHT (256 << 10)

void type_cache_free(type_cache *cache)
{
    map_free(&cache->by_message[false]);
    map_free(&cache->by_message[true]);
    arena_free(&cache->types);
    *cache = (type_cache){0};
}

static tenlode_status add_type(type_cache *cache, shared_messages *shared, cursor message,
                               bool is_shared, const map_entry **out, tenlode_error *err)
{
    const tenlode_type *type = NULL;
    cursor body = message;

    if (cache->weight > MOST_WEIGHT)
        type_cache_free(cache);
    if (is_shared)
        TRY(shared_message_resolve(shared, HDF5_MESSAGE_DATATYPE, message, &body, err));
    cache->weight += body.left + sizeof(map_entry);
    TRY(datatype_decode(body, &shared->source->file, &cache->types, &type, err));

    map_entry *entry = map_insert(&cache->by_message[is_shared], message.next, message.left);
    if (!entry)
        return error_memory(err);
    entry->value.pointer = (void *)type;
    *out = entry;
    return TENLODE_OK;
}

tenlode_status type_cache_get(type_cache *cache, shared_messages *shared, cursor message,
                              bool is_shared, const tenlode_type **out, tenlode_error *err)
{
    const map_entry *entry = cache->last[is_shared];

    if (!entry || entry->key_size != message.left ||
        memcmp(entry->key, message.next, message.left) != 0) {
        entry = map_find(&cache->by_message[is_shared], message.next, message.left);
        if (!entry)
            TRY(add_type(cache, shared, message, is_shared, &entry, err));
        cache->last[is_shared] = entry;
    }
    *out = entry->value.pointer;
    return TENLODE_OK;
}
