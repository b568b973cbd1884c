#include "conventions/guard/netcdf.h"

#include "base/checked.h"
#include "base/error.h"
#include "conventions/guard/references.h"
#include "tenlode/scales.h"

#define BARE_DIMENSION "This is a netCDF dimension but not a netCDF variable"

#define in_use(err, ...) error_set(err, TENLODE_ERR_IN_USE, __VA_ARGS__)

bool entry_is_scale(const tenlode_entry *entry)
{
    return entry->info.kind == TENLODE_KIND_TENSOR && entry->info.attr_count &&
           scale_name_starts(entry->node, "");
}

static tenlode_status note_scale(void *context, const tenlode_entry *entry, tenlode_error *err)
{
    (void)err;
    *(bool *)context = entry_is_scale(entry);
    return *(bool *)context ? TENLODE_ERR_CANCELLED : TENLODE_OK;
}

bool netcdf_has_marked(tenlode_node root)
{
    return has_attr(root, "_NCProperties") || has_attr(root, CLASSIC_MARK);
}

tenlode_status netcdf_detect(tenlode_node root, bool *is_netcdf, tenlode_error *err)
{
    *is_netcdf = netcdf_has_marked(root);
    tenlode_object *object = NULL;
    if (*is_netcdf || tenlode_describe_object(root, NULL, &object, NULL) != TENLODE_OK)
        return TENLODE_OK;
    const bool keeps_order = object->order & TENLODE_ORDER_LINKS;
    tenlode_free(object);
    const tenlode_status status =
        keeps_order ? survey_what_stays(&(survey){.root = root}, note_scale, is_netcdf, err)
                    : TENLODE_OK;
    return *is_netcdf ? TENLODE_OK : status;
}

/* ---- Removing and moving ---- */

#define NO_NUMBER (-1)

/* The dimensions and types that go. */
typedef struct losses {
    const survey *survey;
    const char *moved_to; /* or NULL */
    bool is_classic;
    buffer numbers; /* int64_t, which may be NO_NUMBER */
    buffer types;   /* tenlode_type pointers */
    buffer paths[2];
} losses;

static tenlode_status note_loss(void *context, const tenlode_entry *entry, tenlode_error *err)
{
    losses *l = context;
    bool is_lost = false;
    const bool is_type = entry->info.kind == TENLODE_KIND_TYPE;
    if (is_type || (!l->moved_to && entry_is_scale(entry)))
        TRY(survey_is_lost(l->survey, entry->node, &is_lost, err));
    if (!is_lost)
        return TENLODE_OK;
    if (is_type) {
        if (!buffer_reserve(&l->types, sizeof(tenlode_type *)))
            return error_memory(err);
        TRY(tenlode_describe_type(entry->node, NULL,
                                  (tenlode_type **)(l->types.bytes + l->types.size), err));
        l->types.size += sizeof(tenlode_type *);
        return TENLODE_OK;
    }
    int64_t number = 0;
    if (tenlode_read_attr(entry->node, NULL, DIMENSION_NUMBER, TENLODE_I64, &number, 1, NULL, NULL))
        number = NO_NUMBER;
    return buffer_append(&l->numbers, &number, sizeof number) ? TENLODE_OK : error_memory(err);
}

static bool contains_type(const tenlode_type *type, const tenlode_type *part)
{
    for (uint32_t i = 0; type->type_class == TENLODE_CLASS_RECORD && i < type->field_count; i++)
        if (contains_type(type->fields[i].type, part))
            return true;
    return tenlode_types_equal(type, part) || (type->base && contains_type(type->base, part));
}

/* netCDF knows a type only if an equal one has a name, whether or not that one is shared. */
static tenlode_status check_types(const losses *l, const tenlode_entry *entry, tenlode_error *err)
{
    tenlode_type *type = NULL;
    if (!l->types.size || entry->info.dtype == TENLODE_NO_DTYPE)
        return TENLODE_OK;
    TRY(tenlode_describe_type(entry->node, NULL, &type, err));
    bool is_needed = false;
    for (size_t i = 0; i < l->types.size / sizeof(tenlode_type *); i++)
        is_needed |= contains_type(type, ((tenlode_type **)l->types.bytes)[i]);
    tenlode_free(type);
    return is_needed ? in_use(err, "netCDF needs it for the type of %s", entry->path) : TENLODE_OK;
}

