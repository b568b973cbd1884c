/*
 * netCDF knows a dimension by a number that must be its own in the whole file, and a variable lists
 * those numbers beside its scales. It also needs a scale on every axis of a variable, or on none.
 */
#include "conventions/guard/arrivals.h"

#include "base/node_error.h"
#include "conventions/guard/netcdf.h"

typedef struct arrival {
    tenlode_node node;
    uint32_t rank;
    bool is_scale;
} arrival;

static bool read_number(tenlode_node tensor, int32_t *number)
{
    return tenlode_read_attr(tensor, NULL, DIMENSION_NUMBER, TENLODE_I32, number, 1, NULL, NULL) ==
           TENLODE_OK;
}

static tenlode_status write_numbers(tenlode_node tensor, const char *name, uint32_t rank,
                                    uint64_t count, const int32_t *numbers, tenlode_error *err)
{
    return tenlode_write_attr(tensor, NULL, name,
                              &(tenlode_tensor){TENLODE_I32, rank, &count, numbers}, NULL, err);
}

static tenlode_status drop_attr(tenlode_node tensor, const char *name, tenlode_error *err)
{
    return has_attr(tensor, name) ? tenlode_remove_attr(tensor, NULL, name, err) : TENLODE_OK;
}

/* ---- Before ---- */

/* netCDF gives a dimension without a number the next one. */
static tenlode_status count_dimension(void *context, const tenlode_entry *entry, tenlode_error *err)
{
    (void)err;
    arrivals *a = context;
    int32_t number = 0;
    if (!entry_is_scale(entry))
        return TENLODE_OK;
    if (!read_number(entry->node, &number))
        a->next_number++;
    else if (number >= a->next_number)
        a->next_number = (int64_t)number + 1;
    return TENLODE_OK;
}

tenlode_status arrivals_begin(arrivals *a, tenlode_file *from, tenlode_file *to,
                              const tenlode_copy_options *options, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(to);
    *a = (arrivals){.options = options,
                    .is_one_file = from == to,
                    .is_marked = netcdf_has_marked(root) || netcdf_has_marked(tenlode_root(from))};
    TRY(netcdf_detect(root, &a->was_netcdf, err));
    return a->was_netcdf ? survey_below(root, count_dimension, a, err) : TENLODE_OK;
}

/* ---- After ---- */

static tenlode_status check_readable(const arrivals *a, const tenlode_entry *entry,
                                     tenlode_error *err)
{
    const tenlode_info *info = &entry->info;
    tenlode_node target;
    if (info->kind == TENLODE_KIND_ATTR && info->rank > 1)
        return error_set(err, TENLODE_ERR_IN_USE,
                         "netCDF cannot read an attribute of more than one axis, as '%s' of %s is",
                         entry->name, entry->path);
    if (info->kind == TENLODE_KIND_TENSOR && info->is_null)
        return error_set(err, TENLODE_ERR_IN_USE, "netCDF cannot read %s, which has no shape",
                         entry->path);
    if (info->kind == TENLODE_KIND_TENSOR && a->is_classic && info->dtype == TENLODE_STRING &&
        info->padding == TENLODE_VARIABLE_LENGTH)
        return error_set(err, TENLODE_ERR_IN_USE,
                         "netCDF's classic model has no variables of strings, as %s is",
                         entry->path);
    if (info->kind == TENLODE_KIND_LINK && tenlode_find(entry->node, NULL, &target, NULL))
        return error_set(err, TENLODE_ERR_IN_USE,
                         "the link %s would lead nowhere, and netCDF refuses a broken link",
                         entry->path);
    return TENLODE_OK;
}

static tenlode_status note_arrival(void *context, const tenlode_entry *entry, tenlode_error *err)
{
    arrivals *a = context;
    if (a->was_netcdf)
        TRY(check_readable(a, entry, err));
    if (entry->info.kind != TENLODE_KIND_TENSOR || !entry->info.attr_count)
        return TENLODE_OK;
    uint64_t id = 0;
    TRY(survey_id(entry->node, &id, err));
    if (map_find(&a->seen, &id, sizeof id))
        return TENLODE_OK;
    const arrival found = {entry->node, entry->info.rank, entry_is_scale(entry)};
    return map_insert(&a->seen, &id, sizeof id) && buffer_append(&a->tensors, &found, sizeof found)
               ? TENLODE_OK
               : error_memory(err);
}

static tenlode_status number_dimension(arrivals *a, tenlode_node scale, tenlode_error *err)
{
    int32_t old = 0;
    const bool has_number = read_number(scale, &old);
    const bool renumbers = a->renumbers && (has_number || a->is_marked);
    if (renumbers && a->next_number > INT32_MAX)
        return error_set(err, TENLODE_ERR_IN_USE, "netCDF has no number left for a dimension");
    const int32_t number = renumbers ? (int32_t)a->next_number++ : old;
    map_entry *known = has_number ? map_insert(&a->numbers, &old, sizeof old) : NULL;
    if (has_number && !known)
        return error_memory(err);
    if (known)
        known->value.number = (uint32_t)number;
    return renumbers ? write_numbers(scale, DIMENSION_NUMBER, 0, 1, &number, err) : TENLODE_OK;
}

/* False if a dimension is not in the target. */
static bool translate(const arrivals *a, int32_t *numbers, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        const map_entry *known = map_find(&a->numbers, &numbers[i], sizeof *numbers);
        if (known)
            numbers[i] = (int32_t)known->value.number;
        else if (!a->is_one_file)
            return false;
    }
    return true;
}

