/*
 * Groups, and the superblock that leads to them. A small group has its links in its header. Any
 * other is a symbol table, which one pass over the sorted names builds at any size.
 */
#include <stdlib.h>

#include "base/checked.h"
#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/constants.h"
#include "stores/hdf5/pager/signature.h"
#include "stores/hdf5/write/btree.h"
#include "stores/hdf5/write/writer.h"

/* libhdf5's default: it would move a ninth link to dense storage. */
#define MOST_COMPACT_LINKS 8
#define LONGEST_COMPACT_TEXT 255

#define SYMBOLS_PER_NODE (2 * HDF5_GROUP_LEAF_K)
#define SYMBOL_SIZE (2 * WORD + 8 + HDF5_SCRATCH_PAD_SIZE)
#define LOCAL_HEAP_HEAD (8 + 3 * WORD)

typedef struct child {
    uint64_t prefix; /* the first bytes of the name, which decide most comparisons */
    const name_node *node;
} child;

static uint64_t prefix_of(const char *name)
{
    uint64_t prefix = 0;
    for (unsigned i = 0; i < 8 && name[i]; i++)
        prefix |= (uint64_t)(uint8_t)name[i] << (56 - 8 * i);
    return prefix;
}

static int by_name(const void *first, const void *second, void *names)
{
    const child *a = first;
    const child *b = second;
    if (a->prefix != b->prefix)
        return a->prefix < b->prefix ? -1 : 1;
    return strcmp(names_text(names, a->node), names_text(names, b->node));
}

static tenlode_status sort_children(writer *w, const name_node *group, size_t *count,
                                    tenlode_error *err)
{
    for (uint32_t index = group->last_child; index != TREE_ROOT; ++*count) {
        const name_node *n = names_at(&w->tree, index);
        const child added = {prefix_of(names_text(&w->tree, n)), n};
        if (!buffer_append(&w->children, &added, sizeof added))
            return error_memory(err);
        index = n->previous_sibling;
    }
    if (*count > 1)
        qsort_r(w->children.bytes, *count, sizeof(child), by_name, &w->tree);
    return TENLODE_OK;
}

static bool fits_header(const name_tree *t, const child *children, size_t count)
{
    for (size_t i = 0; i < count && count <= MOST_COMPACT_LINKS; i++) {
        const name_node *n = children[i].node;
        if (strlen(names_text(t, n)) > LONGEST_COMPACT_TEXT ||
            (n->kind == TENLODE_KIND_LINK && strlen(names_target(t, n)) > LONGEST_COMPACT_TEXT))
            return false;
    }
    return count <= MOST_COMPACT_LINKS;
}

static void add_link(header *h, const name_tree *t, const name_node *n)
{
    packer *p = &h->messages;
    const char *name = names_text(t, n);
    const bool is_soft = n->kind == TENLODE_KIND_LINK;
    const size_t start = message_begin(h, HDF5_MESSAGE_LINK, 0);
    /* IV.A.2.g: the kind of a hard link is never stored. */
    pack_uint(p, 1 | (HDF5_LINK_HAS_CHARSET | (is_soft ? HDF5_LINK_HAS_KIND : 0U)) << 8, 2);
    if (is_soft)
        pack_uint(p, HDF5_LINK_SOFT, 1);
    pack_uint(p, HDF5_CHARSET_UTF8 | strlen(name) << 8, 2);
    pack_bytes(p, name, strlen(name));
    if (is_soft) {
        pack_uint(p, strlen(names_target(t, n)), 2);
        pack_bytes(p, names_target(t, n), strlen(names_target(t, n)));
    } else {
        pack_uint(p, n->address, WORD);
    }
    message_end(h, start);
}

static void add_compact_links(header *h, const name_tree *t, const child *children, size_t count)
{
    size_t start = message_begin(h, HDF5_MESSAGE_LINK_INFO, 0);
    pack_uint(&h->messages, 0, 2);
    pack_uint(&h->messages, HDF5_UNDEFINED, WORD);
    pack_uint(&h->messages, HDF5_UNDEFINED, WORD);
    message_end(h, start);
    start = message_begin(h, HDF5_MESSAGE_GROUP_INFO, HDF5_MESSAGE_IS_CONSTANT);
    pack_uint(&h->messages, 0, 2);
    message_end(h, start);
    for (size_t i = 0; i < count; i++)
        add_link(h, t, children[i].node);
}

/* A string's room in a local heap, with its NUL. */
static size_t heap_size_of(const char *text)
{
    const size_t size = strlen(text) + 1;
    return size + (size_t)padding_to_8(size);
}

static void pack_heap_text(packer *p, const char *text)
{
    pack_string(p, text);
    pack_zeros(p, (size_t)padding_to_8(p->data.size));
}

