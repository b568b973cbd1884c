#include "tenlode/guard.h"

#include "base/node_error.h"
#include "base/slice.h"
#include "conventions/guard/netcdf.h"
#include "conventions/guard/references.h"
#include "conventions/guard/removal.h"
#include "tenlode/scales.h"

typedef struct guard {
    survey survey;
    bool is_netcdf;
    bool has_references;
    map is_lost;   /* for the paths that references have led to, plus 1 */
    buffer scales; /* the paths of those that stay and list what goes, each with its NUL */
    size_t last_scale;
    tenlode_node attr; /* the one that goes, if it is no link that does */
    buffer text;
} guard;

bool is_hdf5(tenlode_node at)
{
    tenlode_file_info info = {0};
    if (at.file)
        tenlode_describe_file(at.file, &info);
    return info.format == TENLODE_FORMAT_HDF5;
}

static tenlode_status guard_begin(guard *g, tenlode_node at, const char *path, tenlode_error *err)
{
    *g = (guard){.survey.root = tenlode_root(at.file)};
    if (path)
        TRY(survey_add_link(&g->survey, at, path, err));
    return netcdf_detect(g->survey.root, &g->is_netcdf, err);
}

static void guard_free(guard *g)
{
    survey_end(&g->survey);
    map_free(&g->is_lost);
    buffer_free(&g->scales);
    buffer_free(&g->text);
}

/* A refusal gets its place. */
static tenlode_status guard_end(guard *g, tenlode_status status, tenlode_node at, const char *path,
                                const char *attr, tenlode_error *err)
{
    tenlode_file_info file;
    tenlode_describe_file(at.file, &file);
    if (status != TENLODE_OK && attr && !err->cause)
        error_prefix(err, "attribute '%s'", attr);
    guard_free(g);
    return error_place(err, status, file.name, path);
}

/* ---- Removing and moving ---- */

static tenlode_status note_references(void *context, const tenlode_entry *entry, tenlode_error *err)
{
    guard *g = context;
    return g->has_references ? TENLODE_OK : holds_references(entry, &g->has_references, err);
}

static tenlode_status refuse_holder(const tenlode_entry *holder, const char *target,
                                    tenlode_error *err)
{
    if (entry_is_attr(holder, TENLODE_SCALES_ATTR))
        return error_set(err, TENLODE_ERR_IN_USE, "%s is a scale of %s", target, holder->path);
    if (holder->info.kind == TENLODE_KIND_ATTR)
        return error_set(err, TENLODE_ERR_IN_USE, "the attribute '%s' of %s refers to %s",
                         holder->name, holder->path, target);
    return error_set(err, TENLODE_ERR_IN_USE, "%s refers to %s", holder->path, target);
}

/* The references of one list come one after another. */
static tenlode_status note_scale(guard *g, const char *path, tenlode_error *err)
{
    const size_t size = strlen(path) + 1;
    const bool is_known = g->scales.size && !strcmp((char *)g->scales.bytes + g->last_scale, path);
    if (is_known)
        return TENLODE_OK;
    g->last_scale = g->scales.size;
    return buffer_append(&g->scales, path, size) ? TENLODE_OK : error_memory(err);
}

static tenlode_status check_target(void *context, const tenlode_entry *holder, tenlode_node target,
                                   tenlode_error *err)
{
    guard *g = context;
    TRY(survey_path(target, &g->text, err));
    const char *path = (const char *)g->text.bytes;
    map_entry *known = map_insert(&g->is_lost, path, g->text.size);
    if (!known)
        return error_memory(err);
    bool is_lost = known->value.number > 1;
    if (!known->value.number)
        TRY(survey_is_lost(&g->survey, target, &is_lost, err));
    known->value.number = is_lost + 1U;
    if (!is_lost)
        return TENLODE_OK;
    if (entry_is_attr(holder, TENLODE_SCALE_USERS_ATTR))
        return note_scale(g, holder->path, err);
    const bool is_it = survey_link_count(&g->survey) == 1 && survey_has_link(&g->survey, path);
    return refuse_holder(holder, is_it ? "it" : path, err);
}

