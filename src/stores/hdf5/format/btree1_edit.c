#include "stores/hdf5/format/btree1_edit.h"

#include <stdlib.h>

/* A node starts with its signature, type, level and number of children; its siblings follow. */
#define COUNT_FIELD 6
#define SIBLING_FIELDS 8

typedef struct btree1_step step;

/* A node on its way to the file. `records` ends with a key. */
typedef struct node_image {
    uint32_t level;
    uint64_t children;
    uint64_t siblings[2];
    const uint8_t *records;
} node_image;

static uint32_t address_size(const btree1 *tree)
{
    return tree->source->file.offset_size;
}

static size_t stride_of(const btree1 *tree)
{
    return tree->key_size + address_size(tree);
}

static uint64_t sibling_field(const btree1 *tree, uint64_t node, btree1_side side)
{
    return node + SIBLING_FIELDS + (uint64_t)side * address_size(tree);
}

static uint64_t key_field(const btree1 *tree, uint64_t node, uint64_t index)
{
    return node + SIBLING_FIELDS + 2 * (uint64_t)address_size(tree) + index * stride_of(tree);
}

static uint64_t node_size(const btree1 *tree)
{
    return key_field(tree, 0, 2 * (uint64_t)tree->k) + tree->key_size;
}

static uint32_t level_of(const btree1_path *path, uint32_t depth)
{
    return path->depth - 1 - depth;
}

static tenlode_status open_node(const btree1 *tree, uint64_t address, uint32_t parent_level,
                                btree1_node *node, tenlode_error *err)
{
    TRY(btree1_open_node(tree->source, address, tree->type, tree->key_size, parent_level, node,
                         err));
    if (node->children > 2 * tree->k || (node->level && !node->children))
        return error_damaged_at(err, BTREE1_WHAT, address, "wrong number of children");
    return extent_check(&tree->source->file, address, node_size(tree), BTREE1_WHAT, err);
}

static tenlode_status read_key(const btree1 *tree, uint64_t node, uint32_t index, uint8_t *key,
                               tenlode_error *err)
{
    cursor c;

    TRY(source_view(tree->source, key_field(tree, node, index), tree->key_size, BTREE1_WHAT, &c,
                    err));
    memcpy(key, c.next, tree->key_size);
    return TENLODE_OK;
}

static tenlode_status write_number(const btree1 *tree, uint64_t field, uint64_t number,
                                   unsigned width, tenlode_error *err)
{
    uint8_t bytes[8];

    store_le(bytes, number, sizeof bytes);
    return source_write(tree->source, field, bytes, width, err);
}

/* *address is HDF5_UNDEFINED if the node at `depth` has no sibling on that side. */
static tenlode_status open_sibling(const btree1 *tree, const btree1_path *path, uint32_t depth,
                                   btree1_side side, uint64_t *address, btree1_node *sibling,
                                   tenlode_error *err)
{
    const uint64_t node = path->steps[depth].node;
    uint64_t back = 0;

    TRY(source_address(tree->source, sibling_field(tree, node, side), BTREE1_WHAT, address, err));
    if (*address == HDF5_UNDEFINED)
        return TENLODE_OK;
    TRY(open_node(tree, *address, level_of(path, depth) + 1, sibling, err));
    TRY(source_address(tree->source, sibling_field(tree, *address, !side), BTREE1_WHAT, &back,
                       err));
    return back == node ? TENLODE_OK : error_damaged_at(err, BTREE1_WHAT, node, "wrong sibling");
}

/* Makes the sibling on that side, which is put in *sibling, point to `node` instead. */
static tenlode_status relink(const btree1 *tree, const btree1_path *path, uint32_t depth,
                             btree1_side side, uint64_t node, uint64_t *sibling, tenlode_error *err)
{
    btree1_node unused;

    TRY(open_sibling(tree, path, depth, side, sibling, &unused, err));
    if (*sibling == HDF5_UNDEFINED)
        return TENLODE_OK;
    return write_number(tree, sibling_field(tree, *sibling, !side), node, address_size(tree), err);
}

