/*
 * A node is edited in memory, where it may hold any number of records. Writing it spreads them
 * evenly over as many nodes as they need, which is all there is to a split, a merge and a new tree.
 */
#include "stores/hdf5/format/btree2_edit.h"

#include "stores/hdf5/format/structure_write.h"

/* libhdf5's choice of how full a node is when it is split, and when it is merged. */
#define SPLIT_PERCENT 100
#define MERGE_PERCENT 40

#define LARGEST_NODE 65536

/* A leaf has no pointers, and any other node one more than it has records. */
typedef struct node {
    buffer records;
    buffer pointers;
} node;

typedef struct node_place {
    uint64_t address;
    uint64_t count;
} node_place;

typedef struct tree_edit {
    source *source;
    btree2 *tree;
    btree2_key key; /* without `compare`: the last record */
    const void *record;
    void *old;
    bool found;
    packer image;
    uint64_t released; /* records */
} tree_edit;

static void node_free(node *n)
{
    buffer_free(&n->records);
    buffer_free(&n->pointers);
}

static size_t count_of(const btree2 *tree, const node *n)
{
    return n->records.size / tree->record_size;
}

/* libhdf5 looks for counts that are exactly at these bounds, so no node may pass them. */
static size_t share_of_room(const btree2 *tree, uint32_t depth, unsigned percent)
{
    const uint32_t pointer = tree->pointer_sizes[depth];
    return (size_t)(tree->node_size - BTREE2_NODE_OVERHEAD - pointer) /
           (tree->record_size + pointer) * percent / 100;
}

/* Puts `added` bytes in place of the `removed` at `at`. */
static tenlode_status splice(buffer *b, size_t at, size_t removed, const void *bytes, size_t added,
                             tenlode_error *err)
{
    if (!buffer_reserve(b, added))
        return error_memory(err);
    memmove(b->bytes + at + added, b->bytes + at + removed, b->size - at - removed);
    if (added)
        memcpy(b->bytes + at, bytes, added);
    b->size = b->size + added - removed;
    return TENLODE_OK;
}

static node_place child_of(const tree_edit *edit, const node *n, uint32_t depth, size_t index)
{
    const size_t size = edit->tree->pointer_sizes[depth];
    cursor c = cursor_over(n->pointers.bytes + index * size, size);
    const uint64_t address = cursor_address(&c, &edit->source->file);
    return (node_place){address, cursor_uint(&c, edit->tree->count_width)};
}

/* Adds a stored node's records and pointers to the end, or the start, of those in `n`. */
static tenlode_status load(tree_edit *edit, node_place place, uint32_t depth, bool is_first,
                           node *n, tenlode_error *err)
{
    const size_t records = (size_t)place.count * edit->tree->record_size;
    uint64_t size = 0;
    cursor c;

    TRY(btree2_verify_node(edit->source, edit->tree, place.address, depth, place.count, &size,
                           err));
    TRY(extent_check(&edit->source->file, place.address, edit->tree->node_size, BTREE2_WHAT, err));
    TRY(source_view(edit->source, place.address + BTREE2_NODE_PREFIX, size - BTREE2_NODE_PREFIX,
                    BTREE2_WHAT, &c, err));
    TRY(splice(&n->records, is_first ? 0 : n->records.size, 0, c.next, records, err));
    return depth ? splice(&n->pointers, is_first ? 0 : n->pointers.size, 0, c.next + records,
                          c.left - records, err)
                 : TENLODE_OK;
}