/* Variables name their dimensions by number, and in the classic model the numbers have no gaps. */
static tenlode_status check_numbers(const losses *l, const tenlode_entry *entry, tenlode_error *err)
{
    const bool is_own = l->is_classic && entry_is_attr(entry, DIMENSION_NUMBER);
    const uint64_t count = entry->info.count;
    int64_t used[TENLODE_MAX_RANK];
    if (!l->numbers.size || (!is_own && !entry_is_attr(entry, DIMENSION_NUMBERS)) ||
        count > COUNT_OF(used))
        return TENLODE_OK;
    TRY(tenlode_read(entry->node, NULL, TENLODE_I64, used, count, NULL, err));
    for (size_t i = 0; i < l->numbers.size / sizeof(int64_t); i++) {
        const int64_t lost = ((const int64_t *)l->numbers.bytes)[i];
        for (uint64_t axis = 0; axis < count; axis++) {
            if (!is_own && used[axis] == lost)
                return in_use(err, "it is a netCDF dimension of %s", entry->path);
            if (lost == NO_NUMBER || (is_own && used[axis] > lost))
                return in_use(err, "netCDF would lose count of the dimensions of %s", entry->path);
        }
    }
    return TENLODE_OK;
}

/* netCDF follows every link when it opens a file. */
static tenlode_status check_link(const losses *l, const tenlode_entry *entry, tenlode_error *err)
{
    tenlode_node target;
    bool is_lost = false;
    if (entry->link != TENLODE_LINK_SOFT || tenlode_find(entry->node, NULL, &target, NULL))
        return TENLODE_OK;
    TRY(survey_is_lost(l->survey, target, &is_lost, err));
    return is_lost || survey_has_link(l->survey, entry->target)
               ? in_use(err, "the link %s leads to it, and netCDF refuses a broken link",
                        entry->path)
               : TENLODE_OK;
}

static tenlode_status check_survivor(void *context, const tenlode_entry *entry, tenlode_error *err)
{
    TRY(check_types(context, entry, err));
    TRY(check_numbers(context, entry, err));
    return check_link(context, entry, err);
}

static tenlode_status path_after_move(const losses *l, tenlode_node node, buffer *path,
                                      tenlode_error *err)
{
    const char *from = survey_links(l->survey)->path;
    const size_t old_size = strlen(from);
    const size_t size = strlen(l->moved_to);
    TRY(survey_path(node, path, err));
    if (!path_is_within((const char *)path->bytes, from))
        return TENLODE_OK;
    if (!buffer_reserve(path, size))
        return error_memory(err);
    memmove(path->bytes + size, path->bytes + old_size, path->size - old_size + 1);
    memcpy(path->bytes, l->moved_to, size);
    return TENLODE_OK;
}

tenlode_status netcdf_check_reach(const char *variable, const char *dimension, tenlode_error *err)
{
    if (strncmp(variable, dimension, (size_t)(strrchr(dimension, '/') - dimension) + 1) == 0)
        return TENLODE_OK;
    return in_use(err, "netCDF needs the dimension %s in the group of %s, or in one above it",
                  dimension, variable);
}

static tenlode_status check_reach(void *context, const tenlode_entry *holder, tenlode_node scale,
                                  tenlode_error *err)
{
    losses *l = context;
    TRY(path_after_move(l, holder->node, &l->paths[0], err));
    TRY(path_after_move(l, scale, &l->paths[1], err));
    return netcdf_check_reach((const char *)l->paths[0].bytes, (const char *)l->paths[1].bytes,
                              err);
}

static tenlode_status check_variable_after_move(void *context, const tenlode_entry *entry,
                                                tenlode_error *err)
{
    return entry_is_attr(entry, TENLODE_SCALES_ATTR)
               ? visit_targets(entry, check_reach, context, err)
               : TENLODE_OK;
}

