#include "stores/hdf5/format/heap_room.h"

#include "stores/hdf5/format/structure_write.h"

#define WHAT "free-space manager"

/* All but a single section describe blocks that do not exist yet. */
enum { SECTION_SINGLE, SECTION_FIRST_ROW, SECTION_ROW, SECTION_INDIRECT, SECTION_CLASSES };

/* libhdf5's choice of when a list of sections is made smaller, and larger. */
#define SHRINK_PERCENT 80
#define EXPAND_PERCENT 120

static uint64_t manager_size(const hdf5_extent *file)
{
    return 14 + 7 * file->length_size + file->offset_size;
}

/* Sections come in sets of one size. Returns whether the list is sound. */
static bool find_largest(cursor c, const fractal_heap *heap, uint64_t count, unsigned size_width,
                         heap_room *room)
{
    const unsigned count_width = width_for(count);

    while (count) {
        const uint64_t in_set = cursor_uint(&c, count_width), size = cursor_uint(&c, size_width);
        if (in_set == 0 || in_set > count)
            return false;
        for (uint64_t i = 0; i < in_set; i++) {
            const uint64_t offset = cursor_uint(&c, heap->offset_width);
            const unsigned class = cursor_u8(&c);
            if (class == SECTION_FIRST_ROW || class == SECTION_INDIRECT)
                cursor_skip(&c, heap->offset_width + 6);
            if (c.overrun || class >= SECTION_CLASSES)
                return false;
            if (class == SECTION_SINGLE && size > room->size) {
                room->offset = offset;
                room->size = size;
            }
        }
        count -= in_set;
    }
    return true;
}

tenlode_status heap_room_load(source *s, const fractal_heap *heap, heap_room *room,
                              tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    const uint64_t manager = heap->fields[HEAP_MANAGER];
    cursor c;

    *room = (heap_room){.list = HDF5_UNDEFINED};
    if (manager == HDF5_UNDEFINED)
        return TENLODE_OK;
    TRY(source_view_verified(s, manager, manager_size(file), HDF5_MAGIC_FREE_SPACE, WHAT, &c, err));
    const unsigned client = cursor_u8(&c);
    cursor_skip(&c, 2 * (uint64_t)file->length_size);
    const uint64_t count = cursor_length(&c, file);
    cursor_skip(&c, file->length_size + 6);
    const unsigned offset_bits = cursor_u16(&c), size_width = width_for(cursor_length(&c, file));
    room->list = cursor_address(&c, file);
    const uint64_t used = cursor_length(&c, file);
    room->list_size = cursor_length(&c, file);
    if (client != 0 || offset_bits != heap->offset_bits)
        return error_damaged_at(err, WHAT, manager, "belongs to something else");
    if (room->list == HDF5_UNDEFINED)
        return TENLODE_OK;
    TRY(extent_check(file, room->list, room->list_size, WHAT, err));
    if (count == 0)
        return TENLODE_OK;
    if (used > room->list_size || used < 5 + HDF5_CHECKSUM_SIZE)
        return error_damaged_at(err, WHAT, manager, "impossible sizes");
    TRY(source_view_verified(s, room->list, used - HDF5_CHECKSUM_SIZE, HDF5_MAGIC_FREE_SECTIONS,
                             WHAT, &c, err));
    if (cursor_address(&c, file) != manager || !find_largest(c, heap, count, size_width, room))
        return error_damaged_at(err, WHAT, manager, "its list of sections is damaged");
    return TENLODE_OK;
}

tenlode_status heap_room_store(source *s, fractal_heap *heap, heap_room *room, packer *p,
                               tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    const uint64_t largest = fractal_heap_largest_block(heap);
    const uint64_t list_size =
        7 + file->offset_size + width_for(largest) + heap->offset_width + HDF5_CHECKSUM_SIZE;
    uint64_t *manager = &heap->fields[HEAP_MANAGER];

    if (room->size == 0 || room->list_size != list_size) {
        TRY(source_release(s, room->list, room->list_size, err));
        room->list = HDF5_UNDEFINED;
        room->list_size = list_size;
    }
    if (room->size == 0) {
        TRY(source_release(s, *manager, manager_size(file) + HDF5_CHECKSUM_SIZE, err));
        *manager = HDF5_UNDEFINED;
        return TENLODE_OK;
    }
    if (*manager == HDF5_UNDEFINED)
        TRY(source_allocate(s, manager_size(file) + HDF5_CHECKSUM_SIZE, manager, err));
    structure_begin(p, HDF5_MAGIC_FREE_SECTIONS);
    pack_uint(p, *manager, file->offset_size);
    pack_uint(p, 1, 1);
    pack_uint(p, room->size, width_for(largest));
    pack_uint(p, room->offset, heap->offset_width);
    pack_uint(p, SECTION_SINGLE, 1);
    TRY(structure_write(s, &room->list, 0, p, err));

    /* The free bytes; the sections in all, in the list, and not in it. */
    const uint64_t totals[] = {room->size, 1, 1, 0};
    structure_begin(p, HDF5_MAGIC_FREE_SPACE);
    pack_uint(p, 0, 1);
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        pack_uint(p, totals[i], file->length_size);
    pack_uint(p, SECTION_CLASSES | SHRINK_PERCENT << 16, 4);
    pack_uint(p, EXPAND_PERCENT | heap->offset_bits << 16, 4);
    pack_uint(p, largest, file->length_size);
    pack_uint(p, room->list, file->offset_size);
    pack_uint(p, list_size, file->length_size);
    pack_uint(p, list_size, file->length_size);
    return structure_write(s, manager, 0, p, err);
}
