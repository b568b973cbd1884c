/* Keeps the metrics of the tensors with the most noise. */
#ifndef TENLODE_DIFF_RANKING_H
#define TENLODE_DIFF_RANKING_H

#include <stdbool.h>

#include "base/buffer.h"
#include "tenlode/diff.h"

/* All zeros but `most` is an empty one. It holds at most twice that many. */
typedef struct ranking {
    uint64_t most;
    uint64_t offered;
    buffer entries;
} ranking;

/* Copies the metrics and their path, but not the label. Returns false when memory runs out. */
bool ranking_offer(ranking *r, const tenlode_metrics *metrics);

/* Puts the worst first, and returns how many are kept. */
size_t ranking_sort(ranking *r);
const tenlode_metrics *ranking_at(const ranking *r, size_t place);

void ranking_free(ranking *r);

#endif
