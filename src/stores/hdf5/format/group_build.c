#include "stores/hdf5/format/group_build.h"

typedef struct kept_link {
    store_link link;
    link_extras extras;
} kept_link;

/* The links that the group is to have: those that are kept, and then all of `added`. */
typedef struct link_plan {
    group_state *group;
    kept_link *kept;
    size_t kept_count;
    link_batch added;
    uint64_t first_order; /* of `added` */
    bool has_utf8;        /* a stored name says so, which it cannot in a symbol table */

    buffer kept_links;
    buffer items;
    store_listing listing;
    map by_name;
    arena strings;
} link_plan;

static size_t count_of(const link_plan *plan)
{
    return plan->kept_count + plan->added.count;
}

static void get_link(const void *context, size_t index, store_link *link)
{
    const link_plan *plan = context;

    if (index < plan->kept_count)
        *link = plan->kept[index].link;
    else
        plan->added.get(plan->added.context, index - plan->kept_count, link);
}

static link_extras extras_of(const link_plan *plan, size_t index)
{
    return index < plan->kept_count ? plan->kept[index].extras
                                    : (link_extras){plan->first_order + (index - plan->kept_count),
                                                    group_is_tracked(plan->group), false};
}

static tenlode_status keep(link_plan *plan, const kept_link *link, tenlode_error *err)
{
    if (!buffer_append(&plan->kept_links, link, sizeof *link))
        return error_memory(err);
    plan->kept = (kept_link *)plan->kept_links.bytes;
    plan->kept_count++;
    return TENLODE_OK;
}

static tenlode_status keep_message(link_plan *plan, cursor message, tenlode_error *err)
{
    kept_link kept;

    TRY(link_message_decode(message, &plan->group->source->file, &kept.link, &kept.extras, err));
    for (size_t i = 0; !kept.extras.is_ascii && i < kept.link.name.size; i++)
        plan->has_utf8 |= (uint8_t)kept.link.name.bytes[i] > 127;
    return keep(plan, &kept, err);
}

static tenlode_status gather(link_plan *plan, tenlode_error *err)
{
    group_state *g = plan->group;

    if (g->form == GROUP_DENSE)
        TRY(dense_gather(&g->dense, &plan->items, &plan->strings, err));
    for (size_t i = 0; i < plan->items.size / sizeof(dense_item); i++)
        TRY(keep_message(plan, ((const dense_item *)plan->items.bytes)[i].message, err));
    buffer_free(&plan->items);

    for (size_t i = 0; g->form == GROUP_COMPACT && i < header_list_count(&g->header->links); i++) {
        cursor c = header_message_body(g->header, header_list_get(&g->header->links, i));
        c.next = arena_copy(&plan->strings, c.next, c.left);
        TRY(c.next ? keep_message(plan, c, err) : error_memory(err));
    }

    for (bool is_left = g->form == GROUP_SYMBOL_TABLE; is_left; is_left = plan->listing.resume.size)
        TRY(symbol_table_list(g->source, &g->table, &g->groups->last_name, &plan->listing, err));
    for (size_t i = 0; i < plan->listing.count; i++) {
        kept_link kept = {0};
        listing_get(&plan->listing, i, &kept.link);
        TRY(keep(plan, &kept, err));
    }
    return TENLODE_OK;
}

static tenlode_status index_names(link_plan *plan, tenlode_error *err)
{
    for (size_t i = 0; i < plan->kept_count; i++) {
        const tenlode_text name = plan->kept[i].link.name;
        map_entry *entry = map_insert(&plan->by_name, name.bytes, (size_t)name.size);
        if (!entry)
            return error_memory(err);
        if (entry->value.number)
            return error_damaged(err, "two links have the name \"%.100s\"", entry->key);
        entry->value.number = i + 1;
    }
    return TENLODE_OK;
}

/* Changes that meet old links are made among those; otherwise they need no copy. */
static tenlode_status merge(link_plan *plan, const link_batch *changes, bool removes,
                            tenlode_error *err)
{
    dense_storage *info = &plan->group->dense.info;
    size_t left = 0;

    if (plan->kept_count == 0 && !removes) {
        plan->added = *changes;
        plan->first_order = info->next_order;
        info->next_order += changes->count;
        return TENLODE_OK;
    }
    if (changes->count)
        TRY(index_names(plan, err));
    for (size_t i = 0; i < changes->count; i++) {
        kept_link change = {.extras = {info->next_order, group_is_tracked(plan->group), false}};
        changes->get(changes->context, i, &change.link);
        const map_entry *old =
            map_find(&plan->by_name, change.link.name.bytes, (size_t)change.link.name.size);
        if (old) {
            plan->kept[old->value.number - 1].link = removes ? (store_link){0} : change.link;
        } else if (!removes) {
            TRY(keep(plan, &change, err));
            info->next_order++;
        }
    }
    for (size_t i = 0; removes && i < plan->kept_count; i++)
        if (plan->kept[i].link.name.size)
            plan->kept[left++] = plan->kept[i];
    plan->kept_count = removes ? left : plan->kept_count;
    return TENLODE_OK;
}

/* Whether its maker asked for something that a symbol table has no place for. */
static bool has_settings(const group_state *g)
{
    if (group_is_tracked(g) || header_has(g->header, HDF5_MESSAGE_PIPELINE))
        return true;
    if (!header_has(g->header, HDF5_MESSAGE_GROUP_INFO))
        return false;
    cursor c = header_body(g->header, HDF5_MESSAGE_GROUP_INFO);
    return cursor_u16(&c) != 0;
}

