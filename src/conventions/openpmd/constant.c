#include "conventions/openpmd/constant.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/node_error.h"

/* openPMD-api's extents from here on mean "not given" and "joined". */
#define UNDEFINED_EXTENT (UINT64_MAX - 1)

/* Takes the shape from an attribute of extents, if the group has it. */
static tenlode_status read_shape(tenlode_node group, const char *name,
                                 tenlode_pmd_component *component, bool *found, tenlode_error *err)
{
    tenlode_node shape;
    tenlode_info info;

    TRY(pmd_optional(tenlode_find_attr(group, NULL, name, &shape, err), found));
    if (!*found)
        return TENLODE_OK;
    TRY(tenlode_describe(shape, NULL, &info, err));
    if (info.count <= TENLODE_MAX_RANK) {
        component->rank = (uint32_t)info.count;
        TRY(tenlode_read(shape, NULL, TENLODE_U64, component->shape, info.count, NULL, err));
        *found = component->rank != 1 || component->shape[0] < UNDEFINED_EXTENT;
        if (!*found || checked_count(component->rank, component->shape, &component->count))
            return TENLODE_OK;
    }
    return error_at_node(
        err, error_set(err, TENLODE_ERR_LIMIT, "the constant's shape is too large"), group);
}

/* Takes the shape of the first component below `family` that has one. */
static tenlode_status borrow_shape(tenlode_node family, tenlode_pmd_component *component,
                                   bool *found, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;

    tenlode_status status = tenlode_walk_open(family, NULL, TENLODE_WALK_RECURSIVE, &walk, err);
    while (status == TENLODE_OK && !*found &&
           (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK && entry) {
        const tenlode_info *info = &entry->info;
        if (strcmp(entry->name, "particlePatches") == 0) {
            tenlode_walk_skip(walk);
        } else if (info->kind == TENLODE_KIND_GROUP) {
            status = read_shape(entry->node, "shape", component, found, err);
        } else if (info->kind == TENLODE_KIND_TENSOR && info->rank) {
            component->rank = info->rank;
            component->count = info->count;
            memcpy(component->shape, info->shape, info->rank * sizeof *info->shape);
            *found = true;
        }
    }
    tenlode_walk_close(walk);
    return status;
}

/* The components of a mesh have one shape, and so have those of a species, or of its patches. */
static tenlode_status infer_shape(const pmd_source *source, const char *path,
                                  tenlode_pmd_component *component, bool *found, tenlode_error *err)
{
    const pmd_role role = pmd_role_of(&source->paths, path);
    size_t size = strlen(path);
    tenlode_node family;

    if (!(role & PMD_DATA) || role == PMD_MESH)
        return TENLODE_OK;
    for (int levels = role & (PMD_COMPONENT | PMD_PATCH_COMPONENT) ? 2 : 1; levels && size;)
        levels -= path[--size] == '/';
    char *above = strndup(path, size);
    if (!above)
        return pmd_source_lacks_memory(source, err);
    const tenlode_status status = tenlode_find(source->current.node, above, &family, err);
    free(above);
    TRY(status);
    TRY(borrow_shape(family, component, found, err));
    return *found ? TENLODE_OK : read_shape(family, "numParticles", component, found, err);
}

tenlode_status pmd_describe_constant(const pmd_source *source, const char *path, tenlode_node group,
                                     tenlode_pmd_component *component, bool *found,
                                     tenlode_error *err)
{
    tenlode_node value;
    tenlode_info info;

    TRY(pmd_optional(tenlode_find_attr(group, NULL, "value", &value, err), found));
    if (!*found)
        return TENLODE_OK;
    TRY(read_shape(group, "shape", component, found, err));
    if (!*found)
        TRY(infer_shape(source, path, component, found, err));
    if (!*found)
        return TENLODE_OK;
    TRY(tenlode_describe(value, NULL, &info, err));
    if (info.count != 1)
        return error_at_node(err,
                             error_set(err, TENLODE_ERR_FORMAT,
                                       "a constant has one value, not %" PRIu64, info.count),
                             group);
    component->dtype = info.dtype;
    component->is_constant = 1;
    return TENLODE_OK;
}
