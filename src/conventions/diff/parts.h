/* The parts that two types have in common: fields of one name, and the items of sequences. */
#ifndef TENLODE_DIFF_PARTS_H
#define TENLODE_DIFF_PARTS_H

#include "base/column.h"
#include "comparison.h"

typedef struct part_pair {
    struct part_pair *next;  /* the record's next field */
    struct part_pair *inner; /* a record's first field, or a sequence's items */
    const char *field;       /* such as "a.b"; NULL for the whole */
    column columns[2];
    uint32_t rank;
    const uint64_t *shape;
    bool is_by_bytes;
    bool is_mirrored; /* by bytes, in opposite orders */
    tally score;
} part_pair;

/*
 * Reports how two types of the same shape differ. *out, which lives in `memory`, has what is alike
 * enough for its values to be compared, or is NULL.
 */
TENLODE_NODISCARD tenlode_status parts_match(comparison *c, const place *at,
                                             const tenlode_type *const types[2],
                                             const tenlode_info *info, arena *memory,
                                             part_pair **out);

#endif
