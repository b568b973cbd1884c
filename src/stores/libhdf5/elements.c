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

H5T_cset_t h5_charset_of(const char *name)
{
    for (; *name; name++)
        if ((unsigned char)*name > 0x7f)
            return H5T_CSET_UTF8;
    return H5T_CSET_ASCII;
}
