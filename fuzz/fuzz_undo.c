/* Recovery either rolls a file back to no more than its size, or leaves every byte alone. */
#include <string.h>

#include "memory_file.h"
#include "stores/hdf5/pager/undo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const memory_file file = memory_file_of(data, size);
    bool rolled_back;
    tenlode_error err;
    const tenlode_status status = undo_recover(file.fd, &rolled_back, &err);

    uint8_t *after = malloc(size + 1);
    const ssize_t size_after = after ? pread(file.fd, after, size + 1, 0) : -1;
    const bool is_untouched = size_after == (ssize_t)size && memcmp(after, data, size) == 0;
    if (rolled_back ? status != TENLODE_OK || size_after >= (ssize_t)size : !is_untouched)
        abort();
    free(after);
    close(file.fd);
    return 0;
}
