/*
 * The groups, tensors and attributes that ADIOS2's flat names spell, for readers and writers alike.
 * A step only stamps what it holds, so steps that look alike allocate nothing.
 */
#ifndef TENLODE_STORES_ADIOS2_TREE_H
#define TENLODE_STORES_ADIOS2_TREE_H

#include <adios2_c.h>

#include "base/map.h"
#include "stores/adios2/attribute.h"
#include "stores/name_tree.h"
#include "stores/store.h"

/* Strings are tenlode_text. Those of a writer have a NUL after them. */
typedef struct bp_value {
    tenlode_dtype dtype;
    uint32_t rank;
    uint32_t shape_room;
    bool is_char; /* if it is int8: ADIOS2 holds it as `char` */
    uint64_t count;
    uint64_t *shape;
    void *elements; /* NULL unless they are in memory: in `memory`, or in that of the step */
    void *memory;
    size_t memory_size;
    const uint64_t *local_rows; /* of each block of a local array, in the memory of the step */
    uint64_t local_blocks;
} bp_value;

static inline bool value_is_char(const bp_value *value)
{
    return value->is_char && value->dtype == TENLODE_I8;
}

/* What a variable or an attribute was first given to ADIOS2 as. Its readers take nothing else. */
typedef struct bp_form {
    tenlode_dtype dtype; /* TENLODE_NO_DTYPE: it never was */
    uint32_t rank;
} bp_form;

/* The markers that a writer has left set for a name. */
enum { MARK_BOOL = 1, MARK_SHAPE = 2, MARK_STRINGS = 4, MARK_FILL = 8, MARK_REMOVED = 16 };

typedef struct bp_node bp_node;

typedef struct bp_attr {
    struct bp_attr *next;
    bp_node *owner;
    const char *path; /* its owner's, and then its name */
    const char *name;
    size_t name_size;
    const char *stored_name;
    uint64_t stamp; /* reading: of the last step that held it; writing: not 0 if it is set */
    bp_value value;
    bp_form form;
    unsigned marks;
    uint32_t namesakes;
    native_attribute attribute; /* reading the native layout: until `value` is loaded */
    adios2_variable *variable;
    bp_value *first_value; /* reading the variables layout: that of a root attribute in step 0 */
    bool has_changed;      /* writing: since it was last given to ADIOS2 */
} bp_attr;

struct bp_node {
    name_node links;
    bp_attr *first_attr;
    const char *path;
    size_t path_size;
    tenlode_kind kind;
    uint64_t stamp; /* of the last step that held it */
    /* The rest is for a tensor. */
    const char *stored_name;
    adios2_variable *variable;
    bp_value value;
    bp_form form;
    unsigned marks;
    uint32_t namesakes;       /* reading: other names of this step that spell its path */
    bool is_described;        /* reading: `value` is that of this step */
    bool is_local;            /* its blocks have no place in a global shape */
    struct tensor_plan *plan; /* writing */
};

/* The start of a reader and of a writer. */
typedef struct tree {
    store store;
    bool keeps_earlier_steps; /* a writer still knows what it wrote in them */
    uint64_t stamp;
    bp_node *root;
    bp_node *last_found;
    bp_attr *last_attr;
    name_tree names;
    map attrs;
    arena memory;
    arena step_memory;
    buffer key;
    /* What is current. */
    bp_node *node;
    bp_value *value;
    tenlode_type type;
    store_object object;
} tree;

TENLODE_NODISCARD tenlode_status bp_tree_init(tree *t, const store_ops *ops, tenlode_error *err);
void bp_tree_free(tree *t);

static inline bool node_exists(const tree *t, const bp_node *node)
{
    return node->kind != TENLODE_KIND_UNKNOWN &&
           (t->keeps_earlier_steps || node->stamp == t->stamp);
}

static inline bool attr_exists(const tree *t, const bp_attr *attr)
{
    return t->keeps_earlier_steps ? attr->stamp != 0 : attr->stamp == t->stamp;
}

/* The node after `node` among `top` and those below it, parents first; or NULL. */
static inline bp_node *bp_tree_next(const bp_node *top, const bp_node *node)
{
    return (bp_node *)name_tree_next(&top->links, &node->links);
}

static inline bp_node *node_parent(const bp_node *node)
{
    return (bp_node *)node->links.parent;
}

/* The node at a path from the root, whether or not it exists now; or NULL. */
bp_node *bp_tree_peek(tree *t, const char *path);

/* One that exists, or TENLODE_ERR_NOT_FOUND. */
TENLODE_NODISCARD tenlode_status bp_tree_find(tree *t, const char *path, bp_node **node,
                                              tenlode_error *err);

/* Finds or adds the nodes of a path below `from`, skipping empty and "." parts. None exists yet. */
TENLODE_NODISCARD tenlode_status bp_tree_add(tree *t, bp_node *from, const char *path, size_t size,
                                             bp_node **node, tenlode_error *err);

/* *attr may be one that does not exist now. Without `add` it may be NULL. */
TENLODE_NODISCARD tenlode_status bp_tree_attr(tree *t, bp_node *node, const char *name, bool add,
                                              bp_attr **attr, tenlode_error *err);

/* The two strings as one, until the next call on the tree; NULL when memory runs out. */
const char *bp_tree_join(tree *t, const char *prefix, const char *name);

/* These make a node or an attribute current, and describe it from its value. */
const store_object *bp_tree_select(tree *t, bp_node *node);
const store_object *bp_tree_select_attr(tree *t, bp_attr *attr);

/* As in store_ops. */
tenlode_status bp_tree_lookup(store *s, store_ref group, const char *name, size_t name_size,
                              store_link *link, bool *found, tenlode_error *err);
tenlode_status bp_tree_list(store *s, store_ref group, store_listing *listing, tenlode_error *err);
tenlode_status bp_tree_list_attrs(store *s, store_ref object, store_listing *listing,
                                  tenlode_error *err);
tenlode_status bp_tree_text(store *s, const void *handle, tenlode_text *text, tenlode_error *err);

/* Sets the type and the shape, which must not be of more bytes than can be counted. */
TENLODE_NODISCARD tenlode_status bp_value_describe(tree *t, bp_value *value, tenlode_dtype dtype,
                                                   uint32_t rank, const uint64_t *shape,
                                                   tenlode_error *err);

/* Points `elements` at `size` bytes of its own, which keep what it held there before. */
TENLODE_NODISCARD tenlode_status value_reserve(bp_value *value, uint64_t size, tenlode_error *err);

/* Makes `to` a copy that needs no other memory. */
TENLODE_NODISCARD tenlode_status value_copy(tree *t, bp_value *to, const bp_value *from,
                                            tenlode_error *err);

#endif
