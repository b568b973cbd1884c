#include "stores/hdf5/format/short_links.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/pages.h"
#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/object_header.h"

/* So names that collide cost no more than others. The last slots need no wrapping either. */
#define MOST_PROBES 8

/* Links are entered this many at a time, so that their slots arrive from memory together. */
#define BATCH 32

typedef struct short_link {
    uint64_t object; /* 0 in a free slot */
    uint8_t name_size;
    char name[23];
} short_link;

static size_t size_for(uint32_t capacity)
{
    return ((size_t)capacity + MOST_PROBES) * sizeof(short_link);
}

static short_link *first_slot(const short_links *table, uint32_t hash)
{
    return table->slots + ((uint64_t)hash * table->capacity >> 32);
}

static bool make_room(short_links *table, uint32_t capacity, cache_budget *budget)
{
    const size_t size = size_for(capacity);
    void *slots = NULL;

    if (!budget || !cache_budget_take(budget, size))
        return false;
    if (posix_memalign(&slots, size < HUGE_PAGE ? 64 : HUGE_PAGE, size) != 0) {
        cache_budget_give_back(budget, size);
        return false;
    }
    pages_make_huge(slots, size);
    *table = (short_links){memset(slots, 0, size), capacity, budget};
    return true;
}

static void enter(short_link *slot, const short_link *link)
{
    for (const short_link *last = slot + MOST_PROBES - 1; slot->object && slot < last;)
        slot++;
    *slot = *link;
}

void short_links_fill(short_links *table, uint32_t count, cache_budget *budget, next_link *next,
                      void *context)
{
    short_link waiting[BATCH] = {0};
    short_link *slots[BATCH];
    store_link link;

    if (!make_room(table, count + count / 2, budget))
        return;
    for (size_t held = BATCH; held == BATCH;) {
        for (held = 0; held < BATCH && next(context, &link);) {
            const size_t size = (size_t)link.name.size;
            if (link.kind != TENLODE_LINK_HARD || size > sizeof waiting->name)
                continue;
            waiting[held].object = link.id;
            waiting[held].name_size = (uint8_t)size;
            copy_short(waiting[held].name, link.name.bytes, size);
            slots[held] = first_slot(table, hdf5_lookup3(link.name.bytes, size));
            __builtin_prefetch(slots[held++]);
        }
        for (size_t i = 0; i < held; i++)
            enter(slots[i], &waiting[i]);
    }
}

void short_links_free(short_links *table)
{
    if (table->slots)
        cache_budget_give_back(table->budget, size_for(table->capacity));
    free(table->slots);
    *table = (short_links){0};
}

uint64_t short_links_find(const short_links *table, uint32_t hash, tenlode_text name)
{
    if (!table->slots || name.size > sizeof table->slots->name)
        return 0;
    const short_link *slot = first_slot(table, hash);
    __builtin_prefetch(slot + 2);
    for (const short_link *end = slot + MOST_PROBES; slot < end && slot->object; slot++)
        if (text_equal((tenlode_text){slot->name, slot->name_size}, name))
            return slot->object;
    return 0;
}
