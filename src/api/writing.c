#include "api/writing.h"

#include "api/encode.h"
#include "api/value_run.h"
#include "base/error.h"
#include "base/slice.h"

/* What a type says beyond its dtype that this format has no place for, or NULL. */
static const char *lost_part(const tenlode_type *type, bool is_numpy)
{
    type = type_item(type);
    if (type->dtype == TENLODE_OTHER)
        return type->note;
    if (type->is_odd)
        return "number of an odd format";
    if (type->flavor == TENLODE_FLAVOR_ENUM || type->flavor == TENLODE_FLAVOR_BITFIELD)
        return type->label_count ? "enum" : "bitfield";
    if (type->type_class == TENLODE_CLASS_TIME && !(is_numpy && type->unit))
        return is_numpy ? "time without a unit" : "time";
    if (type->tag && type->tag[0])
        return "opaque type with a tag";
    const char *lost = NULL;
    for (uint32_t i = 0; !lost && i < type->field_count; i++)
        lost = lost_part(type->fields[i].type, is_numpy);
    return lost;
}

tenlode_status writing_check_type(const tenlode_file *file, const tenlode_type *type,
                                  tenlode_error *err)
{
    const tenlode_format format = file->request.options.format;
    const tenlode_type *unknown = type_find_unknown(type);
    const char *lost =
        unknown ? unknown->note
        : format == TENLODE_FORMAT_HDF5
            ? NULL
            : lost_part(type, format == TENLODE_FORMAT_NPY || format == TENLODE_FORMAT_NPZ);
    return lost ? error_set(err, TENLODE_ERR_UNSUPPORTED, "this format cannot hold the type: %s",
                            lost)
                : TENLODE_OK;
}

typedef struct sharing {
    writing *writing;
    store_value *out;
} sharing;

static tenlode_status take_committed(value *v, void *context, tenlode_error *err)
{
    const sharing *s = context;
    arena *memory = &s->writing->memory;

    if (v->place->attr || v->place->field || v->object->kind != TENLODE_KIND_TYPE)
        return error_set(err, TENLODE_ERR_TYPE, "is not a committed type");
    if (v->place->file != s->writing->file)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "lies in another file");
    s->out->type = type_clone(v->type, memory);
    s->out->type_path = arena_text(memory, v->place->ref.path, strlen(v->place->ref.path));
    return s->out->type && s->out->type_path ? TENLODE_OK : error_memory(err);
}

static tenlode_status find_committed(writing *w, const tenlode_node *at, store_value *out,
                                     tenlode_error *err)
{
    const char *path = w->options.type_path;
    tenlode_error why;
    const tenlode_status status = value_run(
        at, path, &(value_job){.action = take_committed, .context = &(sharing){w, out}}, &why);
    return status ? error_set(err, status, "type_path '%s': %s", path, why.message + why.cause)
                  : TENLODE_OK;
}

static tenlode_status choose_type(writing *w, const tenlode_node *at, tenlode_type *plain,
                                  store_value *out, tenlode_error *err)
{
    const tenlode_write_options *options = &w->options;
    const bool is_named = options->stored_type || options->type_path;
    tenlode_tensor tensor = w->tensor;

    if (w->type && tenlode_types_equal(w->type, tenlode_type_of(w->type->dtype)))
        tensor.dtype = w->type->dtype;
    if (!is_named && (!w->type || tensor.dtype)) {
        out->type = plain;
        return encode_choose_type(&tensor, w->count, options, plain, err);
    }
    if (options->stored_dtype || options->byte_order || options->padding || options->string_size ||
        options->charset || (options->stored_type && options->type_path))
        return error_set(
            err, TENLODE_ERR_ARGUMENT, "%s",
            is_named ? "the options give the stored type in two ways"
                     : "elements of this type take a stored_type, not the options for a dtype");
    if (options->type_path)
        TRY(find_committed(w, at, out, err));
    else
        out->type = options->stored_type ? options->stored_type : w->type;
    TRY(writing_check_type(w->file, out->type, err));
    out->type = type_for_writing(out->type, &w->memory);
    return out->type ? TENLODE_OK : error_memory(err);
}

