#include "stores/hdf5/format/btree2.h"

#define WHAT_HEADER "B-tree header"

/* That of a filtered chunk with the widest address and size, and the most axes. */
#define LARGEST_RECORD (32 + 32 + 4 + 8 * TENLODE_MAX_RANK)

/* A leaf up to this size is copied at once, when all records are wanted. */
#define WHOLE_LEAF 2048

typedef struct tree_pass {
    source *source;
    const btree2 *tree;
    const btree2_search *search;
    uint64_t budget;
    bool is_done;
    uint64_t last_leaf;
} tree_pass;

/* The widths of the counts beside a child's address follow from how many records could fit. */
bool btree2_settle(btree2 *tree, const hdf5_extent *file)
{
    uint64_t most_below = (tree->node_size - BTREE2_NODE_OVERHEAD) / tree->record_size;

    tree->count_width = width_for(most_below);
    tree->pointer_sizes[0] = 0;
    for (uint32_t depth = 1; depth <= tree->depth; depth++) {
        const uint32_t pointer =
            file->offset_size + tree->count_width + (depth > 1 ? width_for(most_below) : 0);
        if (tree->node_size < BTREE2_NODE_OVERHEAD + pointer)
            return false;
        const uint64_t most =
            (tree->node_size - BTREE2_NODE_OVERHEAD - pointer) / (tree->record_size + pointer);
        tree->pointer_sizes[depth] = (uint8_t)pointer;
        most_below = (most + 1) * most_below + most;
    }
    return true;
}

tenlode_status btree2_open(source *s, uint64_t address, unsigned type, uint32_t least_record_size,
                           btree2 *tree, tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    cursor c;

    TRY(source_view_verified(s, address, btree2_header_size(file), HDF5_MAGIC_BTREE2_HEADER,
                             WHAT_HEADER, &c, err));
    tree->address = address;
    tree->type = cursor_u8(&c);
    tree->node_size = cursor_u32(&c);
    tree->record_size = cursor_u16(&c);
    tree->depth = cursor_u16(&c);
    tree->split_percent = (uint8_t)min_u64(cursor_u8(&c), 100);
    tree->merge_percent = cursor_u8(&c);
    tree->root = cursor_address(&c, file);
    tree->root_records = cursor_u16(&c);
    tree->records = cursor_length(&c, file);
    if (tree->type != type)
        return error_damaged_at(err, WHAT_HEADER, address, "indexes the wrong kind of record");
    if (tree->record_size == 0 || tree->record_size < least_record_size ||
        tree->record_size > LARGEST_RECORD || tree->node_size < BTREE2_NODE_OVERHEAD ||
        tree->depth > BTREE2_MAX_DEPTH || tree->records > file->size / tree->record_size ||
        !btree2_settle(tree, file))
        return error_damaged_at(err, WHAT_HEADER, address, "impossible sizes");
    return TENLODE_OK;
}

/* Moves *index on to the first of `count` records that is not passed, or to `count`. */
static tenlode_status skip_passed(tree_pass *pass, uint64_t records, uint64_t count,
                                  uint64_t *index, tenlode_error *err)
{
    const btree2_search *search = pass->search;
    const uint32_t size = pass->tree->record_size;

    /* After a record that was wanted, the next one is the best guess. */
    uint64_t probe = *index ? *index : count / 2;
    for (uint64_t high = count; search->is_passed && *index < high; probe = (*index + high) / 2) {
        cursor record;
        TRY(source_view(pass->source, records + probe * size, size, BTREE2_WHAT, &record, err));
        if (search->is_passed(search->context, record))
            *index = probe + 1;
        else
            high = probe;
    }
    return TENLODE_OK;
}

static tenlode_status visit_record(tree_pass *pass, uint64_t address, tenlode_error *err)
{
    uint8_t copy[LARGEST_RECORD];
    cursor record;

    TRY(source_view(pass->source, address, pass->tree->record_size, BTREE2_WHAT, &record, err));
    record.next = memcpy(copy, record.next, record.left);
    return pass->search->visit(pass->search->context, record, &pass->is_done, err);
}

static tenlode_status visit_leaf(tree_pass *pass, uint64_t records, uint64_t count,
                                 tenlode_error *err)
{
    const uint32_t size = pass->tree->record_size;
    uint8_t copy[WHOLE_LEAF];
    cursor c;

    TRY(source_view(pass->source, records, count * size, BTREE2_WHAT, &c, err));
    c.next = memcpy(copy, c.next, c.left);
    while (c.left && !pass->is_done)
        TRY(pass->search->visit(pass->search->context, cursor_part(&c, size), &pass->is_done, err));
    return TENLODE_OK;
}

/*
 * The leaves of a large tree that grew bit by bit lie all over the file. Each would bring a whole
 * block into the cache for nothing.
 */