/* Writes `count` records from `first` on as one node, and adds a pointer to it to `above`. */
static tenlode_status write_node(tree_edit *edit, const node *n, uint32_t depth, size_t first,
                                 size_t count, uint64_t address, node *above, tenlode_error *err)
{
    source *s = edit->source;
    const btree2 *tree = edit->tree;
    const unsigned size = tree->pointer_sizes[depth], size_above = tree->pointer_sizes[depth + 1];
    const unsigned total_at = s->file.offset_size + tree->count_width;
    packer *p = &edit->image;
    uint64_t total = count;

    structure_begin(p, depth ? HDF5_MAGIC_BTREE2_INTERNAL : HDF5_MAGIC_BTREE2_LEAF);
    pack_uint(p, tree->type, 1);
    pack_bytes(p, n->records.bytes + first * tree->record_size, count * tree->record_size);
    if (depth) {
        const uint8_t *pointers = n->pointers.bytes + first * size;
        const unsigned at = depth > 1 ? total_at : s->file.offset_size;
        pack_bytes(p, pointers, (count + 1) * size);
        for (size_t i = 0; i <= count; i++)
            for (unsigned byte = at; byte < size; byte++)
                total += (uint64_t)pointers[i * size + byte] << 8 * (byte - at);
    }
    TRY(structure_write(s, &address, tree->node_size, p, err));

    uint8_t *pointer = buffer_extend(&above->pointers, size_above);
    if (!pointer)
        return error_memory(err);
    store_le(pointer, address, s->file.offset_size);
    store_le(pointer + s->file.offset_size, count, tree->count_width);
    store_le(pointer + total_at, total, size_above - total_at);
    return TENLODE_OK;
}

/*
 * Writes `n` as the fewest nodes that hold it, first of all to the two `homes`, of which it
 * releases one that it does not need. `above` receives what stands for them in their parent.
 */
static tenlode_status spread(tree_edit *edit, const node *n, uint32_t depth, const uint64_t *homes,
                             node *above, tenlode_error *err)
{
    const btree2 *tree = edit->tree;
    const size_t slots = count_of(tree, n) + 1;
    const size_t most = share_of_room(tree, depth, tree->split_percent);

    if (most < 2)
        return error_damaged_at(err, BTREE2_WHAT, tree->address, "impossible sizes");
    const size_t parts = (size_t)ceil_div(slots, most + 1);
    above->records.size = above->pointers.size = 0;
    for (size_t part = 0, first = 0; part < parts; part++) {
        const size_t count = slots / parts + (part < slots % parts) - 1;
        TRY(write_node(edit, n, depth, first, count, part < 2 ? homes[part] : HDF5_UNDEFINED, above,
                       err));
        first += count + 1;
        if (part + 1 < parts)
            TRY(splice(&above->records, above->records.size, 0,
                       n->records.bytes + (first - 1) * tree->record_size, tree->record_size, err));
    }
    return parts == 1 && homes[1] != HDF5_UNDEFINED
               ? source_release(edit->source, homes[1], tree->node_size, err)
               : TENLODE_OK;
}

/* Writes the changed child `index` of `n`, together with a sibling if it has too few records. */
static tenlode_status store_child(tree_edit *edit, node *n, uint32_t depth, size_t index,
                                  node *child, tenlode_error *err)
{
    const btree2 *tree = edit->tree;
    const size_t size = tree->record_size, pointer = tree->pointer_sizes[depth];
    uint64_t homes[2] = {child_of(edit, n, depth, index).address, HDF5_UNDEFINED};
    const size_t least = (size_t)max_u64(share_of_room(tree, depth - 1, tree->merge_percent), 1);
    const bool is_joined = count_of(tree, child) < least && n->records.size;

    if (is_joined) {
        const bool is_left = index > 0;
        const node_place sibling = child_of(edit, n, depth, is_left ? --index : 1);
        homes[1] = sibling.address;
        if (homes[0] == homes[1])
            return error_damaged_at(err, BTREE2_WHAT, homes[0], "is its own sibling");
        TRY(splice(&child->records, is_left ? 0 : child->records.size, 0,
                   n->records.bytes + index * size, size, err));
        TRY(load(edit, sibling, depth - 1, is_left, child, err));
    }
    node above = {0};
    tenlode_status status = spread(edit, child, depth - 1, homes, &above, err);
    if (status == TENLODE_OK)
        status = splice(&n->records, index * size, is_joined * size, above.records.bytes,
                        above.records.size, err);
    if (status == TENLODE_OK)
        status = splice(&n->pointers, index * pointer, (1 + is_joined) * pointer,
                        above.pointers.bytes, above.pointers.size, err);
    node_free(&above);
    return status;
}

