/* What is inside a tenlode_node. */
#ifndef TENLODE_API_NODE_H
#define TENLODE_API_NODE_H

#include "api/file.h"

/*
 * A node carries its own path, so that errors can name it and stores without ids can find it,
 * and yet a walk allocates nothing. Its text is the path and, for an attribute, a NUL and the name.
 * When that does not fit in `tail`, it starts with `stem`, which the file keeps.
 */
typedef struct __attribute__((may_alias)) node {
    tenlode_file *file;
    uint64_t id;
    const map_entry *stem;
    uint32_t field; /* numbered from 1, parents first; 0: the value itself */
    uint8_t tail_size;
    bool is_attr;
    bool is_link; /* the path has yet to be resolved */
    char tail[97];
} node;

_Static_assert(sizeof(node) <= sizeof(tenlode_node), "a node must fit its public struct");

static inline const node *node_of(const tenlode_node *public)
{
    return (const node *)public;
}

/* A file keeps its root ready: building a node costs more than copying one. */
void node_set_root(tenlode_file *file, uint64_t id);

/* `text` has `size` bytes; the other fields are left zero. */
TENLODE_NODISCARD tenlode_status node_make(tenlode_node *out, tenlode_file *file, uint64_t id,
                                           const char *text, size_t size, tenlode_error *err);

/* Replaces the content of `text` with the node's. False when memory runs out. */
bool node_text(const node *n, buffer *text);

/* Appends one name to an absolute path. */
TENLODE_NODISCARD tenlode_status path_append(buffer *path, const char *name, size_t size,
                                             tenlode_error *err);

/* Moves *path past its next name, and gives that name's size; 0 at the end. */
static inline size_t path_next_name(const char **path, const char **name)
{
    for (const char *next = *path;;) {
        while (*next == '/')
            next++;
        *name = next;
        while (*next && *next != '/')
            next++;
        *path = next;
        if (next - *name != 1 || **name != '.')
            return (size_t)(next - *name);
    }
}

/* The absolute form of `path`, with no link followed. */
TENLODE_NODISCARD tenlode_status path_absolute(const node *at, const char *path, buffer *absolute,
                                               tenlode_error *err);

/* Adds the file, the path and the attribute, if any, to an error. */
__attribute__((cold)) void node_place_error(const node *at, const char *path, const char *attr,
                                            tenlode_error *err);

#endif
