#include <stdlib.h>

#include "api/value_run.h"
#include "api/walk_state.h"
#include "base/bytes.h"
#include "base/checked.h"
#include "base/error.h"

#define KNOWN_FLAGS (2U * TENLODE_WALK_CREATION_ORDER - 1)

/* No HDF5 link takes fewer bytes, so a walk with more entries is going round in circles. */
#define SMALLEST_LINK 4

/* The values of many links are read by address, twice as many links each time, up to this. */
#define GATHERED_LINKS 32768
#define GATHERED_BYTES (1 << 20)
#define FEW_LINKS 256

static void cut_path(tenlode_walk *walk, size_t size)
{
    walk->path.size = size;
    walk->path.bytes[size] = 0;
}

tenlode_status walk_push_level(tenlode_walk *walk, uint64_t id, tenlode_error *err)
{
    if (walk->depth == walk->most_depth)
        return error_set(err, TENLODE_ERR_LIMIT, "groups are nested more than %d deep",
                         TENLODE_MAX_DEPTH);
    if (walk->levels.size == walk->depth * sizeof(level) &&
        !buffer_append(&walk->levels, &(level){0}, sizeof(level)))
        return error_memory(err);
    level *l = level_at(walk, walk->depth++);
    listing_clear(&l->listing);
    l->listing.resume.size = 0;
    l->listing.is_sorted = false;
    l->listing.wants_order = walk->flags & TENLODE_WALK_CREATION_ORDER;
    l->next = 0;
    l->path_size = walk->path.size;
    l->id = id;
    l->has_more = true;
    l->is_fresh = false;
    l->listed = 0;
    return TENLODE_OK;
}

static bool wants_more_links(const tenlode_walk *walk, const store_listing *listing,
                             size_t gathered)
{
    if (gathered)
        return listing->count < gathered && listing->strings.size < GATHERED_BYTES;
    return !(walk->flags & TENLODE_WALK_ANY_ORDER) && !listing->is_sorted;
}

tenlode_status walk_list(const tenlode_walk *walk, const level *l, store *s, store_listing *listing,
                         tenlode_error *err)
{
    const bool is_ordered = !(walk->flags & TENLODE_WALK_ANY_ORDER);
    const bool goes_by_id = !is_ordered && walk->flags & TENLODE_WALK_VALUES &&
                            !listing->wants_order && s->ops->read_twins;
    const size_t gathered = goes_by_id ? (size_t)min_u64(l->listed + FEW_LINKS, GATHERED_LINKS) : 0;
    tenlode_status status = TENLODE_OK;
    listing_clear(listing);
    do
        status = s->ops->list(s, (store_ref){l->id, path_of(walk)}, listing, err);
    while (status == TENLODE_OK && listing->resume.size &&
           wants_more_links(walk, listing, gathered));
    if (status != TENLODE_OK)
        listing->resume.size = 0;
    if (goes_by_id && listing->count > FEW_LINKS)
        (void)listing_sort_by_id(listing);
    if ((is_ordered && !listing->is_sorted) || listing->orders.size)
        listing_sort(listing);
    return status;
}

static tenlode_status refill(tenlode_walk *walk, level *l, store *s, tenlode_error *err)
{
    tenlode_status status = TENLODE_OK;
    if (l->ahead) {
        listing_free(&l->listing);
        l->listing = l->ahead->listing;
        status = error_deliver(err, l->ahead->status, &l->ahead->failure);
        free(l->ahead);
        l->ahead = NULL;
    } else {
        status = walk_list(walk, l, s, &l->listing, err);
    }
    l->next = 0;
    l->listed += l->listing.count;
    l->has_more = l->listing.resume.size > 0;
    l->is_fresh = true;
    return status;
}

/* Gives the path at which this group was met before, or NULL. */
static tenlode_status earlier_path(tenlode_walk *walk, uint64_t id, bool is_shared,
                                   const char **path, tenlode_error *err)
{
    *path = NULL;
    for (uint32_t depth = 0; id && depth < walk->depth; depth++) {
        const level *l = level_at(walk, depth);
        if (l->id != id)
            continue;
        walk->earlier_path.size = 0;
        if (!buffer_append_text(&walk->earlier_path, path_of(walk), l->path_size))
            return error_memory(err);
        *path = (const char *)walk->earlier_path.bytes;
        return TENLODE_OK;
    }
    if (!id || !is_shared)
        return TENLODE_OK;
    map_entry *known = map_insert(&walk->shared_groups, &id, sizeof id);
    if (!known)
        return error_memory(err);
    if (!known->value.pointer) {
        known->value.pointer = arena_copy(&walk->first_nodes, &walk->entry.node, sizeof(node));
        return known->value.pointer ? TENLODE_OK : error_memory(err);
    }
    if (!node_text(known->value.pointer, &walk->earlier_path))
        return error_memory(err);
    *path = (const char *)walk->earlier_path.bytes;
    return TENLODE_OK;
}

