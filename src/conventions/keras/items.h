/* The groups and tensors of a Keras 3 file, or of all its shards, as one tree. */
#ifndef TENLODE_CONVENTIONS_KERAS_ITEMS_H
#define TENLODE_CONVENTIONS_KERAS_ITEMS_H

#include "conventions/keras/model.h"

#define UNPLACED UINT32_MAX

/* The group that holds an object's own variables. */
#define VARS "vars"

typedef struct item {
    const char *key;
    tenlode_node node;
    bool is_tensor;
    tenlode_dtype dtype;
    uint32_t rank;
    struct item *first_child;
    struct item *next;
    size_t child_count;
    struct item *vars; /* its child of that key, or NULL */
    const char *name;  /* as Keras saved it, from 3.6 on; or else the config's; or NULL */

    /* What keras_arrange() finds out. */
    uint32_t place;                /* among its siblings, or UNPLACED */
    const json_t *config;          /* what is under "config" in a layer's own */
    const struct builtin *builtin; /* its class, if that is Keras's own and has weights */
    bool is_custom;                /* the config says that its class is not Keras's */
    bool has_weights;              /* of model.weights, in it or below it */
    bool is_guess;                 /* its place is */
    const char *variable;          /* of a tensor: its name in Keras, or NULL */
    bool is_copy;                  /* of a tensor that the file has elsewhere too */
    bool is_extra;                 /* saved, though it is not among model.weights */
} item;

typedef struct item_tree {
    item root;
    map items; /* by parent and key */
    arena memory;
    buffer key;
} item_tree;

/* `t` is all zeros. Always release it. */
TENLODE_NODISCARD tenlode_status items_load(item_tree *t, tenlode_keras *model, tenlode_error *err);

/* *out is NULL if there is no such child. */
TENLODE_NODISCARD tenlode_status items_find(item_tree *t, const item *parent, const char *key,
                                            item **out, tenlode_error *err);

void items_free(item_tree *t);

/* Whether it is the list of a model's layers. */
bool item_lists_layers(const item *it);

/* Whether it is an optimizer, or the list of metrics. */
bool item_holds_state(const item *it);

#endif
