#include "stores/hdf5/format/fractal_heap_edit.h"

#include "stores/hdf5/format/btree2_edit.h"
#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/structure_write.h"

/* A new heap. Its blocks stay small, as each change to one computes the checksum of all of it. */
#define COLUMN_BITS 2
#define FIRST_BLOCK_BITS 9
#define LARGEST_BLOCK_BITS 13
#define LARGEST_MANAGED 4096
#define ID_SIZE_WIDTH 2

/* Blocks that were just built are half full at worst, so they are never taken for waste. */
#define WASTE_FACTOR 3
#define LEAST_WASTE 16384

#define LARGEST_EDITED_BLOCK (1 << 20)

typedef struct huge_key {
    unsigned position, width;
    uint64_t value;
} huge_key;

void heap_editor_free(heap_editor *e)
{
    if (e->is_changed)
        e->heap->address = 0;
    buffer_free(&e->bytes.data);
    buffer_free(&e->scratch.data);
}

tenlode_status heap_edit_open(heap_editor *e, uint64_t address, uint32_t id_size,
                              tenlode_error *err)
{
    const hdf5_extent *file = &e->source->file;
    fractal_heap *heap = e->heap;

    TRY(fractal_heap_open(e->source, address, heap, err));
    if (heap->pipeline.steps.count)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "fractal heap with filters");
    const uint64_t largest = fractal_heap_largest_block(heap);
    const uint32_t row_bits = heap->column_bits + heap->first_block_bits;
    if (heap->id_size != id_size || heap->offset_bits < row_bits ||
        heap->root_rows > heap->offset_bits - row_bits + 1 ||
        (heap->root_rows && heap->root == HDF5_UNDEFINED))
        return error_damaged_at(err, FRACTAL_WHAT, address, "impossible sizes");
    if (heap->flags & HEAP_HUGE_IDS_WRAPPED || largest > LARGEST_EDITED_BLOCK ||
        heap->largest_managed + fractal_heap_overhead(file, heap) > largest ||
        (uint64_t)heap->largest_managed >> 8 * heap->size_width || heap->first_block_bits < 6 ||
        heap->direct_rows <= heap->column_bits || heap->column_bits > 8)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "fractal heap of unusual sizes");
    return TENLODE_OK;
}

static uint64_t header_size(const hdf5_extent *file)
{
    return fractal_heap_header_size(file) + HDF5_CHECKSUM_SIZE;
}

tenlode_status heap_edit_create(heap_editor *e, uint32_t id_size, tenlode_error *err)
{
    fractal_heap *heap = e->heap;

    memset(heap, 0, offsetof(fractal_heap, pipeline));
    stored_pipeline_clear(&heap->pipeline);
    heap->root = heap->fields[HEAP_HUGE_INDEX] = heap->fields[HEAP_MANAGER] = HDF5_UNDEFINED;
    heap->id_size = id_size;
    heap->flags = HEAP_BLOCKS_HAVE_CHECKSUMS;
    heap->largest_managed = LARGEST_MANAGED;
    heap->size_width = ID_SIZE_WIDTH;
    heap->offset_width = id_size - 1 - ID_SIZE_WIDTH;
    heap->offset_bits = 8 * heap->offset_width;
    heap->column_bits = COLUMN_BITS;
    heap->first_block_bits = FIRST_BLOCK_BITS;
    heap->direct_rows = LARGEST_BLOCK_BITS - FIRST_BLOCK_BITS + 2;
    heap->start_rows = 1;
    heap->block_size = 0;
    e->is_changed = true;
    return source_allocate(e->source, header_size(&e->source->file), &heap->address, err);
}

