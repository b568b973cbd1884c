/* The mappings of a virtual tensor as its sources stand today, and the shape that follows. */
#ifndef TENLODE_API_VIRTUAL_PLAN_H
#define TENLODE_API_VIRTUAL_PLAN_H

#include "api/value.h"
#include "base/box_tree.h"

/* A mapping with one source, whose names are spelled out. */
typedef struct virtual_piece {
    uint64_t unlimited_count; /* of the indices on an unlimited axis */
    tenlode_mapping mapping;
} virtual_piece;

/* Once made it never changes, so threads may share it. */
typedef struct virtual_plan {
    uint64_t shape[TENLODE_MAX_RANK];
    buffer pieces;
    box_tree targets; /* the bounds of each piece; a scalar counts as one row */
    arena memory;
    bool is_kept; /* by its file */
    struct virtual_plan *earlier;
} virtual_plan;

/*
 * The plan of the virtual tensor at `p`, which is current in the place's view, and afterwards may
 * not be. Release *out with virtual_plan_release(); on failure it is NULL.
 */
TENLODE_NODISCARD tenlode_status virtual_plan_get(const place *p, const store_value *stored,
                                                  value_runner *run, virtual_plan **out,
                                                  tenlode_error *err);
void virtual_plan_release(virtual_plan *plan);

/* Releases the plans that a file keeps. */
void virtual_plans_free(tenlode_file *file);

#endif
