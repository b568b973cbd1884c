#include "base/bytes.h"
#include "base/checked.h"
#include "base/error.h"
#include "stores/numpy/descr.h"
#include "stores/numpy/header.h"

static size_t text_start(const uint8_t *prefix)
{
    return prefix[NPY_MAGIC_SIZE] == 1 ? 10 : 12;
}

tenlode_status npy_header_size(const uint8_t prefix[NPY_PREFIX_SIZE], uint64_t file_size,
                               size_t *size, tenlode_error *err)
{
    const uint8_t major = prefix[NPY_MAGIC_SIZE];
    const uint8_t minor = prefix[NPY_MAGIC_SIZE + 1];

    if (memcmp(prefix, NPY_MAGIC, NPY_MAGIC_SIZE) != 0)
        return error_set(err, TENLODE_ERR_FORMAT, "not a .npy file");
    if (file_size < NPY_PREFIX_SIZE)
        return error_set(err, TENLODE_ERR_CORRUPT, "cut short in the NumPy header");
    if (major < 1 || major > 3 || minor != 0)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "version %u.%u of the .npy format", major,
                         minor);
    const uint64_t whole = text_start(prefix) + load_le(prefix + 8, major == 1 ? 2 : 4);
    if (whole > file_size)
        return error_set(err, TENLODE_ERR_CORRUPT, "cut short in the NumPy header");
    if (whole < NPY_PREFIX_SIZE)
        return npy_damaged(err, "it is empty");
    if (whole > TENLODE_MAX_NPY_HEADER)
        return error_set(err, TENLODE_ERR_LIMIT,
                         "the NumPy header has %" PRIu64 " bytes; the limit is %" PRIu64, whole,
                         TENLODE_MAX_NPY_HEADER);
    *size = (size_t)whole;
    return TENLODE_OK;
}

static const literal *value_of(const literal *dict, const char *key)
{
    for (const literal *item = dict->first; item; item = item->next->next)
        if (item->kind == LITERAL_STRING && strcmp(item->text, key) == 0)
            return item->next;
    return NULL;
}

static tenlode_status check_length(const npy_header *header, uint64_t file_size, tenlode_error *err)
{
    const uint64_t present = file_size - header->size;
    uint64_t needed = 0;

    if (!checked_mul(header->value.count, header->value.type->size, &needed))
        return npy_damaged(err, "the shape is too large for any file");
    if (needed > present)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "cut short: %" PRIu64 " of the array's %" PRIu64 " bytes are there",
                         present, needed);
    return TENLODE_OK;
}

tenlode_status npy_header_parse(const uint8_t *bytes, size_t size, uint64_t file_size,
                                arena *memory, npy_header *header, tenlode_error *err)
{
    const size_t start = text_start(bytes);
    const literal *dict = NULL;

    TRY(literal_parse(bytes + start, size - start, bytes[NPY_MAGIC_SIZE] < 3, memory, &dict, err));
    if (dict->kind != LITERAL_DICT)
        return npy_damaged(err, "it is not a dict");
    const literal *descr = value_of(dict, "descr");
    const literal *order = value_of(dict, "fortran_order");
    const literal *shape = value_of(dict, "shape");
    if (dict->count != 6 || !descr || !shape || !order || order->kind != LITERAL_BOOL)
        return npy_damaged(err, "it must give descr, fortran_order and shape, and no more");

    const tenlode_type *type = NULL;
    store_value *value = &header->value;
    TRY(descr_parse(descr, memory, &type, &header->has_unicode, err));
    *value = (store_value){.type = type, .layout = TENLODE_LAYOUT_CONTIGUOUS};
    TRY(descr_parse_shape(shape, value->shape, &value->rank, err));
    if (value->rank + type->rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "more than %d axes", TENLODE_MAX_RANK);
    if (!checked_count(value->rank, value->shape, &value->count))
        return npy_damaged(err, "the shape is too large for any file");
    header->is_fortran = order->number && value->rank > 1;
    header->size = size;
    return check_length(header, file_size, err);
}
