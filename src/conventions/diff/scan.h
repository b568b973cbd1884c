/* Reads two values of one shape block by block, in bounded memory. */
#ifndef TENLODE_DIFF_SCAN_H
#define TENLODE_DIFF_SCAN_H

#include "base/buffer.h"
#include "tally.h"
#include "tenlode/types.h"

/* A tensor, attribute or field. */
typedef struct value_side {
    const tenlode_node *node;
    const tenlode_info *info;
    const void *values; /* all its numbers, if a walk has read them; else NULL */
} value_side;

static inline value_side side_of(const tenlode_entry *entry)
{
    return (value_side){&entry->node, &entry->info, entry->values};
}

/* What lasts from one value to the next. All zeros but `options` is a new one. */
typedef struct scanner {
    const tenlode_diff_options *options;
    const uint64_t *objects; /* for the progress callback */
    uint64_t bytes;
} scanner;

typedef struct scan_job {
    const tenlode_type *types[2]; /* to read by; NULL: numbers or strings, each as its dtype */
    /* Takes blocks in any order. `counts` are of the elements that were read. */
    tenlode_status (*take)(void *context, const block_pair *block, const uint64_t counts[2],
                           tenlode_error *err);
    void *context;
    const row_scores *rows; /* NULL, or those that the blocks should not leave open for long */
    bool needs_every_block; /* none may be uniform */
} scan_job;

/* What has no storage in either value is read only once, however vast. */
TENLODE_NODISCARD tenlode_status scan_values(scanner *s, const value_side sides[2],
                                             const scan_job *job, tenlode_error *err);

TENLODE_NODISCARD tenlode_status scan_report_progress(const scanner *s, tenlode_error *err);

#endif
