/* Allocation, and the list of free space that one writer leaves to the next. */
#include <stdlib.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/error.h"
#include "stores/hdf5/pager/state.h"

#define LIST_MAGIC "TNLDFREE"

enum { MAGIC_SIZE = 8, ENTRY_SIZE = 16, TRAILER_SIZE = 32 };

/* The list keeps the largest runs, so that opening a file costs the same whatever its past. */
#define MOST_LISTED 4096
#define SMALLEST_LISTED 32

/* The free bytes that are worth a list, and those that are worth a commit for its sake alone. */
#define WORTH_A_LIST 256
#define WORTH_A_COMMIT 4096

/* The runs, the count and the end. The last makes a list worthless anywhere but in its place. */
static uint64_t list_checksum(const uint8_t *list, size_t size)
{
    return log_hash(0, list, size - 16);
}

static bool is_sound(const uint8_t *list, size_t size, uint64_t start)
{
    uint64_t reached = HDF5_SIGNATURE_SIZE;

    for (size_t at = 0; at < size - TRAILER_SIZE; at += ENTRY_SIZE) {
        const uint64_t address = load_le(list + at, 8), length = load_le(list + at + 8, 8);
        if (address <= reached || address >= start || length == 0 || length > start - address)
            return false;
        reached = address + length;
    }
    return list_checksum(list, size) == load_le(list + size - 16, 8);
}

/* Leaves `list_size` 0 if the file does not end in a sound list. */
static tenlode_status read_list(pager *p, tenlode_error *err)
{
    const uint64_t base = pager_base(p), end = p->size - base;
    uint8_t trailer[TRAILER_SIZE];

    p->list_size = 0;
    if (!p->committed || end <= TRAILER_SIZE)
        return TENLODE_OK;
    TRY(pager_read(p, p->size - TRAILER_SIZE, trailer, sizeof trailer, err));
    const uint64_t count = load_le(trailer, 8), size = count * ENTRY_SIZE + TRAILER_SIZE;
    if (memcmp(trailer + 24, LIST_MAGIC, MAGIC_SIZE) != 0 || load_le(trailer + 8, 8) != end ||
        count > MOST_LISTED || size >= end)
        return TENLODE_OK;

    uint8_t *list = buffer_reuse(&p->old_run, size);
    if (!list)
        return error_memory(err);
    TRY(pager_read(p, p->size - size, list, (size_t)size, err));
    if (!is_sound(list, (size_t)size, end - size))
        return TENLODE_OK;
    for (const uint8_t *entry = list; entry < list + count * ENTRY_SIZE; entry += ENTRY_SIZE) {
        const free_run run = {base + load_le(entry, 8), load_le(entry + 8, 8)};
        TRY(free_space_add(&p->space, run, &p->size, err));
    }
    p->list_size = size;
    return TENLODE_OK;
}

/* The list is about to be out of date, so it must never be found again. */
static tenlode_status take_list(pager *p, tenlode_error *err)
{
    if (p->list == LIST_UNREAD)
        TRY(read_list(p, err));
    p->list = LIST_READ;
    if (!p->list_size)
        return TENLODE_OK;
    p->taken_list_end = p->size;
    TRY(pager_zero(p, p->size - MAGIC_SIZE, MAGIC_SIZE, err));
    return free_space_add(&p->space, (free_run){p->size - p->list_size, p->list_size}, &p->size,
                          err);
}

void space_wipe_cut_list(pager *p)
{
    static const uint8_t zeros[MAGIC_SIZE];
    const uint64_t end = p->taken_list_end;
    tenlode_error why;

    p->taken_list_end = 0;
    if (end >= p->size + MAGIC_SIZE && end <= p->tail.data_end && p->plan != PAGER_CLOSES)
        (void)pager_note(p, tail_write_data(&p->tail, end - MAGIC_SIZE, zeros, MAGIC_SIZE, &why),
                         &why);
}

