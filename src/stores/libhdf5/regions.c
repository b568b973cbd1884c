#include "stores/libhdf5/regions.h"

#include "base/checked.h"

_Static_assert(sizeof(hsize_t) == sizeof(uint64_t), "lists of indices pass as they are");

static void *allocate(arena *memory, uint64_t count, uint64_t item_size)
{
    uint64_t size;
    return checked_mul(count, item_size, &size) ? arena_alloc(memory, size) : NULL;
}

static tenlode_status take_points(h5_store *s, hid_t space, arena *memory, tenlode_region *region,
                                  tenlode_error *err)
{
    const hssize_t count = H5Sget_select_elem_npoints(space);
    H5_TRY(count);
    void *points = allocate(memory, (uint64_t)count, region->rank * sizeof(hsize_t));
    if (!points)
        return error_memory(err);
    H5_TRY(H5Sget_select_elem_pointlist(space, 0, (hsize_t)count, points));
    *region = (tenlode_region){TENLODE_REGION_POINTS, region->rank, (uint64_t)count, points, NULL};
    return TENLODE_OK;
}

static tenlode_status take_grid(h5_store *s, hid_t space, arena *memory, tenlode_region *region,
                                tenlode_error *err)
{
    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
    H5_TRY(H5Sget_regular_hyperslab(space, start, stride, count, block));
    tenlode_span *spans = allocate(memory, region->rank, sizeof *spans);
    if (!spans)
        return error_memory(err);
    for (uint32_t axis = 0; axis < region->rank; axis++)
        spans[axis] = (tenlode_span){start[axis], stride[axis], count[axis], block[axis]};
    *region = (tenlode_region){TENLODE_REGION_SLABS, region->rank, 1, NULL, spans};
    return TENLODE_OK;
}

static tenlode_status take_blocks(h5_store *s, hid_t space, arena *memory, tenlode_region *region,
                                  tenlode_error *err)
{
    const uint32_t rank = region->rank;
    const hssize_t count = H5Sget_select_hyper_nblocks(space);
    H5_TRY(count);
    hsize_t *corners = allocate(&s->scratch, (uint64_t)count, 2 * sizeof *corners * rank);
    tenlode_span *spans = allocate(memory, (uint64_t)count, rank * sizeof *spans);
    if (!corners || !spans)
        return error_memory(err);
    H5_TRY(H5Sget_select_hyper_blocklist(space, 0, (hsize_t)count, corners));
    *region = (tenlode_region){TENLODE_REGION_SLABS, rank, (uint64_t)count, NULL, spans};
    for (hssize_t i = 0; i < count; i++, corners += 2 * (size_t)rank)
        for (uint32_t axis = 0; axis < rank; axis++)
            *spans++ =
                (tenlode_span){corners[axis], 1, 1, corners[rank + axis] - corners[axis] + 1};
    return TENLODE_OK;
}

tenlode_status h5_region_of(h5_store *s, hid_t space, arena *memory, tenlode_region *region,
                            tenlode_error *err)
{
    const H5S_sel_type kind = H5Sget_select_type(space);
    H5_TRY(kind);
    *region =
        (tenlode_region){.kind = kind == H5S_SEL_ALL ? TENLODE_REGION_ALL : TENLODE_REGION_NONE};
    if (kind == H5S_SEL_ALL || kind == H5S_SEL_NONE)
        return TENLODE_OK;
    const int rank = H5Sget_simple_extent_ndims(space);
    H5_TRY(rank);
    region->rank = (uint32_t)rank;
    if (kind == H5S_SEL_POINTS)
        return take_points(s, space, memory, region, err);
    return H5Sis_regular_hyperslab(space) > 0 ? take_grid(s, space, memory, region, err)
                                              : take_blocks(s, space, memory, region, err);
}

tenlode_status h5_select_region(h5_store *s, hid_t space, const tenlode_region *region,
                                tenlode_error *err)
{
    if (region->kind == TENLODE_REGION_ALL) {
        H5_TRY(H5Sselect_all(space));
    } else if (region->kind == TENLODE_REGION_NONE || region->count == 0) {
        H5_TRY(H5Sselect_none(space));
    } else if (region->kind == TENLODE_REGION_POINTS) {
        H5_TRY(H5Sselect_elements(space, H5S_SELECT_SET, (size_t)region->count,
                                  (const void *)region->points));
    }
    const tenlode_span *span = region->spans;
    for (uint64_t i = 0; region->kind == TENLODE_REGION_SLABS && i < region->count; i++) {
        hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
        for (uint32_t axis = 0; axis < region->rank; axis++, span++) {
            start[axis] = span->start;
            stride[axis] = max_u64(span->stride, 1);
            count[axis] = span->count;
            block[axis] = span->block;
        }
        H5_TRY(H5Sselect_hyperslab(space, i ? H5S_SELECT_OR : H5S_SELECT_SET, start, stride, count,
                                   block));
    }
    return TENLODE_OK;
}