/* A type that moves counts as lost: it would come after its variables, where netCDF misses it. */
static tenlode_status check_losses(const survey *s, const char *moved_to, tenlode_error *err)
{
    losses l = {s, moved_to, .is_classic = has_attr(s->root, CLASSIC_MARK)};
    tenlode_status status = survey_below_links(s, note_loss, &l, err);
    if (status == TENLODE_OK)
        status = survey_what_stays(s, check_survivor, &l, err);
    if (status == TENLODE_OK && moved_to)
        status = survey_what_stays(&(survey){.root = s->root}, check_variable_after_move, &l, err);
    for (size_t i = 0; i < l.types.size / sizeof(tenlode_type *); i++)
        tenlode_free(((tenlode_type **)l.types.bytes)[i]);
    buffer_free(&l.types);
    buffer_free(&l.numbers);
    buffer_free(&l.paths[0]);
    buffer_free(&l.paths[1]);
    return status;
}

tenlode_status netcdf_check_removal(const survey *s, tenlode_error *err)
{
    return check_losses(s, NULL, err);
}

tenlode_status netcdf_check_move(const survey *s, const char *to, tenlode_error *err)
{
    return check_losses(s, to, err);
}

/* ---- Writing ---- */

tenlode_status netcdf_check_attr_name(const char *name, tenlode_error *err)
{
    static const char *const own[] = {"CLASS",          "NAME",
                                      DIMENSION_NUMBER, DIMENSION_NUMBERS,
                                      CLASSIC_MARK,     TENLODE_SCALES_ATTR,
                                      "_NCProperties",  TENLODE_SCALE_USERS_ATTR};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (strcmp(name, own[i]) == 0)
            return in_use(err, "netCDF keeps its own records in an attribute of this name");
    return TENLODE_OK;
}

tenlode_status netcdf_fit_attr(tenlode_node at, const char *path, const char *name,
                               const tenlode_tensor *tensor, tenlode_write_options *options,
                               tenlode_error *err)
{
    TRY(netcdf_check_attr_name(name, err));
    if (tensor->rank > 1)
        return in_use(err, "netCDF cannot read an attribute of more than one axis");
    tenlode_info variable;
    const bool is_fill = strcmp(name, "_FillValue") == 0 &&
                         tenlode_describe(at, path, &variable, NULL) == TENLODE_OK &&
                         variable.kind == TENLODE_KIND_TENSOR;
    if (is_fill) {
        if ((tensor->rank && tensor->shape[0] != 1) ||
            (options->stored_dtype && options->stored_dtype != variable.dtype))
            return in_use(err, "netCDF needs one value of the variable's dtype, %s",
                          tenlode_dtype_name(variable.dtype));
        options->stored_dtype = variable.dtype;
        options->padding = variable.padding;
    } else if (tensor->dtype == TENLODE_STRING && tensor->rank == 0) {
        options->padding = TENLODE_NULL_PADDED;
    }
    return TENLODE_OK;
}

tenlode_status netcdf_check_new_variable(tenlode_node root, const tenlode_tensor *tensor,
                                         const tenlode_write_options *options, tenlode_error *err)
{
    if (options->flags & TENLODE_WRITE_NULL)
        return in_use(err, "netCDF cannot read a tensor without a shape");
    const tenlode_dtype stored = options->stored_dtype ? options->stored_dtype : tensor->dtype;
    if (stored == TENLODE_F16 || stored == TENLODE_BF16 || stored == TENLODE_LONG_DOUBLE)
        return in_use(err, "netCDF would take %s for text", tenlode_dtype_name(stored));
    if (tensor->dtype == TENLODE_STRING && has_attr(root, CLASSIC_MARK))
        return in_use(err, "netCDF's classic model has no variables of strings");
    return TENLODE_OK;
}

tenlode_status netcdf_check_variable(tenlode_node tensor, tenlode_error *err)
{
    return scale_name_starts(tensor, BARE_DIMENSION)
               ? in_use(err, "it is a netCDF dimension that has no values")
               : TENLODE_OK;
}
