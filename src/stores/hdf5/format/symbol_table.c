#include "stores/hdf5/format/symbol_table.h"

#include "base/keyed_sort.h"
#include "stores/hdf5/format/btree1.h"
#include "stores/hdf5/format/link_message.h"

#define WHAT SYMBOL_NODE_WHAT

/* Bytes that are worth fetching ahead of a search. */
#define SMALL_HEAP 3072
#define USUAL_NODE 512

typedef struct symbol_entry {
    uint64_t name;
    uint64_t object;
    uint32_t cache_type;
    uint32_t target; /* of a soft link */
} symbol_entry;

/* What a listing's `resume` holds, followed by the last name. */
typedef struct list_position {
    uint64_t budget;
    uint16_t child[BTREE1_MAX_LEVELS]; /* the next one at each level */
} list_position;

typedef struct list_pass {
    source *source;
    const symbol_table *table;
    store_listing *listing;
    buffer *last_name;
    size_t added;
    uint64_t last_node;
    uint64_t far_nodes; /* in a row */
    bool is_paused;
    list_position position;
} list_pass;

tenlode_status symbol_table_open(source *s, cursor message, symbol_table *table, tenlode_error *err)
{
    table->btree = cursor_address(&message, &s->file);
    const uint64_t heap = cursor_address(&message, &s->file);
    if (message.overrun)
        return error_damaged(err, "damaged symbol table message");
    return local_heap_open(s, heap, &table->heap, err);
}

static inline tenlode_status take_prefix(cursor *c, uint64_t node, uint32_t *count,
                                         tenlode_error *err)
{
    if (!cursor_magic(c, HDF5_MAGIC_SYMBOL_NODE) || cursor_u8(c) != 1)
        return error_damaged_at(err, WHAT, node, "wrong signature");
    cursor_skip(c, 1);
    *count = cursor_u16(c);
    return TENLODE_OK;
}

tenlode_status symbol_node_open(source *s, uint64_t address, uint32_t *count, tenlode_error *err)
{
    cursor c;

    TRY(source_view(s, address, SYMBOL_NODE_PREFIX, WHAT, &c, err));
    return take_prefix(&c, address, count, err);
}

static inline tenlode_status take_entry(const hdf5_extent *file, cursor *c, uint64_t node,
                                        symbol_entry *entry, tenlode_error *err)
{
    entry->name = cursor_length(c, file);
    entry->object = cursor_address(c, file);
    entry->cache_type = cursor_u32(c);
    cursor_skip(c, 4);
    entry->target = cursor_u32(c);
    cursor_skip(c, 12);
    if (entry->cache_type > HDF5_CACHE_SOFT_LINK)
        return error_damaged_at(err, WHAT, node, "an entry is of an unknown kind");
    return TENLODE_OK;
}

static inline uint64_t entry_address(const source *s, uint64_t node, uint32_t index)
{
    return node + SYMBOL_NODE_PREFIX + (uint64_t)index * symbol_entry_size(s);
}

static tenlode_status make_link(source *s, const symbol_table *table, const symbol_entry *entry,
                                tenlode_text name, store_link *link, tenlode_error *err)
{
    const bool is_soft = entry->cache_type == HDF5_CACHE_SOFT_LINK;

    *link = (store_link){.kind = is_soft ? TENLODE_LINK_SOFT : TENLODE_LINK_HARD,
                         .id = is_soft ? 0 : entry->object,
                         .name = name};
    return is_soft ? local_heap_text(s, &table->heap, entry->target, &link->target, err)
                   : TENLODE_OK;
}

/*
 * Searches `count` heap offsets that lie `stride` bytes apart for the first whose name is not below
 * `name`. *index is `count` if there is none.
 */
static tenlode_status search_names(source *s, const local_heap *heap, uint64_t first,
                                   uint32_t stride, uint32_t count, tenlode_text name,
                                   uint32_t *index, bool *is_equal, tenlode_error *err)
{
    uint32_t low = 0, high = count;

    for (*is_equal = false; low < high && !*is_equal;) {
        const uint32_t middle = (low + high) / 2;
        tenlode_text other;
        cursor key;
        TRY(source_view(s, first + (uint64_t)middle * stride, s->file.length_size, WHAT, &key,
                        err));
        const uint64_t offset = cursor_length(&key, &s->file);
        unsigned size = 0;
        other.bytes = local_heap_short_text(s, heap, offset, &size);
        other.size = size;
        if (!other.bytes)
            TRY(local_heap_text(s, heap, offset, &other, err));
        const int order = compare_names(other, name);
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
        *is_equal = order == 0;
    }
    *index = high;
    return TENLODE_OK;
}

