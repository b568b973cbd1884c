/*
 * The last new tensor of plain numbers that a file took, as it was checked and settled. Programs
 * write long runs of tensors that differ only in their paths and values. The ranks of MPI define
 * each such tensor, and then write their slices of it.
 */
#ifndef TENLODE_API_LAST_WRITE_H
#define TENLODE_API_LAST_WRITE_H

#include "api/writing.h"

typedef struct last_write {
    tenlode_write_options options;
    bool has_no_options; /* so they are as good as NULL */
    bool has_data;
    tenlode_dtype dtype;
    tenlode_type type;
    store_definition definition;
} last_write;

/* Remembers a write that was made, if it is plain and there is memory. */
void last_write_keep(const writing *w, const store_definition *definition);

/* Takes `changed_path` as that of a tensor which was defined as `last_write` says. */
void last_write_note_defined(tenlode_file *file);

static inline bool last_write_matches(const last_write *last, const tenlode_tensor *tensor,
                                      bool has_data, const tenlode_write_options *options)
{
    const store_value *stored = &last->definition.value;

    if (has_data != last->has_data || tensor->dtype != last->dtype ||
        tensor->rank != stored->rank || (tensor->rank && !tensor->shape))
        return false;
    for (uint32_t axis = 0; axis < stored->rank; axis++)
        if (tensor->shape[axis] != stored->shape[axis])
            return false;
    return options ? options->struct_size == sizeof *options &&
                         memcmp(options, &last->options, sizeof *options) == 0
                   : last->has_no_options;
}

/* A slice of the tensor at `defined_path`. */
typedef struct settled_slice {
    uint64_t count;
    tenlode_range ranges[TENLODE_MAX_RANK];
} settled_slice;

/* Whether this writes such a slice, in a way that needs no further check. */
bool last_write_takes_slice(const tenlode_node *at, const char *path, const tenlode_tensor *tensor,
                            const tenlode_write_options *options, settled_slice *out);

#endif
