/*
 * Checks the links of a large group on several threads, ahead of the check that goes in order.
 * It settles only what is small and sound, so problems are reported as if there were no threads.
 */
#ifndef TENLODE_API_CHECK_AHEAD_H
#define TENLODE_API_CHECK_AHEAD_H

#include "api/file.h"
#include "tenlode/survey.h"

#define CHECK_ATTRS_FLAGS (TENLODE_WALK_ATTRS | TENLODE_WALK_ANY_ORDER)

typedef struct checker {
    tenlode_check_options options;
    tenlode_check_counts *counts;
    uint64_t settled; /* entries, by either check */
    uint64_t wasted;  /* entries that were looked at ahead, in vain */
} checker;

/* Counts an entry, and tells whether it has values that are yet to be read. */
static inline bool check_count_entry(tenlode_check_counts *counts, const tenlode_entry *entry)
{
    const tenlode_kind kind = entry->info.kind;
    ++*(kind == TENLODE_KIND_GROUP    ? &counts->groups
        : kind == TENLODE_KIND_TENSOR ? &counts->tensors
        : kind == TENLODE_KIND_TYPE   ? &counts->types
        : kind == TENLODE_KIND_ATTR   ? &counts->attributes
                                      : &counts->links);
    return (kind == TENLODE_KIND_TENSOR || kind == TENLODE_KIND_ATTR) && !entry->values;
}

static inline bool entry_has_attrs(const tenlode_entry *entry)
{
    return entry->info.attr_count && entry->info.kind != TENLODE_KIND_LINK &&
           entry->info.kind != TENLODE_KIND_ATTR;
}

/* Fails if the caller cancels. */
TENLODE_NODISCARD tenlode_status check_tell_progress(const checker *c, const tenlode_entry *entry,
                                                     tenlode_error *err);

/* Counts what it can settle of the links that `walk` has ahead, and takes those out of the walk. */
TENLODE_NODISCARD tenlode_status check_ahead(checker *c, tenlode_file *file, tenlode_walk *walk,
                                             tenlode_error *err);

#endif
