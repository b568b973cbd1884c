#include "stores/hdf5/pager/preview.h"

#include "base/checked.h"
#include "base/error.h"

#define PREVIEW_BYTES ((size_t)128 << 10)

/* How far a run goes before the first look, and after one that was not worth it. */
#define FIRST_LOOK ((uint64_t)128 << 10)
#define NEXT_LOOK ((uint64_t)4 << 20)

static bool holds(const preview *v, uint64_t offset, size_t size)
{
    return offset >= v->start && offset + size <= v->start + v->bytes.size;
}

static tenlode_status look(preview *v, io_reader file, uint64_t offset, uint64_t end,
                           tenlode_error *err)
{
    const size_t size = (size_t)min_u64(PREVIEW_BYTES, end - offset);
    const bool was_wasted = v->matched < v->bytes.size / 4;

    v->bytes.size = 0;
    v->matched = 0;
    v->start = offset;
    if (was_wasted) {
        v->next_look = offset + NEXT_LOOK;
        return TENLODE_OK;
    }
    if (!buffer_reserve(&v->bytes, size))
        return error_memory(err);
    TRY(file.read(file.context, offset, v->bytes.bytes, size, err));
    v->bytes.size = size;
    return TENLODE_OK;
}

tenlode_status preview_check(preview *v, io_reader file, uint64_t end, uint64_t offset,
                             const uint8_t *src, size_t size, bool *is_same, tenlode_error *err)
{
    if (offset != v->run_end || offset == 0)
        v->next_look = offset + FIRST_LOOK;
    v->run_end = offset + size;
    if (offset >= v->next_look && !holds(v, offset, size))
        TRY(look(v, file, offset, end, err));

    *is_same =
        holds(v, offset, size) && memcmp(v->bytes.bytes + (offset - v->start), src, size) == 0;
    v->matched += *is_same ? size : 0;
    const uint64_t from = max_u64(offset, v->start),
                   to = min_u64(offset + size, v->start + v->bytes.size);
    if (!*is_same && from < to)
        memcpy(v->bytes.bytes + (from - v->start), src + (from - offset), (size_t)(to - from));
    return TENLODE_OK;
}
