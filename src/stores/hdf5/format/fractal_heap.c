#include "stores/hdf5/format/fractal_heap.h"

#include "stores/hdf5/format/btree2.h"
#include "stores/hdf5/format/checksum.h"

#define WHAT FRACTAL_WHAT
#define WHAT_BLOCK FRACTAL_WHAT_BLOCK
#define WHAT_HUGE FRACTAL_WHAT_HUGE

/* A direct block or a huge object. The last two fields are for a filtered heap. */
typedef struct heap_piece {
    uint64_t address;
    uint64_t size;
    uint64_t stored_size;
    uint32_t skip_mask;
} heap_piece;

typedef struct huge_search {
    const hdf5_extent *file;
    bool is_filtered;
    uint64_t id;
    heap_piece found;
} huge_search;

void fractal_heap_free(fractal_heap *heap)
{
    buffer_free(&heap->block_bytes);
    buffer_free(&heap->object);
    pipeline_scratch_free(&heap->scratch);
    stored_pipeline_free(&heap->pipeline);
}

static bool is_filtered(const fractal_heap *heap)
{
    return heap->pipeline.steps.count > 0;
}

/* Reads the doubling table, and returns whether it is sound. */
static bool decode_table(cursor *c, const hdf5_extent *file, fractal_heap *heap)
{
    const uint32_t columns = cursor_u16(c);
    const uint64_t first_block = cursor_length(c, file);
    const uint64_t largest_block = cursor_length(c, file);

    heap->offset_bits = cursor_u16(c);
    heap->start_rows = cursor_u16(c);
    heap->root = cursor_address(c, file);
    heap->root_rows = cursor_u16(c);
    heap->column_bits = floor_log2(columns);
    heap->first_block_bits = floor_log2(first_block);
    heap->direct_rows = floor_log2(largest_block) - heap->first_block_bits + 2;
    heap->offset_width = (heap->offset_bits + 7) / 8;
    heap->size_width =
        (uint32_t)min_u64((floor_log2(largest_block) + 7) / 8, width_for(heap->largest_managed));
    return is_power_of_two(columns) && is_power_of_two(first_block) &&
           is_power_of_two(largest_block) && first_block <= largest_block &&
           largest_block <= TENLODE_MAX_CHUNK && heap->id_size <= FRACTAL_ID_SIZE &&
           1 + heap->offset_width + heap->size_width <= heap->id_size &&
           heap->column_bits + heap->first_block_bits + heap->root_rows < 63;
}

tenlode_status fractal_heap_open(source *s, uint64_t address, fractal_heap *heap,
                                 tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    cursor c;

    if (address && heap->address == address)
        return TENLODE_OK;
    heap->address = heap->block_size = 0;
    TRY(source_view(s, address, 9, WHAT, &c, err));
    cursor_skip(&c, 7);
    const uint32_t filters_size = cursor_u16(&c);
    const uint32_t size =
        fractal_heap_header_size(file) + (filters_size ? file->length_size + 4 + filters_size : 0);
    TRY(source_view_verified(s, address, size, HDF5_MAGIC_FRACTAL_HEADER, WHAT, &c, err));

    heap->id_size = cursor_u16(&c);
    cursor_skip(&c, 2);
    heap->flags = cursor_u8(&c);
    heap->largest_managed = cursor_u32(&c);
    for (unsigned i = 0; i < HEAP_FIELDS; i++)
        heap->fields[i] =
            heap_field_is_address(i) ? cursor_address(&c, file) : cursor_length(&c, file);
    if (!decode_table(&c, file, heap))
        return error_damaged_at(err, WHAT, address, "impossible sizes");

    stored_pipeline_clear(&heap->pipeline);
    if (filters_size) {
        heap->root_stored_size = cursor_length(&c, file);
        heap->root_skip_mask = cursor_u32(&c);
        TRY(pipeline_message_decode(c, &heap->pipeline, err));
        TRY(stored_pipeline_check(&heap->pipeline, err));
    }
    heap->address = address;
    return TENLODE_OK;
}

