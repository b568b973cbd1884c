/*
 * Links are changed one at a time where they are. A group is built again only when that costs no
 * more than the changes that led to it: for a large batch, or once its space is mostly waste.
 */
#include "stores/hdf5/format/group_edit.h"

#include "stores/hdf5/format/group_build.h"
#include "stores/hdf5/format/local_heap_edit.h"

/* A change to one link costs about as much as building this many. */
#define BUILD_RATIO 4
#define SMALLEST_LARGE_BATCH 32

/* A guess, as a symbol table does not count its links. */
#define HEAP_BYTES_PER_LINK 12

/* With fewer links, dense storage goes back into the header. */
#define FEWEST_DENSE 4

static const link_batch no_links = {0};

/* Follow it with dense_finish(), whatever the result. */
static tenlode_status begin(group_state *g, group_reader *groups, object_header *header,
                            tenlode_error *err)
{
    g->source = groups->source;
    g->groups = groups;
    g->header = header;
    TRY(dense_open(&g->dense, g->source, false, &groups->heap, header, err));
    if (header_has(header, HDF5_MESSAGE_LINK_INFO)) {
        g->form = dense_exists(&g->dense) ? GROUP_DENSE : GROUP_COMPACT;
        return TENLODE_OK;
    }
    if (!header_has(header, HDF5_MESSAGE_SYMBOL_TABLE))
        return error_set(err, TENLODE_ERR_TYPE, "not a group");
    g->form = GROUP_SYMBOL_TABLE;
    return symbol_table_open(g->source, header_body(header, HDF5_MESSAGE_SYMBOL_TABLE), &g->table,
                             err);
}

tenlode_status group_start(group_reader *groups, object_header *header, bool tracks_order,
                           tenlode_error *err)
{
    dense_storage info = NO_DENSE_STORAGE;

    info.flags = tracks_order ? DENSE_ORDER_TRACKED | DENSE_ORDER_INDEXED : 0;
    return group_save_info(header, &groups->source->file, &info, err);
}

tenlode_status group_check(group_reader *groups, object_header *header, tenlode_error *err)
{
    group_state g;
    bool is_empty = false;
    tenlode_status status = begin(&g, groups, header, err);

    if (status == TENLODE_OK && g.form == GROUP_SYMBOL_TABLE)
        status = symbol_table_check(g.source, &g.table, &is_empty, err);
    return dense_finish(&g.dense, status, err);
}

tenlode_status group_accepts(const object_header *header, const store_link *link,
                             tenlode_error *err)
{
    bool may_be_table = !header_has(header, HDF5_MESSAGE_LINK_INFO);

    if (!may_be_table) {
        /* No flags, and no address of a heap, however wide that is. */
        cursor c = header_body(header, HDF5_MESSAGE_LINK_INFO);
        may_be_table = cursor_u16(&c) == 0 && cursor_u32(&c) == UINT32_MAX;
    }
    return may_be_table && symbol_table_takes(link) ? TENLODE_OK : link_message_check(link, err);
}

static bool is_large(const group_state *g, const link_batch *links)
{
    const uint64_t count =
        g->form == GROUP_DENSE ? g->dense.names.records : g->table.heap.size / HEAP_BYTES_PER_LINK;
    return links->count >= SMALLEST_LARGE_BATCH && links->count >= count / BUILD_RATIO;
}

/* Whether the links can be put one by one, in the form that the group has. */
static bool form_takes(const group_state *g, const link_batch *links)
{
    const bool is_compact = g->form == GROUP_COMPACT;

    if (is_compact
            ? header_list_count(&g->header->links) + links->count > group_most_compact(g->header)
            : is_large(g, links))
        return false;
    for (size_t i = 0; g->form != GROUP_DENSE && i < links->count; i++) {
        store_link link;
        links->get(links->context, i, &link);
        if (!(is_compact ? link_suits_header : symbol_table_takes)(&link))
            return false;
    }
    return true;
}

static link_extras next_extras(group_state *g)
{
    return (link_extras){g->dense.info.next_order++, group_is_tracked(g), false};
}

static tenlode_status put_compact(group_state *g, const store_link *link, bool is_new,
                                  tenlode_error *err)
{
    object_header *header = g->header;
    size_t index = SIZE_MAX;
    link_extras extras;
    store_link old;

    if (!is_new)
        TRY(group_find_compact(&g->source->file, header, link->name, &index, &old, &extras, err));
    if (index == SIZE_MAX)
        extras = next_extras(g);
    TRY(link_message_encode(header_begin(header, HDF5_MESSAGE_LINK, 0, 0), &g->source->file, link,
                            extras, err));
    return index == SIZE_MAX ? header_end(header, err)
                             : header_end_as(header, header_list_get(&header->links, index), err);
}

static tenlode_status put_dense(group_state *g, const store_link *link, tenlode_error *err)
{
    packer *p = &g->groups->draft;
    bool found = false;
    dense_item old;

    TRY(dense_find(&g->dense, link->name, &old, &found, err));
    const link_extras extras =
        found ? (link_extras){old.order, group_is_tracked(g), old.is_ascii} : next_extras(g);
    pack_reset(p);
    TRY(link_message_encode(p, &g->source->file, link, extras, err));
    dense_item item = {link->name, cursor_over(p->data.bytes, p->data.size), .order = extras.order};
    return dense_put(&g->dense, &item, found ? &old : NULL, err);
}

