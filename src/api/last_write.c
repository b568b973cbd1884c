#include "api/last_write.h"

#include <stdlib.h>

#include "base/cast.h"
#include "base/dtype.h"
#include "base/slice.h"

/* Beside more elements than this, the checks cost nothing. */
#define MOST_ELEMENTS 4096

/* What a pointer leads to may have changed by the next call. */
static bool has_pointers(const tenlode_write_options *o)
{
    return o->slice || o->chunk || o->fill || o->codec || o->stored_type || o->type_path ||
           o->max_shape || o->filter || o->filters;
}

static bool is_plain(const writing *w, const store_value *stored)
{
    return !w->type && dtype_is_number(w->tensor.dtype) &&
           (w->count <= MOST_ELEMENTS || !w->has_data) && !has_pointers(&w->options) &&
           !(w->options.flags & ~(uint32_t)TENLODE_WRITE_NEW) &&
           stored->layout != TENLODE_LAYOUT_CHUNKED;
}

void last_write_keep(const writing *w, const store_definition *definition)
{
    static const tenlode_write_options no_options = {.struct_size = sizeof no_options};
    const store_value *stored = &definition->value;
    tenlode_file *file = w->file;

    if (!is_plain(w, stored) ||
        (!file->last_write && !(file->last_write = malloc(sizeof *file->last_write))))
        return;
    last_write *last = file->last_write;
    last->options = w->options;
    last->options.struct_size = sizeof last->options;
    last->has_no_options = memcmp(&last->options, &no_options, sizeof no_options) == 0;
    last->has_data = w->has_data;
    last->dtype = w->tensor.dtype;
    last->type = *stored->type;

    /* Of the three arrays, only the start of `shape` is set. */
    const size_t rest = sizeof *stored;
    memcpy(&last->definition.value, stored,
           offsetof(store_value, shape) + stored->rank * sizeof *stored->shape);
    memcpy((char *)&last->definition + rest, (const char *)definition + rest,
           sizeof *definition - rest);
    last->definition.value.type = &last->type;
    if (!w->has_data)
        last_write_note_defined(file);
}

void last_write_note_defined(tenlode_file *file)
{
    /* The path may lead through links. Only the stores that MPI uses follow those in a write. */
    if (!(file->request.options.flags & TENLODE_OPEN_MPI))
        return;
    const buffer spare = file->defined_path;
    file->defined_path = file->changed_path;
    file->changed_path = spare;
}

static bool asks_for_slice(const tenlode_write_options *options)
{
    return options && options->struct_size == sizeof *options && options->slice_rank &&
           !(options->flags & ~(uint32_t)TENLODE_WRITE_IN_PLACE) &&
           cast_check_rule(options->cast, NULL) == TENLODE_OK;
}

static bool is_flat_or_alike(const tenlode_tensor *tensor, uint32_t rank, const settled_slice *s)
{
    bool is_alike = tensor->rank == rank;
    for (uint32_t axis = 0; is_alike && axis < rank; axis++)
        is_alike = tensor->shape[axis] == s->ranges[axis].count;
    return is_alike || (tensor->rank == 1 && tensor->shape[0] == s->count);
}

bool last_write_takes_slice(const tenlode_node *at, const char *path, const tenlode_tensor *tensor,
                            const tenlode_write_options *options, settled_slice *out)
{
    tenlode_file *file = at->file;
    const store_value *stored = &file->last_write->definition.value;
    buffer *wanted = &file->changed_path;

    return asks_for_slice(options) && tensor->dtype == file->last_write->dtype && tensor->shape &&
           slice_settle(options->slice, options->slice_rank, stored->rank, stored->shape,
                        out->ranges, &out->count, NULL) == TENLODE_OK &&
           is_flat_or_alike(tensor, stored->rank, out) &&
           path_absolute(node_of(at), path, wanted, NULL) == TENLODE_OK &&
           wanted->size == file->defined_path.size &&
           memcmp(wanted->bytes, file->defined_path.bytes, wanted->size) == 0;
}
