#include "conventions/openpmd/places.h"

#include <limits.h>
#include <stdlib.h>

#include "base/checked.h"

static int by_index(const void *left, const void *right)
{
    const pmd_place *a = left;
    const pmd_place *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

bool pmd_places_add(pmd_places *places, pmd_place place)
{
    const size_t count = pmd_place_count(places);

    if (count && pmd_place_at(places, count - 1)->index >= place.index)
        places->is_unordered = true;
    return buffer_append(&places->items, &place, sizeof place);
}

const pmd_place *pmd_places_find(const pmd_places *places, uint64_t index)
{
    const size_t count = pmd_place_count(places);

    if (count && !places->is_unordered)
        return bsearch(&(pmd_place){.index = index}, places->items.bytes, count, sizeof(pmd_place),
                       by_index);
    for (size_t i = count; i-- > 0;)
        if (pmd_place_at(places, i)->index == index)
            return pmd_place_at(places, i);
    return NULL;
}

bool pmd_places_sort(pmd_places *places, uint64_t *repeated)
{
    pmd_place *items = (pmd_place *)places->items.bytes;
    const size_t count = pmd_place_count(places);
    size_t kept = 1;

    if (!places->is_unordered)
        return true;
    qsort(items, count, sizeof *items, by_index);
    for (size_t i = 1; i < count; i++) {
        if (items[i].index == items[kept - 1].index)
            *repeated = items[i].index;
        else
            items[kept++] = items[i];
    }
    places->items.size = kept * sizeof *items;
    places->is_unordered = false;
    return kept == count;
}

bool pmd_place_parse(const char *digits, size_t size, pmd_place *place)
{
    uint64_t index = 0;

    if (size == 0 || size > NAME_MAX)
        return false;
    for (size_t i = 0; i < size; i++)
        if (digits[i] < '0' || digits[i] > '9' || !checked_mul(index, 10, &index) ||
            !checked_add(index, (uint64_t)(digits[i] - '0'), &index))
            return false;
    place->index = index;
    place->digits = (int)size;
    return true;
}

void pmd_places_free(pmd_places *places)
{
    buffer_free(&places->items);
    *places = (pmd_places){0};
}