static void mark_kind(tenlode_entry *entry, tenlode_kind kind)
{
    memset(&entry->info, 0, offsetof(tenlode_info, shape));
    entry->info.kind = kind;
}

static void read_values(tenlode_walk *walk, value *v, tenlode_error *err)
{
    if (v->store != v->place->view->store ||
        !value_read_small(v, walk->values, sizeof walk->values, err))
        return;
    const level *l = level_at(walk, walk->depth - 1);
    store_ids next = listing_ids(&l->listing, l->next);
    next.count = (size_t)min_u64(next.count, walk->entries_left);
    walk->entry.values = walk->values;
    walk->twins_left = value_read_twins(v, next, v->type->dtype, 0, &walk->twins);
    walk->twin_size = (size_t)v->count * v->type->item_size;
    walk->next_twin = walk->twins.bytes;
}

static tenlode_status describe_child(value *v, void *context, tenlode_error *err)
{
    tenlode_walk *walk = context;
    tenlode_entry *entry = &walk->entry;
    TRY(value_describe(v, &entry->info, err));
    if (walk->flags & TENLODE_WALK_VALUES && entry->info.kind == TENLODE_KIND_TENSOR)
        read_values(walk, v, err);
    if (entry->info.kind != TENLODE_KIND_GROUP || !(walk->flags & TENLODE_WALK_RECURSIVE))
        return TENLODE_OK;
    TRY(earlier_path(walk, v->place->ref.id, v->object->is_shared, &entry->target, err));
    if (walk->is_part && (entry->target || v->object->is_shared))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "a part of a walk has met a shared group");
    if (entry->target)
        mark_kind(entry, TENLODE_KIND_LINK);
    walk->enters_entry = !entry->target;
    return TENLODE_OK;
}

static tenlode_status visit_link(tenlode_walk *walk, view *v, const store_link *link,
                                 tenlode_error *err)
{
    tenlode_entry *entry = &walk->entry;
    const char *name = link->name.bytes;
    if (!name[0] || strcmp(name, ".") == 0 || memchr(name, '/', (size_t)link->name.size))
        return error_set(err, TENLODE_ERR_CORRUPT, "'%s' is not a name that a link can have", name);
    if (link->kind != TENLODE_LINK_HARD) {
        mark_kind(entry, TENLODE_KIND_LINK);
        entry->target = link->target.bytes;
        entry->target_file = link->kind == TENLODE_LINK_EXTERNAL ? link->target_file.bytes : NULL;
        ((node *)&entry->node)->is_link = true;
        return TENLODE_OK;
    }
    if (walk->flags & TENLODE_WALK_NO_INFO) {
        mark_kind(entry, TENLODE_KIND_UNKNOWN);
        return TENLODE_OK;
    }
    place p = {.file = walk->file, .view = v, .ref = {link->id, entry->path}};
    return value_run_at(&p, &(value_job){.action = describe_child, .context = walk}, err);
}

static void start_entry(tenlode_walk *walk, const store_link *link)
{
    tenlode_entry *entry = &walk->entry;
    entry->path = path_of(walk);
    entry->name = link->name.bytes;
    entry->target = entry->target_file = NULL;
    entry->values = NULL;
    entry->depth = walk->depth;
    entry->link = link->kind;
}

/* False if the node needs more than a new last name. */
static inline bool next_twin(tenlode_walk *walk)
{
    level *l = level_at(walk, walk->depth - 1);
    node *n = (node *)&walk->entry.node;
    const listing_slot *link = (const listing_slot *)l->listing.slots.bytes + l->next;
    const char *name = (const char *)l->listing.strings.bytes + link->offset;
    const size_t start = l->path_size + (l->path_size > 1), size = (size_t)link->name_size + 1;
    if (n->stem || start + size > sizeof n->tail || start + size > walk->path.capacity)
        return false;
    copy_short(walk->path.bytes + start, name, size);
    copy_short(n->tail + start, name, size);
    walk->path.size = n->tail_size = (uint8_t)(start + size - 1);
    n->id = link->id;
    walk->entry.name = name;
    l->next++;
    walk->entries_left--;
    return true;
}

