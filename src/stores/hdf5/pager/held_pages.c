#include "stores/hdf5/pager/held_pages.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"

/* What the allocator, the map and the list of numbers need for each page, rounded up. */
#define PAGE_OVERHEAD 128

static size_t count_in_memory(const held_pages *held)
{
    return held->numbers.size / sizeof(uint64_t);
}

static uint64_t number_at(const held_pages *held, size_t index)
{
    return ((const uint64_t *)held->numbers.bytes)[index];
}

uint64_t held_memory(const held_pages *held)
{
    return (uint64_t)count_in_memory(held) * (HELD_PAGE_SIZE + PAGE_OVERHEAD);
}

uint8_t *held_in_memory(const held_pages *held, uint64_t page)
{
    const map_entry *entry = map_find(&held->in_memory, &page, sizeof page);
    return entry ? entry->value.pointer : NULL;
}

bool held_is_spilled(const held_pages *held, uint64_t page)
{
    return page < held->spill_pages && (held->spilled[page / 64] >> page % 64 & 1);
}

tenlode_status held_add(held_pages *held, uint64_t page, const uint8_t *bytes, tenlode_error *err)
{
    map_entry *entry = map_insert(&held->in_memory, &page, sizeof page);
    uint8_t *copy = entry ? malloc(HELD_PAGE_SIZE) : NULL;
    if (!copy || !buffer_append(&held->numbers, &page, sizeof page)) {
        free(copy);
        return error_memory(err);
    }
    entry->value.pointer = memcpy(copy, bytes, HELD_PAGE_SIZE);
    return TENLODE_OK;
}

static void drop_memory(held_pages *held)
{
    for (size_t i = 0; i < count_in_memory(held); i++)
        free(held_in_memory(held, number_at(held, i)));
    map_free(&held->in_memory);
    held->in_memory = (map){0};
    held->numbers.size = 0;
}

static tenlode_status open_spill(held_pages *held, const char *folder, uint64_t page_count,
                                 tenlode_error *err)
{
    buffer name = {0};
    uint64_t *bits = calloc((size_t)ceil_div(page_count, 64), sizeof *bits);
    tenlode_status status;
    if (bits && buffer_printf(&name, "%s/.tenlode-spill", folder))
        status = staged_open(&held->spill, (const char *)name.bytes, false, err);
    else
        status = error_memory(err);
    buffer_free(&name);
    if (status != TENLODE_OK) {
        free(bits);
        return status;
    }
    held->spilled = bits;
    held->spill_pages = page_count;
    return TENLODE_OK;
}

tenlode_status held_spill(held_pages *held, const char *folder, uint64_t page_count,
                          tenlode_error *err)
{
    if (!held->spilled)
        TRY(open_spill(held, folder, page_count, err));
    for (size_t i = 0; i < count_in_memory(held); i++) {
        const uint64_t page = number_at(held, i);
        TRY(io_write(held->spill.fd, page * HELD_PAGE_SIZE, held_in_memory(held, page),
                     HELD_PAGE_SIZE, err));
        held->spilled[page / 64] |= UINT64_C(1) << page % 64;
    }
    drop_memory(held);
    return TENLODE_OK;
}

static int compare_numbers(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The first held page from `page` on, or UINT64_MAX. *index keeps our place in the numbers. */
static uint64_t next_page(const held_pages *held, uint64_t page, size_t *index)
{
    while (*index < count_in_memory(held) && number_at(held, *index) < page)
        ++*index;
    const uint64_t in_memory =
        *index < count_in_memory(held) ? number_at(held, *index) : UINT64_MAX;
    for (; page < min_u64(held->spill_pages, in_memory); page = (page | 63) + 1) {
        const uint64_t bits = held->spilled[page / 64] >> page % 64;
        if (bits)
            return min_u64(page + (uint64_t)__builtin_ctzll(bits), in_memory);
    }
    return in_memory;
}

tenlode_status held_visit(held_pages *held, size_t most, held_run_visitor *visit, void *context,
                          tenlode_error *err)
{
    if (held->numbers.size)
        qsort(held->numbers.bytes, count_in_memory(held), sizeof(uint64_t), compare_numbers);
    size_t index = 0;
    for (uint64_t next = next_page(held, 0, &index); next != UINT64_MAX;) {
        const uint64_t first = next;
        size_t pages = 0;
        do {
            next = next_page(held, first + ++pages, &index);
        } while (next == first + pages && (pages + 1) * HELD_PAGE_SIZE <= most);
        TRY(visit(context, first * HELD_PAGE_SIZE, pages * HELD_PAGE_SIZE, err));
    }
    return TENLODE_OK;
}

void held_free(held_pages *held)
{
    drop_memory(held);
    buffer_free(&held->numbers);
    if (held->spilled)
        staged_close(&held->spill);
    free(held->spilled);
    *held = (held_pages){0};
}
