#include "stores/hdf5/format/group.h"

#include <stdlib.h>

#include "stores/hdf5/format/link_message.h"
#include "stores/hdf5/format/symbol_table.h"

#define MANY_LOOKUPS 256
#define MEMO_SLOTS 8192

typedef enum group_form { FORM_NO_GROUP, FORM_SYMBOL_TABLE, FORM_COMPACT, FORM_DENSE } group_form;

typedef struct open_group {
    uint64_t address;
    group_form form;
    union {
        symbol_table table;
        dense_storage dense;
        object_header *header;
    };
} open_group;

/* A hard link with a short name. */
typedef struct known_link {
    uint64_t group;
    uint64_t object;
    uint8_t name_size;
    char name[47];
} known_link;

/*
 * Paths share the groups on their way, and seldom their ends. So a link is remembered only when
 * the next lookup starts from its object.
 */
typedef struct lookup_memo {
    known_link links[MEMO_SLOTS / 2][2]; /* the newer of each pair first */
    known_link last;
    open_group groups[MEMO_SLOTS];
} lookup_memo;

typedef struct compact_links {
    const object_header *header;
    const hdf5_extent *file;
    store_link *link;
} compact_links;

void group_reader_free(group_reader *groups)
{
    header_free(&groups->header);
    fractal_heap_free(&groups->heap);
    buffer_free(&groups->last_name);
    free(groups->memo);
}

static tenlode_status open_by_header(group_reader *groups, uint64_t address, open_group *group,
                                     tenlode_error *err)
{
    source *s = groups->source;
    object_header *header =
        address && groups->selected->address == address ? groups->selected : &groups->header;

    TRY(header_load(s, address, header, err));
    *group = (open_group){.address = address, .form = FORM_NO_GROUP};
    if (header_has(header, HDF5_MESSAGE_LINK_INFO)) {
        TRY(dense_storage_of(header, HDF5_MESSAGE_LINK_INFO, &s->file, &group->dense, err));
        group->form = group->dense.heap == HDF5_UNDEFINED ? FORM_COMPACT : FORM_DENSE;
        if (group->form == FORM_COMPACT)
            group->header = header;
    } else if (header_has(header, HDF5_MESSAGE_SYMBOL_TABLE)) {
        group->form = FORM_SYMBOL_TABLE;
        TRY(symbol_table_open(s, header_body(header, HDF5_MESSAGE_SYMBOL_TABLE), &group->table,
                              err));
    }
    return TENLODE_OK;
}

static tenlode_status open_for_lookup(group_reader *groups, uint64_t address, open_group *group,
                                      tenlode_error *err)
{
    const size_t slot = (size_t)(address * UINT64_C(0x9e3779b97f4a7c15) >> 40) % MEMO_SLOTS;
    open_group *known = groups->memo ? &groups->memo->groups[slot] : NULL;

    if (known && address && known->address == address) {
        *group = *known;
        return TENLODE_OK;
    }
    TRY(open_by_header(groups, address, group, err));
    if (known && group->form != FORM_COMPACT)
        *known = *group;
    return TENLODE_OK;
}

static tenlode_status read_compact(void *context, size_t index, tenlode_text *name,
                                   tenlode_error *err)
{
    const compact_links *links = context;
    const header_message message = header_list_get(&links->header->links, index);

    TRY(link_message_decode(header_message_body(links->header, message), links->file, links->link,
                            err));
    *name = links->link->name;
    return TENLODE_OK;
}

static tenlode_status find_stored(group_reader *groups, uint64_t address, tenlode_text name,
                                  store_link *link, bool *found, tenlode_error *err)
{
    source *s = groups->source;
    open_group group;

    *found = false;
    TRY(open_for_lookup(groups, address, &group, err));
    if (group.form == FORM_SYMBOL_TABLE)
        return symbol_table_find(s, &group.table, name, link, found, err);
    if (group.form == FORM_DENSE)
        return dense_links_find(s, &group.dense, &groups->heap, name, link, found, err);
    if (group.form == FORM_NO_GROUP)
        return TENLODE_OK;

    compact_links links = {group.header, &s->file, link};
    size_t index = 0;
    TRY(header_list_find(&group.header->links, name, read_compact, &links, &index, err));
    *found = index != SIZE_MAX;
    return *found ? read_compact(&links, index, &name, err) : TENLODE_OK;
}

static tenlode_text known_name(const known_link *link)
{
    return (tenlode_text){link->name, link->name_size};
}

static known_link *memo_pair(lookup_memo *memo, uint64_t group, tenlode_text name)
{
    return memo->links[hash_bytes(name.bytes, (size_t)name.size, group) % COUNT_OF(memo->links)];
}

static tenlode_status find_remembered(group_reader *groups, uint64_t group, tenlode_text name,
                                      store_link *link, bool *found, tenlode_error *err)
{
    lookup_memo *memo = groups->memo;
    known_link *last = &memo->last;

    if (last->group && last->object == group) {
        known_link *pair = memo_pair(memo, last->group, known_name(last));
        pair[1] = pair[0];
        pair[0] = *last;
    }
    last->group = 0;

    const known_link *pair = memo_pair(memo, group, name);
    for (size_t i = 0; group && i < 2; i++) {
        if (pair[i].group == group && text_equal(known_name(&pair[i]), name)) {
            *link = (store_link){.kind = TENLODE_LINK_HARD, .id = pair[i].object, .name = name};
            *found = true;
            return TENLODE_OK;
        }
    }
    TRY(find_stored(groups, group, name, link, found, err));
    if (*found && link->kind == TENLODE_LINK_HARD && name.size <= sizeof last->name) {
        last->group = group;
        last->object = link->id;
        last->name_size = (uint8_t)name.size;
        memcpy(last->name, name.bytes, last->name_size);
    }
    return TENLODE_OK;
}

tenlode_status group_find(group_reader *groups, uint64_t group, tenlode_text name, store_link *link,
                          bool *found, tenlode_error *err)
{
    if (!groups->memo && ++groups->lookups > MANY_LOOKUPS) {
        groups->memo = calloc(1, sizeof *groups->memo);
        if (!groups->memo)
            return error_memory(err);
        groups->source->cache.is_random_access = true;
    }
    return (groups->memo ? find_remembered : find_stored)(groups, group, name, link, found, err);
}

static tenlode_status list_links(group_reader *groups, uint64_t address, store_listing *listing,
                                 tenlode_error *err)
{
    source *s = groups->source;
    open_group group;

    TRY(open_by_header(groups, address, &group, err));
    if (group.form == FORM_SYMBOL_TABLE)
        return symbol_table_list(s, &group.table, &groups->last_name, listing, err);
    if (group.form == FORM_DENSE)
        return dense_links_list(s, &group.dense, &groups->heap, listing, err);
    if (group.form == FORM_NO_GROUP)
        return error_set(err, TENLODE_ERR_TYPE, "not a group");

    store_link link;
    compact_links links = {group.header, &s->file, &link};
    listing->is_sorted = false;
    for (size_t i = 0; i < header_list_count(&group.header->links); i++) {
        tenlode_text name;
        TRY(read_compact(&links, i, &name, err));
        TRY(listing_add(listing, &link, err));
    }
    return TENLODE_OK;
}

tenlode_status group_list(group_reader *groups, uint64_t group, store_listing *listing,
                          tenlode_error *err)
{
    const tenlode_status status = list_links(groups, group, listing, err);
    if (status != TENLODE_OK)
        listing->resume.size = 0;
    return status;
}
