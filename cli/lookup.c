#include "lookup.h"

#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "nearest.h"
#include "terminal.h"

/* The nearest to `typed` of the names that a walk with `flags` gives. */
static nearest nearest_entry(tenlode_node node, uint32_t flags, const char *typed)
{
    nearest near = nearest_to(typed);
    tenlode_walk *walk;
    if (tenlode_walk_open(node, NULL, flags, &walk, NULL) != TENLODE_OK)
        return near;
    const tenlode_entry *entry;
    while (tenlode_walk_next(walk, &entry, NULL) != TENLODE_OK || entry)
        if (entry)
            nearest_consider(&near, entry->name);
    tenlode_walk_close(walk);
    return near;
}

static void suggest(tenlode_error *err, const char *name)
{
    add_to_message(err, "; did you mean '%s'?", name);
}

/* Replaces each name in `path` that is not there by the nearest; false if that leads nowhere. */
static bool mend_path(tenlode_node node, const char *path, FILE *mended)
{
    bool is_changed = false;
    const char *word;
    for (size_t size; (size = next_word(&path, "/", &word));) {
        char name[NEAREST_NAME_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)size, word);
        tenlode_node child;
        if (tenlode_find(node, name, &child, NULL) != TENLODE_OK) {
            const nearest near = nearest_entry(node, TENLODE_WALK_CHILDREN, name);
            if (!near.is_found || tenlode_find(node, near.name, &child, NULL) != TENLODE_OK)
                return false;
            memcpy(name, near.name, sizeof name);
            is_changed = true;
        }
        fprintf(mended, "/%s", name);
        node = child;
    }
    return is_changed;
}

static tenlode_status find_object(tenlode_node root, const char *path, tenlode_node *node,
                                  tenlode_error *err)
{
    const tenlode_status status = tenlode_find(root, path, node, err);
    char *mended = NULL;
    size_t size;
    FILE *stream = status == TENLODE_ERR_NOT_FOUND ? open_memstream(&mended, &size) : NULL;
    if (!stream)
        return status;
    const bool is_mended = mend_path(root, path, stream);
    if (fclose(stream) == 0 && is_mended && mended)
        suggest(err, mended);
    free(mended);
    return status;
}

/* Moves `node` to its attribute or field, as `flags` says. */
static tenlode_status find_part(tenlode_node *node, uint32_t flags, const char *name,
                                tenlode_error *err)
{
    const tenlode_node owner = *node;
    const tenlode_status status = flags == TENLODE_WALK_ATTRS
                                      ? tenlode_find_attr(owner, NULL, name, node, err)
                                      : tenlode_find_field(owner, NULL, name, node, err);
    if (status == TENLODE_ERR_NOT_FOUND) {
        const nearest near = nearest_entry(owner, flags, name);
        if (near.is_found)
            suggest(err, near.name);
    }
    return status;
}

tenlode_status look_up(tenlode_file *file, const char *path, const char *attr, const char *field,
                       tenlode_node *node, tenlode_error *err)
{
    TRY(find_object(tenlode_root(file), path, node, err));
    if (attr)
        TRY(find_part(node, TENLODE_WALK_ATTRS, attr, err));
    return field ? find_part(node, TENLODE_WALK_FIELDS, field, err) : TENLODE_OK;
}

tenlode_status place_at_node(tenlode_node node, tenlode_error *err)
{
    return error_at_node(err, err->status, node);
}

tenlode_status suggest_name(tenlode_status status, tenlode_file *file, const char *path,
                            const char *attr, tenlode_error *err)
{
    tenlode_node node;
    if (status == TENLODE_ERR_NOT_FOUND)
        TRY(look_up(file, path, attr, NULL, &node, err));
    return status;
}
