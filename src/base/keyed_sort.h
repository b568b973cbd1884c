/* Sorting of many things at once: by a number, and then by name. */
#ifndef TENLODE_BASE_KEYED_SORT_H
#define TENLODE_BASE_KEYED_SORT_H

#include <stddef.h>

#include "tenlode/tenlode.h"

typedef struct keyed {
    uint64_t key;
    uint64_t value;
} keyed;

/* The name that goes with a `value`. It holds no NUL, and lasts through the sort. */
typedef struct keyed_namer {
    tenlode_text (*name_of)(const void *context, uint64_t value);
    const void *context;
} keyed_namer;

/* `items` has room for twice `count`. With a `namer`, equal keys go in byte order of the names. */
void keyed_sort(keyed *items, size_t count, const keyed_namer *namer);

/* By keys alone, and stable. `spare` has room for `count` items. */
void keyed_sort_by_key(keyed *items, keyed *spare, size_t count);

/*
 * Sorts by the bytes number `top` down to `bottom` alone, the greatest first. It is not stable, but
 * takes a quarter of the memory of the others.
 */
void sort_falling_in_place(uint64_t *numbers, size_t count, unsigned top, unsigned bottom);

/* The place of the first of sorted items whose key is `key` or more; `count` if there is none. */
static inline size_t keyed_first_from(const keyed *items, size_t count, uint64_t key)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Byte order. Names are short, so a plain loop beats a call of memcmp(). */
static inline int compare_names(tenlode_text a, tenlode_text b)
{
    const uint64_t common = a.size < b.size ? a.size : b.size;
    for (uint64_t i = 0; i < common; i++)
        if (a.bytes[i] != b.bytes[i])
            return (uint8_t)a.bytes[i] - (uint8_t)b.bytes[i];
    return (a.size > b.size) - (a.size < b.size);
}

#endif