static tenlode_status check_holder(void *context, const tenlode_entry *entry, tenlode_error *err)
{
    return visit_targets(entry, check_target, context, err);
}

static tenlode_status check_removal(guard *g, tenlode_error *err)
{
    if (!survey_link_count(&g->survey))
        return TENLODE_OK;
    TRY(survey_what_stays(&g->survey, note_references, g, err));
    if (!g->has_references && !g->is_netcdf)
        return TENLODE_OK;
    TRY(survey_count_survivors(&g->survey, err));
    TRY(survey_what_stays(&g->survey, check_holder, g, err));
    return g->is_netcdf ? netcdf_check_removal(&g->survey, err) : TENLODE_OK;
}

/* Once the links are gone. */
static tenlode_status tidy_scales(const guard *g, tenlode_error *err)
{
    for (size_t at = 0; at < g->scales.size;) {
        const char *path = (const char *)g->scales.bytes + at;
        tenlode_node scale;
        TRY(tenlode_find(g->survey.root, path, &scale, err));
        TRY(tenlode_scale_detach_all(scale, NULL, 0, err));
        at += strlen(path) + 1;
    }
    return TENLODE_OK;
}

tenlode_status remove_links(survey *s, tenlode_error *err)
{
    guard g = {.survey = *s};
    *s = (survey){.root = s->root};
    const survey_link *links = survey_links(&g.survey);
    const size_t count = survey_link_count(&g.survey);
    tenlode_status status = count ? netcdf_detect(s->root, &g.is_netcdf, err) : TENLODE_OK;
    if (status == TENLODE_OK)
        status = check_removal(&g, err);
    for (size_t i = 0; status == TENLODE_OK && i < count; i++)
        status = tenlode_remove(s->root, links[i].path, err);
    if (status == TENLODE_OK)
        status = tidy_scales(&g, err);
    tenlode_file_info file;
    tenlode_describe_file(s->root.file, &file);
    status = error_place(err, status, file.name, count == 1 ? links->path : NULL);
    guard_free(&g);
    return status;
}

tenlode_status tenlode_remove_guarded(tenlode_node at, const char *path, tenlode_error *err)
{
    if (!is_hdf5(at))
        return tenlode_remove(at, path, err);
    tenlode_error own;
    guard g;
    tenlode_status status = guard_begin(&g, at, path ? path : "", &own);
    if (status == TENLODE_OK)
        status = check_removal(&g, &own);
    if (status == TENLODE_OK)
        status = tenlode_remove(at, path, &own);
    if (status == TENLODE_OK)
        status = tidy_scales(&g, &own);
    return error_deliver(err, guard_end(&g, status, at, path, NULL, &own), &own);
}

static tenlode_status check_attr_target(void *context, const tenlode_entry *holder,
                                        tenlode_node target, tenlode_error *err)
{
    guard *g = context;
    const size_t size = tenlode_node_attr(g->attr, NULL, 0);
    if (tenlode_node_attr(target, NULL, 0) != size)
        return TENLODE_OK;
    char *names = buffer_reuse(&g->text, 2 * (size + 1));
    if (!names)
        return error_memory(err);
    tenlode_node_attr(g->attr, names, size + 1);
    tenlode_node_attr(target, names + size + 1, size + 1);
    uint64_t ids[2];
    TRY(survey_id(g->attr, &ids[0], err));
    TRY(survey_id(target, &ids[1], err));
    const bool is_it = ids[0] == ids[1] && strcmp(names, names + size + 1) == 0;
    return is_it ? refuse_holder(holder, "it", err) : TENLODE_OK;
}

static tenlode_status check_attr_holder(void *context, const tenlode_entry *entry,
                                        tenlode_error *err)
{
    return visit_targets(entry, check_attr_target, context, err);
}

