#include "api/last_write.h"

#include <stdlib.h>

#include "base/dtype.h"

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
    return w->has_data && !w->type && dtype_is_number(w->tensor.dtype) &&
           w->count <= MOST_ELEMENTS && !has_pointers(&w->options) &&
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
    last->dtype = w->tensor.dtype;
    last->type = *stored->type;

    /* Of the three arrays, only the start of `shape` is set. */
    const size_t rest = sizeof *stored;
    memcpy(&last->definition.value, stored,
           offsetof(store_value, shape) + stored->rank * sizeof *stored->shape);
    memcpy((char *)&last->definition + rest, (const char *)definition + rest,
           sizeof *definition - rest);
    last->definition.value.type = &last->type;
}