static tenlode_status write_header(heap_editor *e, tenlode_error *err)
{
    const hdf5_extent *file = &e->source->file;
    fractal_heap *heap = e->heap;
    packer *p = &e->scratch;

    structure_begin(p, HDF5_MAGIC_FRACTAL_HEADER);
    pack_uint(p, heap->id_size | (uint64_t)heap->flags << 32, 5);
    pack_uint(p, heap->largest_managed, 4);
    for (unsigned i = 0; i < HEAP_FIELDS; i++)
        pack_uint(p, heap->fields[i],
                  heap_field_is_address(i) ? file->offset_size : file->length_size);
    pack_uint(p, 1U << heap->column_bits, 2);
    pack_uint(p, UINT64_C(1) << heap->first_block_bits, file->length_size);
    pack_uint(p, fractal_heap_largest_block(heap), file->length_size);
    pack_uint(p, heap->offset_bits | heap->start_rows << 16, 4);
    pack_uint(p, heap->root, file->offset_size);
    pack_uint(p, heap->root_rows, 2);
    return structure_write(e->source, &heap->address, 0, p, err);
}

static tenlode_status write_held(heap_editor *e, tenlode_error *err)
{
    const size_t start = e->changed_start, end = e->changed_end;
    const size_t position = fractal_heap_prefix_size(&e->source->file, e->heap);
    uint8_t *bytes = e->bytes.data.bytes;

    e->changed_start = SIZE_MAX;
    e->changed_end = 0;
    if (start >= end)
        return TENLODE_OK;
    if (e->heap->flags & HEAP_BLOCKS_HAVE_CHECKSUMS) {
        store_le(bytes + position, 0, HDF5_CHECKSUM_SIZE);
        store_le(bytes + position, hdf5_lookup3(bytes, e->bytes.data.size), HDF5_CHECKSUM_SIZE);
        if (start)
            TRY(source_write(e->source, e->held.address + position, bytes + position,
                             HDF5_CHECKSUM_SIZE, err));
    }
    TRY(source_write(e->source, e->held.address + start, bytes + start, end - start, err));
    return source_note_verified(e->source, e->held.address, e->held.size, err);
}

static bool is_held(const heap_editor *e, uint64_t offset, uint64_t size)
{
    const uint64_t within = offset - e->held.offset;
    return within < e->held.size && size <= e->held.size - within &&
           within >= fractal_heap_overhead(&e->source->file, e->heap);
}

static tenlode_status write_managed(heap_editor *e, uint64_t offset, cursor object,
                                    tenlode_error *err)
{
    fractal_heap *heap = e->heap;

    if (!is_held(e, offset, object.left)) {
        cursor unused;
        TRY(write_held(e, err));
        TRY(fractal_heap_view_managed(e->source, heap, offset, object.left, &unused, err));
        e->held = (heap_block){heap->block_address, heap->block_offset, heap->block_size};
        pack_reset(&e->bytes);
        TRY(source_append(e->source, e->held.address, e->held.size, FRACTAL_WHAT_BLOCK,
                          &e->bytes.data, err));
    }
    const size_t within = (size_t)(offset - e->held.offset);
    memcpy(e->bytes.data.bytes + within, object.next, object.left);
    e->changed_start = (size_t)min_u64(e->changed_start, within);
    e->changed_end = (size_t)max_u64(e->changed_end, within + object.left);
    return TENLODE_OK;
}

tenlode_status heap_edit_view(heap_editor *e, uint64_t id, uint64_t most, cursor *object,
                              tenlode_error *err)
{
    const uint64_t offset = fractal_id_offset(e->heap, id), size = fractal_id_size(e->heap, id);

    if (fractal_id_kind(id) != FRACTAL_MANAGED || !is_held(e, offset, size))
        return fractal_heap_view(e->source, e->heap, id, most, object, err);
    *object = cursor_over(e->bytes.data.bytes + (offset - e->held.offset), (size_t)size);
    return TENLODE_OK;
}

/* Holds a new block that has `room` for an object of `size` bytes. */
static tenlode_status add_block(heap_editor *e, uint64_t size, heap_room *room, tenlode_error *err)
{
    const hdf5_extent *file = &e->source->file;

    TRY(write_held(e, err));
    TRY(heap_table_add(e->source, e->heap, size, &e->scratch, &e->held, err));
    heap_block_begin(&e->bytes, file, e->heap, HDF5_MAGIC_FRACTAL_DIRECT, e->held.offset);
    pack_zeros(&e->bytes, (size_t)e->held.size - e->bytes.data.size);
    e->changed_start = 0;
    e->changed_end = (size_t)e->held.size;
    room->offset = e->held.offset + fractal_heap_overhead(file, e->heap);
    room->size = e->held.size - fractal_heap_overhead(file, e->heap);
    return pack_status(&e->bytes, err);
}