static tenlode_status write_node(const btree1 *tree, uint64_t address, const node_image *image,
                                 tenlode_error *err)
{
    const size_t size = (size_t)node_size(tree);
    uint8_t *bytes = calloc(1, size);

    if (!bytes)
        return error_memory(err);
    store_le(bytes, load_le(HDF5_MAGIC_BTREE1, HDF5_MAGIC_SIZE), HDF5_MAGIC_SIZE);
    store_le(bytes + HDF5_MAGIC_SIZE, tree->type | image->level << 8 | image->children << 16, 4);
    for (btree1_side side = BTREE1_LEFT; side <= BTREE1_RIGHT; side++)
        store_le(bytes + sibling_field(tree, 0, side), image->siblings[side], address_size(tree));
    memcpy(bytes + key_field(tree, 0, 0), image->records,
           (size_t)image->children * stride_of(tree) + tree->key_size);
    const tenlode_status status = source_write(tree->source, address, bytes, size, err);
    free(bytes);
    return status;
}

tenlode_status btree1_find(const btree1 *tree, btree1_guide *guide, void *context,
                           btree1_path *path, tenlode_error *err)
{
    btree1_node node = {.level = BTREE1_NO_PARENT};
    uint8_t key[BTREE1_LARGEST_KEY];

    path->depth = 0;
    path->child = tree->root;
    while (node.level && path->child != HDF5_UNDEFINED) {
        const uint64_t address = path->child;
        TRY(open_node(tree, address, node.level, &node, err));
        path->child = HDF5_UNDEFINED;
        if (node.children == 0)
            break;
        uint32_t last = node.children - 1, first = guide ? 0 : last;
        while (first < last) {
            const uint32_t middle = (first + last + 1) / 2;
            bool is_right = false;
            TRY(read_key(tree, address, middle, key, err));
            TRY(guide(context, key, &is_right, err));
            if (is_right)
                first = middle;
            else
                last = middle - 1;
        }
        path->steps[path->depth++] = (step){address, first, node.children};
        TRY(btree1_child(tree->source, &node, first, &path->child, err));
        if (path->child == HDF5_UNDEFINED)
            return error_damaged_at(err, BTREE1_WHAT, address, "a child has no address");
    }
    return TENLODE_OK;
}

tenlode_status btree1_get_key(const btree1 *tree, const btree1_path *path, btree1_side side,
                              uint8_t *key, tenlode_error *err)
{
    const step *leaf = &path->steps[path->depth - 1];
    return read_key(tree, leaf->node, leaf->index + side, key, err);
}

tenlode_status btree1_set_key(const btree1 *tree, const btree1_path *path, btree1_side side,
                              const uint8_t *key, tenlode_error *err)
{
    for (uint32_t depth = path->depth; depth-- > 0;) {
        const step *at = &path->steps[depth];
        const uint32_t index = at->index + side;
        uint64_t address = 0;
        btree1_node sibling;

        TRY(source_write(tree->source, key_field(tree, at->node, index), key, tree->key_size, err));
        if (depth == 0 || (index > 0 && index < at->children))
            break;
        TRY(open_sibling(tree, path, depth, side, &address, &sibling, err));
        if (address != HDF5_UNDEFINED)
            TRY(source_write(tree->source,
                             key_field(tree, address, side == BTREE1_LEFT ? sibling.children : 0),
                             key, tree->key_size, err));
    }
    return TENLODE_OK;
}

tenlode_status btree1_set_child(const btree1 *tree, const btree1_path *path, uint64_t child,
                                tenlode_error *err)
{
    const step *leaf = &path->steps[path->depth - 1];
    return write_number(tree, key_field(tree, leaf->node, leaf->index) + tree->key_size, child,
                        address_size(tree), err);
}

/* Makes `records` the node's from number `first` on, with `key` and `child` put after its path. */
static tenlode_status load_with(const btree1 *tree, const step *at, uint32_t first,
                                const uint8_t *key, uint64_t child, buffer *records,
                                tenlode_error *err)
{
    const uint64_t start = key_field(tree, at->node, first);
    const uint64_t cut = key_field(tree, at->node, at->index + 1);
    const uint64_t end = key_field(tree, at->node, at->children) + tree->key_size;

    records->size = 0;
    if (cut > start)
        TRY(source_append(tree->source, start, cut - start, BTREE1_WHAT, records, err));
    uint8_t *added = buffer_extend(records, stride_of(tree));
    if (!added)
        return error_memory(err);
    memcpy(added, key, tree->key_size);
    store_le(added + tree->key_size, child, address_size(tree));
    return source_append(tree->source, cut, end - cut, BTREE1_WHAT, records, err);
}