static inline tenlode_status need_space(pager *p, tenlode_error *err)
{
    return p->list == LIST_READ ? TENLODE_OK : pager_note(p, take_list(p, err), err);
}

static tenlode_status grow(pager *p, uint64_t size, tenlode_error *err)
{
    if (size > (uint64_t)INT64_MAX - p->size)
        return error_set(err, TENLODE_ERR_LIMIT, "the file would have more than 2^63 bytes");
    p->size += size;
    return TENLODE_OK;
}

tenlode_status pager_allocate(pager *p, uint64_t size, uint64_t *offset, tenlode_error *err)
{
    TRY(need_space(p, err));
    if (p->space.total && size && free_space_take(&p->space, size, offset))
        return TENLODE_OK;
    *offset = p->size;
    return grow(p, size, err);
}

tenlode_status pager_extend(pager *p, uint64_t end, uint64_t more, bool *is_extended,
                            tenlode_error *err)
{
    TRY(need_space(p, err));
    *is_extended = end == p->size || more == 0 || free_space_take_at(&p->space, end, more);
    return end == p->size ? grow(p, more, err) : TENLODE_OK;
}

tenlode_status pager_release(pager *p, uint64_t offset, uint64_t size, tenlode_error *err)
{
    TRY(need_space(p, err));
    return pager_note(p, free_space_add(&p->space, (free_run){offset, size}, &p->size, err), err);
}

static int compare_sizes(const void *left, const void *right)
{
    const uint64_t a = ((const free_run *)left)->size, b = ((const free_run *)right)->size;
    return (a < b) - (a > b);
}

static int compare_offsets(const void *left, const void *right)
{
    const uint64_t a = ((const free_run *)left)->offset, b = ((const free_run *)right)->offset;
    return (a > b) - (a < b);
}

static tenlode_status write_list(pager *p, uint64_t base, tenlode_error *err)
{
    p->old_run.size = 0;
    if (!free_space_list(&p->space, &p->old_run) || !buffer_reserve(&p->old_run, TRAILER_SIZE))
        return error_memory(err);
    free_run *runs = (free_run *)p->old_run.bytes;
    size_t count = p->old_run.size / sizeof *runs;
    qsort(runs, count, sizeof *runs, compare_sizes);
    while (count > MOST_LISTED || (count && runs[count - 1].size < SMALLEST_LISTED))
        count--;
    if (count == 0)
        return TENLODE_OK;
    qsort(runs, count, sizeof *runs, compare_offsets);

    const size_t size = count * ENTRY_SIZE + TRAILER_SIZE;
    uint8_t *list = p->old_run.bytes, *trailer = list + count * ENTRY_SIZE;
    for (size_t i = 0; i < count; i++) {
        const free_run run = runs[i];
        store_le(list + i * ENTRY_SIZE, run.offset - base, 8);
        store_le(list + i * ENTRY_SIZE + 8, run.size, 8);
    }
    TRY(grow(p, size, err));
    store_le(trailer, count, 8);
    store_le(trailer + 8, p->size - base, 8);
    store_le(trailer + 16, list_checksum(list, size), 8);
    memcpy(trailer + 24, LIST_MAGIC, MAGIC_SIZE);
    p->list = LIST_WRITTEN;
    p->list_size = size;
    return pager_write(p, p->size - size, list, size, err);
}

/* A writer that commits often lists its space once more when it closes, not each time. */
tenlode_status pager_list_free_space(pager *p, uint64_t base, tenlode_error *err)
{
    if (p->list != LIST_READ || p->plan == PAGER_HANDS_OVER)
        return TENLODE_OK;
    p->list_size = 0;
    if (p->space.total < (pager_has_changes(p) ? WORTH_A_LIST : WORTH_A_COMMIT) ||
        (p->plan == PAGER_GOES_ON && (p->tail.beacon.commits > 0 || !pager_has_changes(p))))
        return TENLODE_OK;
    return pager_note(p, write_list(p, base, err), err);
}
