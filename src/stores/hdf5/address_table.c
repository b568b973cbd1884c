#include "stores/hdf5/address_table.h"

#include <stdlib.h>

typedef struct address_slot {
    uint64_t address;
    uint32_t index;
} address_slot;

static size_t home_of(const address_table *t, uint64_t address)
{
    return (size_t)(address * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (t->capacity - 1);
}

static address_slot *slot_for(const address_table *t, uint64_t address)
{
    size_t i = home_of(t, address);

    while (t->slots[i].address && t->slots[i].address != address)
        i = (i + 1) & (t->capacity - 1);
    return &t->slots[i];
}

uint32_t address_table_get(const address_table *t, uint64_t address)
{
    return t->count ? slot_for(t, address)->index : 0;
}

static bool grow(address_table *t)
{
    address_table grown = {.capacity = t->capacity ? 2 * t->capacity : 64, .count = t->count};

    if (!(grown.slots = calloc(grown.capacity, sizeof *grown.slots)))
        return false;
    for (size_t i = 0; i < t->capacity; i++)
        if (t->slots[i].address)
            *slot_for(&grown, t->slots[i].address) = t->slots[i];
    free(t->slots);
    *t = grown;
    return true;
}

bool address_table_put(address_table *t, uint64_t address, uint32_t index)
{
    if (t->count >= t->capacity / 2 && !grow(t))
        return false;
    *slot_for(t, address) = (address_slot){address, index};
    t->count++;
    return true;
}

/* Later entries of the run move into the hole, unless that lies before their home. */
void address_table_remove(address_table *t, uint64_t address)
{
    const size_t mask = t->capacity - 1;
    size_t hole = (size_t)(slot_for(t, address) - t->slots);

    for (size_t i = (hole + 1) & mask; t->slots[i].address; i = (i + 1) & mask) {
        if (((i - home_of(t, t->slots[i].address)) & mask) >= ((i - hole) & mask)) {
            t->slots[hole] = t->slots[i];
            hole = i;
        }
    }
    t->slots[hole] = (address_slot){0};
    t->count--;
}

void address_table_free(address_table *t)
{
    free(t->slots);
    *t = (address_table){0};
}
