/*
 * Reads a BP folder or a stream, through ADIOS2 step by step. A caller that keeps going back in a
 * folder gets random access: see history.h.
 */
#ifndef TENLODE_STORES_ADIOS2_READ_STATE_H
#define TENLODE_STORES_ADIOS2_READ_STATE_H

#include "stores/adios2/box_set.h"
#include "stores/adios2/engine.h"
#include "stores/adios2/folder/view.h"
#include "stores/adios2/read/history.h"
#include "stores/adios2/tree.h"

/* A variable, or else an attribute, of the current step. */
typedef struct step_item {
    adios2_variable *variable;
    native_attribute attribute;
    const timeline *noted; /* under random access, else NULL */
} step_item;

typedef struct reader {
    tree tree;
    const store_request *request;
    tenlode_open_options options;
    team team;
    engine engine;
    struct stream_call *pending;

    int folder; /* -1 for a stream */
    folder_state state;
    folder_view view; /* what the engine has open instead, if anything */
    uint64_t view_steps;
    uint64_t passed; /* the steps that the engine has begun: the last of them is current */
    uint64_t joined; /* the steps before the current one that show as part of it */
    bool is_in_step;
    bool has_begun; /* the caller has asked for a step, so step_begin() moves on */
    bool has_ended; /* a stream */

    uint64_t replayed; /* steps that were passed again, to go back */
    bool has_history;  /* the engine is open for random access, and `passed` only names the step */
    uint64_t noted_steps; /* of the last history, whether or not that could be used */
    history past_variables;
    history past_attributes;
    buffer items; /* step_item */
    buffer saved; /* the facts about one of them */

    /* What scan.c knows of the current step. */
    bool is_scanned;
    bool knows_layout;
    bool has_group_table;
    bool continues; /* the table says that an earlier step began what this one holds */
    bool has_own_markers;
    map attribute_names; /* what each name in the file stands for */
    map variable_names;
    buffer attribute_order; /* the same, as ADIOS2 listed them last time */
    buffer variable_order;
    buffer name;
    buffer tensors; /* bp_node *, and bp_attr *: those of this step */
    buffer attrs;

    /* Where the blocks of one tensor lie. */
    const bp_node *blocks_of;
    bool blocks_are_known;
    bool blocks_were_listed;
    box_set blocks;
    bool has_ahead; /* `ahead` holds its elements in `ahead_box` */
    tenlode_range ahead_box[TENLODE_MAX_RANK];
    buffer ahead;
    bool knows_codecs;
    bool has_codecs;
    buffer bounce;
    max_align_t fill;
} reader;

static inline bool reader_is_stream(const reader *r)
{
    return r->options.format == TENLODE_FORMAT_SST;
}

/* The number by which ADIOS2 knows the current step, unless the reader has a history. */
static inline size_t reader_engine_step(const reader *r)
{
    size_t step = 0;
    if (!r->state.is_flattened)
        adios2_current_step(&step, r->engine.handle);
    return step;
}

#endif