/* *index is that of the first record which does not come before the key. */
static tenlode_status search(tree_edit *edit, const node *n, uint32_t depth, size_t *index,
                             bool *is_equal, tenlode_error *err)
{
    *index = count_of(edit->tree, n);
    *is_equal = !edit->key.compare && depth == 0;
    if (*is_equal && (*index)-- == 0)
        return error_damaged_at(err, BTREE2_WHAT, edit->tree->address, "has an empty leaf");
    for (size_t low = 0; edit->key.compare && low < *index && !*is_equal;) {
        const size_t middle = (low + *index) / 2;
        int order = 0;
        TRY(edit->key.compare(edit->key.context,
                              n->records.bytes + middle * edit->tree->record_size, &order, err));
        if (order < 0)
            low = middle + 1;
        else
            *index = middle;
        *is_equal = order == 0;
    }
    return TENLODE_OK;
}

/* Makes the change in `n` and below it. Only `n` itself is left to write, if it *has_changed. */
static tenlode_status change_node(tree_edit *edit, node *n, uint32_t depth, bool *has_changed,
                                  tenlode_error *err)
{
    const size_t size = edit->tree->record_size;
    size_t index = 0;
    bool is_equal = false;

    TRY(search(edit, n, depth, &index, &is_equal, err));
    edit->found |= is_equal;
    if (is_equal && edit->old)
        memcpy(edit->old, n->records.bytes + index * size, size);
    *has_changed = is_equal || edit->record;
    if (depth == 0 || (is_equal && edit->record))
        return splice(&n->records, index * size, is_equal * size, edit->record,
                      edit->record ? size : 0, err);

    /* The record before one that goes moves up from its leaf into that one's place. */
    if (is_equal) {
        edit->key.compare = NULL;
        edit->old = n->records.bytes + index * size;
    }
    node child = {0};
    tenlode_status status =
        load(edit, child_of(edit, n, depth, index), depth - 1, false, &child, err);
    if (status == TENLODE_OK)
        status = change_node(edit, &child, depth - 1, has_changed, err);
    if (status == TENLODE_OK && *has_changed)
        status = store_child(edit, n, depth, index, &child, err);
    node_free(&child);
    return status;
}

static tenlode_status write_header(tree_edit *edit, tenlode_error *err)
{
    source *s = edit->source;
    btree2 *tree = edit->tree;
    packer *p = &edit->image;

    structure_begin(p, HDF5_MAGIC_BTREE2_HEADER);
    pack_uint(p, tree->type | (uint64_t)tree->node_size << 8, 5);
    pack_uint(p, tree->record_size | tree->depth << 16, 4);
    pack_uint(p, tree->split_percent | (unsigned)tree->merge_percent << 8, 2);
    pack_uint(p, tree->root, s->file.offset_size);
    pack_uint(p, tree->root_records, 2);
    pack_uint(p, tree->records, s->file.length_size);
    return structure_write(s, &tree->address, 0, p, err);
}

/* Writes `root`, with as many new levels above it as it needs, and then the header. */
static tenlode_status store_root(tree_edit *edit, node *root, node *spare, tenlode_error *err)
{
    btree2 *tree = edit->tree;
    uint64_t homes[2] = {tree->root, HDF5_UNDEFINED};

    if (root->records.size == 0 && tree->root != HDF5_UNDEFINED)
        TRY(source_release(edit->source, tree->root, tree->node_size, err));
    for (; root->records.size; homes[0] = HDF5_UNDEFINED) {
        if (++tree->depth > BTREE2_MAX_DEPTH || !btree2_settle(tree, &edit->source->file))
            return error_damaged_at(err, BTREE2_WHAT, tree->address, "impossible sizes");
        TRY(spread(edit, root, tree->depth - 1, homes, spare, err));
        node *below = root;
        root = spare;
        spare = below;
    }
    const node_place top =
        tree->depth ? child_of(edit, root, tree->depth--, 0) : (node_place){HDF5_UNDEFINED, 0};
    tree->root = top.address;
    tree->root_records = (uint32_t)top.count;
    return write_header(edit, err);
}