static void take_twin_values(tenlode_walk *walk)
{
    walk->entry.values = walk->next_twin;
    walk->next_twin += walk->twin_size;
    walk->twins_left--;
}

static tenlode_status next_link(tenlode_walk *walk, view *v, bool *has_entry, tenlode_error *err)
{
    if (walk->enters_entry) {
        walk->enters_entry = false;
        TRY(walk_push_level(walk, node_of(&walk->entry.node)->id, err));
    }
    while (walk->depth > 0) {
        level *l = level_at(walk, walk->depth - 1);
        cut_path(walk, l->path_size);
        if (l->next == l->listing.count) {
            if (l->has_more)
                TRY(refill(walk, l, v->store, err));
            else
                walk->depth--;
            continue;
        }
        if (walk->entries_left-- == 0) {
            walk->depth = 0;
            return error_set(err, TENLODE_ERR_CORRUPT,
                             "its groups list more links than the file has room for");
        }
        const size_t twins_left = walk->twins_left;
        store_link link;
        walk->twins_left = 0;
        listing_get(&l->listing, l->next++, &link);
        TRY(path_append(&walk->path, link.name.bytes, (size_t)link.name.size, err));
        TRY(node_make(&walk->entry.node, walk->file, link.id, path_of(walk), walk->path.size, err));
        start_entry(walk, &link);
        *has_entry = true;
        if (!twins_left)
            return visit_link(walk, v, &link, err);
        walk->twins_left = twins_left;
        take_twin_values(walk);
        return TENLODE_OK;
    }
    return TENLODE_OK;
}

/* The next attribute or field. The listing has a field's number for its id. */
static tenlode_status next_part(tenlode_walk *walk, view *v, bool *has_entry, tenlode_error *err)
{
    level *l = level_at(walk, 0);
    if (l->next == l->listing.count)
        return TENLODE_OK;
    store_link link;
    listing_get(&l->listing, l->next++, &link);
    place p = {.file = walk->file, .view = v, .ref = {l->id, path_of(walk)}};
    if (walk->flags & TENLODE_WALK_ATTRS) {
        p.attr = link.name.bytes;
    } else {
        p.attr = node_of(&walk->start)->is_attr ? strchr(p.ref.path, 0) + 1 : NULL;
        p.field = (uint32_t)link.id;
    }
    TRY(place_node(&p, &walk->entry.node, err));
    start_entry(walk, &link);
    *has_entry = true;
    return value_run_at(&p, &(value_job){.action = value_describe, .context = &walk->entry.info},
                        err);
}

__attribute__((noinline)) static tenlode_status
next_entry(tenlode_walk *walk, const tenlode_entry **entry, tenlode_error *err)
{
    tenlode_error own;
    *entry = walk->is_at_start ? &walk->entry : NULL;
    if (walk->is_at_start || walk->has_ended) {
        walk->is_at_start = false;
        return TENLODE_OK;
    }

    view *v = NULL;
    bool has_entry = false;
    tenlode_status status = view_take(walk->file, &v, &own);
    if (status == TENLODE_OK) {
        const bool lists_parts = walk->flags & (TENLODE_WALK_ATTRS | TENLODE_WALK_FIELDS);
        status = (lists_parts ? next_part : next_link)(walk, v, &has_entry, &own);
        view_return(walk->file, v);
    }
    walk->has_ended = !v;
    if (has_entry)
        *entry = &walk->entry;
    if (status == TENLODE_OK)
        return TENLODE_OK;
    if (has_entry) {
        mark_kind(&walk->entry, TENLODE_KIND_UNKNOWN);
        node_place_error(node_of(&walk->entry.node), NULL, NULL, &own);
    }
    return error_deliver(err, error_place(&own, status, walk->file->request.name, path_of(walk)),
                         &own);
}

tenlode_status tenlode_walk_next(tenlode_walk *walk, const tenlode_entry **entry,
                                 tenlode_error *err)
{
    if (!walk || !entry)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_walk_next: an argument is NULL");
    if (!walk->twins_left || !next_twin(walk))
        return next_entry(walk, entry, err);
    take_twin_values(walk);
    *entry = &walk->entry;
    return TENLODE_OK;
}

