#include "stores/hdf5/format/dataspace.h"

tenlode_status dataspace_decode(cursor c, const hdf5_extent *file, store_value *value,
                                uint64_t *maximum, tenlode_error *err)
{
    const unsigned version = cursor_u8(&c);
    const uint32_t rank = cursor_u8(&c);
    const bool has_maximum = cursor_u8(&c) & HDF5_SPACE_HAS_MAXIMUM;
    const unsigned stored_kind = cursor_u8(&c);
    const unsigned kind = version == 1 ? HDF5_SPACE_SIMPLE : stored_kind;
    bool is_sound = version >= 1 && version <= 2 && kind <= HDF5_SPACE_NULL &&
                    (kind == HDF5_SPACE_SIMPLE || rank == 0);
    uint64_t size = 0;

    if (is_sound && rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "%" PRIu32 " axes are more than %d", rank,
                         TENLODE_MAX_RANK);
    if (!is_sound)
        return error_damaged(err, "damaged dataspace message");
    cursor_skip(&c, version == 1 ? 4 : 0);
    for (uint32_t axis = 0; axis < rank; axis++)
        value->shape[axis] = cursor_length(&c, file);
    for (uint32_t axis = 0; axis < rank; axis++) {
        maximum[axis] = has_maximum ? cursor_optional(&c, file->length_size) : value->shape[axis];
        is_sound &= value->shape[axis] <= maximum[axis];
    }
    if (c.overrun || !is_sound)
        return error_damaged(err, "damaged dataspace message");

    value->rank = rank;
    value->is_null = kind == HDF5_SPACE_NULL;
    if (!checked_count(rank, value->shape, &value->count) ||
        !checked_mul(value->count, value->type->size, &size))
        return error_set(err, TENLODE_ERR_LIMIT, "its shape comes to 2^64 bytes or more");
    if (value->is_null)
        value->count = 0;
    return TENLODE_OK;
}
