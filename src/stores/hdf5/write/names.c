#include "stores/hdf5/write/names.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/map.h"

static uint32_t *slot_for(const name_tree *t, uint32_t parent, const char *name, size_t size)
{
    for (uint64_t i = hash_bytes(name, size, (uint64_t)parent << 32);; i++) {
        uint32_t *slot = &t->slots[i & (t->capacity - 1)];
        if (*slot == TREE_ROOT)
            return slot;
        const name_node *n = names_at(t, *slot);
        if (n->parent == parent && strncmp(names_text(t, n), name, size) == 0 &&
            names_text(t, n)[size] == 0)
            return slot;
    }
}

static bool grow_slots(name_tree *t)
{
    const size_t capacity = t->capacity ? 2 * t->capacity : 64;
    uint32_t *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    free(t->slots);
    t->slots = slots;
    t->capacity = capacity;
    for (uint32_t index = 1; index < t->count; index++) {
        const name_node *n = names_at(t, index);
        const char *name = names_text(t, n);
        uint64_t i = hash_bytes(name, strlen(name), (uint64_t)n->parent << 32);
        while (slots[i & (capacity - 1)] != TREE_ROOT)
            i++;
        slots[i & (capacity - 1)] = index;
    }
    return true;
}

tenlode_status names_init(name_tree *t, tenlode_error *err)
{
    const name_node root = {.kind = TENLODE_KIND_GROUP};
    if (!buffer_append(&t->nodes, &root, sizeof root) || !buffer_append(&t->names, "", 1) ||
        !grow_slots(t))
        return error_memory(err);
    t->count = 1;
    return TENLODE_OK;
}

void names_free(name_tree *t)
{
    buffer_free(&t->nodes);
    buffer_free(&t->names);
    buffer_free(&t->recent_path);
    free(t->slots);
}

uint32_t names_child(const name_tree *t, uint32_t parent, const char *name, size_t size)
{
    const uint32_t found = *slot_for(t, parent, name, size);
    return found == TREE_ROOT ? TREE_ABSENT : found;
}

/* Drops repeated and trailing slashes, as libhdf5 does. */
static void copy_target(char *dst, const tenlode_text *target)
{
    size_t size = 0;
    for (size_t i = 0; i < target->size; i++)
        if (target->bytes[i] != '/' || size == 0 || dst[size - 1] != '/')
            dst[size++] = target->bytes[i];
    dst[size - (size > 1 && dst[size - 1] == '/')] = 0;
}

static tenlode_status add_child(name_tree *t, uint32_t parent, const char *name, size_t size,
                                tenlode_kind kind, const tenlode_text *target, uint32_t *index,
                                tenlode_error *err)
{
    const uint64_t text_size = size + 1 + (target ? target->size + 1 : 0);
    if (t->count == TREE_ABSENT || t->names.size + text_size > UINT32_MAX)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the direct writer has no room for more names");
    if ((t->count >= t->capacity / 2 && !grow_slots(t)) ||
        !buffer_reserve(&t->nodes, sizeof(name_node)))
        return error_memory(err);
    char *text = buffer_extend(&t->names, text_size);
    if (!text)
        return error_memory(err);
    memcpy(text, name, size);
    text[size] = 0;
    if (target)
        copy_target(text + size + 1, target);

    *index = t->count++;
    t->nodes.size += sizeof(name_node);
    *names_at(t, *index) = (name_node){.parent = parent,
                                       .name = (uint32_t)(t->names.size - text_size),
                                       .previous_sibling = names_at(t, parent)->last_child,
                                       .kind = (uint8_t)kind};
    names_at(t, parent)->last_child = *index;
    *slot_for(t, parent, name, size) = *index;
    return TENLODE_OK;
}

/* Finds, or makes, the group at the first `size` bytes of a path. */
static tenlode_status find_group(name_tree *t, const char *path, size_t size, bool makes,
                                 uint32_t *group, tenlode_error *err)
{
    *group = size ? t->recent_group : TREE_ROOT;
    if (size == 0 || (size == t->recent_path.size && memcmp(path, t->recent_path.bytes, size) == 0))
        return TENLODE_OK;

    *group = TREE_ROOT;
    for (const char *name = path + 1, *end; name < path + size; name = end + 1) {
        end = strchr(name, '/');
        const uint32_t parent = *group;
        *group = names_child(t, parent, name, (size_t)(end - name));
        if (*group == TREE_ABSENT && !makes)
            return TENLODE_OK;
        if (*group == TREE_ABSENT)
            TRY(add_child(t, parent, name, (size_t)(end - name), TENLODE_KIND_GROUP, NULL, group,
                          err));
        const uint8_t kind = names_at(t, *group)->kind;
        if (kind == TENLODE_KIND_LINK)
            return error_set(err, TENLODE_ERR_UNSUPPORTED, "the direct writer follows no links");
        if (kind != TENLODE_KIND_GROUP && makes)
            return error_set(err, TENLODE_ERR_TYPE, "%.*s is not a group", (int)(end - path), path);
    }
    if (names_at(t, *group)->kind == TENLODE_KIND_GROUP) {
        t->recent_path.size = 0;
        t->recent_group = *group;
        if (!buffer_append(&t->recent_path, path, size))
            return error_memory(err);
    }
    return TENLODE_OK;
}

tenlode_status names_find(name_tree *t, const char *path, uint32_t *index, tenlode_error *err)
{
    const char *name = strrchr(path, '/') + 1;
    TRY(find_group(t, path, (size_t)(name - 1 - path), false, index, err));
    if (*index != TREE_ABSENT && name[0])
        *index = names_child(t, *index, name, strlen(name));
    return TENLODE_OK;
}

tenlode_status names_add(name_tree *t, const char *path, tenlode_kind kind,
                         const tenlode_text *target, uint32_t *index, tenlode_error *err)
{
    const char *name = strrchr(path, '/') + 1;
    uint32_t parent = TREE_ROOT;
    TRY(find_group(t, path, (size_t)(name - 1 - path), true, &parent, err));
    return add_child(t, parent, name, strlen(name), kind, target, index, err);
}