static tenlode_status list_fields(const value *v, store_listing *listing, tenlode_error *err)
{
    if (!v->type || v->type->dtype != TENLODE_RECORD)
        return error_set(err, TENLODE_ERR_TYPE, "is not a record, so it has no fields");
    uint32_t number = v->place->field + 1;
    for (uint32_t i = 0; i < v->type->field_count; i++) {
        const tenlode_field *field = &v->type->fields[i];
        TRY(listing_add_name(listing, field->name, strlen(field->name), number, err));
        number += 1 + fields_in(field->type);
    }
    return TENLODE_OK;
}

static tenlode_status list_parts(tenlode_walk *walk, const value *v, tenlode_error *err)
{
    const place *p = v->place;
    walk->depth = 0; /* this runs again if libhdf5 was tried in vain */
    TRY(walk_push_level(walk, p->ref.id, err));
    store_listing *listing = &level_at(walk, 0)->listing;
    if (walk->flags & TENLODE_WALK_FIELDS)
        return list_fields(v, listing, err);
    if (p->attr || p->field || !v->store->ops->list_attrs)
        return TENLODE_OK;
    TRY(v->store->ops->list_attrs(v->store, p->ref, listing, err));
    if ((!listing->is_sorted && !(walk->flags & TENLODE_WALK_ANY_ORDER)) || listing->orders.size)
        listing_sort(listing);
    return TENLODE_OK;
}

static tenlode_status begin(value *v, void *context, tenlode_error *err)
{
    tenlode_walk *walk = context;
    tenlode_entry *entry = &walk->entry;
    const tenlode_file *file = walk->file = v->place->file;
    const bool is_bounded = file->mode == TENLODE_READ && file->request.pager;
    walk->entries_left = is_bounded ? file->request.options.size / SMALLEST_LINK : UINT64_MAX;
    TRY(place_node(v->place, &walk->start, err));
    if (!node_text(node_of(&walk->start), &walk->path))
        return error_memory(err);
    if (walk->flags & (TENLODE_WALK_ATTRS | TENLODE_WALK_FIELDS))
        return list_parts(walk, v, err);

    TRY(value_describe(v, &entry->info, err));
    walk->is_at_start = walk->flags & TENLODE_WALK_SELF;
    walk->enters_entry = entry->info.kind == TENLODE_KIND_GROUP;
    if (!walk->is_at_start && !walk->enters_entry)
        return error_set(err, TENLODE_ERR_TYPE, "is not a group");
    entry->node = walk->start;
    entry->path = path_of(walk);
    entry->name = strrchr(entry->path, '/') + 1;
    return TENLODE_OK;
}

tenlode_status tenlode_walk_open(tenlode_node at, const char *path, uint32_t flags,
                                 tenlode_walk **out, tenlode_error *err)
{
    const uint32_t part_flags = flags & (TENLODE_WALK_ATTRS | TENLODE_WALK_FIELDS);
    const bool enters_unseen = flags & TENLODE_WALK_NO_INFO && flags & TENLODE_WALK_RECURSIVE;
    const uint32_t tree_flags = flags & (TENLODE_WALK_RECURSIVE | TENLODE_WALK_SELF);
    if (out)
        *out = NULL;
    if (!out || flags & ~KNOWN_FLAGS || (part_flags && tree_flags) ||
        part_flags & (part_flags - 1) || enters_unseen)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "tenlode_walk_open: `out` is NULL, or the flags do not go together");
    tenlode_walk *walk = calloc(1, sizeof *walk);
    if (!walk)
        return error_memory(err);
    walk->flags = flags;
    walk->most_depth = TENLODE_MAX_DEPTH;
    const tenlode_status status =
        value_run(&at, path, &(value_job){.action = begin, .context = walk}, err);
    if (status == TENLODE_OK)
        *out = walk;
    else
        tenlode_walk_close(walk);
    return status;
}

void tenlode_walk_skip(tenlode_walk *walk)
{
    if (walk)
        walk->enters_entry = false;
}

void tenlode_walk_close(tenlode_walk *walk)
{
    if (!walk)
        return;
    for (size_t depth = 0; depth < walk->levels.size / sizeof(level); depth++) {
        level *l = level_at(walk, depth);
        listing_free(&l->listing);
        if (l->ahead)
            listing_free(&l->ahead->listing);
        free(l->ahead);
    }
    buffer_free(&walk->levels);
    buffer_free(&walk->path);
    buffer_free(&walk->twins);
    buffer_free(&walk->earlier_path);
    map_free(&walk->shared_groups);
    arena_free(&walk->first_nodes);
    free(walk);
}
