/* Hash tables. All zeros is an empty one. */
#ifndef TENLODE_BASE_MAP_H
#define TENLODE_BASE_MAP_H

#include <stdbool.h>

#include "base/arena.h"

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);

/* An entry never moves. Its key is a copy, with a NUL after it. */
typedef struct map_entry {
    union {
        void *pointer;
        uint64_t number;
    } value;
    size_t key_size;
    char key[];
} map_entry;

/* From byte strings to values. */
typedef struct map {
    struct map_slot *slots;
    size_t capacity;
    size_t count;
    arena entries;
} map;

map_entry *map_find(const map *m, const void *key, size_t key_size);

/* Finds the entry, or adds one whose value is zero; NULL when memory runs out. */
map_entry *map_insert(map *m, const void *key, size_t key_size);

void map_free(map *m);

/* A set of numbers other than 0, in 8 bytes for each slot. */
typedef struct id_set {
    uint64_t *slots;
    size_t capacity;
    size_t count;
} id_set;

/* Returns false when memory runs out. */
bool id_set_add(id_set *set, uint64_t id, bool *is_new);

void id_set_free(id_set *set);

#endif
