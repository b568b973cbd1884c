#include "nearest.h"

#include <ctype.h>
#include <string.h>

#include "shorthands.h"

nearest nearest_to(const char *typed)
{
    return (nearest){.typed = typed, .distance = strlen(typed) / 3 + 2};
}

/* Insertions, deletions, changes and swaps of neighbours; letter case is free. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    uint64_t rows[3][NEAREST_NAME_SIZE];
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        uint64_t *row = rows[i % 3];
        const uint64_t *above = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            const bool differs = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
            row[j] = MIN(above[j - 1] + differs, MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return (size_t)rows[a_size % 3][b_size];
}

void nearest_consider(nearest *near, const char *name)
{
    const size_t typed_size = strlen(near->typed);
    const size_t size = strlen(name);
    if (typed_size >= NEAREST_NAME_SIZE || size >= NEAREST_NAME_SIZE)
        return;
    size_t distance = edit_distance(near->typed, typed_size, name, size);
    if (distance >= MAX(typed_size, size))
        return;
    if (distance > 2 && typed_size >= 3 && strncmp(near->typed, name, typed_size) == 0)
        distance = 2;
    if (distance < near->distance) {
        near->distance = distance;
        near->is_found = true;
        memcpy(near->name, name, size + 1);
    }
}
