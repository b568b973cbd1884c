#include "api/write_into.h"

#include "api/change.h"
#include "api/elements.h"
#include "api/file_store.h"
#include "api/projection.h"
#include "api/references.h"
#include "api/value_run.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/slice.h"

/* What writing into an existing tensor needs to know of it, once its description has lapsed. */
typedef struct target {
    writing *writing;
    bool is_found;
    const tenlode_type *type;
    tenlode_type plain;
    buffer path;
    selection where;
    uint64_t rows; /* after appending; 0 otherwise */
    uint64_t grown[TENLODE_MAX_RANK];
    element_reader *old; /* of records that keep some of their fields, or NULL */
    buffer references;   /* pointers to those that `old` met */
} target;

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

static tenlode_status note_reference(void *context, store_reference *reference, tenlode_error *err)
{
    return buffer_append(context, (void *)&reference, sizeof(void *)) ? TENLODE_OK
                                                                      : error_memory(err);
}

/* Puts the records that are there, or will be in new rows, where the new values go over them. */
static tenlode_status read_old(target *t, value *v, tenlode_error *err)
{
    writing *w = t->writing;
    const size_t size = t->type->size;
    const void *old = NULL;

    if (!t->old && !(t->old = arena_alloc(&w->memory, sizeof *t->old)))
        return error_memory(err);
    t->references.size = 0;
    t->old->map_reference = note_reference;
    t->old->context = &t->references;
    TRY(elements_begin_as(t->old, v, t->type, err));
    TRY(t->rows ? elements_fill(t->old, &old, err)
                : elements_read(t->old, t->where.slice, w->count, UINT64_MAX, &old, err));
    if (w->count > SIZE_MAX / size || !buffer_reuse(w->items, w->count * size))
        return error_memory(err);
    if (!old)
        memset(w->items->bytes, 0, w->items->size);
    for (size_t i = 0; old && i < w->count; i++)
        memcpy(w->items->bytes + i * size, (const uint8_t *)old + (t->rows ? 0 : i * size), size);
    return TENLODE_OK;
}

static tenlode_status keep_type(target *t, const tenlode_type *type, tenlode_error *err)
{
    arena *memory = &t->writing->memory;

    t->type = &t->plain;
    if (type_is_variable_text(type) && !type->rank) {
        t->plain = *type;
        t->plain.size = t->plain.item_size = VARIABLE_HANDLE_SIZE;
    } else if (type->type_class <= TENLODE_CLASS_FLOAT && !type->is_odd) {
        t->plain = *type;
    } else if (!(type = type_clone(type, memory)) || !(t->type = type_for_writing(type, memory))) {
        return error_memory(err);
    }
    return TENLODE_OK;
}

static tenlode_status aim(value *v, void *context, tenlode_error *err)
{
    target *t = context;
    writing *w = t->writing;

    t->is_found = true;
    TRY(w->type ? value_check_known(v, err) : value_check_readable(v, err));
    if (v->place->file != w->file)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "cannot write through an external link");
    TRY(keep_type(t, v->type, err));
    TRY(writing_plan(w, t->type, err));
    if (w->type)
        value_keep_elements_whole(v);
    t->path.size = 0;
    if (!buffer_append_text(&t->path, v->place->ref.path, strlen(v->place->ref.path)))
        return error_memory(err);
    TRY(w->options.flags & TENLODE_WRITE_APPEND ? aim_append(t, v, err) : aim_slice(t, v, err));
    return w->type && w->converter->is_partial && w->count ? read_old(t, v, err) : TENLODE_OK;
}

static tenlode_status write_aimed(const target *t, tenlode_error *err)
{
    writing *w = t->writing;
    /* Under MPI, no slice means that all ranks hold the same values. */
    const bool is_parallel = w->file->request.options.flags & TENLODE_OPEN_MPI;
    const bool is_whole = t->where.is_all && !(is_parallel && w->options.slice_rank);
    change c = {.kind = CHANGE_RESIZE,
                .path = (const char *)t->path.bytes,
                .type = t->type,
                .slice = is_whole ? NULL : t->where.slice,
                .shape = t->grown};
    for (size_t i = 0; i < t->references.size / sizeof(void *); i++)
        TRY(reference_find_path(w->file, ((store_reference **)t->references.bytes)[i], &w->memory,
                                err));
    TRY(writing_encode(w, t->type, t->old != NULL, &c.elements, err));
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

tenlode_status write_into(writing *w, const tenlode_node *at, const char *path, bool *is_missing,
                          tenlode_error *err)
{
    /* Not cleared whole: that would take as long as appending a row. */
    target t;
    t.writing = w;
    t.is_found = false;
    t.rows = 0;
    t.old = NULL;
    t.path = t.references = (buffer){0};
    tenlode_status status = value_run(at, path, &(value_job){.action = aim, .context = &t}, err);
    *is_missing = status == TENLODE_ERR_NOT_FOUND && !t.is_found;
    if (status == TENLODE_OK)
        status = write_aimed(&t, err);
    if (t.old) {
        elements_free(t.old);
        buffer_free(&t.references);
    }
    buffer_free(&t.path);
    return status;
}
