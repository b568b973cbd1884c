#include "stores/hdf5/format/symbol_table_edit.h"

#include "base/keyed_sort.h"
#include "stores/hdf5/format/btree1_edit.h"
#include "stores/hdf5/format/local_heap_edit.h"

#define COUNT_FIELD 6
#define LARGEST_ENTRY (2 * 8 + 8 + HDF5_SCRATCH_PAD_SIZE)

/* New nodes are written in runs of about this many bytes. */
#define RUN_SIZE 65536

typedef struct table_build {
    buffer order;
    packer strings;
    packer nodes;
    packer records; /* for the B-tree: the last name of each node follows its address */
} table_build;

/* Where a name is, or belongs. */
typedef struct entry_place {
    btree1 tree;
    const local_heap *heap;
    tenlode_text name;
    uint32_t count;
    uint32_t index;
    bool found;
    btree1_path path;
} entry_place;

static btree1 tree_of(source *s, const symbol_table *table)
{
    return (btree1){s, table->btree, HDF5_BTREE1_GROUP, s->file.length_size,
                    s->file.group_internal_k};
}

static uint32_t node_room(const source *s)
{
    return 2 * s->file.group_leaf_k;
}

static size_t entry_position(const source *s, size_t index)
{
    return SYMBOL_NODE_PREFIX + index * symbol_entry_size(s);
}

static size_t node_size(const source *s)
{
    return entry_position(s, node_room(s));
}

uint64_t symbol_table_room_of(const store_link *link)
{
    return local_heap_room_of(link->name) +
           (link->kind == TENLODE_LINK_SOFT ? local_heap_room_of(link->target) : 0);
}

/* Fills in an entry that is all zeros. `name` and `target` are offsets in the heap. */
static void encode_entry(const source *s, uint8_t *entry, const store_link *link, uint64_t name,
                         uint64_t target)
{
    const bool is_soft = link->kind == TENLODE_LINK_SOFT;
    uint8_t *cache = entry + s->file.length_size + s->file.offset_size;

    store_le(entry, name, 8);
    store_le(entry + s->file.length_size, is_soft ? HDF5_UNDEFINED : link->id, 8);
    store_le(cache, is_soft ? HDF5_CACHE_SOFT_LINK : HDF5_CACHE_NOTHING, 8);
    store_le(cache + 8, is_soft ? target : 0, 4);
}

/* Returns the node's place in `p`, with `count` entries of zeros; NULL if memory ran out. */
static uint8_t *pack_node(const source *s, packer *p, size_t count)
{
    pack_bytes(p, HDF5_MAGIC_SYMBOL_NODE, HDF5_MAGIC_SIZE);
    pack_uint(p, 1 | count << 16, 4);
    pack_zeros(p, node_size(s) - SYMBOL_NODE_PREFIX);
    return p->failed ? NULL : p->data.bytes + p->data.size - node_size(s);
}

static tenlode_text name_in_batch(const void *context, uint64_t index)
{
    const link_batch *links = context;
    store_link link;

    links->get(links->context, (size_t)index, &link);
    return link.name;
}

static tenlode_status build_nodes(source *s, const link_batch *links, const keyed *order,
                                  table_build *b, tenlode_error *err)
{
    uint64_t address = 0, name = 0;

    TRY(source_allocate(s, ceil_div(links->count, node_room(s)) * node_size(s), &address, err));
    for (size_t first = 0; first < links->count; first += node_room(s)) {
        const size_t count = (size_t)min_u64(links->count - first, node_room(s));
        pack_uint(&b->records, address + b->nodes.data.size, s->file.offset_size);
        uint8_t *node = pack_node(s, &b->nodes, count);
        if (!node)
            return error_memory(err);
        for (size_t i = 0; i < count; i++) {
            store_link link;
            links->get(links->context, (size_t)order[first + i].value, &link);
            name = b->strings.data.size;
            local_heap_pack(&b->strings, link.name);
            encode_entry(s, node + entry_position(s, i), &link, name, b->strings.data.size);
            if (link.kind == TENLODE_LINK_SOFT)
                local_heap_pack(&b->strings, link.target);
        }
        pack_uint(&b->records, name, s->file.length_size);
        if (b->nodes.data.size >= RUN_SIZE || first + count == links->count) {
            TRY(source_write(s, address, b->nodes.data.bytes, b->nodes.data.size, err));
            address += b->nodes.data.size;
            pack_reset(&b->nodes);
        }
    }
    return TENLODE_OK;
}

