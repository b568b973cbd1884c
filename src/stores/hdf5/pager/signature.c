#include "stores/hdf5/pager/signature.h"

#include "base/checked.h"
#include "base/error.h"

#define NEWEST_SUPERBLOCK 3

static fence fence_of(uint64_t offset, uint8_t byte)
{
    const uint8_t state = byte & FENCE_READY, version = byte & (uint8_t)~FENCE_READY;
    if ((state == FENCE_UP || state == FENCE_READY) && version <= NEWEST_SUPERBLOCK)
        return (fence){offset, version, (fence_state)state};
    return (fence){offset, byte, FENCE_DOWN};
}

tenlode_status fence_find(const medium *m, uint64_t size, fence *out, tenlode_error *err)
{
    for (uint64_t at = 0; at < size && size - at >= HDF5_SIGNATURE_SIZE; at = at ? 2 * at : 512) {
        uint8_t start[HDF5_SIGNATURE_SIZE + 1] = {0};
        TRY(medium_read(m, at, start, (size_t)min_u64(sizeof start, size - at), err));
        if (memcmp(start, HDF5_SIGNATURE, HDF5_SIGNATURE_SIZE) == 0) {
            *out = fence_of(at + HDF5_SIGNATURE_SIZE, start[HDF5_SIGNATURE_SIZE]);
            return TENLODE_OK;
        }
    }
    return error_set(err, TENLODE_ERR_FORMAT, "not an HDF5 file%s", size ? "" : ": it is empty");
}

tenlode_status fence_set(const medium *m, const fence *f, fence_state state, tenlode_error *err)
{
    const uint8_t byte = fence_byte(f, state);
    return medium_write(m, f->offset, &byte, 1, err);
}
