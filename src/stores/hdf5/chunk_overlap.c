#include "stores/hdf5/chunk_overlap.h"

#include "base/checked.h"

/* Adds the next axis outwards, as more of the same run if it can be. */
static void add_axis(chunk_overlap *overlap, uint64_t count, uint64_t chunk_jump,
                     uint64_t slice_jump)
{
    if (count == 1)
        return;
    if (overlap->rank == 0 && overlap->length == slice_jump &&
        (overlap->length == 1 || overlap->length * overlap->stride == chunk_jump)) {
        if (overlap->length == 1)
            overlap->stride = chunk_jump;
        overlap->length *= count;
        return;
    }
    overlap->counts[overlap->rank] = count;
    overlap->chunk_jumps[overlap->rank] = chunk_jump;
    overlap->slice_jumps[overlap->rank++] = slice_jump;
}

void chunk_overlap_init(chunk_overlap *overlap, const store_value *value,
                        const tenlode_range *slice, const uint64_t *cell)
{
    uint64_t chunk_pitch = 1, slice_pitch = 1;

    overlap->first = overlap->last = overlap->index = overlap->rank = 0;
    overlap->length = overlap->stride = 1;
    overlap->is_whole = true;
    for (uint32_t axis = value->rank; axis-- > 0;) {
        const tenlode_range range = slice[axis];
        const uint64_t origin = cell[axis] * value->chunk[axis];
        const uint64_t extent = min_u64(value->chunk[axis], value->shape[axis] - origin);
        const uint64_t skipped =
            origin > range.start ? ceil_div(origin - range.start, range.step) : 0;
        const uint64_t offset = range.start + skipped * range.step - origin;
        const uint64_t count =
            min_u64(range.count - skipped, ceil_div(extent - offset, range.step));

        overlap->first += offset * chunk_pitch;
        overlap->last += (offset + (count - 1) * range.step) * chunk_pitch;
        overlap->index += skipped * slice_pitch;
        overlap->is_whole &= count == extent;
        add_axis(overlap, count, range.step * chunk_pitch, slice_pitch);
        chunk_pitch *= value->chunk[axis];
        slice_pitch *= range.count;
    }
}

static void deliver_runs(const chunk_overlap *overlap, uint32_t rank, const uint8_t *first,
                         size_t pitch, uint64_t index, store_sink *sink)
{
    const uint64_t count = rank ? overlap->counts[rank - 1] : 1;
    const size_t chunk_jump = rank ? (size_t)overlap->chunk_jumps[rank - 1] * pitch : 0;
    const uint64_t slice_jump = rank ? overlap->slice_jumps[rank - 1] : 0;

    for (uint64_t i = 0; i < count; i++) {
        const uint8_t *run = first + i * chunk_jump;
        if (rank > 1)
            deliver_runs(overlap, rank - 1, run, pitch, index + i * slice_jump, sink);
        else if (pitch && overlap->stride == 1)
            sink_put(sink, index + i * slice_jump, run, (size_t)overlap->length);
        else
            sink_put_strided(sink, index + i * slice_jump, run, (size_t)overlap->stride * pitch,
                             overlap->length);
    }
}

void chunk_overlap_deliver(const chunk_overlap *overlap, const uint8_t *first, size_t pitch,
                           store_sink *sink)
{
    if (!sink_discards(sink))
        deliver_runs(overlap, overlap->rank, first, pitch, overlap->index, sink);
}