static void note_loss(const arrivals *a, tenlode_node tensor, const char *what)
{
    tenlode_error note = {0};
    (void)error_set_at(tensor, &note, TENLODE_ERR_NOT_FOUND, "%s", what);
    if (a->options->note)
        a->options->note(a->options->context, &note);
}

static tenlode_status forget_dimensions(const arrivals *a, const arrival *t, tenlode_error *err)
{
    if (t->is_scale && has_attr(t->node, TENLODE_SCALE_USERS_ATTR))
        return error_set_at(t->node, err, TENLODE_ERR_IN_USE,
                            "netCDF needs all the dimensions of a dimension's own variable");
    if (t->is_scale) {
        note_loss(a, t->node, "it lacks one of its netCDF dimensions, so it is none itself");
        TRY(drop_attr(t->node, "CLASS", err));
        TRY(drop_attr(t->node, "NAME", err));
    }
    TRY(drop_attr(t->node, DIMENSION_NUMBERS, err));
    return drop_attr(t->node, DIMENSION_NUMBER, err);
}

static tenlode_status fit_numbers(const arrivals *a, const arrival *t, tenlode_error *err)
{
    int32_t numbers[TENLODE_MAX_RANK] = {0};
    const bool has_list =
        t->rank && tenlode_read_attr(t->node, NULL, DIMENSION_NUMBERS, TENLODE_I32, numbers,
                                     t->rank, NULL, NULL) == TENLODE_OK;
    if (has_list && !translate(a, numbers, t->rank))
        return forget_dimensions(a, t, err);
    if (has_list && a->renumbers)
        TRY(write_numbers(t->node, DIMENSION_NUMBERS, 1, t->rank, numbers, err));
    /* A variable that is no dimension repeats the number of its first one. */
    if (t->is_scale || !read_number(t->node, numbers))
        return TENLODE_OK;
    if (!translate(a, numbers, 1))
        return drop_attr(t->node, DIMENSION_NUMBER, err);
    return a->renumbers ? write_numbers(t->node, DIMENSION_NUMBER, 0, 1, numbers, err) : TENLODE_OK;
}

static tenlode_status fit_scale(arrivals *a, tenlode_axis user, tenlode_node scale, bool detaches,
                                tenlode_error *err)
{
    if (detaches)
        return scale_batch_add(&a->surplus, scale, user, err);
    TRY(survey_path(user.tensor, &a->paths[0], err));
    TRY(survey_path(scale, &a->paths[1], err));
    return a->was_netcdf ? netcdf_check_reach((const char *)a->paths[0].bytes,
                                              (const char *)a->paths[1].bytes, err)
                         : TENLODE_OK;
}

/* *has_gap tells whether an axis has no scale. */
static tenlode_status visit_scales(arrivals *a, const arrival *t, bool detaches, bool *has_gap,
                                   tenlode_error *err)
{
    for (uint32_t axis = 0; axis < t->rank; axis++) {
        tenlode_node *scales = NULL;
        uint64_t count = 0;
        tenlode_status status = tenlode_scale_list(t->node, NULL, axis, &scales, &count, err);
        /* These are the axes of an array type, and lists that were broken in the source too. */
        if (status == TENLODE_ERR_SHAPE || status == TENLODE_ERR_NOT_FOUND ||
            status == TENLODE_ERR_FORMAT)
            return TENLODE_OK;
        *has_gap |= count == 0;
        for (uint64_t i = 0; status == TENLODE_OK && i < count; i++)
            status = fit_scale(a, (tenlode_axis){t->node, axis}, scales[i], detaches, err);
        tenlode_free(scales);
        TRY(status);
    }
    return TENLODE_OK;
}

static tenlode_status fit_scales(arrivals *a, const arrival *t, tenlode_error *err)
{
    const bool is_variable = a->is_marked || has_attr(t->node, DIMENSION_NUMBERS);
    bool has_gap = false;
    if (!(is_variable || a->was_netcdf) || !has_attr(t->node, TENLODE_SCALES_ATTR))
        return TENLODE_OK;
    TRY(visit_scales(a, t, false, &has_gap, err));
    if (!has_gap || !is_variable)
        return TENLODE_OK;
    note_loss(a, t->node, "netCDF needs a scale on every axis or on none, so it has none");
    return visit_scales(a, t, true, &has_gap, err);
}

tenlode_status arrivals_fit(arrivals *a, const survey *copied, tenlode_error *err)
{
    /* In the classic model the numbers have no gaps. */
    a->is_classic = has_attr(copied->root, CLASSIC_MARK);
    a->renumbers = a->next_number > 0 || a->is_classic;
    TRY(survey_below_links(copied, note_arrival, a, err));
    const arrival *all = (const arrival *)a->tensors.bytes;
    const size_t count = a->tensors.size / sizeof *all;
    for (size_t i = 0; i < count; i++)
        TRY(fit_scales(a, &all[i], err));
    TRY(scale_batch_apply(&a->surplus, false, err));
    for (size_t i = 0; i < count; i++)
        if (all[i].is_scale)
            TRY(number_dimension(a, all[i].node, err));
    for (size_t i = 0; i < count; i++)
        TRY(fit_numbers(a, &all[i], err));
    return TENLODE_OK;
}

void arrivals_end(arrivals *a)
{
    map_free(&a->seen);
    map_free(&a->numbers);
    buffer_free(&a->tensors);
    scale_batch_free(&a->surplus);
    buffer_free(&a->paths[0]);
    buffer_free(&a->paths[1]);
}