/* Shares `records` between the node at `depth`, or a new one for the root, and a new `right`. */
static tenlode_status split(const btree1 *tree, const btree1_path *path, uint32_t depth,
                            uint8_t *records, uint8_t *middle, uint64_t *right, tenlode_error *err)
{
    const step *at = &path->steps[depth];
    const size_t stride = stride_of(tree);
    const uint32_t level = level_of(path, depth), total = at->children + 1;
    uint64_t left = at->node, before = HDF5_UNDEFINED, after = HDF5_UNDEFINED;

    if (depth == 0 && level + 1 == BTREE1_MAX_LEVELS)
        return error_set(err, TENLODE_ERR_LIMIT, "a B-tree has too many levels");
    if (depth == 0)
        TRY(source_allocate(tree->source, node_size(tree), &left, err));
    TRY(source_allocate(tree->source, node_size(tree), right, err));
    if (depth > 0) {
        TRY(source_address(tree->source, sibling_field(tree, left, BTREE1_LEFT), BTREE1_WHAT,
                           &before, err));
        TRY(relink(tree, path, depth, BTREE1_RIGHT, *right, &after, err));
    }

    /* A tree that grows at its end is left with full nodes. */
    const bool appends = after == HDF5_UNDEFINED && at->index + 1 == at->children;
    const uint32_t kept = appends ? at->children : total / 2;
    const uint8_t *moved = records + kept * stride;
    TRY(write_node(tree, left, &(node_image){level, kept, {before, *right}, records}, err));
    TRY(write_node(tree, *right, &(node_image){level, total - kept, {left, after}, moved}, err));
    memcpy(middle, moved, tree->key_size);
    if (depth > 0)
        return TENLODE_OK;

    store_le(records + tree->key_size, left, address_size(tree));
    memcpy(records + stride, middle, tree->key_size);
    store_le(records + stride + tree->key_size, *right, address_size(tree));
    memcpy(records + 2 * stride, records + total * stride, tree->key_size);
    return write_node(tree, at->node,
                      &(node_image){level + 1, 2, {HDF5_UNDEFINED, HDF5_UNDEFINED}, records}, err);
}

static tenlode_status insert_with(const btree1 *tree, const btree1_path *path, const uint8_t *key,
                                  uint64_t child, buffer *records, tenlode_error *err)
{
    uint8_t middle[BTREE1_LARGEST_KEY];

    for (uint32_t depth = path->depth; depth-- > 0; key = middle) {
        const step *at = &path->steps[depth];
        const bool has_room = at->children < 2 * tree->k;
        TRY(load_with(tree, at, has_room ? at->index + 1 : 0, key, child, records, err));
        if (has_room) {
            TRY(source_write(tree->source, key_field(tree, at->node, at->index + 1), records->bytes,
                             records->size, err));
            return write_number(tree, at->node + COUNT_FIELD, at->children + 1, 2, err);
        }
        TRY(split(tree, path, depth, records->bytes, middle, &child, err));
    }
    return TENLODE_OK;
}

tenlode_status btree1_insert(const btree1 *tree, const btree1_path *path, const uint8_t *key,
                             uint64_t child, tenlode_error *err)
{
    buffer records = {0};
    const tenlode_status status = insert_with(tree, path, key, child, &records, err);

    buffer_free(&records);
    return status;
}

static tenlode_status drop_node(const btree1 *tree, const btree1_path *path, uint32_t depth,
                                tenlode_error *err)
{
    const uint64_t node = path->steps[depth].node;
    uint64_t before = 0, after = 0;

    TRY(source_address(tree->source, sibling_field(tree, node, BTREE1_RIGHT), BTREE1_WHAT, &after,
                       err));
    TRY(relink(tree, path, depth, BTREE1_LEFT, after, &before, err));
    TRY(relink(tree, path, depth, BTREE1_RIGHT, before, &after, err));
    return source_release(tree->source, node, node_size(tree), err);
}

