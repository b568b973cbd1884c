#include "stores/hdf5/format/group.h"

#include <stdlib.h>

#include "stores/hdf5/format/symbol_table.h"

#define MEMO_SLOTS 8192
#define MEMO_EPOCHS 512
#define MEMO_INDEXES 8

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
    uint32_t epoch;
    uint8_t name_size;
    char name[43];
} known_link;

/*
 * Paths share the groups on their way, and seldom their ends. So a link is remembered only when
 * the next lookup starts from its object.
 */
typedef struct lookup_memo {
    known_link links[MEMO_SLOTS / 2][2]; /* the newer of each pair first */
    known_link last;
    bool has_groups;
    open_group groups[MEMO_SLOTS];
    uint32_t epochs[MEMO_EPOCHS];   /* a change to a group outdates its links by raising one */
    uint64_t indexed[MEMO_INDEXES]; /* the dense groups that `indexes` are for */
    uint64_t rivals[MEMO_INDEXES];
    name_index indexes[MEMO_INDEXES];
} lookup_memo;

typedef struct compact_links {
    const object_header *header;
    const hdf5_extent *file;
    store_link *link;
    link_extras *extras;
} compact_links;

void group_reader_free(group_reader *groups)
{
    header_free(&groups->header);
    fractal_heap_free(&groups->heap);
    buffer_free(&groups->last_name);
    buffer_free(&groups->draft.data);
    group_forget_all(groups);
}

static size_t memo_slot(uint64_t group)
{
    return (size_t)(group * UINT64_C(0x9e3779b97f4a7c15) >> 40) % MEMO_SLOTS;
}

void group_forget_all(group_reader *groups)
{
    groups->header.address = groups->heap.address = groups->lookups = 0;
    for (size_t i = 0; groups->memo && i < MEMO_INDEXES; i++)
        name_index_free(&groups->memo->indexes[i]);
    free(groups->memo);
    groups->memo = NULL;
}

void group_forget(group_reader *groups, uint64_t address)
{
    lookup_memo *memo = groups->memo;

    if (groups->header.address == address)
        groups->header.address = 0;
    if (!memo || !address)
        return;
    const size_t slot = memo_slot(address);
    if (memo->has_groups && memo->groups[slot].address == address)
        memo->groups[slot].address = 0;
    if (memo->indexed[slot % MEMO_INDEXES] == address)
        name_index_free(&memo->indexes[slot % MEMO_INDEXES]);
    if (++memo->epochs[slot % MEMO_EPOCHS] == 0)
        group_forget_all(groups);
}

static tenlode_status open_in(source *s, object_header *header, open_group *group,
                              tenlode_error *err)
{
    *group = (open_group){.address = header->address, .form = GROUP_NONE};
    if (header_has(header, HDF5_MESSAGE_LINK_INFO)) {
        TRY(dense_storage_of(header, HDF5_MESSAGE_LINK_INFO, &s->file, &group->dense, err));
        group->form = group->dense.heap == HDF5_UNDEFINED ? GROUP_COMPACT : GROUP_DENSE;
        if (group->form == GROUP_COMPACT)
            group->header = header;
    } else if (header_has(header, HDF5_MESSAGE_SYMBOL_TABLE)) {
        group->form = GROUP_SYMBOL_TABLE;
        TRY(symbol_table_open(s, header_body(header, HDF5_MESSAGE_SYMBOL_TABLE), &group->table,
                              err));
    }
    return TENLODE_OK;
}

static tenlode_status open_by_header(group_reader *groups, uint64_t address, open_group *group,
                                     tenlode_error *err)
{
    object_header *header =
        address && groups->selected->address == address ? groups->selected : &groups->header;

    TRY(header_load(groups->source, address, header, err));
    return open_in(groups->source, header, group, err);
}

static tenlode_status open_for_lookup(group_reader *groups, uint64_t address, open_group *group,
                                      tenlode_error *err)
{
    open_group *known = groups->memo ? &groups->memo->groups[memo_slot(address)] : NULL;

    if (known && address && known->address == address) {
        *group = *known;
        return TENLODE_OK;
    }
    TRY(open_by_header(groups, address, group, err));
    if (known && group->form != GROUP_COMPACT) {
        *known = *group;
        groups->memo->has_groups = true;
    }
    return TENLODE_OK;
}

static tenlode_status read_compact(void *context, size_t index, tenlode_text *name,
                                   tenlode_error *err)
{
    const compact_links *links = context;
    const header_message message = header_list_get(&links->header->links, index);

    TRY(link_message_decode(header_message_body(links->header, message), links->file, links->link,
                            links->extras, err));
    *name = links->link->name;
    return TENLODE_OK;
}

tenlode_status group_find_compact(const hdf5_extent *file, object_header *header, tenlode_text name,
                                  size_t *index, store_link *link, link_extras *extras,
                                  tenlode_error *err)
{
    compact_links links = {header, file, link, extras};

    TRY(header_list_find(&header->links, name, read_compact, &links, index, err));
    return *index == SIZE_MAX ? TENLODE_OK : read_compact(&links, *index, &name, err);
}

