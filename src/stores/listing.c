#include "stores/listing.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/keyed_sort.h"

typedef listing_slot slot;

static inline bool add_string(store_listing *listing, const char *text, size_t size)
{
    uint8_t *copy = buffer_extend(&listing->strings, (uint64_t)size + 1);
    if (!copy)
        return false;
    copy_short(copy, text, size);
    copy[size] = 0;
    return true;
}

tenlode_status listing_add_name(store_listing *listing, const char *name, size_t name_size,
                                uint64_t id, tenlode_error *err)
{
    if (name_size > TENLODE_MAX_PATH)
        return error_set(err, TENLODE_ERR_LIMIT, "a name of %zu bytes is past the limit",
                         name_size);
    const slot added = {id, listing->strings.size, (uint32_t)name_size, TENLODE_LINK_HARD};
    if (!add_string(listing, name, name_size) ||
        !buffer_append(&listing->slots, &added, sizeof added))
        return error_memory(err);
    listing->count++;
    return TENLODE_OK;
}

tenlode_status listing_add(store_listing *listing, const store_link *link, tenlode_error *err)
{
    const bool is_hard = link->kind == TENLODE_LINK_HARD;
    TRY(listing_add_name(listing, link->name.bytes, (size_t)link->name.size, is_hard ? link->id : 0,
                         err));
    if (is_hard)
        return TENLODE_OK;
    if (!add_string(listing, link->target.bytes, (size_t)link->target.size) ||
        !add_string(listing, link->target_file.bytes, (size_t)link->target_file.size)) {
        listing->count--;
        listing->slots.size -= sizeof(slot);
        return error_memory(err);
    }
    ((slot *)listing->slots.bytes)[listing->count - 1].kind = link->kind;
    return TENLODE_OK;
}

void listing_get(const store_listing *listing, size_t index, store_link *link)
{
    const slot *found = (const slot *)listing->slots.bytes + index;
    const char *name = (const char *)listing->strings.bytes + found->offset;
    *link = (store_link){.kind = found->kind, .id = found->id, .name = {name, found->name_size}};
    if (found->kind == TENLODE_LINK_HARD)
        return;
    const char *target = name + found->name_size + 1;
    link->target = (tenlode_text){target, strlen(target)};
    const char *file = target + link->target.size + 1;
    link->target_file = (tenlode_text){file, strlen(file)};
}

store_ids listing_ids(const store_listing *listing, size_t first)
{
    const slot *slots = (const slot *)listing->slots.bytes;
    return (store_ids){(const uint64_t *)(slots + first), sizeof *slots, listing->count - first};
}

void listing_drop(store_listing *listing, size_t first, const bool *is_dropped)
{
    slot *slots = (slot *)listing->slots.bytes;
    size_t kept = first;
    for (size_t i = first; i < listing->count; i++)
        if (!is_dropped[i - first])
            slots[kept++] = slots[i];
    listing->count = kept;
    listing->slots.size = kept * sizeof *slots;
}

bool listing_sort_by_id(store_listing *listing)
{
    const size_t count = listing->count;
    slot *slots = (slot *)listing->slots.bytes;
    keyed *order = malloc(2 * count * sizeof *order + 1);
    if (!order)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i] = (keyed){slots[i].id, i};
    keyed_sort(order, count, NULL);

    /* Each cycle of the permutation is followed once. */
    for (size_t start = 0; start < count; start++) {
        const slot displaced = slots[start];
        for (size_t at = start, from; (from = (size_t)order[at].value) != at; at = from) {
            slots[at] = from == start ? displaced : slots[from];
            order[at].value = at;
        }
    }
    free(order);
    return true;
}

static int by_name(const void *a, const void *b, void *strings)
{
    return strcmp((const char *)strings + ((const slot *)a)->offset,
                  (const char *)strings + ((const slot *)b)->offset);
}

typedef struct ordered_slot {
    uint64_t order;
    size_t place; /* as stored, which decides between equal orders, as it does in libhdf5 */
    slot slot;
} ordered_slot;

tenlode_status listing_set_order(store_listing *listing, uint64_t order, tenlode_error *err)
{
    const ordered_slot added = {order, listing->count,
                                ((const slot *)listing->slots.bytes)[listing->count - 1]};
    return buffer_append(&listing->orders, &added, sizeof added) ? TENLODE_OK : error_memory(err);
}

static int by_order(const void *a, const void *b)
{
    const ordered_slot *left = a, *right = b;
    if (left->order == right->order)
        return left->place < right->place ? -1 : left->place > right->place;
    return left->order < right->order ? -1 : 1;
}

void listing_sort(store_listing *listing)
{
    ordered_slot *ordered = (ordered_slot *)listing->orders.bytes;
    if (listing->count > 1 && listing->orders.size == listing->count * sizeof *ordered) {
        qsort(ordered, listing->count, sizeof *ordered, by_order);
        for (size_t i = 0; i < listing->count; i++)
            ((slot *)listing->slots.bytes)[i] = ordered[i].slot;
    } else if (listing->count > 1)
        qsort_r(listing->slots.bytes, listing->count, sizeof(slot), by_name,
                listing->strings.bytes);
}

void listing_clear(store_listing *listing)
{
    listing->slots.size = listing->strings.size = listing->orders.size = listing->count = 0;
}

void listing_free(store_listing *listing)
{
    buffer_free(&listing->slots);
    buffer_free(&listing->strings);
    buffer_free(&listing->resume);
    buffer_free(&listing->orders);
    *listing = (store_listing){0};
}