static tenlode_status build_with(source *s, symbol_table *table, const link_batch *links,
                                 table_build *b, tenlode_error *err)
{
    keyed *order = buffer_extend(&b->order, 2 * links->count * sizeof *order);
    btree1 tree = tree_of(s, table);

    if (!order)
        return error_memory(err);
    for (size_t i = 0; i < links->count; i++)
        order[i] = (keyed){0, i};
    keyed_sort(order, links->count, &(keyed_namer){name_in_batch, links});

    /* The first key is the empty name, at the start of the heap. */
    local_heap_pack(&b->strings, text_from(""));
    pack_uint(&b->records, 0, s->file.length_size);
    if (links->count)
        TRY(build_nodes(s, links, order, b, err));
    TRY(local_heap_fill(s, &table->heap, &b->strings, err));
    TRY(pack_status(&b->records, err));
    TRY(btree1_build(&tree, b->records.data.bytes, ceil_div(links->count, node_room(s)), err));
    table->btree = tree.root;
    return TENLODE_OK;
}

tenlode_status symbol_table_build(source *s, symbol_table *table, const link_batch *links,
                                  tenlode_error *err)
{
    table_build b = {0};
    const tenlode_status status = build_with(s, table, links, &b, err);

    buffer_free(&b.order);
    buffer_free(&b.strings.data);
    buffer_free(&b.nodes.data);
    buffer_free(&b.records.data);
    return status;
}

static tenlode_status open_root(source *s, const symbol_table *table, btree1_node *root,
                                tenlode_error *err)
{
    return btree1_open_node(s, table->btree, HDF5_BTREE1_GROUP, s->file.length_size,
                            BTREE1_NO_PARENT, root, err);
}

tenlode_status symbol_table_check(source *s, const symbol_table *table, bool *is_empty,
                                  tenlode_error *err)
{
    btree1_node root;
    tenlode_text first;

    TRY(open_root(s, table, &root, err));
    *is_empty = root.children == 0;
    return *is_empty ? TENLODE_OK : local_heap_text(s, &table->heap, 0, &first, err);
}

static tenlode_status guide_by_name(void *context, const uint8_t *key, bool *is_right,
                                    tenlode_error *err)
{
    const entry_place *place = context;
    cursor c = cursor_over(key, place->tree.key_size);
    tenlode_text other;

    TRY(local_heap_text(place->tree.source, place->heap, cursor_wide(&c, place->tree.key_size),
                        &other, err));
    *is_right = compare_names(place->name, other) > 0;
    return TENLODE_OK;
}

static tenlode_status check_node(source *s, uint64_t node, uint32_t *count, tenlode_error *err)
{
    TRY(symbol_node_open(s, node, count, err));
    if (*count > node_room(s))
        return error_damaged_at(err, SYMBOL_NODE_WHAT, node, "has more entries than fit");
    return extent_check(&s->file, node, node_size(s), SYMBOL_NODE_WHAT, err);
}

/* The place has no node if the table is empty. */
static tenlode_status find_place(source *s, const symbol_table *table, tenlode_text name,
                                 entry_place *place, tenlode_error *err)
{
    place->tree = tree_of(s, table);
    place->heap = &table->heap;
    place->name = name;
    place->found = false;
    TRY(btree1_find(&place->tree, guide_by_name, place, &place->path, err));
    if (place->path.child == HDF5_UNDEFINED)
        return TENLODE_OK;
    TRY(check_node(s, place->path.child, &place->count, err));
    return symbol_node_search(s, &table->heap, place->path.child, place->count, name, &place->index,
                              &place->found, err);
}

/* Adds the entries of the place's node from number `first` up to `end`. */
static tenlode_status append_entries(const entry_place *place, uint32_t first, uint32_t end,
                                     packer *p, tenlode_error *err)
{
    source *s = place->tree.source;

    return source_append(s, place->path.child + entry_position(s, first),
                         (uint64_t)(end - first) * symbol_entry_size(s), SYMBOL_NODE_WHAT, &p->data,
                         err);
}

/* Leaves the place's node with `count` entries, of which those from `first` on are new. */
static tenlode_status write_entries(const entry_place *place, uint32_t first, uint32_t count,
                                    const uint8_t *entries, tenlode_error *err)
{
    source *s = place->tree.source;
    uint8_t field[2];

    store_le(field, count, sizeof field);
    TRY(source_write(s, place->path.child + COUNT_FIELD, field, sizeof field, err));
    return first == count ? TENLODE_OK
                          : source_write(s, place->path.child + entry_position(s, first), entries,
                                         (size_t)(count - first) * symbol_entry_size(s), err);
}

/* Writes a node of the last `count` entries in `p`. */
static tenlode_status add_node(source *s, packer *p, size_t count, uint64_t *address,
                               tenlode_error *err)
{
    const size_t size = count * symbol_entry_size(s);
    uint8_t *node = pack_node(s, p, count);

    if (!node)
        return error_memory(err);
    memcpy(node + SYMBOL_NODE_PREFIX, node - size, size);
    return source_add(s, node, node_size(s), address, err);
}

static tenlode_status add_first(entry_place *place, const uint8_t *entry, packer *p,
                                tenlode_error *err)
{
    source *s = place->tree.source;
    uint8_t records[3 * 8] = {0};
    uint64_t node = 0;

    pack_bytes(p, entry, symbol_entry_size(s));
    TRY(add_node(s, p, 1, &node, err));
    store_le(records + s->file.length_size, node, 8);
    memcpy(records + s->file.length_size + s->file.offset_size, entry, s->file.length_size);
    return btree1_build(&place->tree, records, 1, err);
}