tenlode_status tenlode_remove_attr_guarded(tenlode_node at, const char *path, const char *name,
                                           tenlode_error *err)
{
    if (is_hdf5(at) && name) {
        tenlode_error own;
        guard g;
        tenlode_status status = guard_begin(&g, at, NULL, &own);
        if (status == TENLODE_OK &&
            tenlode_find_attr(at, path, name, &g.attr, NULL) == TENLODE_OK) {
            if (g.is_netcdf)
                status = netcdf_check_attr_name(name, &own);
            if (status == TENLODE_OK)
                status = survey_what_stays(&g.survey, check_attr_holder, &g, &own);
        }
        TRY(error_deliver(err, guard_end(&g, status, at, path, name, &own), &own));
    }
    return tenlode_remove_attr(at, path, name, err);
}

static tenlode_status check_move(guard *g, tenlode_node at, const char *to, tenlode_error *err)
{
    if (!g->is_netcdf || !survey_link_count(&g->survey))
        return TENLODE_OK;
    if (to[0] != '/')
        TRY(survey_path(at, &g->text, err));
    if (!buffer_printf(&g->text, g->text.size > 1 ? "/%s" : "%s", to))
        return error_memory(err);
    TRY(survey_count_survivors(&g->survey, err));
    return netcdf_check_move(&g->survey, (const char *)g->text.bytes, err);
}

tenlode_status tenlode_move_guarded(tenlode_node at, const char *from, const char *to,
                                    tenlode_error *err)
{
    if (is_hdf5(at) && to) {
        tenlode_error own;
        guard g;
        tenlode_status status = guard_begin(&g, at, from ? from : "", &own);
        if (status == TENLODE_OK)
            status = check_move(&g, at, to, &own);
        TRY(error_deliver(err, guard_end(&g, status, at, from, NULL, &own), &own));
    }
    return tenlode_move(at, from, to, err);
}

/* ---- Writing ---- */

static void keep_kind_of_string(const tenlode_info *old, const tenlode_tensor *tensor,
                                tenlode_write_options *options)
{
    if (old->dtype != TENLODE_STRING || tensor->dtype != TENLODE_STRING)
        return;
    options->padding = old->padding;
    options->charset = old->charset;
}

static tenlode_status fit_attr(const guard *g, tenlode_node at, const char *path, const char *name,
                               const tenlode_tensor *tensor, tenlode_write_options *options,
                               tenlode_error *err)
{
    tenlode_node attr;
    tenlode_info old;
    if (g->is_netcdf)
        TRY(netcdf_fit_attr(at, path, name, tensor, options, err));
    if (tenlode_find_attr(at, path, name, &attr, NULL) == TENLODE_OK &&
        tenlode_describe(attr, NULL, &old, NULL) == TENLODE_OK)
        keep_kind_of_string(&old, tensor, options);
    return TENLODE_OK;
}

static bool chooses_storage(const tenlode_write_options *options)
{
    return options->deflate || options->filter || options->filter_count || options->chunk ||
           options->flags & (TENLODE_WRITE_FLETCHER32 | TENLODE_WRITE_NULL);
}

static bool holds_numbers(tenlode_dtype dtype)
{
    return dtype != TENLODE_STRING && tenlode_dtype_size(dtype);
}

/* Why the values cannot go into the tensor that is there, or NULL. */
static const char *misfit(const tenlode_info *old, const tenlode_storage *storage, bool may_shrink,
                          const tenlode_tensor *tensor, const tenlode_write_options *options)
{
    if (chooses_storage(options))
        return "its storage cannot change";
    const bool casts = holds_numbers(old->dtype)
                           ? holds_numbers(tensor->dtype)
                           : tensor->dtype == old->dtype && old->dtype != TENLODE_OTHER;
    if (!casts || (options->stored_dtype && options->stored_dtype != old->dtype))
        return "its dtype cannot change";
    bool fits = !old->is_null && tensor->rank == old->rank;
    for (uint32_t axis = 0; fits && axis < old->rank; axis++)
        fits = tensor->shape[axis] == old->shape[axis] ||
               (axis < storage->rank && storage->max_shape[axis] == TENLODE_UNLIMITED &&
                (may_shrink || tensor->shape[axis] > old->shape[axis]));
    return fits ? NULL : "its shape cannot change";
}