static tenlode_status add_managed(heap_editor *e, cursor object, uint64_t *id, tenlode_error *err)
{
    fractal_heap *heap = e->heap;

    if (!e->has_room)
        TRY(heap_room_load(e->source, heap, &e->room, err));
    e->has_room = true;
    heap_room room = e->room;
    const bool fits = room.size >= object.left;
    if (!fits)
        TRY(add_block(e, object.left, &room, err));
    TRY(write_managed(e, room.offset, object, err));
    *id = (room.offset | (uint64_t)object.left << 8 * heap->offset_width) << 8;
    room.offset += object.left;
    room.size -= object.left;
    if (fits || room.size > e->room.size)
        e->room = room;
    heap->fields[HEAP_FREE] -= object.left;
    heap->fields[HEAP_MANAGED_COUNT]++;
    return TENLODE_OK;
}

/* Where an id has room for an address and a size, it holds those and no number. */
static bool has_direct_ids(const heap_editor *e)
{
    return e->heap->id_size > e->source->file.offset_size + e->source->file.length_size;
}

static tenlode_status open_huge_index(heap_editor *e, btree2 *index, tenlode_error *err)
{
    const hdf5_extent *file = &e->source->file;
    const bool is_direct = has_direct_ids(e);
    const unsigned type = is_direct ? HDF5_BTREE2_DIRECT_HUGE_OBJECTS : HDF5_BTREE2_HUGE_OBJECTS;
    const uint32_t size = file->offset_size + (is_direct ? 1 : 2) * file->length_size;
    uint64_t *address = &e->heap->fields[HEAP_HUGE_INDEX];

    if (*address != HDF5_UNDEFINED)
        return btree2_open_to_edit(e->source, *address, type, size, index, err);
    TRY(btree2_create(e->source, type, BTREE2_USUAL_NODE, size, NULL, 0, index, err));
    *address = index->address;
    return TENLODE_OK;
}

static tenlode_status compare_huge(void *context, const uint8_t *record, int *order,
                                   tenlode_error *err)
{
    const huge_key *key = context;
    const uint64_t value = load_le(record + key->position, key->width);

    (void)err;
    *order = (value > key->value) - (value < key->value);
    return TENLODE_OK;
}

/* Adds a `record`, or removes that of `id` into `old`. */
static tenlode_status change_huge(heap_editor *e, uint64_t id, const uint8_t *record, uint8_t *old,
                                  tenlode_error *err)
{
    const hdf5_extent *file = &e->source->file;
    huge_key key = {file->offset_size + file->length_size, file->length_size, id >> 8};
    bool found = false;
    btree2 index;

    if (has_direct_ids(e))
        key = (huge_key){0, file->offset_size, (id >> 8) % (UINT64_C(1) << 8 * file->offset_size)};
    TRY(open_huge_index(e, &index, err));
    TRY(btree2_change(e->source, &index, (btree2_key){compare_huge, &key}, record, old, &found,
                      err));
    if (found == (record != NULL))
        return error_damaged_at(err, FRACTAL_WHAT, e->heap->address,
                                found ? "a huge object has a later id than the last"
                                      : "a huge object is missing");
    if (index.records)
        return TENLODE_OK;

    /* libhdf5 deletes an empty index when it closes the heap, and fails if it may only read. */
    e->heap->fields[HEAP_HUGE_INDEX] = HDF5_UNDEFINED;
    e->heap->fields[HEAP_LAST_HUGE_ID] = 0;
    return btree2_release(e->source, &index, err);
}

