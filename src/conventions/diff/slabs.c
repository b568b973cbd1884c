#include "slabs.h"

#include "base/checked.h"
#include "base/error.h"
#include "tenlode/diff.h"
#include "tenlode/storage.h"

#define SLAB_ROWS (TENLODE_MAX_OPEN_ROWS / 2)

static tenlode_status widen_to_chunks(slabs *s, tenlode_node tensor, tenlode_error *err)
{
    tenlode_storage *storage;
    TRY(tenlode_describe_storage(tensor, NULL, 0, &storage, err));
    for (uint32_t axis = 0; storage->chunk && axis < min_u64(storage->rank, s->rank); axis++)
        s->extents[axis] =
            max_u64(s->extents[axis], min_u64(storage->chunk[axis], s->whole[axis].count));
    tenlode_free(storage);
    return TENLODE_OK;
}

static void enter(slabs *s, uint32_t axis, uint64_t start)
{
    const uint64_t left = s->whole[axis].start + s->whole[axis].count - start;
    s->box[axis] = (tenlode_range){start, min_u64(s->extents[axis], left), 1};
}

tenlode_status slabs_begin(slabs *s, const tenlode_node tensors[2], uint32_t rank,
                           const tenlode_range *whole, uint32_t class_axis, tenlode_error *err)
{
    s->whole = whole;
    s->rank = rank;
    for (uint32_t axis = 0; axis < rank; axis++)
        s->extents[axis] = 1;
    TRY(widen_to_chunks(s, tensors[0], err));
    TRY(widen_to_chunks(s, tensors[1], err));
    s->extents[class_axis] = 1;

    /* One chunk's rows, or as many as fit; then as many times that as fit. */
    uint64_t rows = 1;
    for (uint32_t axis = rank; axis-- > 0; rows *= s->extents[axis])
        s->extents[axis] = min_u64(s->extents[axis], SLAB_ROWS / rows);
    for (uint32_t axis = rank; axis-- > 0;) {
        const uint64_t others = rows / s->extents[axis];
        s->extents[axis] = min_u64(s->extents[axis] * (SLAB_ROWS / rows), whole[axis].count);
        if (axis == class_axis)
            s->extents[axis] = whole[axis].count;
        else
            rows = others * s->extents[axis];
        enter(s, axis, whole[axis].start);
    }
    return TENLODE_OK;
}

bool slabs_next(slabs *s)
{
    for (uint32_t axis = s->rank; axis-- > 0;) {
        const uint64_t next = s->box[axis].start + s->box[axis].count;
        const bool has_more = next < s->whole[axis].start + s->whole[axis].count;
        enter(s, axis, has_more ? next : s->whole[axis].start);
        if (has_more)
            return true;
    }
    return false;
}
