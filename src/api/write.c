/* Writing tensors and attributes. */
#include "api/change.h"
#include "api/encode.h"
#include "api/projection.h"
#include "api/storage.h"
#include "base/cast.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/options.h"
#include "base/slice.h"

#define KNOWN_FLAGS (2U * TENLODE_WRITE_FLETCHER32 - 1)

typedef struct writing {
    tenlode_file *file;
    tenlode_write_options options;
    tenlode_tensor tensor;
    uint64_t count;
    bool has_data;
    buffer *path;
    buffer *items;
    buffer fill;
    arena memory;
} writing;

/* What writing into an existing tensor needs to know of it, once its description has lapsed. */
typedef struct target {
    writing *writing;
    tenlode_type type;
    arena memory;
    buffer path;
    selection where;
    uint64_t rows; /* after appending; 0 otherwise */
    uint64_t grown[TENLODE_MAX_RANK];
} target;

static tenlode_status check_request(writing *w, const node *at, const tenlode_write_options *given,
                                    tenlode_error *err)
{
    const tenlode_tensor *tensor = &w->tensor;
    TRY(file_check_writable(w->file, err));
    TRY(options_copy(&w->options, sizeof w->options, given, err));
    TRY(cast_check_rule(w->options.cast, err));
    if (w->options.flags & ~KNOWN_FLAGS)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a flag is set that does not exist");
    if (at->is_attr || at->field)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "the node of an attribute or a field cannot be written through");
    if (w->options.flags & TENLODE_WRITE_NULL)
        w->tensor.rank = 0;
    if (tensor->rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "%u axes are more than the limit of %d",
                         tensor->rank, TENLODE_MAX_RANK);
    if (tensor->rank && !tensor->shape)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the tensor's shape is NULL");
    if (!checked_count(tensor->rank, tensor->shape, &w->count))
        return error_set(err, TENLODE_ERR_LIMIT, "the shape has more than 2^64 elements");
    if (w->options.flags & TENLODE_WRITE_NULL)
        w->count = 0;
    return TENLODE_OK;
}

static tenlode_status encode_data(writing *w, const tenlode_type *type, const void **elements,
                                  tenlode_error *err)
{
    return encode_items(w->tensor.dtype, w->tensor.data, w->count, type, w->options.cast, w->items,
                        elements, err);
}

static tenlode_status shape_value(const writing *w, tenlode_type *type, store_value *out,
                                  tenlode_error *err)
{
    TRY(encode_choose_type(&w->tensor, w->count, &w->options, type, err));
    memset(out, 0, offsetof(store_value, shape));
    out->type = type;
    out->rank = w->tensor.rank;
    out->is_null = w->options.flags & TENLODE_WRITE_NULL;
    out->count = w->count;
    for (uint32_t axis = 0; axis < out->rank; axis++)
        out->shape[axis] = w->tensor.shape[axis];
    if (w->count > (uint64_t)INT64_MAX / type->size)
        return error_set(err, TENLODE_ERR_LIMIT, "the tensor has more than 2^63 bytes");
    return TENLODE_OK;
}

static tenlode_status write_new(writing *w, tenlode_error *err)
{
    if (w->path->size == 1 && w->file->request.options.format != TENLODE_FORMAT_NPY)
        return error_set(err, TENLODE_ERR_EXISTS, "is the root group: a tensor needs a name");
    tenlode_type type;
    store_definition definition;
    TRY(shape_value(w, &type, &definition.value, err));
    if (w->options.flags & TENLODE_WRITE_APPEND && w->tensor.rank == 0 && w->count) {
        definition.value.rank = 1;
        definition.value.shape[0] = 1;
    }
    definition.fill = NULL;
    definition.codec = w->options.codec;
    definition.must_be_new = w->options.flags & (TENLODE_WRITE_NEW | TENLODE_WRITE_APPEND);
    if (w->options.fill) {
        const tenlode_status status =
            encode_items(w->tensor.dtype, w->options.fill, 1, &type, w->options.cast, &w->fill,
                         &definition.fill, err);
        TRY(error_wrap(err, status, "fill value"));
    }
    TRY(storage_settle(&definition, &w->options, &w->memory, err));
    change c = {
        .kind = CHANGE_DEFINE, .path = (const char *)w->path->bytes, .definition = &definition};
    if (w->has_data)
        TRY(encode_data(w, &type, &c.elements, err));
    return file_change(w->file, &c, err);
}

static tenlode_status shapes_differ(const tenlode_tensor *tensor, const char *what, uint32_t rank,
                                    const uint64_t *shape, tenlode_error *err)
{
    char given[SHAPE_TEXT_SIZE];
    char wanted[SHAPE_TEXT_SIZE];
    return error_set(err, TENLODE_ERR_SHAPE, "values of shape %s do not fit %s of shape %s",
                     shape_text(tensor->rank, tensor->shape, given), what,
                     shape_text(rank, shape, wanted));
}

