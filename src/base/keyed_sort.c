#include "base/keyed_sort.h"

#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/checked.h"

#define FEW 32

/* Names are told apart 8 bytes at a time up to here, which bounds the recursion. */
#define DEEPEST 64

static void sort_few(keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const keyed moved = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].key > moved.key; at--)
            items[at] = items[at - 1];
        items[at] = moved;
    }
}

/* Turns the number of items of each digit into the place of the first. */
static inline void place_digits(size_t next[256])
{
    for (size_t digit = 0, total = 0; digit < 256; digit++) {
        total += next[digit];
        next[digit] = total - next[digit];
    }
}

static unsigned falling_digit(uint64_t number, unsigned byte)
{
    return (uint8_t) ~(number >> 8 * byte);
}

void sort_falling_in_place(uint64_t *numbers, size_t count, unsigned top, unsigned bottom)
{
    size_t next[256] = {0}, starts[257];

    for (size_t i = 0; i < count; i++)
        next[falling_digit(numbers[i], top)]++;
    place_digits(next);
    memcpy(starts, next, sizeof next);
    starts[256] = count;
    for (size_t digit = 0; digit < 256; digit++) {
        const size_t start = starts[digit], end = starts[digit + 1];
        while (next[digit] < end) {
            const uint64_t number = numbers[next[digit]];
            uint64_t *home = &numbers[next[falling_digit(number, top)]];
            numbers[next[digit]] = *home;
            *home = number;
            next[falling_digit(number, top)]++;
        }
        if (top > bottom && end - start > 1)
            sort_falling_in_place(numbers + start, end - start, top - 1, bottom);
    }
}

/* One stable pass for each byte in which the keys differ. */
void keyed_sort_by_key(keyed *items, keyed *spare, size_t count)
{
    keyed *from = items, *to = spare;
    uint64_t differing = 0;
    size_t falls = 0;

    if (count <= FEW) {
        sort_few(items, count);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        differing |= items[i].key ^ items[0].key;
        falls += items[i].key < items[i - 1].key;
    }
    for (unsigned shift = 0; falls && shift < 64; shift += 8) {
        if (!(differing >> shift & 0xff))
            continue;
        size_t next[256] = {0};
        for (size_t i = 0; i < count; i++)
            next[from[i].key >> shift & 0xff]++;
        place_digits(next);
        for (size_t i = 0; i < count; i++)
            to[next[from[i].key >> shift & 0xff]++] = from[i];
        to = from;
        from = from == items ? spare : items;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

static int by_name(const void *a, const void *b, void *context)
{
    const keyed_namer *namer = context;
    return compare_names(namer->name_of(namer->context, ((const keyed *)a)->value),
                         namer->name_of(namer->context, ((const keyed *)b)->value));
}

static uint64_t key_at(tenlode_text name, uint64_t depth)
{
    const char *rest = name.bytes + min_u64(depth, name.size);
    const unsigned size = (unsigned)min_u64(name.size - min_u64(depth, name.size), 8);
    uint64_t key = 0;

    if (size >= 4)
        return load_be(rest, 4) << 32 | load_be(rest + size - 4, 4) << (64 - 8 * size);
    for (unsigned i = 0; i < size; i++)
        key |= (uint64_t)(uint8_t)rest[i] << (56 - 8 * i);
    return key;
}

/* Sorts each run of equal keys, whose names agree in their first `depth` bytes. */
static void sort_ties(keyed *items, keyed *spare, size_t count, const keyed_namer *namer,
                      uint64_t depth)
{
    for (size_t start = 0, end = 1; start < count; start = end++) {
        const uint64_t key = items[start].key;
        while (end < count && items[end].key == key)
            end++;
        keyed *run = items + start;
        const size_t length = end - start;
        if (length == 1)
            continue;
        if (depth == DEEPEST) {
            qsort_r(run, length, sizeof *run, by_name, (void *)namer);
            continue;
        }
        for (size_t i = 0; i < length; i++)
            run[i].key = key_at(namer->name_of(namer->context, run[i].value), depth);
        keyed_sort_by_key(run, spare, length);
        sort_ties(run, spare, length, namer, depth + 8);
        for (size_t i = 0; i < length; i++)
            run[i].key = key;
    }
}

void keyed_sort(keyed *items, size_t count, const keyed_namer *namer)
{
    keyed_sort_by_key(items, items + count, count);
    if (namer)
        sort_ties(items, items + count, count, namer, 0);
}
