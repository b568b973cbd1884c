/* Two walks in step: objects, or attributes, of one name come together. */
#ifndef TENLODE_DIFF_PAIRING_H
#define TENLODE_DIFF_PAIRING_H

#include "comparison.h"

typedef struct pairing {
    /* The current pair. One is NULL if that side lacks the name; both are at the end. */
    const tenlode_entry *entries[2];

    comparison *comparison;
    const place *at;
    bool is_of_attributes;
    tenlode_walk *walks[2];
    const tenlode_entry *ahead[2];
    bool is_taken[2];
} pairing;

/*
 * Walks both nodes with `flags`, which must give names in order. Damage is reported as not
 * compared; an entry that has it comes with the kind TENLODE_KIND_UNKNOWN. Always call
 * pairing_close().
 */
TENLODE_NODISCARD tenlode_status pairing_open(pairing *p, comparison *c, const place *at,
                                              const value_side sides[2], uint32_t flags);
TENLODE_NODISCARD tenlode_status pairing_next(pairing *p);

/* Leaves out what is below the current pair. */
void pairing_skip(pairing *p);

void pairing_close(pairing *p);

#endif
