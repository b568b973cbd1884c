#include "stores/hdf5/format/global_heap.h"

#include <stdlib.h>

#define WHAT "global heap"

/* Past either of these, doubled as needed, all collections are forgotten. */
#define MOST_OBJECTS (1 << 19)
#define MOST_COLLECTIONS (1 << 14)
#define MOST_DOUBLINGS 12 /* which keeps the start of a span within its bits */

/*
 * An object is noted as one number: its index above its offset in the collection. The sorted
 * objects of one collection are a span: their start in `objects` above their count.
 */
#define OFFSET_BITS 48
#define COUNT_BITS 32

void global_heaps_free(global_heaps *heaps)
{
    map_free(&heaps->collections);
    buffer_free(&heaps->objects);
    arena_free(&heaps->lent);
    heaps->last_address = heaps->kept_bytes = heaps->next.address = 0;
}

/* To have forgotten more than the file holds is to go round in circles, so more is kept. */
static void make_room(global_heaps *heaps, uint64_t file_size)
{
    if (heaps->objects.size >> heaps->doublings <= MOST_OBJECTS * sizeof(uint64_t) &&
        heaps->collections.count >> heaps->doublings <= MOST_COLLECTIONS)
        return;
    heaps->forgotten_bytes += heaps->kept_bytes;
    if (heaps->forgotten_bytes > file_size && heaps->doublings < MOST_DOUBLINGS) {
        heaps->forgotten_bytes = 0;
        heaps->doublings++;
    } else {
        global_heaps_free(heaps);
    }
}

void global_heaps_forget(global_heaps *heaps, uint64_t address)
{
    heaps->next.address = 0;
    if (map_find(&heaps->collections, &address, sizeof address))
        global_heaps_free(heaps);
}

tenlode_status global_heap_size(source *s, uint64_t address, uint64_t *size, tenlode_error *err)
{
    cursor c;

    TRY(source_view(s, address, global_heap_head_size(&s->file), WHAT, &c, err));
    if (!cursor_magic(&c, HDF5_MAGIC_GLOBAL_HEAP) || cursor_u8(&c) != 1)
        return error_damaged_at(err, WHAT, address, "wrong signature");
    cursor_skip(&c, 3);
    *size = cursor_length(&c, &s->file);
    return extent_check(&s->file, address, *size >> OFFSET_BITS ? UINT64_MAX : *size, WHAT, err);
}

/* From the head of an object, which has room for 8 bytes whatever the width of a length. */
static inline uint64_t length_in(const uint8_t *head, const hdf5_extent *file)
{
    const uint64_t length = load_le(head + 8, 8);
    return file->length_size < 8 ? length & ~(UINT64_MAX << 8 * file->length_size) : length;
}

static inline tenlode_status read_entry(source *s, uint64_t address, uint64_t size, uint64_t offset,
                                        uint32_t *index, uint64_t *length, tenlode_error *err)
{
    const uint64_t head = global_heap_head_size(&s->file);
    cursor c;

    *index = 0;
    if (offset + head > size)
        return TENLODE_OK;
    TRY(source_view(s, address + offset, head, WHAT, &c, err));
    *index = (uint32_t)load_le(c.next, 2);
    *length = length_in(c.next, &s->file);
    if (*index && *length > size - offset - head)
        return error_damaged_at(err, WHAT, address, "an object lies outside it");
    return TENLODE_OK;
}

tenlode_status global_heap_entry(source *s, uint64_t address, uint64_t size, uint64_t offset,
                                 uint32_t *index, uint64_t *length, tenlode_error *err)
{
    return read_entry(s, address, size, offset, index, length, err);
}

static int compare_objects(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a >> OFFSET_BITS;
    const uint64_t right = *(const uint64_t *)b >> OFFSET_BITS;
    return (left > right) - (left < right);
}

static tenlode_status note_objects(source *s, uint64_t address, uint64_t size, buffer *objects,
                                   tenlode_error *err)
{
    const uint64_t head = global_heap_head_size(&s->file);
    const size_t start = objects->size;
    uint64_t previous = 0;
    bool is_sorted = true;

    const uint64_t most = min_u64(size / head, UINT16_MAX + 1);
    if (!buffer_reserve(objects, most * sizeof(uint64_t)))
        return error_memory(err);
    uint64_t *noted = (uint64_t *)(objects->bytes + start), met = 0;
    for (uint64_t offset = head;;) {
        uint32_t index = 0;
        uint64_t length = 0;
        TRY(read_entry(s, address, size, offset, &index, &length, err));
        if (index == 0)
            break;
        if (met == most)
            return error_damaged_at(err, WHAT, address, "an object lies outside it");
        noted[met++] = (uint64_t)index << OFFSET_BITS | offset;
        is_sorted &= index > previous;
        previous = index;
        offset += head + length + padding_to_8(length);
    }
    objects->size += (size_t)met * sizeof *noted;
    if (!is_sorted)
        qsort(objects->bytes + start, (objects->size - start) / sizeof(uint64_t), sizeof(uint64_t),
              compare_objects);
    return TENLODE_OK;
}

