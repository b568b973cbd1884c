/* Slice texts. The first byte chooses the shape. */
#include <stdlib.h>
#include <string.h>

#include "api/slice_text.h"
#include "base/checked.h"
#include "base/slice.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint64_t lengths[] = {1, 0, 7, UINT64_MAX >> 8};
    if (size == 0)
        return 0;
    const uint32_t rank = (data[0] & 63U) % (TENLODE_MAX_RANK + 1);
    uint64_t shape[TENLODE_MAX_RANK] = {lengths[data[0] >> 6], 3, 5};
    for (uint32_t axis = 3; axis < rank; axis++)
        shape[axis] = 1;

    char *text = strndup((const char *)data + 1, size - 1);
    tenlode_selection part;
    tenlode_error err;
    if (text && select_by_text(text, rank, shape, &part, &err) == TENLODE_OK) {
        /* Whatever is accepted lies within the tensor, and has as many elements as it says. */
        tenlode_range settled[TENLODE_MAX_RANK];
        uint64_t count, kept;
        if (slice_settle(part.ranges, rank, rank, shape, settled, &count, &err) != TENLODE_OK ||
            !checked_count(part.rank, part.shape, &kept) || count != part.count || count != kept)
            abort();
    }
    free(text);
    return 0;
}