/* `err` says why the tensor has to stay, if it `must_stay`. */
static tenlode_status write_in_place(tenlode_node node, const tenlode_info *old, bool must_stay,
                                     const tenlode_tensor *tensor, tenlode_write_options *options,
                                     tenlode_error *err)
{
    const tenlode_error reason = *err;
    tenlode_storage *storage = NULL;
    TRY(tenlode_describe_storage(node, NULL, 0, &storage, err));
    /* A region that something refers to must not be cut off. */
    const bool may_shrink =
        has_attr(node, TENLODE_SCALES_ATTR) || has_attr(node, TENLODE_SCALE_USERS_ATTR);
    const char *obstacle = misfit(old, storage, may_shrink, tensor, options);
    tenlode_free(storage);
    char shape[SHAPE_TEXT_SIZE];
    if (obstacle && must_stay)
        return error_set(err, TENLODE_ERR_IN_USE, "%s, so %s: it is %s of shape %s",
                         reason.message + reason.cause, obstacle, tenlode_dtype_name(old->dtype),
                         shape_text(old->rank, old->shape, shape));
    /* Records may differ in their fields, so one that need not stay is replaced. */
    if (obstacle || (!must_stay && old->dtype == TENLODE_RECORD))
        return TENLODE_OK;
    options->flags |= TENLODE_WRITE_IN_PLACE;
    return tenlode_resize(node, NULL, tensor->rank, tensor->shape, err);
}

static tenlode_status fit_tensor(guard *g, const tenlode_tensor *tensor,
                                 tenlode_write_options *options, tenlode_error *err)
{
    tenlode_node node;
    tenlode_info old;
    const survey_link *link = survey_links(&g->survey);
    if (!survey_link_count(&g->survey) || !link->is_hard)
        return check_removal(g, err);
    if (tenlode_find(g->survey.root, link->path, &node, NULL) ||
        tenlode_describe(node, NULL, &old, NULL) || old.kind == TENLODE_KIND_GROUP)
        return TENLODE_OK;
    if (g->is_netcdf)
        TRY(netcdf_check_variable(node, err));
    keep_kind_of_string(&old, tensor, options);

    tenlode_status status = check_removal(g, err);
    if (status == TENLODE_OK && (g->scales.size || has_attr(node, TENLODE_SCALES_ATTR)))
        status = error_set(err, TENLODE_ERR_IN_USE, "it has scales");
    const bool is_scale = scale_name_starts(node, "");
    if (status == TENLODE_OK && g->is_netcdf && is_scale)
        status = error_set(err, TENLODE_ERR_IN_USE, "it is a netCDF dimension");
    const bool must_stay = status == TENLODE_ERR_IN_USE;
    const bool should_stay = status == TENLODE_OK && old.attr_count && (g->is_netcdf || is_scale);
    return old.kind == TENLODE_KIND_TENSOR && (must_stay || should_stay)
               ? write_in_place(node, &old, must_stay, tensor, options, err)
               : status;
}

tenlode_status tenlode_guard_write(tenlode_node at, const char *path, const char *attr,
                                   const tenlode_tensor *tensor, tenlode_write_options *options,
                                   tenlode_error *err)
{
    if (!tensor || !options || options->struct_size < sizeof *options)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "tenlode_guard_write: an argument is NULL, or `options` is too small");
    tenlode_node old;
    if (!is_hdf5(at) || options->flags & TENLODE_WRITE_IN_PLACE ||
        (options->flags & TENLODE_WRITE_APPEND && tenlode_find(at, path, &old, NULL) == TENLODE_OK))
        return TENLODE_OK;
    tenlode_error own = {0};
    guard g;
    tenlode_status status = guard_begin(&g, at, attr ? NULL : path ? path : "", &own);
    if (status == TENLODE_OK)
        status = attr ? fit_attr(&g, at, path, attr, tensor, options, &own)
                      : fit_tensor(&g, tensor, options, &own);
    if (status == TENLODE_OK && g.is_netcdf && !attr && !(options->flags & TENLODE_WRITE_IN_PLACE))
        status = netcdf_check_new_variable(g.survey.root, tensor, options, &own);
    return error_deliver(err, guard_end(&g, status, at, path, attr, &own), &own);
}