/* Ends an edit whose `status` is good so far by storing its root, if that `has_changed`. */
static tenlode_status finish(tree_edit *edit, node *root, bool has_changed, tenlode_status status,
                             tenlode_error *err)
{
    node spare = {0};

    if (status == TENLODE_OK && has_changed)
        status = store_root(edit, root, &spare, err);
    node_free(root);
    node_free(&spare);
    buffer_free(&edit->image.data);
    return status;
}

tenlode_status btree2_open_to_edit(source *s, uint64_t address, unsigned type, uint32_t record_size,
                                   btree2 *tree, tenlode_error *err)
{
    TRY(btree2_open(s, address, type, record_size, tree, err));
    if (tree->record_size != record_size)
        return error_damaged_at(err, BTREE2_WHAT, address, "impossible sizes");
    return tree->node_size > LARGEST_NODE
               ? error_set(err, TENLODE_ERR_UNSUPPORTED, "B-tree with very large nodes")
               : TENLODE_OK;
}

tenlode_status btree2_create(source *s, unsigned type, uint32_t node_size, uint32_t record_size,
                             const void *records, size_t count, btree2 *tree, tenlode_error *err)
{
    tree_edit edit = {.source = s, .tree = tree};
    node root = {0};

    *tree = (btree2){.address = HDF5_UNDEFINED,
                     .root = HDF5_UNDEFINED,
                     .records = count,
                     .type = type,
                     .node_size = node_size,
                     .record_size = record_size,
                     .split_percent = SPLIT_PERCENT,
                     .merge_percent = MERGE_PERCENT};
    (void)btree2_settle(tree, &s->file);
    return finish(&edit, &root, true,
                  splice(&root.records, 0, 0, records, count * record_size, err), err);
}

tenlode_status btree2_change(source *s, btree2 *tree, btree2_key key, const void *record, void *old,
                             bool *found, tenlode_error *err)
{
    tree_edit edit = {s, tree, key, record, old, .found = false};
    tenlode_status status = TENLODE_OK;
    bool has_changed = false;
    node root = {0};

    if (tree->root != HDF5_UNDEFINED || tree->depth || tree->records)
        status = load(&edit, (node_place){tree->root, tree->root_records}, tree->depth, false,
                      &root, err);
    if (status == TENLODE_OK)
        status = change_node(&edit, &root, tree->depth, &has_changed, err);
    tree->records = tree->records + (record != NULL) - edit.found;
    if (found)
        *found = edit.found;
    return finish(&edit, &root, has_changed, status, err);
}

static tenlode_status release_node(tree_edit *edit, node_place place, uint32_t depth,
                                   uint64_t *budget, tenlode_error *err)
{
    node n = {0};

    TRY(budget_spend(budget, edit->tree->node_size, BTREE2_WHAT, place.address, err));
    edit->released += place.count;
    tenlode_status status = depth ? load(edit, place, depth, false, &n, err) : TENLODE_OK;
    for (size_t i = 0; depth && i <= place.count && status == TENLODE_OK; i++)
        status = release_node(edit, child_of(edit, &n, depth, i), depth - 1, budget, err);
    node_free(&n);
    TRY(status);
    return source_release(edit->source, place.address, edit->tree->node_size, err);
}

tenlode_status btree2_release(source *s, const btree2 *tree, tenlode_error *err)
{
    btree2 copy = *tree;
    tree_edit edit = {.source = s, .tree = &copy};
    uint64_t budget = s->file.size;

    if (tree->root != HDF5_UNDEFINED)
        TRY(release_node(&edit, (node_place){tree->root, tree->root_records}, tree->depth, &budget,
                         err));
    if (edit.released != tree->records && tree->type == HDF5_BTREE2_LINK_NAMES)
        return error_damaged_at(err, "B-tree header", tree->address, "miscounts its links");
    return source_release(s, tree->address, btree2_header_size(&s->file) + HDF5_CHECKSUM_SIZE, err);
}
