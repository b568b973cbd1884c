/* Finds, lists, describes and reads the records of the current iteration. */
#include "base/checked.h"
#include "base/error.h"
#include "base/host.h"
#include "base/node_error.h"
#include "base/options.h"
#include "base/slice.h"
#include "conventions/openpmd/constant.h"
#include "conventions/openpmd/names.h"
#include "conventions/openpmd/series.h"

/* Leaves the real path in `scratch`. */
static tenlode_status locate(tenlode_pmd_series *series, const char *path, bool has_result,
                             tenlode_node *node, tenlode_error *err)
{
    TRY(pmd_expect(series, true, err));
    const pmd_source *source = &series->reader.source;
    const char *real = pmd_real_path(&source->paths, path, &series->scratch);
    if (!real)
        return pmd_error(err, TENLODE_ERR_MEMORY, series->name, NULL, "out of memory");
    if (!has_result)
        return pmd_error(err, TENLODE_ERR_ARGUMENT, series->name, NULL, "the result is NULL");
    if (*real == '/' && source->base)
        return tenlode_find(tenlode_root(source->file), real, node, err);
    if (!source->has_current)
        return pmd_error(err, TENLODE_ERR_ARGUMENT, series->name, NULL,
                         "no iteration is current: move to one first");
    return tenlode_find(source->current.node, real, node, err);
}

tenlode_status tenlode_pmd_find(tenlode_pmd_series *series, const char *path, tenlode_node *out,
                                tenlode_error *err)
{
    return locate(series, path, out != NULL, out, err);
}

/* Appends the names of a group's children, each with its NUL; with `top`, only its meshes. */
static tenlode_status gather_names(tenlode_node node, const pmd_paths *top, buffer *names,
                                   uint64_t *count, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    tenlode_info info;

    TRY(tenlode_describe(node, NULL, &info, err));
    if (info.kind != TENLODE_KIND_GROUP)
        return TENLODE_OK;
    tenlode_status status = tenlode_walk_open(node, NULL, TENLODE_WALK_CHILDREN, &walk, err);
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK &&
           entry) {
        if (top && !pmd_is_mesh_at_top(top, entry->name))
            continue;
        if (!buffer_append(names, entry->name, strlen(entry->name) + 1))
            status = error_at_node(err, error_memory(err), node);
        ++*count;
    }
    tenlode_walk_close(walk);
    return status;
}

tenlode_status tenlode_pmd_list(tenlode_pmd_series *series, const char *path, tenlode_texts **out,
                                tenlode_error *err)
{
    tenlode_node node;
    buffer names = {0};
    uint64_t count = 0;

    if (out)
        *out = NULL;
    tenlode_status status = locate(series, path, out != NULL, &node, err);
    const char *species = status == TENLODE_OK ? series->reader.source.paths.species : NULL;
    const char *below = species && path ? pmd_path_within(path, "particles") : NULL;
    if (below && !below[strspn(below, "/")]) {
        count = 1;
        if (!buffer_append(&names, species, strlen(species) + 1))
            status = pmd_source_lacks_memory(&series->reader.source, err);
    } else if (status == TENLODE_OK) {
        const bool is_top = series->scratch.size == 0 && path && pmd_path_within(path, "meshes");
        status =
            gather_names(node, is_top ? &series->reader.source.paths : NULL, &names, &count, err);
    } else if (status == TENLODE_ERR_NOT_FOUND) {
        const char *real = (const char *)series->scratch.bytes;
        if (strcmp(real, "meshes") == 0 || strcmp(real, "particles") == 0 ||
            (pmd_role_of(&series->reader.source.paths, real) & (PMD_MESHES | PMD_PARTICLES)))
            status = TENLODE_OK;
    }
    if (status == TENLODE_OK && out && !(*out = pmd_pack_names(&names, count)))
        status = pmd_error(err, TENLODE_ERR_MEMORY, series->name, NULL, "out of memory");
    buffer_free(&names);
    return status;
}

/* Sets all of `component` but its units, for the node that was located last. */
static tenlode_status describe_values(const tenlode_pmd_series *series, tenlode_node node,
                                      tenlode_pmd_component *component, tenlode_error *err)
{
    tenlode_info info;
    bool is_constant = false;

    *component = (tenlode_pmd_component){.unit_si = 1};
    TRY(tenlode_describe(node, NULL, &info, err));
    if (info.kind == TENLODE_KIND_TENSOR) {
        component->dtype = info.dtype;
        component->rank = info.rank;
        component->count = info.count;
        memcpy(component->shape, info.shape, info.rank * sizeof *info.shape);
        return TENLODE_OK;
    }
    TRY(pmd_describe_constant(&series->reader.source, (const char *)series->scratch.bytes, node,
                              component, &is_constant, err));
    if (is_constant)
        return TENLODE_OK;
    tenlode_node value;
    TRY(pmd_optional(tenlode_find_attr(node, NULL, "value", &value, err), &is_constant));
    if (is_constant)
        return error_at_node(
            err, error_set(err, TENLODE_ERR_TYPE, "it has a constant's value, but no shape"), node);
    return error_at_node(err, error_set(err, TENLODE_ERR_TYPE, "it is a group, not a component"),
                         node);
}