/* A group keeps its place until others have been asked for as often, in a row. */
static name_index *index_for(lookup_memo *memo, uint64_t group)
{
    if (!memo || !group)
        return NULL;
    const size_t slot = memo_slot(group) % MEMO_INDEXES;
    name_index *index = &memo->indexes[slot];

    if (memo->indexed[slot] == group) {
        memo->rivals[slot] = 0;
    } else if (++memo->rivals[slot] > index->lookups) {
        name_index_free(index);
        memo->indexed[slot] = group;
        memo->rivals[slot] = 0;
    }
    return memo->indexed[slot] == group ? index : NULL;
}

static inline tenlode_status find_open(group_reader *groups, const open_group *group,
                                       tenlode_text name, store_link *link, bool *found,
                                       tenlode_error *err)
{
    source *s = groups->source;
    size_t index = SIZE_MAX;
    link_extras extras;

    if (group->form == GROUP_SYMBOL_TABLE)
        return symbol_table_find(s, &group->table, name, link, found, err);
    if (group->form == GROUP_DENSE)
        return dense_links_find(s, &group->dense, &groups->heap,
                                index_for(groups->memo, group->address), name, link, found, err);
    if (group->form == GROUP_COMPACT)
        TRY(group_find_compact(&s->file, group->header, name, &index, link, &extras, err));
    *found = index != SIZE_MAX;
    return TENLODE_OK;
}

static inline tenlode_status count_lookup(group_reader *groups, tenlode_error *err)
{
    if (groups->memo || ++groups->lookups <= MANY_LOOKUPS)
        return TENLODE_OK;
    groups->memo = calloc(1, sizeof *groups->memo);
    groups->source->cache.is_random_access = true;
    return groups->memo ? TENLODE_OK : error_memory(err);
}

tenlode_status group_find_in(group_reader *groups, object_header *header, tenlode_text name,
                             store_link *link, bool *found, tenlode_error *err)
{
    open_group group;

    *found = false;
    TRY(open_in(groups->source, header, &group, err));
    if (group.form == GROUP_DENSE)
        TRY(count_lookup(groups, err));
    return find_open(groups, &group, name, link, found, err);
}

static tenlode_status find_stored(group_reader *groups, uint64_t address, tenlode_text name,
                                  store_link *link, bool *found, tenlode_error *err)
{
    open_group group;

    *found = false;
    TRY(open_for_lookup(groups, address, &group, err));
    return find_open(groups, &group, name, link, found, err);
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
    const uint32_t epoch = memo->epochs[memo_slot(group) % MEMO_EPOCHS];
    for (size_t i = 0; group && i < 2; i++) {
        if (pair[i].group == group && pair[i].epoch == epoch &&
            text_equal(known_name(&pair[i]), name)) {
            *link = (store_link){.kind = TENLODE_LINK_HARD, .id = pair[i].object, .name = name};
            *found = true;
            return TENLODE_OK;
        }
    }
    TRY(find_stored(groups, group, name, link, found, err));
    if (*found && link->kind == TENLODE_LINK_HARD && name.size <= sizeof last->name) {
        last->group = group;
        last->object = link->id;
        last->epoch = epoch;
        last->name_size = (uint8_t)name.size;
        memcpy(last->name, name.bytes, last->name_size);
    }
    return TENLODE_OK;
}

tenlode_status group_find(group_reader *groups, uint64_t group, tenlode_text name, store_link *link,
                          bool *found, tenlode_error *err)
{
    TRY(count_lookup(groups, err));
    return (groups->memo ? find_remembered : find_stored)(groups, group, name, link, found, err);
}

static tenlode_status list_links(group_reader *groups, uint64_t address, store_listing *listing,
                                 tenlode_error *err)
{
    source *s = groups->source;
    open_group group;

    TRY(open_by_header(groups, address, &group, err));
    if (group.form == GROUP_SYMBOL_TABLE)
        return symbol_table_list(s, &group.table, &groups->last_name, listing, err);
    if (group.form == GROUP_DENSE)
        return dense_links_list(s, &group.dense, &groups->heap, listing, err);
    if (group.form == GROUP_NONE)
        return error_set(err, TENLODE_ERR_TYPE, "not a group");

    store_link link;
    link_extras extras;
    compact_links links = {group.header, &s->file, &link, &extras};
    listing->is_sorted = false;
    for (size_t i = 0; i < header_list_count(&group.header->links); i++) {
        tenlode_text name;
        TRY(read_compact(&links, i, &name, err));
        TRY(link_list(listing, &link, extras, err));
    }
    return TENLODE_OK;
}

tenlode_status group_list(group_reader *groups, uint64_t group, store_listing *listing,
                          tenlode_error *err)
{
    tenlode_status status;

    do
        status = list_links(groups, group, listing, err);
    while (status == TENLODE_OK && listing->wants_order && listing->resume.size);
    if (status != TENLODE_OK)
        listing->resume.size = 0;
    return status;
}