static tenlode_status add_huge(heap_editor *e, cursor object, uint64_t *id, tenlode_error *err)
{
    const hdf5_extent *file = &e->source->file;
    uint64_t *fields = e->heap->fields, address = 0;
    uint8_t record[3 * 8];

    TRY(source_add(e->source, object.next, object.left, &address, err));
    const uint64_t number = has_direct_ids(e)
                                ? address | (uint64_t)object.left << 8 * file->offset_size
                                : ++fields[HEAP_LAST_HUGE_ID];
    if (number >> 8 * (e->heap->id_size - 1))
        return error_set(err, TENLODE_ERR_LIMIT, "a heap of links or attributes is full");
    *id = number << 8 | FRACTAL_HUGE << 4;
    store_le(record, address, 8);
    store_le(record + file->offset_size, object.left, 8);
    store_le(record + file->offset_size + file->length_size, number, 8);
    fields[HEAP_HUGE_SIZE] += object.left;
    fields[HEAP_HUGE_COUNT]++;
    return change_huge(e, *id, record, NULL, err);
}

static tenlode_status release_huge(void *context, cursor record, bool *is_done, tenlode_error *err)
{
    heap_editor *e = context;
    const uint64_t address = cursor_address(&record, &e->source->file);
    const uint64_t size = cursor_length(&record, &e->source->file);

    *is_done = false;
    TRY(extent_check(&e->source->file, address, size, FRACTAL_WHAT_HUGE, err));
    e->heap->fields[HEAP_HUGE_SIZE] -= size;
    e->heap->fields[HEAP_HUGE_COUNT]--;
    return source_release(e->source, address, size, err);
}

tenlode_status heap_edit_add(heap_editor *e, cursor object, uint64_t *id, tenlode_error *err)
{
    e->is_changed = true;
    return (object.left > e->heap->largest_managed ? add_huge : add_managed)(e, object, id, err);
}

tenlode_status heap_edit_remove(heap_editor *e, uint64_t id, tenlode_error *err)
{
    uint64_t *fields = e->heap->fields;
    uint8_t record[3 * 8];
    bool unused;

    e->is_changed = true;
    if (fractal_id_kind(id) == FRACTAL_HUGE) {
        TRY(change_huge(e, id, NULL, record, err));
        return release_huge(e, cursor_over(record, sizeof record), &unused, err);
    }
    if (fractal_id_kind(id) == FRACTAL_MANAGED) {
        fields[HEAP_FREE] += fractal_id_size(e->heap, id);
        fields[HEAP_MANAGED_COUNT]--;
    } else {
        fields[HEAP_TINY_SIZE] -= (id & 15) + 1;
        fields[HEAP_TINY_COUNT]--;
    }
    return TENLODE_OK;
}

tenlode_status heap_edit_overwrite(heap_editor *e, uint64_t id, cursor object, tenlode_error *err)
{
    return write_managed(e, fractal_id_offset(e->heap, id), object, err);
}

bool heap_edit_is_wasteful(const heap_editor *e)
{
    const uint64_t *fields = e->heap->fields;
    const uint64_t capacity = heap_table_capacity(&e->source->file, e->heap);
    const uint64_t used = capacity - min_u64(fields[HEAP_FREE], capacity);

    return fields[HEAP_ALLOCATED] > WASTE_FACTOR * used + fields[HEAP_HUGE_SIZE] + LEAST_WASTE;
}

tenlode_status heap_edit_flush(heap_editor *e, tenlode_error *err)
{
    TRY(write_held(e, err));
    if (e->has_room)
        TRY(heap_room_store(e->source, e->heap, &e->room, &e->scratch, err));
    if (e->is_changed)
        TRY(write_header(e, err));
    e->is_changed = e->has_room = false;
    return TENLODE_OK;
}

tenlode_status heap_edit_release(heap_editor *e, tenlode_error *err)
{
    source *s = e->source;
    fractal_heap *heap = e->heap;
    btree2 index;

    e->is_changed = true;
    if (heap->fields[HEAP_HUGE_INDEX] != HDF5_UNDEFINED) {
        TRY(open_huge_index(e, &index, err));
        TRY(btree2_scan(s, &index, &(btree2_search){e, NULL, release_huge, false}, err));
        TRY(btree2_release(s, &index, err));
    }
    TRY(heap_room_load(s, heap, &e->room, err));
    e->room.size = 0;
    TRY(heap_room_store(s, heap, &e->room, &e->scratch, err));
    TRY(heap_table_release(s, heap, err));
    TRY(source_release(s, heap->address, header_size(&s->file), err));
    heap->address = e->held.size = 0;
    e->is_changed = e->has_room = false;
    return TENLODE_OK;
}
