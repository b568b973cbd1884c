/* The names in a new file, kept in memory until its groups are written: some 50 bytes each. */
#ifndef TENLODE_STORES_HDF5_WRITE_NAMES_H
#define TENLODE_STORES_HDF5_WRITE_NAMES_H

#include "base/buffer.h"
#include "tenlode/tenlode.h"

/* A child always has a higher index than its parent. The root's index also stands for "none". */
#define TREE_ROOT 0
#define TREE_ABSENT UINT32_MAX

typedef struct name_node {
    union {
        uint64_t address; /* of its header; a group's, until commit, of its attributes, or 0 */
        struct held_object *held;
    };
    uint32_t block_size;
    uint32_t parent;
    uint32_t name; /* in `names`, where a soft link's target follows it */
    uint32_t last_child;
    uint32_t previous_sibling;
    uint16_t attr_count; /* unless it is held */
    uint8_t kind;        /* a tenlode_kind */
    bool is_held;
} name_node;

typedef struct name_tree {
    buffer nodes;
    buffer names;
    uint32_t count;
    uint32_t *slots; /* a hash table of nodes, by parent and name */
    size_t capacity;
    buffer recent_path; /* of the group in which the last path ended */
    uint32_t recent_group;
} name_tree;

static inline name_node *names_at(const name_tree *t, uint32_t index)
{
    return (name_node *)t->nodes.bytes + index;
}

static inline const char *names_text(const name_tree *t, const name_node *n)
{
    return (const char *)t->names.bytes + n->name;
}

static inline const char *names_target(const name_tree *t, const name_node *link)
{
    return strchr(names_text(t, link), 0) + 1;
}

TENLODE_NODISCARD tenlode_status names_init(name_tree *t, tenlode_error *err);
void names_free(name_tree *t);

/* Or TREE_ABSENT. */
uint32_t names_child(const name_tree *t, uint32_t parent, const char *name, size_t size);

/* Finds what is at a path, or TREE_ABSENT. A soft link on the way is TENLODE_ERR_UNSUPPORTED. */
TENLODE_NODISCARD tenlode_status names_find(name_tree *t, const char *path, uint32_t *index,
                                            tenlode_error *err);

/* Adds a node at a path that is free, and the groups above it. `target` is a soft link's. */
TENLODE_NODISCARD tenlode_status names_add(name_tree *t, const char *path, tenlode_kind kind,
                                           const tenlode_text *target, uint32_t *index,
                                           tenlode_error *err);

#endif
