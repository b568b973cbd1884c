/*
 * Writes a BP folder or a stream. Attributes, strings and small tensors are held until the step
 * ends, so the last value set wins. The slices of a large tensor go to ADIOS2 as they come.
 */
#ifndef TENLODE_STORES_ADIOS2_WRITE_STATE_H
#define TENLODE_STORES_ADIOS2_WRITE_STATE_H

#include "stores/adios2/box_set.h"
#include "stores/adios2/engine.h"
#include "stores/adios2/tree.h"
#include "stores/adios2/write/output.h"

/* The shape and box that a variable of up to three axes had last. To set them takes a while. */
typedef struct placement {
    uint64_t rank;       /* 0: unknown */
    uint64_t axes[3][3]; /* extent, start and count */
} placement;

/* How a tensor is to be written, and how far that has come. */
typedef struct tensor_plan {
    placement placed;
    struct tensor_plan *older;
    const char *codec;
    uint64_t stamp;     /* of the last step that it was defined or written in */
    uint64_t put_stamp; /* of the last one in which this rank put a block, and the rows then */
    uint64_t put_rows;
    bool was_compressed; /* by an earlier writer */
    bool is_held;
    bool is_growable;
    bool is_put; /* ADIOS2 has a block of it in this step */
    bool has_fill;
    box_set boxes; /* those blocks */
    max_align_t fill;
} tensor_plan;

typedef struct writer {
    tree tree;
    const char *name;
    tenlode_open_options options;
    team team;
    engine engine;
    output output;
    uint64_t steps;         /* that are published, those of earlier writers included */
    bool is_step_open;      /* there are changes to publish */
    bool is_step_asked_for; /* by step_begin(), not just by a change */
    bool is_engine_in_step;
    bool has_variables; /* in this step */
    bool is_broken;     /* ADIOS2 failed, and holds half a step */
    bool is_cancelled;  /* only that broke it, before the folder had its name */
    bool needs_sync;
    bool needs_file_markers;
    bool has_group_table;
    bool is_flattened;  /* readers see all steps of the folder as one */
    uint64_t unflushed; /* bytes that ADIOS2 has copied and not yet written */
    enum { VOTE_NONE, VOTE_KEEP, VOTE_FLUSH } vote; /* see put_begin_vote() */
    bool shares_variables; /* between nodes, so their placements may be out of date */
    adios2_variable *empty_step;
    tensor_plan *newest_plan;
    buffer touched; /* bp_node *: those of this step */
    /* How many the last step had. Those that are not yet overwritten still lie in `touched`. */
    size_t touched_before;
    buffer scratch;
} writer;

static inline bool writer_uses_variables(const writer *w)
{
    return w->tree.store.attr_layout == TENLODE_ATTRS_VARIABLES;
}

static inline bool writer_has_in_step(const writer *w, const bp_node *node)
{
    return node->stamp == w->tree.stamp && node->kind != TENLODE_KIND_UNKNOWN;
}

/* Whether it is a tensor that was defined or written in this step. */
static inline bool writer_has_written(const writer *w, const bp_node *node)
{
    return node->kind == TENLODE_KIND_TENSOR && node->plan->stamp == w->tree.stamp;
}

#define unsupported(err, ...) error_set(err, TENLODE_ERR_UNSUPPORTED, __VA_ARGS__)

#endif
