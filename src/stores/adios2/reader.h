/*
 * Reads a BP folder or a stream, through ADIOS2 step by step. A caller that keeps going back in a
 * folder gets random access: see history.h.
 */
#ifndef TENLODE_STORES_ADIOS2_READER_H
#define TENLODE_STORES_ADIOS2_READER_H

#include "stores/adios2/box_set.h"
#include "stores/adios2/engine.h"
#include "stores/adios2/folder.h"
#include "stores/adios2/history.h"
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
    char *view; /* of a damaged folder: what the engine has open instead */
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
    box_set blocks;
    bool knows_codecs;
    bool has_codecs;
    buffer bounce;
    max_align_t fill;
} reader;

store_opener reader_open;

/* These two replace r->items. */
TENLODE_NODISCARD tenlode_status reader_list_variables(reader *r, tenlode_error *err);
TENLODE_NODISCARD tenlode_status reader_list_attributes(reader *r, tenlode_error *err);

static inline size_t reader_item_count(const reader *r)
{
    return r->items.size / sizeof(step_item);
}

static inline const step_item *reader_item(const reader *r, size_t index)
{
    return (const step_item *)(const void *)r->items.bytes + index;
}

/* Puts an item's name in r->name. */
TENLODE_NODISCARD tenlode_status reader_fetch_name(reader *r, const step_item *item,
                                                   tenlode_error *err);

native_attribute reader_attribute_named(const reader *r, const char *name);

/* Adds the current step to the history. */
TENLODE_NODISCARD tenlode_status reader_note_step(reader *r, tenlode_error *err);

/* These two are false if the engine's random access does not show what was noted. */
bool reader_attach_history(reader *r);
bool reader_recall_step(reader *r, uint64_t first, uint64_t last);

/* Brings the tree up to the current step. */
TENLODE_NODISCARD tenlode_status reader_scan(reader *r, tenlode_error *err);

/* The node of a variable that some step so far has held as a tensor, or NULL. */
const bp_node *reader_tensor_named(const reader *r, const char *name);

/* The marker attribute with this prefix for a name, if there is one. */
TENLODE_NODISCARD tenlode_status reader_marker(reader *r, const char *prefix, const char *name,
                                               native_attribute *marker, tenlode_error *err);

/* Whether that marker is there and says 1. */
TENLODE_NODISCARD tenlode_status reader_flag(reader *r, const char *prefix, const char *name,
                                             bool *is_set, tenlode_error *err);

/* Loads the value of an attribute of the native layout, unless it is loaded. */
TENLODE_NODISCARD tenlode_status reader_load_attr(reader *r, bp_attr *attr, tenlode_error *err);

/* Loads all attributes of a step of the variables layout, in one batch. */
TENLODE_NODISCARD tenlode_status reader_preload_attrs(reader *r, tenlode_error *err);

/* The error for a variable that ADIOS2 could not read. */
tenlode_status reader_failed(const reader *r, tenlode_error *err);

/* A variable's blocks in the current step, or NULL. Release it with adios2_free_blockinfo(). */
adios2_varinfo *reader_inquire_blocks(const reader *r, adios2_variable *variable, const char *name);

/* Selects one of the blocks of a local array that `info` lists, and tells its shape. */
bool variable_select_block(adios2_variable *variable, const adios2_varinfo *info, size_t block,
                           size_t rank, uint64_t *shape);

/* Makes `room` the variable_facts of a variable, as the engine has it in its current step. */
TENLODE_NODISCARD tenlode_status reader_save_variable(reader *r, adios2_variable *variable,
                                                      buffer *room, tenlode_error *err);

/* Sets a value's type and shape to those of a variable. *is_local tells of a local array. */
TENLODE_NODISCARD tenlode_status reader_describe_variable(reader *r, adios2_variable *variable,
                                                          const char *name, bp_value *value,
                                                          bool *is_local, tenlode_error *err);

/* Fetches a scalar string into the memory of the step. */
TENLODE_NODISCARD tenlode_status reader_get_string(reader *r, adios2_variable *variable,
                                                   bp_value *value, tenlode_error *err);

/* Makes `elements` the strings in the zero-padded rows of a matrix, one for each of `count`. */
TENLODE_NODISCARD tenlode_status reader_split_rows(reader *r, bp_value *value, const char *rows,
                                                   uint64_t width, tenlode_error *err);

TENLODE_NODISCARD tenlode_status reader_describe_tensor(reader *r, bp_node *node,
                                                        tenlode_error *err);

/* As in store_ops. */
tenlode_status reader_read(store *s, const tenlode_range *slice, store_sink *sink,
                           tenlode_error *err);
tenlode_status reader_boxes(store *s, store_box_visitor *visit, void *context, tenlode_error *err);
tenlode_status reader_tiling(store *s, store_tiling *tiling, tenlode_error *err);
tenlode_status reader_fill(store *s, const void **element, tenlode_error *err);

#endif