/* An entry starts with its name's offset, so it also serves as the key of that name. */
static tenlode_status insert_entry(entry_place *place, const uint8_t *entry, packer *p,
                                   tenlode_error *err)
{
    source *s = place->tree.source;
    const size_t size = symbol_entry_size(s);
    const bool has_room = place->count < node_room(s), is_last = place->index == place->count;
    uint64_t node = 0;

    if (is_last)
        TRY(btree1_set_key(&place->tree, &place->path, BTREE1_RIGHT, entry, err));
    if (!has_room)
        TRY(append_entries(place, 0, place->index, p, err));
    pack_bytes(p, entry, size);
    TRY(append_entries(place, place->index, place->count, p, err));
    TRY(pack_status(p, err));
    if (has_room)
        return write_entries(place, place->index, place->count + 1, p->data.bytes, err);

    /* Names that come in order leave full nodes behind. */
    const uint32_t kept = is_last ? place->count : (place->count + 1) / 2;
    const uint32_t first = (uint32_t)min_u64(place->index, kept);
    TRY(add_node(s, p, place->count + 1 - kept, &node, err));
    TRY(write_entries(place, first, kept, p->data.bytes + first * size, err));
    return btree1_insert(&place->tree, &place->path, p->data.bytes + (kept - 1) * size, node, err);
}

tenlode_status symbol_table_put(source *s, symbol_table *table, const store_link *link,
                                packer *scratch, bool *is_full, tenlode_error *err)
{
    uint8_t entry[LARGEST_ENTRY] = {0};
    uint64_t offset = 0;
    entry_place place;

    TRY(find_place(s, table, link->name, &place, err));
    pack_reset(scratch);
    if (!place.found)
        local_heap_pack(scratch, link->name);
    const size_t name_room = scratch->data.size;
    if (link->kind == TENLODE_LINK_SOFT)
        local_heap_pack(scratch, link->target);
    if (!place.found || link->kind == TENLODE_LINK_SOFT)
        TRY(local_heap_add(s, &table->heap, scratch, &offset, err));
    *is_full = offset == HDF5_UNDEFINED;
    if (*is_full)
        return TENLODE_OK;

    encode_entry(s, entry, link, offset, offset + name_room);
    pack_reset(scratch);
    if (place.path.child == HDF5_UNDEFINED)
        return add_first(&place, entry, scratch, err);
    if (!place.found)
        return insert_entry(&place, entry, scratch, err);
    const uint32_t name_size = s->file.length_size;
    return source_write(s, place.path.child + entry_position(s, place.index) + name_size,
                        entry + name_size, symbol_entry_size(s) - name_size, err);
}

tenlode_status symbol_table_remove(source *s, const symbol_table *table, tenlode_text name,
                                   packer *scratch, tenlode_error *err)
{
    entry_place place;

    TRY(find_place(s, table, name, &place, err));
    if (!place.found)
        return TENLODE_OK;
    if (place.count == 1) {
        TRY(btree1_remove(&place.tree, &place.path, err));
        return source_release(s, place.path.child, node_size(s), err);
    }
    pack_reset(scratch);
    if (place.index + 1 == place.count) {
        TRY(append_entries(&place, place.index - 1, place.index, scratch, err));
        TRY(btree1_set_key(&place.tree, &place.path, BTREE1_RIGHT, scratch->data.bytes, err));
    } else {
        TRY(append_entries(&place, place.index + 1, place.count, scratch, err));
    }
    return write_entries(&place, place.index, place.count - 1, scratch->data.bytes, err);
}

static tenlode_status release_node(void *context, const uint8_t *key, uint64_t node,
                                   tenlode_error *err)
{
    source *s = context;
    uint32_t count = 0;

    (void)key;
    TRY(check_node(s, node, &count, err));
    return source_release(s, node, node_size(s), err);
}

tenlode_status symbol_table_clear(source *s, const symbol_table *table, tenlode_error *err)
{
    btree1 below = tree_of(s, table);
    btree1_node root;

    TRY(open_root(s, table, &root, err));
    for (uint32_t i = 0; i < root.children; i++) {
        TRY(btree1_child(s, &root, i, &below.root, err));
        TRY(root.level ? btree1_release(&below, release_node, s, err)
                       : release_node(s, NULL, below.root, err));
    }
    return source_release(s, table->heap.data, table->heap.size, err);
}

tenlode_status symbol_table_release(source *s, const symbol_table *table, tenlode_error *err)
{
    const btree1 tree = tree_of(s, table);

    TRY(btree1_release(&tree, release_node, s, err));
    TRY(source_release(s, table->heap.data, table->heap.size, err));
    return source_release(s, table->heap.address, local_heap_header_size(&s->file), err);
}
