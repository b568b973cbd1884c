/* Sharing a walk among threads. A *part* is a walk of its own, over some of the links that are
 * ahead. */
#ifndef TENLODE_API_WALK_PART_H
#define TENLODE_API_WALK_PART_H

#include "stores/store.h"

/*
 * How many links of the innermost group are listed and have not been handed out. It tells that once
 * for each listing, and 0 at other times.
 */
size_t walk_claim_links(tenlode_walk *walk);

/*
 * Opens a part over `count` of those links, from `first` on. They have a depth of 1 in it. It fails
 * at a group that has other links to it, which is for the whole walk to settle. Threads may call
 * this at the same time. Close *part after a failure too.
 */
TENLODE_NODISCARD tenlode_status walk_open_part(const tenlode_walk *walk, size_t first,
                                                size_t count, tenlode_walk **part,
                                                tenlode_error *err);

/* Lists the links after the claimed ones, to save time later. Parts may be in use meanwhile. */
void walk_list_ahead(tenlode_walk *walk, store *s);

/* Makes the next entry of a part one of its own links. */
void walk_leave_link(tenlode_walk *part);

/* How many of its own links a part has come to. */
size_t walk_links_begun(const tenlode_walk *part);

/* Leaves out the claimed links that are done. They led to so many entries, themselves included. */
void walk_drop_links(tenlode_walk *walk, const bool *is_done, uint64_t entries);

#endif