/* III.D. Offset 0 holds the empty name that is the B-tree's first key. */
static tenlode_status write_names(writer *w, const child *children, size_t count,
                                  tenlode_error *err)
{
    packer *p = &w->scratch;
    pack_reset(p);
    pack_bytes(p, HDF5_MAGIC_LOCAL_HEAP, HDF5_MAGIC_SIZE);
    pack_zeros(p, 4 + WORD);
    pack_uint(p, HDF5_LOCAL_HEAP_NO_FREE, WORD);
    pack_uint(p, output_end(&w->out) + LOCAL_HEAP_HEAD, WORD);
    pack_heap_text(p, "");
    for (size_t i = 0; i < count; i++) {
        pack_heap_text(p, names_text(&w->tree, children[i].node));
        if (children[i].node->kind == TENLODE_KIND_LINK)
            pack_heap_text(p, names_target(&w->tree, children[i].node));
    }
    TRY(pack_status(p, err));
    store_le(p->data.bytes + 8, p->data.size - LOCAL_HEAP_HEAD, WORD);
    return output_append_packed(&w->out, p, err);
}

/* III.B and III.C. *offset is that of the next name in the heap. */
static tenlode_status write_symbol_node(writer *w, const child *children, size_t count,
                                        uint64_t *offset, tenlode_error *err)
{
    uint8_t node[8 + SYMBOLS_PER_NODE * SYMBOL_SIZE] = HDF5_MAGIC_SYMBOL_NODE "\1";
    store_le(node + 6, count, 2);
    uint64_t last_name = 0;
    for (size_t i = 0; i < count; i++) {
        const name_node *n = children[i].node;
        uint8_t *symbol = node + 8 + i * SYMBOL_SIZE;
        store_le(symbol, last_name = *offset, WORD);
        store_le(symbol + WORD, n->kind == TENLODE_KIND_LINK ? HDF5_UNDEFINED : n->address, WORD);
        *offset += heap_size_of(names_text(&w->tree, n));
        if (n->kind == TENLODE_KIND_LINK) {
            if (*offset > UINT32_MAX)
                return error_set(err, TENLODE_ERR_LIMIT, "a group has over 4 GiB of names");
            store_le(symbol + 2 * WORD, HDF5_CACHE_SOFT_LINK, 4);
            store_le(symbol + 2 * WORD + 8, *offset, 4);
            *offset += heap_size_of(names_target(&w->tree, n));
        }
    }
    pack_uint(&w->records, output_end(&w->out), WORD);
    pack_uint(&w->records, last_name, WORD);
    return output_append(&w->out, node, sizeof node, err);
}

static tenlode_status add_symbol_table(writer *w, header *h, const child *children, size_t count,
                                       tenlode_error *err)
{
    const uint64_t heap = output_end(&w->out);
    TRY(write_names(w, children, count, err));
    pack_reset(&w->records);
    pack_uint(&w->records, 0, WORD);
    uint64_t offset = heap_size_of("");
    for (size_t i = 0; i < count; i += SYMBOLS_PER_NODE)
        TRY(write_symbol_node(w, children + i, (size_t)min_u64(count - i, SYMBOLS_PER_NODE),
                              &offset, err));
    uint64_t root = 0;
    TRY(btree_write(&w->out, HDF5_BTREE1_GROUP, WORD, &w->records, &w->scratch, &root, err));

    const size_t start = message_begin(h, HDF5_MESSAGE_SYMBOL_TABLE, 0);
    pack_uint(&h->messages, root, WORD);
    pack_uint(&h->messages, heap, WORD);
    message_end(h, start);
    return TENLODE_OK;
}

tenlode_status group_write(writer *w, const name_node *group, bool with_links, header_block *block,
                           tenlode_error *err)
{
    header *h = &w->draft;
    header_reset(h);
    size_t count = 0;
    w->children.size = 0;
    if (with_links)
        TRY(sort_children(w, group, &count, err));
    const child *children = (const child *)w->children.bytes;
    if (fits_header(&w->tree, children, count))
        add_compact_links(h, &w->tree, children, count);
    else
        TRY(add_symbol_table(w, h, children, count, err));

    if (group->is_held) {
        header_add_messages(h, &group->held->header);
    } else if (group->attr_count) {
        const size_t start = message_begin(h, HDF5_MESSAGE_CONTINUATION, 0);
        pack_uint(&h->messages, group->address, WORD);
        pack_uint(&h->messages, group->block_size, WORD);
        message_end(h, start);
        h->attr_count = group->attr_count;
    }
    return header_write(h, false, &w->out, &w->scratch, block, err);
}

/* II.A, version 2. */
tenlode_status superblock_write(writer *w, uint64_t root, tenlode_error *err)
{
    TRY(string_heap_flush(&w->strings, &w->out, err));
    const uint64_t end = output_end(&w->out);
    uint8_t block[SUPERBLOCK_SIZE] = HDF5_SIGNATURE "\2";
    block[9] = block[10] = WORD;
    store_le(block + 12 + WORD, HDF5_UNDEFINED, WORD);
    store_le(block + 12 + 2 * WORD, end, WORD);
    store_le(block + 12 + 3 * WORD, root, WORD);
    store_le(block + 12 + 4 * WORD, hdf5_lookup3(block, 12 + 4 * WORD), HDF5_CHECKSUM_SIZE);
    TRY(output_write_at(&w->out, 0, block, sizeof block, err));
    return output_settle(&w->out, end, err);
}
