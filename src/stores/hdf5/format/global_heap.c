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
    heaps->last_address = heaps->kept_bytes = 0;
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

/* That of a collection and that of an object are equally long. */
static uint64_t prefix_size(const source *s)
{
    return 8 + s->file.length_size + padding_to_8(s->file.length_size);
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
    const uint64_t prefix = prefix_size(s);
    const size_t start = objects->size;
    uint64_t previous = 0;
    bool is_sorted = true;

    for (uint64_t offset = prefix, met = 0; offset + prefix <= size; met++) {
        cursor c;
        TRY(source_view(s, address + offset, prefix, WHAT, &c, err));
        const uint64_t index = cursor_u16(&c);
        cursor_skip(&c, 6);
        const uint64_t length = cursor_length(&c, &s->file);
        if (index == 0) /* the free space, which comes last */
            break;
        if (length > size - offset - prefix || met > UINT16_MAX)
            return error_damaged_at(err, WHAT, address, "an object lies outside it");
        const uint64_t object = index << OFFSET_BITS | offset;
        if (!buffer_append(objects, &object, sizeof object))
            return error_memory(err);
        is_sorted &= index > previous;
        previous = index;
        offset += prefix + length + padding_to_8(length);
    }
    if (!is_sorted)
        qsort(objects->bytes + start, (objects->size - start) / sizeof(uint64_t), sizeof(uint64_t),
              compare_objects);
    return TENLODE_OK;
}

static tenlode_status add_collection(source *s, global_heaps *heaps, uint64_t address,
                                     map_entry **entry, tenlode_error *err)
{
    cursor c;

    TRY(source_view(s, address, prefix_size(s), WHAT, &c, err));
    if (!cursor_magic(&c, HDF5_MAGIC_GLOBAL_HEAP) || cursor_u8(&c) != 1)
        return error_damaged_at(err, WHAT, address, "wrong signature");
    cursor_skip(&c, 3);
    const uint64_t size = cursor_length(&c, &s->file);
    TRY(extent_check(&s->file, address, size >> OFFSET_BITS ? UINT64_MAX : size, WHAT, err));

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

static tenlode_status find_object(source *s, global_heaps *heaps, uint64_t address, uint64_t index,
                                  uint64_t *offset, tenlode_error *err)
{
    if (heaps->last_address != address) {
        map_entry *entry = map_find(&heaps->collections, &address, sizeof address);
        if (!entry)
            TRY(add_collection(s, heaps, address, &entry, err));
        heaps->last_address = address;
        heaps->last_span = entry->value.number;
    }
    const size_t count = (uint32_t)heaps->last_span;
    const uint64_t key = index << OFFSET_BITS;
    const uint64_t *found = NULL;

    if (count && index && index <= UINT16_MAX) {
        const uint64_t *objects =
            (const uint64_t *)heaps->objects.bytes + (heaps->last_span >> COUNT_BITS);
        found = index <= count && compare_objects(&objects[index - 1], &key) == 0
                    ? &objects[index - 1]
                    : bsearch(&key, objects, count, sizeof key, compare_objects);
    }
    if (!found)
        return error_damaged_at(err, WHAT, address, "a string is missing from it");
    *offset = *found - key;
    return TENLODE_OK;
}

tenlode_status global_heap_text(source *s, global_heaps *heaps, const void *handle,
                                tenlode_text *text, tenlode_error *err)
{
    cursor c = cursor_over(handle, global_heap_handle_size(&s->file));
    const uint64_t length = cursor_u32(&c);
    const uint64_t address = cursor_address(&c, &s->file);
    const uint64_t index = cursor_u32(&c);
    const uint64_t prefix = prefix_size(s);
    uint64_t offset = 0;

    *text = (tenlode_text){"", 0};
    if (length == 0 && (address == 0 || address == HDF5_UNDEFINED))
        return TENLODE_OK;
    if (address == 0)
        return error_damaged(err, "a string of %" PRIu64 " bytes has no address", length);
    TRY(find_object(s, heaps, address, index, &offset, err));
    TRY(source_view(s, address + offset + 8, s->file.length_size, WHAT, &c, err));
    if (cursor_length(&c, &s->file) != length)
        return error_damaged_at(err, WHAT, address, "a string has the wrong length");
    if (length > TENLODE_MAX_STRING)
        return error_set(err, TENLODE_ERR_LIMIT, "a string of %" PRIu64 " bytes is too long",
                         length);
    TRY(source_view(s, address + offset + prefix, length, WHAT, &c, err));
    text->bytes = (const char *)c.next;
    text->size = strnlen(text->bytes, c.left);
    return TENLODE_OK;
}