/* Replaces `out` with the bytes of a piece, its filters undone. */
static tenlode_status load_piece(source *s, fractal_heap *heap, const heap_piece *piece,
                                 const char *what, buffer *out, tenlode_error *err)
{
    const uint8_t *bytes = NULL;
    cursor stored;

    out->size = 0;
    if (!is_filtered(heap))
        return source_append(s, piece->address, piece->size, what, out, err);
    if (piece->size > TENLODE_MAX_LINK_BLOCK)
        return error_set(err, TENLODE_ERR_LIMIT, "a filtered %s has more than %" PRIu64 " bytes",
                         what, TENLODE_MAX_LINK_BLOCK);
    TRY(source_view(s, piece->address, piece->stored_size, what, &stored, err));
    const tenlode_status status =
        pipeline_decode(&heap->pipeline.steps, piece->skip_mask, &heap->scratch, stored.next,
                        stored.left, NULL, (size_t)piece->size, &bytes, err);
    TRY(error_wrap(err, status, "%s at address %" PRIu64, what, piece->address));
    return buffer_append(out, bytes, (size_t)piece->size) ? TENLODE_OK : error_memory(err);
}

/* Its checksum covers all of it, with zeros in the checksum's own place. */
static tenlode_status verify_direct_block(source *s, fractal_heap *heap, const heap_piece *block,
                                          uint64_t offset, tenlode_error *err)
{
    TRY(load_piece(s, heap, block, WHAT_BLOCK, &heap->block_bytes, err));
    uint8_t *bytes = heap->block_bytes.bytes;
    cursor c = cursor_over(bytes, heap->block_bytes.size);

    if (!cursor_magic(&c, HDF5_MAGIC_FRACTAL_DIRECT) || cursor_u8(&c) != 0)
        return error_damaged_at(err, WHAT_BLOCK, block->address, "wrong signature");
    cursor_skip(&c, s->file.offset_size);
    const uint64_t stored_offset = cursor_uint(&c, heap->offset_width);
    const bool has_checksum = heap->flags & HEAP_BLOCKS_HAVE_CHECKSUMS;
    const uint32_t checksum = has_checksum ? cursor_u32(&c) : 0;
    if (c.overrun || stored_offset != offset)
        return error_damaged_at(err, WHAT_BLOCK, block->address, "is in the wrong place");
    if (has_checksum && HDF5_VERIFY_CHECKSUMS) {
        memset(bytes + fractal_heap_prefix_size(&s->file, heap), 0, HDF5_CHECKSUM_SIZE);
        if (hdf5_lookup3(bytes, heap->block_bytes.size) != checksum)
            return error_damaged_at(err, WHAT_BLOCK, block->address, "bad checksum");
    }
    return source_note_verified(s, block->address, block->size, err);
}

/*
 * Steps from the indirect block `block` of *rows rows, which starts at *start in the heap, to its
 * child that holds `offset`. A child has fewer rows than its parent, and a direct one has none.
 */
static tenlode_status step_down(source *s, const fractal_heap *heap, uint64_t offset,
                                heap_piece *block, uint32_t *rows, uint64_t *start,
                                tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    const heap_slot slot = fractal_heap_slot(heap, offset - *start);
    const bool is_direct = slot.row < heap->direct_rows;
    if (slot.row >= *rows || (!is_direct && slot.rows == 0))
        return error_damaged_at(err, WHAT, heap->address, "an object lies outside it");

    const uint64_t entry = slot.entry;
    const uint64_t direct_entries = min_u64(*rows, heap->direct_rows) << heap->column_bits;
    const uint32_t filter_fields = is_filtered(heap) ? file->length_size + 4 : 0;
    const uint64_t prefix = fractal_heap_prefix_size(&s->file, heap);
    const uint64_t size = prefix + ((uint64_t)*rows << heap->column_bits) * file->offset_size +
                          direct_entries * filter_fields;
    const uint64_t place =
        prefix + entry * file->offset_size + min_u64(entry, direct_entries) * filter_fields;
    cursor c;

    TRY(source_verify(s, block->address, size, HDF5_MAGIC_FRACTAL_INDIRECT, WHAT_BLOCK, err));
    TRY(source_view(s, block->address + place, file->offset_size + (is_direct ? filter_fields : 0),
                    WHAT_BLOCK, &c, err));
    block->address = cursor_address(&c, file);
    block->stored_size = cursor_length(&c, file);
    block->skip_mask = cursor_u32(&c);
    block->size = slot.size;
    *start += slot.offset;
    *rows = slot.rows;
    return TENLODE_OK;
}

static tenlode_status enter_block(source *s, fractal_heap *heap, uint64_t offset,
                                  tenlode_error *err)
{
    heap_piece block = {heap->root, UINT64_C(1) << heap->first_block_bits, heap->root_stored_size,
                        heap->root_skip_mask};
    uint64_t start = 0;

    heap->block_size = 0;
    for (uint32_t rows = heap->root_rows; rows;)
        TRY(step_down(s, heap, offset, &block, &rows, &start, err));
    if (is_filtered(heap) || !source_is_verified(s, block.address, block.size))
        TRY(verify_direct_block(s, heap, &block, start, err));
    heap->block_address = block.address;
    heap->block_offset = start;
    heap->block_size = block.size;
    return TENLODE_OK;
}