static tenlode_status aim_append(target *t, const value *v, tenlode_error *err)
{
    const tenlode_tensor *tensor = &t->writing->tensor;
    const bool is_one_row = tensor->rank + 1 == v->rank;
    if (v->stored->rank == 0 || (!is_one_row && tensor->rank != v->rank) ||
        (v->rank > 1 &&
         memcmp(tensor->shape + !is_one_row, v->shape + 1, (v->rank - 1) * sizeof *v->shape) != 0))
        return shapes_differ(tensor, "the end of a tensor", v->rank, v->shape, err);

    const uint64_t added = is_one_row ? 1 : tensor->shape[0];
    if (!checked_add(v->shape[0], added, &t->rows) ||
        (added && t->rows > value_max_extent(v->stored, 0)))
        return error_set(err, TENLODE_ERR_SHAPE,
                         "cannot grow past %" PRIu64 " rows: it was not created for appending",
                         value_max_extent(v->stored, 0));
    slice_of_all(v->rank, v->shape, t->where.slice);
    t->where.slice[0] = (tenlode_range){v->shape[0], added, 1};
    t->where.is_all = false;
    memcpy(t->grown, v->shape, v->rank * sizeof *v->shape);
    t->grown[0] = t->rows;
    t->rows = added ? t->rows : 0;
    return TENLODE_OK;
}

/* Values match a slice if they are flat, or have its shape apart from axes of one element. */
static bool fits_shape(const tenlode_tensor *tensor, uint32_t rank, const uint64_t *shape)
{
    uint32_t axis = 0;
    for (uint32_t i = 0; tensor->rank > 1 && i < tensor->rank; i++) {
        if (tensor->shape[i] == 1)
            continue;
        while (axis < rank && shape[axis] == 1)
            axis++;
        if (axis == rank || shape[axis++] != tensor->shape[i])
            return false;
    }
    return true;
}

static tenlode_status aim_slice(target *t, const value *v, tenlode_error *err)
{
    const writing *w = t->writing;
    selection *s = &t->where;
    TRY(selection_settle(s, v, w->options.slice, w->options.slice_rank, err));
    uint64_t shape[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < v->rank; axis++) {
        shape[axis] = s->is_all ? v->shape[axis] : s->slice[axis].count;
        if (axis >= v->stored->rank && shape[axis] != v->shape[axis])
            return error_set(err, TENLODE_ERR_UNSUPPORTED,
                             "the axes of an array type can only be written whole");
    }
    if (s->count != w->count || (w->count && !fits_shape(&w->tensor, v->rank, shape)))
        return shapes_differ(&w->tensor, s->is_all ? "a tensor" : "a slice", v->rank, shape, err);
    return TENLODE_OK;
}

static tenlode_status aim(value *v, void *context, tenlode_error *err)
{
    target *t = context;
    TRY(value_check_readable(v, err));
    if (v->place->file != t->writing->file)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "cannot write through an external link");
    const tenlode_type *type = v->type;
    if ((type->rank || type->base || type->bits || type->unit || type->field_count) &&
        !(type = type_clone(type, &t->memory)))
        return error_memory(err);
    t->type = *type;
    if (type->dtype == TENLODE_STRING && type->padding == TENLODE_VARIABLE_LENGTH) {
        t->type.item_size = sizeof(tenlode_text);
        t->type.size = t->type.item_size * type->items;
    }
    t->path.size = 0;
    if (!buffer_append_text(&t->path, v->place->ref.path, strlen(v->place->ref.path)))
        return error_memory(err);
    return t->writing->options.flags & TENLODE_WRITE_APPEND ? aim_append(t, v, err)
                                                            : aim_slice(t, v, err);
}

static tenlode_status write_into(const target *t, tenlode_error *err)
{
    writing *w = t->writing;
    /* Under MPI, no slice means that all ranks hold the same values. */
    const bool is_parallel = w->file->request.options.flags & TENLODE_OPEN_MPI;
    const bool is_whole = t->where.is_all && !(is_parallel && w->options.slice_rank);
    change c = {.kind = CHANGE_RESIZE,
                .path = (const char *)t->path.bytes,
                .type = &t->type,
                .slice = is_whole ? NULL : t->where.slice,
                .shape = t->grown};
    TRY(encode_data(w, &t->type, &c.elements, err));
    if (t->rows)
        TRY(file_change(w->file, &c, err));
    if (w->count == 0 && !is_parallel)
        return TENLODE_OK;
    c.kind = CHANGE_WRITE;
    const tenlode_status status = file_change(w->file, &c, err);
    if (status != TENLODE_OK && t->rows)
        file_break(w->file, err);
    return status;
}