/* The last axes of a tensor of a dtype are those of the stored type. */
static tenlode_status leave_axes_to_type(const writing *w, store_value *out, tenlode_error *err)
{
    const tenlode_type *type = out->type;
    char shapes[2][SHAPE_TEXT_SIZE];

    if (out->rank < type->rank || memcmp(w->tensor.shape + out->rank - type->rank, type->shape,
                                         type->rank * sizeof *type->shape) != 0)
        return error_set(err, TENLODE_ERR_SHAPE, "the shape %s does not end in the type's, %s",
                         shape_text(out->rank, w->tensor.shape, shapes[0]),
                         shape_text(type->rank, type->shape, shapes[1]));
    out->rank -= type->rank;
    out->count /= type->items;
    return TENLODE_OK;
}

tenlode_status writing_describe(writing *w, const tenlode_node *at, tenlode_type *plain,
                                store_value *out, tenlode_error *err)
{
    memset(out, 0, offsetof(store_value, shape));
    TRY(choose_type(w, at, plain, out, err));
    out->rank = w->tensor.rank;
    out->is_null = w->options.flags & TENLODE_WRITE_NULL;
    out->count = w->count;
    if (out->type->rank && !w->type && !out->is_null)
        TRY(leave_axes_to_type(w, out, err));
    if (out->rank + out->type->rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "with its array type it has more than %d axes",
                         TENLODE_MAX_RANK);
    for (uint32_t axis = 0; axis < out->rank; axis++)
        out->shape[axis] = w->tensor.shape[axis];
    if (out->count > (uint64_t)INT64_MAX / out->type->size)
        return error_set(err, TENLODE_ERR_LIMIT, "the tensor has more than 2^63 bytes");
    /* With no elements, any type will do. */
    return (w->has_data && w->count) || w->options.fill ? writing_plan(w, out->type, err)
                                                        : TENLODE_OK;
}

static tenlode_status encode_typed(writing *w, const void *data, uint64_t count, buffer *scratch,
                                   bool is_prefilled, const void **elements, tenlode_error *err)
{
    converter *c = w->converter;
    size_t misfit = 0;

    *elements = count ? data : "";
    if (count == 0)
        return TENLODE_OK;
    if (!data)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the elements' data is NULL");
    if (c->is_copy)
        return TENLODE_OK;
    if (!is_prefilled) {
        if (count > SIZE_MAX / c->to->size || !buffer_reuse(scratch, count * c->to->size))
            return error_memory(err);
        memset(scratch->bytes, 0, scratch->size);
    }
    *elements = scratch->bytes;
    return convert_run(c, data, scratch->bytes, (size_t)count, 0, &misfit, err);
}

tenlode_status writing_encode(writing *w, const tenlode_type *type, bool is_prefilled,
                              const void **elements, tenlode_error *err)
{
    if (w->type)
        return encode_typed(w, w->tensor.data, w->count, w->items, is_prefilled, elements, err);
    return encode_items(w->tensor.dtype, w->tensor.data, w->count, type, w->options.cast, w->items,
                        elements, err);
}

tenlode_status writing_encode_fill(writing *w, const tenlode_type *type, const void **element,
                                   tenlode_error *err)
{
    const void *fill = w->options.fill;
    const tenlode_status status = w->type ? encode_typed(w, fill, 1, &w->fill, false, element, err)
                                          : encode_items(w->tensor.dtype, fill, 1, type,
                                                         w->options.cast, &w->fill, element, err);
    TRY(error_wrap(err, status, "fill value"));
    if (w->type || type->items == 1)
        return TENLODE_OK;

    uint8_t *whole = arena_alloc(&w->memory, type->size);
    if (!whole)
        return error_memory(err);
    for (size_t i = 0; i < type->items; i++)
        memcpy(whole + i * type->item_size, *element, type->item_size);
    *element = whole;
    return TENLODE_OK;
}