tenlode_status symbol_node_search(source *s, const local_heap *heap, uint64_t address,
                                  uint32_t count, tenlode_text name, uint32_t *index, bool *found,
                                  tenlode_error *err)
{
    return search_names(s, heap, address + SYMBOL_NODE_PREFIX, symbol_entry_size(s), count, name,
                        index, found, err);
}

tenlode_status symbol_table_find(source *s, const symbol_table *table, tenlode_text name,
                                 store_link *link, bool *found, tenlode_error *err)
{
    btree1_node node = {.level = BTREE1_NO_PARENT};
    uint64_t address = table->btree;
    uint32_t index = 0, count = 0;
    bool is_equal = false;

    /* The key after a child is its last name, so that of the last child need not be read. */
    *found = false;
    if (table->heap.size <= SMALL_HEAP)
        source_prefetch(s, table->heap.data, table->heap.size);
    do {
        source_prefetch(s, address, USUAL_NODE);
        TRY(btree1_open_node(s, address, HDF5_BTREE1_GROUP, s->file.length_size, node.level, &node,
                             err));
        if (node.children == 0)
            return TENLODE_OK;
        TRY(search_names(s, &table->heap, btree1_key_address(&node, 1), node.stride,
                         node.children - 1, name, &index, &is_equal, err));
        TRY(btree1_child(s, &node, index, &address, err));
    } while (node.level > 0);

    source_prefetch(s, address, SYMBOL_NODE_PREFIX + 2 * HDF5_GROUP_LEAF_K * symbol_entry_size(s));
    TRY(symbol_node_open(s, address, &count, err));
    TRY(symbol_node_search(s, &table->heap, address, count, name, &index, found, err));
    if (!*found)
        return TENLODE_OK;
    symbol_entry entry;
    cursor c;
    TRY(source_view(s, entry_address(s, address, index), symbol_entry_size(s), WHAT, &c, err));
    TRY(take_entry(&s->file, &c, address, &entry, err));
    return make_link(s, table, &entry, name, link, err);
}

/* Each name must follow the last one, which also rules out meeting a node twice. */
static tenlode_status list_symbol(list_pass *pass, uint64_t node, const symbol_entry *entry,
                                  tenlode_error *err)
{
    source *s = pass->source;
    buffer *last = pass->last_name;
    tenlode_text name;

    TRY(local_heap_text(s, &pass->table->heap, entry->name, &name, err));
    TRY(link_name_check(name, err));
    if (compare_names((tenlode_text){(const char *)last->bytes, last->size}, name) >= 0)
        return error_damaged_at(err, WHAT, node, "its names are out of order");
    TRY(budget_spend(&pass->position.budget, name.size, WHAT, node, err));
    if (!buffer_reuse(last, name.size))
        return error_memory(err);
    copy_short(last->bytes, name.bytes, (size_t)name.size);
    if (entry->cache_type != HDF5_CACHE_SOFT_LINK)
        return listing_add_name(pass->listing, name.bytes, (size_t)name.size, entry->object, err);

    store_link link;
    name.bytes = (const char *)last->bytes;
    TRY(make_link(s, pass->table, entry, name, &link, err));
    TRY(budget_spend(&pass->position.budget, link.target.size, WHAT, node, err));
    return listing_add(pass->listing, &link, err);
}

/* The same for a sound hard link with a short name, a word at a time. False if it is not that. */
static inline bool list_short_symbol(list_pass *pass, const symbol_entry *entry)
{
    buffer *last = pass->last_name;
    unsigned size = 0;
    const char *name = local_heap_short_text(pass->source, &pass->table->heap, entry->name, &size);

    if (!name || entry->cache_type == HDF5_CACHE_SOFT_LINK || last->capacity < 8 ||
        last->size >= 8 || pass->position.budget < size)
        return false;
    const uint64_t word = load_le(name, 8) & ~(UINT64_MAX << 8 * size);
    const uint64_t last_word = load_le(last->bytes, 8) & ~(UINT64_MAX << 8 * last->size);
    if (word == '.' || mark_zero_bytes(word ^ UINT64_MAX / 0xff * '/') ||
        __builtin_bswap64(word) <= __builtin_bswap64(last_word) ||
        !listing_add_word(pass->listing, word, size, entry->object))
        return false;
    store_le(last->bytes, word, 8);
    last->size = size;
    pass->position.budget -= size;
    return true;
}