static tenlode_status measure_strings(group_state *g, store_listing *listing, uint64_t *size,
                                      tenlode_error *err)
{
    do {
        listing_clear(listing);
        TRY(symbol_table_list(g->source, &g->table, &g->groups->last_name, listing, err));
        for (size_t i = 0; i < listing->count; i++) {
            store_link link;
            listing_get(listing, i, &link);
            *size += symbol_table_room_of(&link);
        }
    } while (listing->resume.size);
    return TENLODE_OK;
}

/* The strings of removed links stay in the heap until it is full. */
static tenlode_status put_in_table(group_state *g, const store_link *link, tenlode_error *err)
{
    for (;;) {
        store_listing listing = {0};
        uint64_t used = 0;
        bool is_full = false;
        TRY(symbol_table_put(g->source, &g->table, link, &g->groups->draft, &is_full, err));
        if (!is_full)
            return TENLODE_OK;
        const tenlode_status status = measure_strings(g, &listing, &used, err);
        listing_free(&listing);
        TRY(status);
        if (g->table.heap.size > 2 * used + 1024)
            TRY(group_build(g, &no_links, false, err));
        TRY(local_heap_grow(g->source, &g->table.heap, symbol_table_room_of(link), err));
    }
}

static tenlode_status put_all(group_state *g, const link_batch *links, tenlode_error *err)
{
    const bool was_empty = header_list_count(&g->header->links) == 0;

    if (!form_takes(g, links))
        return group_build(g, links, false, err);
    for (size_t i = 0; i < links->count; i++) {
        store_link link;
        links->get(links->context, i, &link);
        TRY(g->form == GROUP_COMPACT ? put_compact(g, &link, was_empty, err)
            : g->form == GROUP_DENSE ? put_dense(g, &link, err)
                                     : put_in_table(g, &link, err));
    }
    if (g->form == GROUP_DENSE && heap_edit_is_wasteful(&g->dense.heap))
        return group_build(g, &no_links, false, err);
    return group_is_tracked(g) ? group_save_info(g->header, &g->source->file, &g->dense.info, err)
                               : TENLODE_OK;
}

static tenlode_status remove_one(group_state *g, tenlode_text name, tenlode_error *err)
{
    size_t index = SIZE_MAX;
    bool found = false;
    link_extras extras;
    store_link link;

    if (g->form == GROUP_DENSE)
        return dense_remove(&g->dense, name, &found, err);
    if (g->form == GROUP_SYMBOL_TABLE)
        return symbol_table_remove(g->source, &g->table, name, &g->groups->draft, err);
    TRY(group_find_compact(&g->source->file, g->header, name, &index, &link, &extras, err));
    if (index != SIZE_MAX)
        header_remove(g->header, header_list_get(&g->header->links, index));
    return TENLODE_OK;
}

static tenlode_status remove_all(group_state *g, const link_batch *links, tenlode_error *err)
{
    bool is_wasteful = false;

    if (g->form == GROUP_COMPACT
            ? header_list_count(&g->header->links) > group_most_compact(g->header)
            : is_large(g, links))
        return group_build(g, links, true, err);
    for (size_t i = 0; i < links->count; i++) {
        store_link link;
        links->get(links->context, i, &link);
        TRY(remove_one(g, link.name, err));
    }
    if (g->form == GROUP_SYMBOL_TABLE)
        TRY(symbol_table_check(g->source, &g->table, &is_wasteful, err));
    if (g->form == GROUP_DENSE)
        is_wasteful =
            g->dense.names.records < FEWEST_DENSE || heap_edit_is_wasteful(&g->dense.heap);
    return is_wasteful ? group_build(g, &no_links, false, err) : TENLODE_OK;
}

static tenlode_status release(group_state *g, const link_batch *links, tenlode_error *err)
{
    (void)links;
    return g->form == GROUP_SYMBOL_TABLE ? symbol_table_release(g->source, &g->table, err)
           : g->form == GROUP_DENSE      ? dense_release(&g->dense, err)
                                         : TENLODE_OK;
}

typedef tenlode_status group_change(group_state *g, const link_batch *links, tenlode_error *err);

static tenlode_status change(group_reader *groups, object_header *header, group_change *make,
                             const link_batch *links, tenlode_error *err)
{
    group_state g;
    const tenlode_status status = begin(&g, groups, header, err);

    group_forget(groups, header->address);
    return dense_finish(&g.dense, status == TENLODE_OK ? make(&g, links, err) : status, err);
}

tenlode_status group_put_all(group_reader *groups, object_header *header, const link_batch *links,
                             tenlode_error *err)
{
    return links->count ? change(groups, header, put_all, links, err) : TENLODE_OK;
}

tenlode_status group_remove_all(group_reader *groups, object_header *header,
                                const link_batch *links, tenlode_error *err)
{
    return links->count ? change(groups, header, remove_all, links, err) : TENLODE_OK;
}

tenlode_status group_release(group_reader *groups, object_header *header, tenlode_error *err)
{
    return change(groups, header, release, &no_links, err);
}

static void get_only(const void *context, size_t index, store_link *link)
{
    (void)index;
    *link = *(const store_link *)context;
}

tenlode_status group_put(group_reader *groups, object_header *header, const store_link *link,
                         tenlode_error *err)
{
    return group_put_all(groups, header, &(link_batch){1, get_only, link, false}, err);
}