static tenlode_status write_tensor(writing *w, const tenlode_node *at, const char *path,
                                   tenlode_error *err)
{
    const uint32_t flags = w->options.flags;
    const bool appends = flags & TENLODE_WRITE_APPEND;
    const bool is_in_place =
        flags & TENLODE_WRITE_IN_PLACE || w->options.slice || w->options.slice_rank;
    if (is_in_place &&
        (appends || flags & (TENLODE_WRITE_NEW | TENLODE_WRITE_NULL) || !w->has_data))
        return error_set(err, TENLODE_ERR_ARGUMENT, "a slice needs values and an existing tensor");

    if (appends && flags & TENLODE_WRITE_NULL)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a null dataspace has no rows to append");

    if (is_in_place || (appends && w->has_data && !(flags & TENLODE_WRITE_NEW))) {
        target t = {.writing = w};
        tenlode_status status =
            value_run(at, path, &(value_job){.action = aim, .context = &t}, err);
        const bool starts_tensor = status == TENLODE_ERR_NOT_FOUND && appends;
        if (status == TENLODE_OK)
            status = write_into(&t, err);
        arena_free(&t.memory);
        buffer_free(&t.path);
        if (!starts_tensor)
            return status;
    }
    TRY(path_absolute(node_of(at), path, w->path, err));
    return write_new(w, err);
}

static tenlode_status write_attr(writing *w, const tenlode_node *at, const char *path,
                                 const char *name, tenlode_error *err)
{
    if (!name[0])
        return error_set(err, TENLODE_ERR_ARGUMENT, "an attribute needs a name");
    if (w->options.flags & (TENLODE_WRITE_APPEND | TENLODE_WRITE_IN_PLACE) || w->options.slice)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an attribute can only be written whole");
    if (w->options.flags & TENLODE_WRITE_NEW) {
        tenlode_node existing;
        const tenlode_status status = tenlode_find_attr(*at, path, name, &existing, err);
        if (status != TENLODE_ERR_NOT_FOUND)
            return status ? status : error_set(err, TENLODE_ERR_EXISTS, "already exists");
    }

    tenlode_type type;
    store_value described;
    TRY(shape_value(w, &type, &described, err));
    TRY(path_absolute(node_of(at), path, w->path, err));
    change c = {.kind = CHANGE_SET_ATTR,
                .path = (const char *)w->path->bytes,
                .attr = name,
                .value = &described};
    TRY(encode_data(w, &type, &c.elements, err));
    return file_change(w->file, &c, err);
}

/* The file keeps this much scratch memory from one write to the next. */
#define KEPT_SCRATCH (1 << 20)

static tenlode_status write_value(const tenlode_node *at, const char *path, const char *attr,
                                  const tenlode_tensor *tensor, bool has_data,
                                  const tenlode_write_options *options, tenlode_error *err)
{
    tenlode_error own;
    tenlode_file *file = at->file;
    if (!file || !tensor)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the node has no file, or `tensor` is NULL");
    writing w = {.file = file,
                 .tensor = *tensor,
                 .has_data = has_data,
                 .path = &file->changed_path,
                 .items = &file->encoded};
    tenlode_status status = check_request(&w, node_of(at), options, &own);
    if (status == TENLODE_OK) {
        status = attr ? write_attr(&w, at, path, attr, &own) : write_tensor(&w, at, path, &own);
        if (w.items->capacity > KEPT_SCRATCH)
            buffer_free(w.items);
        buffer_free(&w.fill);
        arena_free(&w.memory);
    }
    if (status != TENLODE_OK)
        node_place_error(node_of(at), path, attr, &own);
    return error_deliver(err, status, &own);
}

tenlode_status tenlode_write(tenlode_node at, const char *path, const tenlode_tensor *tensor,
                             const tenlode_write_options *options, tenlode_error *err)
{
    return write_value(&at, path, NULL, tensor, true, options, err);
}

tenlode_status tenlode_define(tenlode_node at, const char *path, tenlode_dtype dtype, uint32_t rank,
                              const uint64_t *shape, const tenlode_write_options *options,
                              tenlode_error *err)
{
    return write_value(&at, path, NULL, &(tenlode_tensor){dtype, rank, shape, NULL}, false, options,
                       err);
}

tenlode_status tenlode_write_attr(tenlode_node at, const char *path, const char *name,
                                  const tenlode_tensor *tensor,
                                  const tenlode_write_options *options, tenlode_error *err)
{
    return write_value(&at, path, name ? name : "", tensor, true, options, err);
}

static tenlode_status write_one_text(const tenlode_node *at, const char *path, const char *attr,
                                     const char *text, const tenlode_write_options *options,
                                     tenlode_error *err)
{
    const tenlode_text only = {text, text ? strlen(text) : 0};
    const tenlode_tensor tensor = {.dtype = TENLODE_STRING, .data = text ? &only : NULL};
    return write_value(at, path, attr, &tensor, true, options, err);
}

tenlode_status tenlode_write_text(tenlode_node at, const char *path, const char *text,
                                  const tenlode_write_options *options, tenlode_error *err)
{
    return write_one_text(&at, path, NULL, text, options, err);
}

tenlode_status tenlode_write_attr_text(tenlode_node at, const char *path, const char *name,
                                       const char *text, const tenlode_write_options *options,
                                       tenlode_error *err)
{
    return write_one_text(&at, path, name ? name : "", text, options, err);
}
