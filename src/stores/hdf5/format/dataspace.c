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

tenlode_status dataspace_check_extent(const hdf5_extent *file, uint64_t extent, tenlode_error *err)
{
    if (extent >= UINT64_MAX >> (64 - 8 * min_u64(file->length_size, 8)))
        return error_set(err, TENLODE_ERR_LIMIT,
                         "%" PRIu64 " is too much for a file with %" PRIu32 "-byte lengths", extent,
                         file->length_size);
    return TENLODE_OK;
}

tenlode_status dataspace_check(const hdf5_extent *file, const store_value *value,
                               tenlode_error *err)
{
    for (uint32_t axis = 0; file->length_size < 8 && axis < value->rank; axis++) {
        const uint64_t most = value_max_extent(value, axis);
        TRY(dataspace_check_extent(file, most == TENLODE_UNLIMITED ? value->shape[axis] : most,
                                   err));
    }
    return TENLODE_OK;
}

bool dataspace_update(uint8_t *body, const hdf5_extent *file, const store_value *value)
{
    uint8_t *extents = body + (body[0] == 1 ? 8 : 4);

    if (!(body[2] & HDF5_SPACE_HAS_MAXIMUM))
        return false;
    for (size_t axis = 0; axis < value->rank; axis++)
        store_le(extents + axis * file->length_size, value->shape[axis], file->length_size);
    return true;
}

void dataspace_encode(packer *p, const hdf5_extent *file, const store_value *value)
{
    const uint32_t kind = value->is_null ? HDF5_SPACE_NULL
                          : value->rank  ? HDF5_SPACE_SIMPLE
                                         : HDF5_SPACE_SCALAR;
    /* Without a stored maximum, a chunked tensor that libhdf5 shrinks could never grow back. */
    const bool has_maximum =
        value->rank && (value->has_max_shape || value->layout == TENLODE_LAYOUT_CHUNKED);

    pack_uint(p, 2 | value->rank << 8 | (uint32_t)has_maximum << 16 | kind << 24, 4);
    for (uint32_t axis = 0; axis < value->rank; axis++)
        pack_length(p, value->shape[axis], file);
    for (uint32_t axis = 0; has_maximum && axis < value->rank; axis++)
        pack_length(p, value_max_extent(value, axis), file);
}
