#include "base/map.h"

#include <stdlib.h>

#include "base/bytes.h"

struct map_slot {
    uint64_t hash;
    map_entry *entry;
};

static uint64_t mix(uint64_t value)
{
    value = (value ^ (value >> 32)) * 0x9e3779b97f4a7c15U;
    return value ^ (value >> 29);
}

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
    const uint8_t *next = bytes;
    uint64_t hash = mix(seed + size);
    for (; size >= 8; size -= 8, next += 8)
        hash = mix(hash ^ load_le(next, 8));
    uint64_t tail = 0;
    for (size_t i = 0; i < size; i++)
        tail = tail << 8 | next[i];
    return mix(mix(hash ^ tail));
}

static struct map_slot *slot_for(const map *m, uint64_t hash, const void *key, size_t key_size)
{
    for (uint64_t i = hash;; i++) {
        struct map_slot *slot = &m->slots[i & (m->capacity - 1)];
        if (!slot->entry || (slot->hash == hash && slot->entry->key_size == key_size &&
                             (key_size == 0 || memcmp(slot->entry->key, key, key_size) == 0)))
            return slot;
    }
}

map_entry *map_find(const map *m, const void *key, size_t key_size)
{
    return m->count ? slot_for(m, hash_bytes(key, key_size, 0), key, key_size)->entry : NULL;
}

static bool is_crowded(size_t count, size_t capacity)
{
    return count >= capacity - capacity / 4;
}

static bool grow_map(map *m)
{
    const size_t capacity = m->capacity ? 2 * m->capacity : 16;
    struct map_slot *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    for (size_t old = 0; old < m->capacity; old++) {
        if (!m->slots[old].entry)
            continue;
        uint64_t i = m->slots[old].hash;
        while (slots[i & (capacity - 1)].entry)
            i++;
        slots[i & (capacity - 1)] = m->slots[old];
    }
    free(m->slots);
    m->slots = slots;
    m->capacity = capacity;
    return true;
}

map_entry *map_insert(map *m, const void *key, size_t key_size)
{
    if (is_crowded(m->count, m->capacity) && !grow_map(m))
        return NULL;
    const uint64_t hash = hash_bytes(key, key_size, 0);
    struct map_slot *slot = slot_for(m, hash, key, key_size);
    if (slot->entry)
        return slot->entry;
    map_entry *entry = arena_alloc(&m->entries, sizeof *entry + (uint64_t)key_size + 1);
    if (!entry)
        return NULL;
    entry->key_size = key_size;
    if (key_size)
        memcpy(entry->key, key, key_size);
    *slot = (struct map_slot){hash, entry};
    m->count++;
    return entry;
}

void map_free(map *m)
{
    free(m->slots);
    arena_free(&m->entries);
    *m = (map){0};
}

static uint64_t *place_of(const id_set *set, uint64_t id)
{
    for (uint64_t i = mix(mix(id));; i++) {
        uint64_t *slot = &set->slots[i & (set->capacity - 1)];
        if (*slot == 0 || *slot == id)
            return slot;
    }
}

bool id_set_add(id_set *set, uint64_t id, bool *is_new)
{
    if (is_crowded(set->count, set->capacity)) {
        id_set larger = {.capacity = set->capacity ? 2 * set->capacity : 16, .count = set->count};
        larger.slots = calloc(larger.capacity, sizeof *larger.slots);
        if (!larger.slots)
            return false;
        for (size_t i = 0; i < set->capacity; i++)
            if (set->slots[i])
                *place_of(&larger, set->slots[i]) = set->slots[i];
        free(set->slots);
        *set = larger;
    }
    uint64_t *slot = place_of(set, id);
    *is_new = *slot == 0;
    set->count += *is_new;
    *slot = id;
    return true;
}

void id_set_free(id_set *set)
{
    free(set->slots);
    *set = (id_set){0};
}
