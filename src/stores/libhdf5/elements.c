#include "stores/libhdf5/elements.h"

#include "base/slice.h"

tenlode_status h5_new_space(h5_store *s, const store_value *value, hid_t *out, tenlode_error *err)
{
    hsize_t shape[H5S_MAX_RANK];
    hsize_t most[H5S_MAX_RANK];
    for (uint32_t axis = 0; axis < value->rank; axis++)
        shape[axis] = most[axis] = value->shape[axis];
    if (value->is_null || value->rank == 0) {
        *out = h5_temporary(s, H5Screate(value->is_null ? H5S_NULL : H5S_SCALAR));
    } else {
        if (value->has_max_shape)
            for (uint32_t axis = 0; axis < value->rank; axis++)
                most[axis] = value->max_shape[axis];
        *out = h5_temporary(s, H5Screate_simple((int)value->rank, shape, most));
    }
    H5_TRY(*out);
    return TENLODE_OK;
}

tenlode_status h5_select_slice(h5_store *s, hid_t tensor, uint32_t rank, const tenlode_range *slice,
                               hid_t *in_file, hid_t *in_memory, tenlode_error *err)
{
    *in_file = *in_memory = H5S_ALL;
    if (rank == 0)
        return TENLODE_OK;
    hsize_t start[H5S_MAX_RANK];
    hsize_t step[H5S_MAX_RANK];
    hsize_t count[H5S_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++) {
        start[axis] = slice[axis].start;
        step[axis] = slice[axis].step;
        count[axis] = slice[axis].count;
    }
    /* With the same shape on both sides, libhdf5 maps chunks as wholes, not element by element. */
    H5_TEMPORARY(memory_space, H5Screate_simple((int)rank, count, NULL));
    H5_TEMPORARY(file_space, H5Dget_space(tensor));
    if (slice_count(rank, slice))
        H5_TRY(H5Sselect_hyperslab(file_space, H5S_SELECT_SET, start, step, count, NULL));
    else
        H5_TRY(H5Sselect_none(file_space));
    *in_file = file_space;
    *in_memory = memory_space;
    return TENLODE_OK;
}

/* The pointers of an array of strings lie back to back, at the start of the room of its texts. */
static tenlode_status pack_item(h5_store *s, const tenlode_type *type, const uint8_t *src,
                                uint8_t *dst, uint64_t index, tenlode_error *err)
{
    src += index * type->item_size;
    if (type->dtype == TENLODE_STRING) {
        tenlode_text text;
        memcpy(&text, src, sizeof text);
        if (text.size && memchr(text.bytes, 0, (size_t)text.size))
            return error_set(err, TENLODE_ERR_RANGE,
                             "a variable-length string cannot hold a NUL: give it a fixed length");
        const char *copy = text.size ? arena_text(&s->strings, text.bytes, (size_t)text.size) : "";
        if (!copy)
            return error_memory(err);
        memcpy(dst + index * sizeof copy, &copy, sizeof copy);
        return TENLODE_OK;
    }
    dst += index * type->item_size;
    for (const tenlode_field *f = type->fields; f < type->fields + type->field_count; f++) {
        if (!type_has_handles(f->type))
            memcpy(dst + f->offset, src + f->offset, f->type->size);
        else
            for (uint32_t i = 0; i < f->type->items; i++)
                TRY(pack_item(s, f->type, src + f->offset, dst + f->offset, i, err));
    }
    return TENLODE_OK;
}

#if !H5_VERSION_GE(1, 14, 6)
/* Writing one such array, libhdf5 1.10 deletes the strings of the array before it. */
static bool loses_strings(const tenlode_type *type)
{
    for (uint32_t i = 0; i < type->field_count; i++)
        if (loses_strings(type->fields[i].type))
            return true;
    return type->dtype == TENLODE_RECORD && type->rank && type_has_handles(type);
}
#endif

tenlode_status h5_pack(h5_store *s, const tenlode_type *type, const void *elements, uint64_t count,
                       const void **out, tenlode_error *err)
{
    *out = elements;
    if (!elements || !count || !type_has_handles(type))
        return TENLODE_OK;
#if !H5_VERSION_GE(1, 14, 6)
    if (loses_strings(type))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "writing an array of records that hold variable-length strings "
                         "needs libhdf5 1.14.6");
#endif
    uint8_t *packed = arena_alloc(&s->strings, count * type->size);
    if (!packed)
        return error_memory(err);
    for (uint64_t i = 0; i < count * type->items; i++)
        TRY(pack_item(s, type, elements, packed, i, err));
    *out = packed;
    return TENLODE_OK;
}

/* It frees every string, even after memory has run out; then it returns false. */
static bool adopt(h5_store *s, const tenlode_type *type, uint8_t *items, uint64_t count)
{
    bool is_whole = true;
    if (!type_has_handles(type))
        return true;
    for (uint8_t *item = items; item < items + count * type->size; item += type->item_size) {
        for (uint32_t i = 0; i < type->field_count; i++)
            is_whole &= adopt(s, type->fields[i].type, item + type->fields[i].offset, 1);
        char *text = NULL;
        if (type->dtype == TENLODE_STRING)
            memcpy(&text, item, sizeof text);
        if (text) {
            const char *copy = arena_text(&s->strings, text, strlen(text));
            (void)H5free_memory(text);
            memcpy(item, &copy, sizeof copy);
            is_whole &= copy != NULL;
        }
    }
    return is_whole;
}

tenlode_status h5_adopt_strings(h5_store *s, const tenlode_type *type, void *elements,
                                uint64_t count, tenlode_error *err)
{
    if (!adopt(s, type, elements, count))
        return error_memory(err);
    return TENLODE_OK;
}

static void *allocate_string(size_t size, void *context)
{
    h5_store *s = context;
    void *memory = size <= TENLODE_MAX_STRING + 1 ? arena_alloc(&s->strings, size) : NULL;
    s->strings_ran_out |= !memory;
    return memory;
}

static void keep_string(void *memory, void *context)
{
    (void)memory;
    (void)context;
}

herr_t h5_read_into_strings(h5_store *s, hid_t transfer)
{
    return H5Pset_vlen_mem_manager(transfer, allocate_string, s, keep_string, s);
}

H5T_cset_t h5_charset_of(const char *name)
{
    for (; *name; name++)
        if ((unsigned char)*name > 0x7f)
            return H5T_CSET_UTF8;
    return H5T_CSET_ASCII;
}