static bool is_stray(tree_pass *pass, uint64_t address)
{
    const uint64_t last = pass->last_leaf;

    pass->last_leaf = address;
    return pass->search->is_rare && pass->tree->depth > 1 && pass->tree->node_size <= WHOLE_LEAF &&
           max_u64(address, last) - min_u64(address, last) > BLOCK_SIZE &&
           !block_cache_find(&pass->source->cache, address / BLOCK_SIZE);
}

/* Leaves any fault to be named by the usual way, and *is_read false. */
static tenlode_status scan_stray_leaf(tree_pass *pass, uint64_t address, uint64_t count,
                                      bool *is_read, tenlode_error *err)
{
    const hdf5_extent *file = &pass->source->file;
    const btree2_search *search = pass->search;
    const size_t size = BTREE2_NODE_PREFIX + (size_t)count * pass->tree->record_size;
    uint8_t copy[WHOLE_LEAF];

    if (size + HDF5_CHECKSUM_SIZE > pass->tree->node_size || address > file->size ||
        size + HDF5_CHECKSUM_SIZE > file->size - address)
        return TENLODE_OK;
    TRY(extent_read(file, address, copy, size + HDF5_CHECKSUM_SIZE, err));
    *is_read = memcmp(copy, HDF5_MAGIC_BTREE2_LEAF, HDF5_MAGIC_SIZE) == 0 &&
               copy[HDF5_MAGIC_SIZE] == 0 && checksum_follows(copy, size);
    if (!*is_read)
        return TENLODE_OK;
    TRY(budget_spend(&pass->budget, size, BTREE2_WHAT, address, err));
    for (cursor c = cursor_over(copy + BTREE2_NODE_PREFIX, size - BTREE2_NODE_PREFIX);
         c.left && !pass->is_done;) {
        const cursor record = cursor_part(&c, pass->tree->record_size);
        if (!search->is_passed || !search->is_passed(search->context, record))
            TRY(search->visit(search->context, record, &pass->is_done, err));
    }
    return TENLODE_OK;
}

tenlode_status btree2_verify_node(source *s, const btree2 *tree, uint64_t address, uint32_t depth,
                                  uint64_t count, uint64_t *size, tenlode_error *err)
{
    *size =
        BTREE2_NODE_PREFIX + count * tree->record_size + (count + 1) * tree->pointer_sizes[depth];
    if (*size + HDF5_CHECKSUM_SIZE > tree->node_size)
        return error_damaged_at(err, BTREE2_WHAT, address, "has more records than fit");
    return source_verify(s, address, *size,
                         depth ? HDF5_MAGIC_BTREE2_INTERNAL : HDF5_MAGIC_BTREE2_LEAF, BTREE2_WHAT,
                         err);
}

static tenlode_status scan_node(tree_pass *pass, uint64_t address, uint32_t depth, uint64_t count,
                                tenlode_error *err)
{
    source *s = pass->source;
    const btree2 *tree = pass->tree;
    const uint32_t pointer_size = tree->pointer_sizes[depth];
    const uint64_t records = address + BTREE2_NODE_PREFIX;
    const uint64_t pointers = records + count * tree->record_size;
    uint64_t size = 0;
    bool is_read = false;

    if (depth == 0 && is_stray(pass, address))
        TRY(scan_stray_leaf(pass, address, count, &is_read, err));
    if (is_read)
        return TENLODE_OK;
    TRY(btree2_verify_node(s, tree, address, depth, count, &size, err));
    TRY(budget_spend(&pass->budget, size, BTREE2_WHAT, address, err));

    if (depth == 0 && !pass->search->is_passed && size <= WHOLE_LEAF)
        return visit_leaf(pass, records, count, err);

    for (uint64_t index = 0; !pass->is_done; index++) {
        TRY(skip_passed(pass, records, count, &index, err));
        if (depth) {
            cursor c;
            TRY(source_view(s, pointers + index * pointer_size, pointer_size, BTREE2_WHAT, &c,
                            err));
            const uint64_t child = cursor_address(&c, &s->file);
            TRY(scan_node(pass, child, depth - 1, cursor_uint(&c, tree->count_width), err));
        }
        if (index == count || pass->is_done)
            break;
        TRY(visit_record(pass, records + index * tree->record_size, err));
    }
    return TENLODE_OK;
}

tenlode_status btree2_scan(source *s, const btree2 *tree, const btree2_search *search,
                           tenlode_error *err)
{
    tree_pass pass = {s, tree, search, .budget = s->file.size};

    if (tree->root == HDF5_UNDEFINED && tree->records == 0)
        return TENLODE_OK;
    return scan_node(&pass, tree->root, tree->depth, tree->root_records, err);
}
