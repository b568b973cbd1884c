/*
 * Reads a BP folder or a stream. It always goes through ADIOS2 step by step, since random access
 * shows only the last value of each attribute.
 */
#ifndef TENLODE_STORES_ADIOS2_READER_H
#define TENLODE_STORES_ADIOS2_READER_H

#include "stores/adios2/box_set.h"
#include "stores/adios2/engine.h"
#include "stores/adios2/folder.h"
#include "stores/adios2/tree.h"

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
    bool is_in_step;
    bool has_begun; /* the caller has asked for a step, so step_begin() moves on */
    bool has_ended; /* a stream */

    /* What scan.c knows of the current step. */
    bool is_scanned;
    bool knows_layout;
    bool has_group_table;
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
    buffer bounce;
    max_align_t fill;
} reader;

store_opener reader_open;

/* Brings the tree up to the current step. */
TENLODE_NODISCARD tenlode_status reader_scan(reader *r, tenlode_error *err);

/* The node of a variable that some step so far has held as a tensor, or NULL. */
const bp_node *reader_tensor_named(const reader *r, const char *name);

/* The marker attribute with this prefix for a name, or NULL. */
TENLODE_NODISCARD tenlode_status reader_marker(reader *r, const char *prefix, const char *name,
                                               adios2_attribute **marker, tenlode_error *err);

/* Whether that marker is there and says 1. */
TENLODE_NODISCARD tenlode_status reader_flag(reader *r, const char *prefix, const char *name,
                                             bool *is_set, tenlode_error *err);

/* The one number of an attribute of that type, or `otherwise`. */
uint64_t attribute_number(const adios2_attribute *attribute, tenlode_dtype dtype,
                          uint64_t otherwise);

/* Loads the value of an attribute of the native layout, unless it is loaded. */
TENLODE_NODISCARD tenlode_status reader_load_attr(reader *r, bp_attr *attr, tenlode_error *err);

/* Loads all attributes of a step of the variables layout, in one batch. */
TENLODE_NODISCARD tenlode_status reader_preload_attrs(reader *r, tenlode_error *err);

/* Sets a value's type and shape to those of a variable. *is_local tells of a local array. */
TENLODE_NODISCARD tenlode_status reader_describe_variable(reader *r, adios2_variable *variable,
                                                          bp_value *value, bool *is_local,
                                                          tenlode_error *err);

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
tenlode_status reader_fill(store *s, const void **element, tenlode_error *err);

#endif
