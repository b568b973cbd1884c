/* One call that writes a tensor or an attribute: its values, and the type in which they go. */
#ifndef TENLODE_API_WRITING_H
#define TENLODE_API_WRITING_H

#include "api/convert.h"

typedef struct writing {
    /* With these two, the tensor's elements are whole ones of a type, and its dtype is not set. */
    const tenlode_type *type;
    converter *converter;
    const tenlode_mapping *mappings;
    uint64_t mapping_count;
    bool is_virtual;
    bool has_data;
    buffer fill;
    arena memory;

    /* The rest is always set before it is read. */
    tenlode_write_options options;
    tenlode_file *file;
    tenlode_tensor tensor;
    uint64_t count;
    buffer *path;
    buffer *items;
} writing;

/*
 * Describes a new value, up to its shape. A plain type is put in `plain`, which must outlast `out`.
 * `at` is where a `type_path` starts.
 */
TENLODE_NODISCARD tenlode_status writing_describe(writing *w, const tenlode_node *at,
                                                  tenlode_type *plain, store_value *out,
                                                  tenlode_error *err);

/* Readies the writing of elements as `type`, which is in the form for writing. */
static inline tenlode_status writing_plan(writing *w, const tenlode_type *type, tenlode_error *err)
{
    return w->type ? convert_plan(w->converter, w->type, type, err) : TENLODE_OK;
}

/*
 * Gives all the values, or the fill value, as the type that was planned. Fields that the values
 * lack are zero, or keep what `w->items` holds if that is `is_prefilled`.
 */
TENLODE_NODISCARD tenlode_status writing_encode(writing *w, const tenlode_type *type,
                                                bool is_prefilled, const void **elements,
                                                tenlode_error *err);
TENLODE_NODISCARD tenlode_status writing_encode_fill(writing *w, const tenlode_type *type,
                                                     const void **element, tenlode_error *err);

/* Fails if a store other than HDF5's would lose what the type says, or misread its elements. */
TENLODE_NODISCARD tenlode_status writing_check_type(const tenlode_file *file,
                                                    const tenlode_type *type, tenlode_error *err);

#endif
