/* Where the iterations of a series lie, in the order in which they are read. */
#ifndef TENLODE_OPENPMD_PLACES_H
#define TENLODE_OPENPMD_PLACES_H

#include "base/buffer.h"

typedef struct pmd_place {
    uint64_t index;
    uint64_t step;
    uint64_t last_step;
    int digits; /* of the number in its file's or group's name; 0 where the name has none */
} pmd_place;

/* All zeros is an empty one. */
typedef struct pmd_places {
    buffer items;
    bool is_unordered;
} pmd_places;

static inline size_t pmd_place_count(const pmd_places *places)
{
    return places->items.size / sizeof(pmd_place);
}

static inline const pmd_place *pmd_place_at(const pmd_places *places, size_t position)
{
    return (const pmd_place *)places->items.bytes + position;
}

/* Returns false when memory runs out. */
bool pmd_places_add(pmd_places *places, pmd_place place);

/* NULL if there is no such iteration. */
const pmd_place *pmd_places_find(const pmd_places *places, uint64_t index);

/* Orders by index. Of two places with one index it keeps one, gives *repeated and returns false. */
bool pmd_places_sort(pmd_places *places, uint64_t *repeated);

/* Reads `size` decimal digits as the place's index. Returns false if they are anything else. */
bool pmd_place_parse(const char *digits, size_t size, pmd_place *place);

void pmd_places_free(pmd_places *places);

#endif
