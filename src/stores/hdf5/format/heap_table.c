#include "stores/hdf5/format/heap_table.h"

#include "stores/hdf5/format/structure_write.h"

/* An indirect block, which need not exist yet. */
typedef struct table {
    uint64_t address;
    uint64_t offset;
    uint32_t rows;
} table;

static uint32_t row_bits(const fractal_heap *heap)
{
    return heap->column_bits + heap->first_block_bits;
}

/* The part of the heap's offsets that `rows` rows cover. */
static uint64_t span_of(const fractal_heap *heap, uint32_t rows)
{
    return UINT64_C(1) << (rows ? row_bits(heap) + rows - 1 : heap->first_block_bits);
}

static uint64_t entry_position(const hdf5_extent *file, const fractal_heap *heap, uint64_t entry)
{
    return fractal_heap_prefix_size(file, heap) + entry * file->offset_size;
}

/* Without its checksum. */
static uint64_t table_size(const hdf5_extent *file, const fractal_heap *heap, uint32_t rows)
{
    return entry_position(file, heap, (uint64_t)rows << heap->column_bits);
}

uint64_t heap_table_capacity(const hdf5_extent *file, const fractal_heap *heap)
{
    uint64_t blocks[64] = {0}; /* the direct ones below a table of that many rows */

    if (heap->root == HDF5_UNDEFINED)
        return 0;
    for (uint32_t row = 0; row < heap->root_rows; row++) {
        const uint64_t in_entry = row < heap->direct_rows ? 1 : blocks[row - heap->column_bits];
        blocks[row + 1] = blocks[row] + (in_entry << heap->column_bits);
    }
    return span_of(heap, heap->root_rows) -
           max_u64(blocks[heap->root_rows], 1) * fractal_heap_overhead(file, heap);
}

void heap_block_begin(packer *p, const hdf5_extent *file, const fractal_heap *heap,
                      const char *magic, uint64_t offset)
{
    structure_begin(p, magic);
    pack_uint(p, heap->address, file->offset_size);
    pack_uint(p, offset, heap->offset_width);
}

/* Makes `p` the image of a table that is to have `rows` rows. */
static tenlode_status load_table(source *s, const fractal_heap *heap, table t, uint32_t rows,
                                 packer *p, tenlode_error *err)
{
    const uint64_t size = table_size(&s->file, heap, t.rows);

    if (t.address == HDF5_UNDEFINED) {
        heap_block_begin(p, &s->file, heap, HDF5_MAGIC_FRACTAL_INDIRECT, t.offset);
    } else {
        pack_reset(p);
        TRY(source_verify(s, t.address, size, HDF5_MAGIC_FRACTAL_INDIRECT, FRACTAL_WHAT_BLOCK,
                          err));
        TRY(source_append(s, t.address, size, FRACTAL_WHAT_BLOCK, &p->data, err));
    }
    while (!p->failed && p->data.size < table_size(&s->file, heap, rows))
        pack_uint(p, HDF5_UNDEFINED, s->file.offset_size);
    return pack_status(p, err);
}

/* Moves the root to an indirect block whose rows reach `offset`. */
static tenlode_status grow_root(source *s, fractal_heap *heap, uint64_t offset, packer *p,
                                tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    const uint32_t old_rows = heap->root_rows, most = heap->offset_bits - row_bits(heap) + 1;
    const table old = {old_rows ? heap->root : HDF5_UNDEFINED, 0, old_rows};
    uint32_t rows = heap->start_rows ? (uint32_t)max_u64(old_rows, 1) : most;

    while (rows < most && offset >= span_of(heap, rows))
        rows = (uint32_t)min_u64(2 * (uint64_t)rows, most);
    if (offset >= span_of(heap, rows))
        return error_set(err, TENLODE_ERR_LIMIT, "a heap of links or attributes is full");
    TRY(load_table(s, heap, old, rows, p, err));
    if (old_rows == 0)
        store_le(p->data.bytes + entry_position(file, heap, 0), heap->root, file->offset_size);
    TRY(source_release(s, old.address, table_size(file, heap, old_rows) + HDF5_CHECKSUM_SIZE, err));
    heap->root = HDF5_UNDEFINED;
    heap->root_rows = rows;
    return structure_write(s, &heap->root, 0, p, err);
}