tenlode_status btree1_remove(const btree1 *tree, const btree1_path *path, tenlode_error *err)
{
    const btree1_side own = tree->type == HDF5_BTREE1_GROUP ? BTREE1_RIGHT : BTREE1_LEFT;
    uint8_t key[BTREE1_LARGEST_KEY];
    uint32_t depth = path->depth - 1;

    /* Once both its keys are the same, the child has no range, and either of them can go. */
    TRY(btree1_get_key(tree, path, !own, key, err));
    TRY(btree1_set_key(tree, path, own, key, err));
    for (; depth > 0 && path->steps[depth].children == 1; depth--)
        TRY(drop_node(tree, path, depth, err));

    const step *at = &path->steps[depth];
    if (at->children == 1)
        return write_node(tree, at->node,
                          &(node_image){0, 0, {HDF5_UNDEFINED, HDF5_UNDEFINED}, key}, err);
    const uint64_t hole = key_field(tree, at->node, at->index), rest = hole + stride_of(tree);
    const uint64_t end = key_field(tree, at->node, at->children) + tree->key_size;
    buffer records = {0};
    tenlode_status status =
        source_append(tree->source, rest, end - rest, BTREE1_WHAT, &records, err);
    if (status == TENLODE_OK)
        status = source_write(tree->source, hole, records.bytes, records.size, err);
    buffer_free(&records);
    TRY(status);
    return write_number(tree, at->node + COUNT_FIELD, at->children - 1, 2, err);
}

tenlode_status btree1_build(btree1 *tree, uint8_t *records, uint64_t count, tenlode_error *err)
{
    const uint64_t room = 2 * (uint64_t)tree->k, size = node_size(tree);
    const size_t stride = stride_of(tree);
    uint32_t level = 0;

    /* Each level leaves its own nodes as the records of the next. */
    for (; count > room; level++) {
        const uint64_t nodes = ceil_div(count, room);
        uint64_t address = 0;
        TRY(source_allocate(tree->source, nodes * size, &address, err));
        for (size_t i = 0; i < nodes; i++, address += size) {
            const node_image image = {level,
                                      min_u64(count - i * room, room),
                                      {i > 0 ? address - size : HDF5_UNDEFINED,
                                       i + 1 < nodes ? address + size : HDF5_UNDEFINED},
                                      records + i * room * stride};
            TRY(write_node(tree, address, &image, err));
            memmove(records + i * stride, image.records, tree->key_size);
            store_le(records + i * stride + tree->key_size, address, address_size(tree));
        }
        memmove(records + nodes * stride, records + count * stride, tree->key_size);
        count = nodes;
    }
    if (tree->root == HDF5_UNDEFINED)
        TRY(source_allocate(tree->source, size, &tree->root, err));
    return write_node(tree, tree->root,
                      &(node_image){level, count, {HDF5_UNDEFINED, HDF5_UNDEFINED}, records}, err);
}

static tenlode_status release_node(const btree1 *tree, uint64_t address, uint32_t parent_level,
                                   uint64_t *budget, btree1_visitor *visit, void *context,
                                   tenlode_error *err)
{
    btree1_node node;

    TRY(open_node(tree, address, parent_level, &node, err));
    TRY(budget_spend(budget, node.size, BTREE1_WHAT, address, err));
    for (uint32_t i = 0; i < node.children && (node.level || visit); i++) {
        uint8_t key[BTREE1_LARGEST_KEY];
        uint64_t child = 0;
        TRY(btree1_child(tree->source, &node, i, &child, err));
        TRY(read_key(tree, address, i, key, err));
        TRY(node.level ? release_node(tree, child, node.level, budget, visit, context, err)
                       : visit(context, key, child, err));
    }
    return source_release(tree->source, address, node_size(tree), err);
}

tenlode_status btree1_release(const btree1 *tree, btree1_visitor *visit, void *context,
                              tenlode_error *err)
{
    uint64_t budget = tree->source->file.size;
    return release_node(tree, tree->root, BTREE1_NO_PARENT, &budget, visit, context, err);
}