/* Entries are copied, a usual node's worth at a time, because each name takes another view. */
static tenlode_status list_symbols(list_pass *pass, uint64_t node, bool is_lone, tenlode_error *err)
{
    source *s = pass->source;
    const size_t entry_size = symbol_entry_size(s);
    uint8_t bytes[USUAL_NODE];
    uint32_t count = 0;
    cursor c;

    TRY(extent_check(&s->file, node, SYMBOL_NODE_PREFIX, WHAT, err));
    const size_t usual =
        (size_t)min_u64(SYMBOL_NODE_PREFIX + 2 * HDF5_GROUP_LEAF_K * entry_size, sizeof bytes);
    c = cursor_over(bytes, (size_t)min_u64(usual, s->file.size - node));
    TRY(source_copy(s, node, c.left, is_lone, WHAT, bytes, err));
    TRY(take_prefix(&c, node, &count, err));
    TRY(budget_spend(&pass->position.budget, SYMBOL_NODE_PREFIX, WHAT, node, err));
    for (uint32_t i = 0; i < count; i++) {
        symbol_entry entry;
        if (c.left < entry_size) {
            c = cursor_over(bytes,
                            (size_t)min_u64(count - i, sizeof bytes / entry_size) * entry_size);
            TRY(source_copy(s, entry_address(s, node, i), c.left, false, WHAT, bytes, err));
        }
        TRY(take_entry(&s->file, &c, node, &entry, err));
        if (!list_short_symbol(pass, &entry))
            TRY(list_symbol(pass, node, &entry, err));
    }
    pass->added += count;
    return TENLODE_OK;
}

/* Whether the nodes of a group lie so far apart that a block would bring in just one. */
static bool is_lone_node(list_pass *pass, uint64_t node)
{
    const uint64_t distance =
        node > pass->last_node ? node - pass->last_node : pass->last_node - node;

    pass->last_node = node;
    pass->far_nodes = distance > BLOCK_SIZE / 2 ? pass->far_nodes + 1 : 0;
    return pass->far_nodes > 4;
}

static tenlode_status list_subtree(list_pass *pass, uint64_t address, uint32_t parent_level,
                                   tenlode_error *err)
{
    source *s = pass->source;
    btree1_node node;

    TRY(btree1_open_node(s, address, HDF5_BTREE1_GROUP, s->file.length_size, parent_level, &node,
                         err));
    uint16_t *next = &pass->position.child[node.level];
    for (; *next < node.children; ++*next) {
        uint64_t child = 0;
        pass->is_paused = pass->added >= LINKS_PER_BATCH;
        if (pass->is_paused)
            return TENLODE_OK;
        TRY(btree1_child(s, &node, *next, &child, err));
        TRY(node.level ? list_subtree(pass, child, node.level, err)
                       : list_symbols(pass, child, is_lone_node(pass, child), err));
        if (pass->is_paused)
            return TENLODE_OK;
    }
    *next = 0;
    return TENLODE_OK;
}

tenlode_status symbol_table_list(source *s, const symbol_table *table, buffer *last_name,
                                 store_listing *listing, tenlode_error *err)
{
    list_pass pass = {s, table, listing, last_name, .position.budget = s->file.size};
    buffer *resume = &listing->resume;
    const size_t fixed = sizeof pass.position;

    last_name->size = 0;
    if (resume->size) {
        memcpy(&pass.position, resume->bytes, fixed);
        if (!buffer_append(last_name, resume->bytes + fixed, resume->size - fixed))
            return error_memory(err);
        resume->size = 0;
    }
    listing->is_sorted = true;
    TRY(list_subtree(&pass, table->btree, BTREE1_NO_PARENT, err));
    if (!pass.is_paused)
        return TENLODE_OK;

    uint8_t *note = buffer_extend(resume, fixed + last_name->size);
    if (!note)
        return error_memory(err);
    memcpy(note, &pass.position, fixed);
    memcpy(note + fixed, last_name->bytes, last_name->size);
    return TENLODE_OK;
}