/* Enters `block` in `t`, or below it. A table that is new gets its address. */
static tenlode_status link_block(source *s, const fractal_heap *heap, table *t,
                                 const heap_block *block, packer *p, tenlode_error *err)
{
    const heap_slot slot = fractal_heap_slot(heap, block->offset - t->offset);
    const uint64_t position = entry_position(&s->file, heap, slot.entry);
    table child = {HDF5_UNDEFINED, t->offset + slot.offset, slot.rows};

    if (t->address != HDF5_UNDEFINED)
        TRY(source_address(s, t->address + position, FRACTAL_WHAT_BLOCK, &child.address, err));
    const bool was_there = child.address != HDF5_UNDEFINED;
    TRY(load_table(s, heap, *t, t->rows, p, err));
    if (slot.rows) {
        TRY(link_block(s, heap, &child, block, p, err));
        if (was_there)
            return TENLODE_OK;
        TRY(load_table(s, heap, *t, t->rows, p, err));
    } else if (was_there) {
        return error_damaged_at(err, FRACTAL_WHAT, heap->address, "has blocks past its end");
    }
    store_le(p->data.bytes + position, slot.rows ? child.address : block->address,
             s->file.offset_size);
    return structure_write(s, &t->address, 0, p, err);
}

/* The direct block that `offset` falls in. */
static heap_block block_at(const fractal_heap *heap, uint64_t offset)
{
    for (uint64_t start = 0;;) {
        const heap_slot slot = fractal_heap_slot(heap, offset - start);
        start += slot.offset;
        if (!slot.rows)
            return (heap_block){HDF5_UNDEFINED, start, slot.size};
    }
}

tenlode_status heap_table_add(source *s, fractal_heap *heap, uint64_t size, packer *p,
                              heap_block *block, tenlode_error *err)
{
    const uint64_t old_capacity = heap_table_capacity(&s->file, heap);
    const uint64_t next = heap->root_rows                ? heap->fields[HEAP_NEXT_BLOCK]
                          : heap->root == HDF5_UNDEFINED ? 0
                                                         : span_of(heap, 0);

    if (next > span_of(heap, heap->root_rows))
        return error_damaged_at(err, FRACTAL_WHAT, heap->address, "impossible sizes");
    *block = block_at(heap, next);
    while (block->size < size + fractal_heap_overhead(&s->file, heap))
        *block = block_at(heap, block->offset + block->size);
    TRY(source_allocate(s, block->size, &block->address, err));
    if (block->offset == 0 && heap->root_rows == 0) {
        heap->root = block->address;
    } else {
        if (heap->root_rows == 0 || block->offset >= span_of(heap, heap->root_rows))
            TRY(grow_root(s, heap, block->offset, p, err));
        TRY(link_block(s, heap, &(table){heap->root, 0, heap->root_rows}, block, p, err));
        heap->fields[HEAP_NEXT_BLOCK] = block->offset + block->size;
    }
    heap->fields[HEAP_SPAN] = span_of(heap, heap->root_rows);
    heap->fields[HEAP_ALLOCATED] += block->size;
    heap->fields[HEAP_FREE] += heap_table_capacity(&s->file, heap) - old_capacity;
    return TENLODE_OK;
}

static tenlode_status release_block(source *s, const fractal_heap *heap, uint64_t address,
                                    uint32_t rows, uint64_t size, uint64_t *budget,
                                    tenlode_error *err)
{
    cursor c;

    if (address == HDF5_UNDEFINED)
        return TENLODE_OK;
    if (rows) {
        size = table_size(&s->file, heap, rows);
        TRY(source_verify(s, address, size, HDF5_MAGIC_FRACTAL_INDIRECT, FRACTAL_WHAT_BLOCK, err));
        size += HDF5_CHECKSUM_SIZE;
    } else {
        TRY(source_view(s, address, HDF5_MAGIC_SIZE, FRACTAL_WHAT_BLOCK, &c, err));
        if (!cursor_magic(&c, HDF5_MAGIC_FRACTAL_DIRECT))
            return error_damaged_at(err, FRACTAL_WHAT_BLOCK, address, "wrong signature");
    }
    TRY(budget_spend(budget, size, FRACTAL_WHAT_BLOCK, address, err));
    for (uint64_t within = 0; rows && within < span_of(heap, rows);) {
        const heap_slot slot = fractal_heap_slot(heap, within);
        uint64_t child = 0;
        TRY(source_address(s, address + entry_position(&s->file, heap, slot.entry),
                           FRACTAL_WHAT_BLOCK, &child, err));
        TRY(release_block(s, heap, child, slot.rows, slot.size, budget, err));
        within += slot.size;
    }
    return source_release(s, address, size, err);
}

tenlode_status heap_table_release(source *s, const fractal_heap *heap, tenlode_error *err)
{
    uint64_t budget = s->file.size;
    return release_block(s, heap, heap->root, heap->root_rows, span_of(heap, 0), &budget, err);
}
