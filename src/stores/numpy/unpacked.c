#include "stores/numpy/unpacked.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"

#define BLOCK_BYTES (256 << 10)

tenlode_status unpacked_add(scratch_file *file, const npy_source *source, uint64_t size, int *fd,
                            uint64_t *offset, tenlode_error *err)
{
    const uint64_t start = file->size;
    *fd = -1;
    if (!scratch_has_room(file, size))
        return TENLODE_OK;
    uint8_t *block = malloc(BLOCK_BYTES);
    tenlode_status status = block ? TENLODE_OK : error_memory(err);
    bool is_written = true;
    for (uint64_t done = 0; is_written && done < size; done += BLOCK_BYTES) {
        const size_t part = (size_t)min_u64(BLOCK_BYTES, size - done);
        if (status == TENLODE_OK)
            status = npy_source_read(source, done, block, part, err);
        is_written = status == TENLODE_OK && scratch_append(file, block, part);
    }
    free(block);
    if (is_written) {
        *fd = file->fd;
        *offset = start;
    } else {
        file->size = start;
    }
    return status;
}
