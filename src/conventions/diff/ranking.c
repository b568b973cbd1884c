#include "ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct entry {
    double sqnr;
    uint64_t order;
    char *path;
    tenlode_metrics metrics;
} entry;

static entry *entries_of(const ranking *r)
{
    return (entry *)(void *)r->entries.bytes;
}

static int worst_first(const void *a, const void *b)
{
    const entry *left = a;
    const entry *right = b;
    if (left->sqnr != right->sqnr)
        return left->sqnr < right->sqnr ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

static void keep_first(ranking *r, uint64_t count)
{
    for (; r->entries.size / sizeof(entry) > count; r->entries.size -= sizeof(entry))
        free(entries_of(r)[r->entries.size / sizeof(entry) - 1].path);
}

size_t ranking_sort(ranking *r)
{
    if (r->entries.size)
        qsort(r->entries.bytes, r->entries.size / sizeof(entry), sizeof(entry), worst_first);
    keep_first(r, r->most);
    return r->entries.size / sizeof(entry);
}

bool ranking_offer(ranking *r, const tenlode_metrics *metrics)
{
    if (r->entries.size / sizeof(entry) / 2 >= r->most)
        (void)ranking_sort(r);
    const double sqnr = metrics->count ? metrics->values[TENLODE_METRIC_SQNR] : INFINITY;
    entry kept = {isnan(sqnr) ? -INFINITY : sqnr, r->offered++, strdup(metrics->path), *metrics};
    kept.metrics.path = kept.path;
    if (kept.path && buffer_append(&r->entries, &kept, sizeof kept))
        return true;
    free(kept.path);
    return false;
}

const tenlode_metrics *ranking_at(const ranking *r, size_t place)
{
    return &entries_of(r)[place].metrics;
}

void ranking_free(ranking *r)
{
    keep_first(r, 0);
    buffer_free(&r->entries);
}