tenlode_status fractal_heap_view_managed(source *s, fractal_heap *heap, uint64_t offset,
                                         uint64_t size, cursor *object, tenlode_error *err)
{
    if (offset - heap->block_offset >= heap->block_size)
        TRY(enter_block(s, heap, offset, err));
    const uint64_t within = offset - heap->block_offset;
    if (within < fractal_heap_overhead(&s->file, heap) || within > heap->block_size ||
        size > heap->block_size - within)
        return error_damaged_at(err, WHAT, heap->address, "an object lies outside its block");
    if (!is_filtered(heap))
        return source_view(s, heap->block_address + within, size, WHAT_BLOCK, object, err);
    *object = cursor_over(heap->block_bytes.bytes + within, (size_t)size);
    return TENLODE_OK;
}

static uint64_t decode_huge_record(const huge_search *search, cursor record, heap_piece *piece)
{
    piece->address = cursor_address(&record, search->file);
    piece->size = piece->stored_size = cursor_length(&record, search->file);
    if (search->is_filtered) {
        piece->skip_mask = cursor_u32(&record);
        piece->size = cursor_length(&record, search->file);
    }
    return cursor_length(&record, search->file);
}

static bool is_huge_passed(void *context, cursor record)
{
    const huge_search *search = context;
    heap_piece piece;
    return decode_huge_record(search, record, &piece) < search->id;
}

static tenlode_status visit_huge(void *context, cursor record, bool *is_done, tenlode_error *err)
{
    huge_search *search = context;
    heap_piece piece = {0};

    (void)err;
    if (decode_huge_record(search, record, &piece) == search->id)
        search->found = piece;
    *is_done = true;
    return TENLODE_OK;
}

static tenlode_status view_huge(source *s, fractal_heap *heap, cursor id, uint64_t most,
                                cursor *object, tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    huge_search search = {file, is_filtered(heap), .found.address = HDF5_UNDEFINED};

    if (!search.is_filtered && id.left >= file->offset_size + file->length_size) {
        (void)decode_huge_record(&search, id, &search.found);
    } else {
        btree2 index;
        search.id = cursor_uint(&id, (unsigned)id.left);
        TRY(btree2_open(s, heap->fields[HEAP_HUGE_INDEX],
                        search.is_filtered ? HDF5_BTREE2_FILTERED_HUGE_OBJECTS
                                           : HDF5_BTREE2_HUGE_OBJECTS,
                        file->offset_size + 2 * file->length_size, &index, err));
        TRY(btree2_scan(s, &index, &(btree2_search){&search, is_huge_passed, visit_huge, false},
                        err));
    }
    if (search.found.address == HDF5_UNDEFINED)
        return error_damaged_at(err, WHAT, heap->address, "a huge object is missing");
    if (!search.is_filtered)
        return source_view(s, search.found.address, min_u64(search.found.size, most), WHAT_HUGE,
                           object, err);
    TRY(load_piece(s, heap, &search.found, WHAT_HUGE, &heap->object, err));
    *object = cursor_over(heap->object.bytes, heap->object.size);
    return TENLODE_OK;
}

tenlode_status fractal_heap_view(source *s, fractal_heap *heap, uint64_t id, uint64_t most,
                                 cursor *object, tenlode_error *err)
{
    const unsigned kind = fractal_id_kind(id);

    if (kind == FRACTAL_MANAGED)
        return fractal_heap_view_managed(s, heap, fractal_id_offset(heap, id),
                                         fractal_id_size(heap, id), object, err);

    uint8_t *bytes = buffer_reuse(&heap->object, FRACTAL_ID_SIZE);
    if (!bytes)
        return error_memory(err);
    store_le(bytes, id, FRACTAL_ID_SIZE);
    cursor rest = cursor_over(bytes + 1, heap->id_size - 1);
    if (kind == FRACTAL_HUGE)
        return view_huge(s, heap, rest, most, object, err);
    *object = cursor_part(&rest, (id & 15) + 1);
    if (kind != FRACTAL_TINY || rest.overrun)
        return error_damaged_at(err, WHAT, heap->address, "an object has an impossible id");
    return TENLODE_OK;
}
