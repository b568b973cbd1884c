#include "stores/hdf5/pager/signature.h"

#include <string.h>

#include "base/error.h"
#include "base/io.h"

tenlode_status hdf5_find_superblock(int fd, uint64_t offset, uint64_t size, uint64_t *found,
                                    tenlode_error *err)
{
    for (uint64_t at = 0; at < size && size - at >= HDF5_SIGNATURE_SIZE; at = at ? 2 * at : 512) {
        char start[HDF5_SIGNATURE_SIZE];
        TRY(io_read(fd, offset + at, start, sizeof start, err));
        if (memcmp(start, HDF5_SIGNATURE, sizeof start) == 0) {
            *found = at;
            return TENLODE_OK;
        }
    }
    return error_set(err, TENLODE_ERR_FORMAT, "not an HDF5 file%s", size ? "" : ": it is empty");
}
