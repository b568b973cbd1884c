#include "api/walk_part.h"

#include <stdlib.h>

#include "api/walk_state.h"
#include "base/checked.h"
#include "base/error.h"

size_t walk_claim_links(tenlode_walk *walk)
{
    level *l = walk->depth ? level_at(walk, walk->depth - 1) : NULL;
    if (!l || !l->is_fresh)
        return 0;
    l->is_fresh = false;
    return l->listing.count - l->next;
}

static tenlode_status start_part(tenlode_walk *part, const tenlode_walk *walk, size_t first,
                                 size_t count, tenlode_error *err)
{
    const level *whole = level_at(walk, walk->depth - 1);
    if (!buffer_append_text(&part->path, path_of(walk), whole->path_size))
        return error_memory(err);
    TRY(walk_push_level(part, whole->id, err));
    level *l = level_at(part, 0);
    l->has_more = false;
    for (size_t i = 0; i < count; i++) {
        store_link link;
        listing_get(&whole->listing, whole->next + first + i, &link);
        TRY(listing_add(&l->listing, &link, err));
    }
    return TENLODE_OK;
}

tenlode_status walk_open_part(const tenlode_walk *walk, size_t first, size_t count,
                              tenlode_walk **part, tenlode_error *err)
{
    tenlode_walk *own = *part = calloc(1, sizeof *own);
    if (!own)
        return error_memory(err);
    own->file = walk->file;
    own->flags = walk->flags;
    own->is_part = true;
    own->most_depth = walk->most_depth - walk->depth + 1;
    own->entries_left = walk->entries_left;
    return start_part(own, walk, first, count, err);
}

void walk_list_ahead(tenlode_walk *walk, store *s)
{
    level *l = level_at(walk, walk->depth - 1);
    listed_ahead *ahead = l->has_more && s->ops->read_twins ? calloc(1, sizeof *ahead) : NULL;
    if (!ahead)
        return;
    ahead->listing.resume = l->listing.resume;
    l->listing.resume = (buffer){0};
    ahead->status = walk_list(walk, l, s, &ahead->listing, &ahead->failure);
    l->ahead = ahead;
}

void walk_leave_link(tenlode_walk *part)
{
    if (part->depth > 1) {
        part->depth = 1;
        part->twins_left = 0;
    }
    part->enters_entry = false;
}

size_t walk_links_begun(const tenlode_walk *part)
{
    return level_at(part, 0)->next;
}

void walk_drop_links(tenlode_walk *walk, const bool *is_done, uint64_t entries)
{
    level *l = level_at(walk, walk->depth - 1);
    listing_drop(&l->listing, l->next, is_done);
    walk->twins_left = 0;
    walk->entries_left -= min_u64(entries, walk->entries_left);
}