static tenlode_status read_dimension(tenlode_node node, tenlode_pmd_component *component,
                                     tenlode_error *err)
{
    return pmd_optional(tenlode_read_attr(node, NULL, "unitDimension", TENLODE_F64,
                                          component->unit_dimension, TENLODE_PMD_DIMENSIONS, NULL,
                                          err),
                        NULL);
}

tenlode_status tenlode_pmd_describe(tenlode_pmd_series *series, const char *path,
                                    tenlode_pmd_component *component, tenlode_error *err)
{
    tenlode_node node;

    TRY(locate(series, path, component != NULL, &node, err));
    TRY(describe_values(series, node, component, err));
    TRY(pmd_read_number(node, "unitSI", &component->unit_si, err));
    const pmd_source *source = &series->reader.source;
    char *real = (char *)series->scratch.bytes;
    if (pmd_role_of(&source->paths, real) & PMD_COMPONENTS) {
        /* BeamPhysics may have it on each component. */
        if (source->is_version_2)
            TRY(read_dimension(node, component, err));
        *strrchr(real, '/') = '\0';
        TRY(tenlode_find(source->current.node, real, &node, err));
    }
    TRY(pmd_read_number(node, "timeOffset", &component->time_offset, err));
    return read_dimension(node, component, err);
}

static tenlode_status check_request(const tenlode_pmd_component *component, const void *dst,
                                    uint64_t count, const tenlode_read_options *given,
                                    tenlode_read_options *options, tenlode_error *err)
{
    tenlode_range slice[TENLODE_MAX_RANK];
    uint64_t wanted = 0;

    TRY(options_copy(options, sizeof *options, given, err));
    TRY(slice_settle(options->slice, options->slice_rank, component->rank, component->shape, slice,
                     &wanted, err));
    if (wanted != count)
        return error_set(err, TENLODE_ERR_SHAPE, "%s has %" PRIu64 " elements, not %" PRIu64,
                         options->slice_rank ? "the slice" : "it", wanted, count);
    return count && !dst ? error_set(err, TENLODE_ERR_ARGUMENT, "the buffer is NULL") : TENLODE_OK;
}

static tenlode_status read_values(const tenlode_pmd_series *series, tenlode_node node,
                                  tenlode_dtype dtype, void *dst, uint64_t count,
                                  const tenlode_read_options *given, tenlode_error *err)
{
    tenlode_pmd_component component;
    tenlode_read_options options;

    TRY(describe_values(series, node, &component, err));
    if (!component.is_constant)
        return tenlode_read(node, NULL, dtype, dst, count, given, err);
    TRY(error_at_node(err, check_request(&component, dst, count, given, &options, err), node));
    if (count == 0)
        return TENLODE_OK;
    TRY(tenlode_read_attr(node, NULL, "value", dtype, dst, 1,
                          &TENLODE_READ_OPTIONS(.cast = options.cast, .field = options.field),
                          err));
    /* Doubling stops at a size that stays in the cache. */
    const size_t element = tenlode_dtype_size(dtype);
    const size_t size = count * element;
    for (size_t done = element; done < size;) {
        const size_t more = min_u64(min_u64(done, element << 11), size - done);
        memcpy((char *)dst + done, dst, more);
        done += more;
    }
    return TENLODE_OK;
}

tenlode_status tenlode_pmd_read(tenlode_pmd_series *series, const char *path, tenlode_dtype dtype,
                                void *dst, uint64_t count, const tenlode_read_options *options,
                                tenlode_error *err)
{
    tenlode_node node;

    TRY(locate(series, path, true, &node, err));
    return read_values(series, node, dtype, dst, count, options, err);
}

tenlode_status tenlode_pmd_read_si(tenlode_pmd_series *series, const char *path, double *dst,
                                   uint64_t count, const tenlode_read_options *options,
                                   tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    tenlode_node node;
    double unit_si = 1;

    TRY(locate(series, path, true, &node, err));
    TRY(pmd_read_number(node, "unitSI", &unit_si, err));
    TRY(read_values(series, node, TENLODE_F64, dst, count, options, err));
    for (uint64_t i = 0; i < count && unit_si != 1; i++)
        dst[i] *= unit_si;
    return TENLODE_OK;
}