/* A symbol table is the cheapest to build and to change. Large groups keep the form they have. */
static group_form choose_form(const link_plan *plan)
{
    const group_state *g = plan->group;
    bool suits_header = count_of(plan) <= group_most_compact(g->header);
    bool suits_table = g->form != GROUP_DENSE && !has_settings(g) && !plan->has_utf8;

    for (size_t i = 0; i < count_of(plan) && (suits_header || suits_table); i++) {
        store_link link;
        get_link(plan, i, &link);
        suits_header = suits_header && link_suits_header(&link);
        suits_table &= symbol_table_takes(&link);
    }
    if (suits_table && (g->form == GROUP_SYMBOL_TABLE || !suits_header))
        return GROUP_SYMBOL_TABLE;
    return suits_header ? GROUP_COMPACT : GROUP_DENSE;
}

static tenlode_status drop_old(group_state *g, group_form next, tenlode_error *err)
{
    uint32_t messages = 1U << HDF5_MESSAGE_LINK | 1U << HDF5_MESSAGE_SYMBOL_TABLE;

    if (g->form == GROUP_SYMBOL_TABLE && next == GROUP_SYMBOL_TABLE)
        return symbol_table_clear(g->source, &g->table, err);
    if (g->form == GROUP_SYMBOL_TABLE)
        TRY(symbol_table_release(g->source, &g->table, err));
    if (g->form == GROUP_DENSE)
        TRY(dense_release(&g->dense, err));
    if (next == GROUP_SYMBOL_TABLE)
        messages |= 1U << HDF5_MESSAGE_LINK_INFO | 1U << HDF5_MESSAGE_GROUP_INFO;
    header_remove_all(g->header, messages);
    g->table = NO_SYMBOL_TABLE;
    return TENLODE_OK;
}

tenlode_status group_save_info(object_header *header, const hdf5_extent *file,
                               const dense_storage *info, tenlode_error *err)
{
    TRY(dense_save_info(header, HDF5_MESSAGE_LINK_INFO, file, info, err));
    return header_has(header, HDF5_MESSAGE_GROUP_INFO)
               ? TENLODE_OK
               : header_add(header, HDF5_MESSAGE_GROUP_INFO, HDF5_MESSAGE_IS_CONSTANT, "\0", 2,
                            err);
}

static tenlode_status build_table(const link_plan *plan, tenlode_error *err)
{
    group_state *g = plan->group;
    const link_batch all = {count_of(plan), get_link, plan, false};

    TRY(symbol_table_build(g->source, &g->table, plan->kept_count ? &all : &plan->added, err));
    if (header_has(g->header, HDF5_MESSAGE_SYMBOL_TABLE))
        return TENLODE_OK;
    packer *p = header_begin(g->header, HDF5_MESSAGE_SYMBOL_TABLE, 0, 0);
    pack_uint(p, g->table.btree, g->source->file.offset_size);
    pack_uint(p, g->table.heap.address, g->source->file.offset_size);
    return header_end(g->header, err);
}

static tenlode_status get_item(const void *context, size_t index, dense_item *item,
                               tenlode_error *err)
{
    const link_plan *plan = context;
    const link_extras extras = extras_of(plan, index);
    packer *p = &plan->group->groups->draft;
    store_link link;

    get_link(plan, index, &link);
    pack_reset(p);
    TRY(link_message_encode(p, &plan->group->source->file, &link, extras, err));
    *item =
        (dense_item){link.name, cursor_over(p->data.bytes, p->data.size), .order = extras.order};
    return TENLODE_OK;
}

static tenlode_text name_of(const void *context, uint64_t index)
{
    store_link link;

    get_link(context, (size_t)index, &link);
    return link.name;
}

/* Whether the links that go are all that it has. Releasing its B-tree checks that count. */
static bool is_emptied(const group_state *g, const link_batch *removed)
{
    return removed->are_stored && g->form == GROUP_DENSE &&
           removed->count == g->dense.names.records;
}

static tenlode_status build_with(link_plan *plan, const link_batch *changes, bool removes,
                                 tenlode_error *err)
{
    group_state *g = plan->group;

    if (!removes || !is_emptied(g, changes)) {
        TRY(gather(plan, err));
        TRY(merge(plan, changes, removes, err));
    }
    const group_form form = choose_form(plan);
    for (size_t i = 0; form == GROUP_DENSE && i < count_of(plan); i++) {
        store_link link;
        get_link(plan, i, &link);
        TRY(link_message_check(&link, err));
    }
    TRY(drop_old(g, form, err));
    g->form = form;
    if (form == GROUP_SYMBOL_TABLE)
        return build_table(plan, err);
    if (form == GROUP_DENSE)
        TRY(dense_create(&g->dense, &(dense_batch){count_of(plan), get_item, {name_of, plan}},
                         err));
    TRY(group_save_info(g->header, &g->source->file, &g->dense.info, err));
    for (size_t i = 0; form == GROUP_COMPACT && i < count_of(plan); i++) {
        dense_item item;
        TRY(get_item(plan, i, &item, err));
        TRY(header_add(g->header, HDF5_MESSAGE_LINK, 0, item.message.next, item.message.left, err));
    }
    return TENLODE_OK;
}

tenlode_status group_build(group_state *g, const link_batch *changes, bool removes,
                           tenlode_error *err)
{
    link_plan plan = {.group = g};
    const tenlode_status status = build_with(&plan, changes, removes, err);

    buffer_free(&plan.kept_links);
    buffer_free(&plan.items);
    listing_free(&plan.listing);
    map_free(&plan.by_name);
    arena_free(&plan.strings);
    return status;
}