static tenlode_status add_collection(source *s, global_heaps *heaps, uint64_t address,
                                     map_entry **entry, tenlode_error *err)
{
    uint64_t size = 0;

    TRY(global_heap_size(s, address, &size, err));
    make_room(heaps, s->file.size);
    if (size > s->file.size - heaps->kept_bytes)
        return error_damaged_at(err, WHAT, address, "overlaps another");
    const uint64_t start = heaps->objects.size / sizeof(uint64_t);
    TRY(note_objects(s, address, size, &heaps->objects, err));
    *entry = map_insert(&heaps->collections, &address, sizeof address);
    if (!*entry)
        return error_memory(err);
    heaps->kept_bytes += size;
    (*entry)->value.number = start << COUNT_BITS | (heaps->objects.size / sizeof(uint64_t) - start);
    return TENLODE_OK;
}

static tenlode_status enter_collection(source *s, global_heaps *heaps, uint64_t address,
                                       tenlode_error *err)
{
    map_entry *entry = map_find(&heaps->collections, &address, sizeof address);
    if (!entry)
        TRY(add_collection(s, heaps, address, &entry, err));
    heaps->last_address = address;
    heaps->last_span = entry->value.number;
    return TENLODE_OK;
}

/* Where the bytes of an object are. Its id is not null. */
static inline tenlode_status find_object(source *s, global_heaps *heaps, heap_id id,
                                         const char *what, uint64_t *address, uint64_t *size,
                                         tenlode_error *err)
{
    if (heaps->last_address != id.address)
        TRY(enter_collection(s, heaps, id.address, err));
    const size_t count = (uint32_t)heaps->last_span;
    const uint64_t index = id.index, key = index << OFFSET_BITS;
    const uint64_t *found = NULL;

    if (count && index && index <= UINT16_MAX) {
        const uint64_t *objects =
            (const uint64_t *)heaps->objects.bytes + (heaps->last_span >> COUNT_BITS);
        found = index <= count && objects[index - 1] >> OFFSET_BITS == index
                    ? &objects[index - 1]
                    : bsearch(&key, objects, count, sizeof key, compare_objects);
    }
    if (!found)
        return error_damaged(err, WHAT " at address %" PRIu64 ": %s is missing from it", id.address,
                             what);
    cursor c;
    const uint64_t head = global_heap_head_size(&s->file);
    *address = id.address + (*found - key) + head;
    TRY(source_view(s, *address - head, head, WHAT, &c, err));
    *size = length_in(c.next, &s->file);
    return TENLODE_OK;
}

static inline tenlode_status view_object(source *s, uint64_t address, uint64_t size,
                                         const char *what, cursor *view, tenlode_error *err)
{
    if (size > TENLODE_MAX_STRING)
        return error_set(err, TENLODE_ERR_LIMIT, "%s of %" PRIu64 " bytes is too long", what, size);
    return source_view(s, address, size, WHAT, view, err);
}

tenlode_status global_heap_object(source *s, global_heaps *heaps, heap_id id, cursor *view,
                                  tenlode_error *err)
{
    uint64_t address = 0, size = 0;

    if (heap_id_is_null(id))
        return error_damaged(err, "an object of the " WHAT " has no address");
    TRY(find_object(s, heaps, id, "an object", &address, &size, err));
    return view_object(s, address, size, "an object", view, err);
}

__attribute__((noinline)) static tenlode_status search_items(source *s, global_heaps *heaps,
                                                             heap_id id, uint64_t claimed,
                                                             const char *what, cursor *view,
                                                             tenlode_error *err)
{
    uint64_t address = 0, size = 0;

    TRY(find_object(s, heaps, id, what, &address, &size, err));
    if (size != claimed)
        return error_damaged(err,
                             WHAT " at address %" PRIu64 ": %s has the wrong length: %" PRIu64
                                  " bytes, where %" PRIu64 " are stored",
                             id.address, what, claimed, size);
    heaps->next.index = id.index + 1;
    heaps->next_head = address + size + padding_to_8(size);
    return view_object(s, address, size, what, view, err);
}

static tenlode_status expect_first(source *s, global_heaps *heaps, uint64_t address,
                                   tenlode_error *err)
{
    uint64_t size = 0;

    TRY(global_heap_size(s, address, &size, err));
    heaps->next = (heap_id){address, 1};
    heaps->next_head = address + global_heap_head_size(&s->file);
    heaps->next_end = address + size;
    return TENLODE_OK;
}

tenlode_status global_heap_items(source *s, global_heaps *heaps, const void *handle,
                                 uint32_t item_size, const char *what, tenlode_sequence *items,
                                 tenlode_error *err)
{
    const uint64_t count = load_le(handle, 4), claimed = count * item_size;
    const uint64_t head = global_heap_head_size(&s->file);
    const heap_id id = heap_id_in(handle, &s->file);
    cursor c;

    if (heap_id_is_null(id)) {
        *items = (tenlode_sequence){"", 0};
        return count ? error_damaged(err, "%s of %" PRIu64 " bytes has no address", what, claimed)
                     : TENLODE_OK;
    }
    if (id.address != heaps->next.address)
        TRY(expect_first(s, heaps, id.address, err));
    if (id.index == heaps->next.index && claimed < HDF5_GLOBAL_HEAP_MIN_SIZE &&
        heaps->next_head + head + claimed <= heaps->next_end) {
        TRY(source_view(s, heaps->next_head, head + claimed, WHAT, &c, err));
        if (load_le(c.next, 2) == id.index && length_in(c.next, &s->file) == claimed) {
            heaps->next.index++;
            heaps->next_head += head + claimed + padding_to_8(claimed);
            *items = (tenlode_sequence){c.next + head, count};
            return TENLODE_OK;
        }
    }
    TRY(search_items(s, heaps, id, claimed, what, &c, err));
    *items = (tenlode_sequence){c.next, count};
    return TENLODE_OK;
}
