#include "stores/hdf5/chunk_overlap.h"

#include "base/checked.h"
#include "base/error.h"

/* Spares the division for the usual step. */
static uint64_t steps_in(uint64_t distance, uint64_t step)
{
    return step > 1 ? (distance - 1) / step + 1 : distance;
}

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

static inline void lay_out(chunk_overlap *overlap, const store_value *value,
                           const tenlode_range *slice, const uint64_t *cell, const chunk_part *part)
{
    const uint64_t *chunk = cell ? value->chunk : value->shape;
    uint64_t chunk_pitch = 1, slice_pitch = 1;

    overlap->first = overlap->last = overlap->index = overlap->rank = 0;
    overlap->length = overlap->stride = 1;
    overlap->taken = overlap->left = 1;
    for (uint32_t axis = value->rank; axis-- > 0;) {
        const tenlode_range range = slice[axis];
        const uint64_t origin = cell ? cell[axis] * chunk[axis] : 0;
        const uint64_t extent = min_u64(chunk[axis], value->shape[axis] - origin);
        const uint64_t skipped =
            origin > range.start ? steps_in(origin - range.start, range.step) : 0;
        const uint64_t offset = range.start + skipped * range.step - origin;
        const uint64_t count =
            min_u64(range.count - skipped, steps_in(extent - offset, range.step));
        const bool is_cut = part && part->axis == axis;
        const uint64_t first = is_cut ? offset - part->from : offset;

        overlap->offsets[axis] = offset;
        overlap->spans[axis] = (count - 1) * range.step + 1;
        overlap->first += first * chunk_pitch;
        overlap->last += (first + overlap->spans[axis] - 1) * chunk_pitch;
        overlap->index += skipped * slice_pitch;
        overlap->taken *= count;
        overlap->left *= extent;
        add_axis(overlap, count, range.step * chunk_pitch, slice_pitch);
        chunk_pitch *= is_cut ? part->count : chunk[axis];
        slice_pitch *= range.count;
    }
    overlap->left -= overlap->taken;
}

void chunk_overlap_init(chunk_overlap *overlap, const store_value *value,
                        const tenlode_range *slice, const uint64_t *cell)
{
    lay_out(overlap, value, slice, cell, NULL);
}

void chunk_overlap_init_part(chunk_overlap *overlap, const store_value *value,
                             const tenlode_range *slice, const uint64_t *cell, chunk_part part)
{
    lay_out(overlap, value, slice, cell, &part);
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

static tenlode_status visit_runs(const chunk_overlap *overlap, uint32_t rank, uint64_t first,
                                 uint64_t index, run_visitor *visit, void *context,
                                 tenlode_error *err)
{
    if (rank-- == 0)
        return visit(context, first, index, err);
    for (uint64_t i = 0; i < overlap->counts[rank]; i++)
        TRY(visit_runs(overlap, rank, first + i * overlap->chunk_jumps[rank],
                       index + i * overlap->slice_jumps[rank], visit, context, err));
    return TENLODE_OK;
}

tenlode_status chunk_overlap_visit(const chunk_overlap *overlap, run_visitor *visit, void *context,
                                   tenlode_error *err)
{
    return visit_runs(overlap, overlap->rank, overlap->first, overlap->index, visit, context, err);
}

static inline void copy_each(uint8_t *dst, size_t dst_stride, const uint8_t *src, size_t src_stride,
                             size_t size, uint64_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(dst + i * dst_stride, src + i * src_stride, size);
}

void copy_spaced(uint8_t *dst, size_t dst_stride, const uint8_t *src, size_t src_stride,
                 size_t size, uint64_t count)
{
    if (dst_stride == size && src_stride == size)
        memcpy(dst, src, (size_t)count * size);
    else if (size == 4) /* with a constant size, each copy is one instruction */
        copy_each(dst, dst_stride, src, src_stride, 4, count);
    else if (size == 1)
        copy_each(dst, dst_stride, src, src_stride, 1, count);
    else if (size == 2)
        copy_each(dst, dst_stride, src, src_stride, 2, count);
    else if (size == 8)
        copy_each(dst, dst_stride, src, src_stride, 8, count);
    else
        copy_each(dst, dst_stride, src, src_stride, size, count);
}

static void put_runs(const chunk_overlap *overlap, uint32_t rank, uint8_t *first, size_t size,
                     const uint8_t *elements, size_t pitch)
{
    if (rank-- == 0) {
        copy_spaced(first, (size_t)overlap->stride * size, elements, pitch, size, overlap->length);
        return;
    }
    if (rank == 0 && overlap->stride == 1 && pitch) {
        copy_spaced(first, (size_t)overlap->chunk_jumps[0] * size, elements,
                    (size_t)overlap->slice_jumps[0] * pitch, (size_t)overlap->length * size,
                    overlap->counts[0]);
        return;
    }
    for (uint64_t i = 0; i < overlap->counts[rank]; i++)
        put_runs(overlap, rank, first + i * overlap->chunk_jumps[rank] * size, size,
                 elements + i * overlap->slice_jumps[rank] * pitch, pitch);
}

void chunk_overlap_put(const chunk_overlap *overlap, uint8_t *chunk, size_t size,
                       const uint8_t *elements, size_t pitch)
{
    put_runs(overlap, overlap->rank, chunk + overlap->first * size, size,
             elements + overlap->index * pitch, pitch);
}

static bool holds_runs(const chunk_overlap *overlap, uint32_t rank, const uint8_t *first,
                       size_t size, const uint8_t *elements)
{
    if (rank-- == 0)
        return memcmp(first, elements, (size_t)overlap->length * size) == 0;
    for (uint64_t i = 0; i < overlap->counts[rank]; i++)
        if (!holds_runs(overlap, rank, first + i * overlap->chunk_jumps[rank] * size, size,
                        elements + i * overlap->slice_jumps[rank] * size))
            return false;
    return true;
}

bool chunk_overlap_holds(const chunk_overlap *overlap, const uint8_t *chunk, size_t size,
                         const uint8_t *elements)
{
    return overlap->stride == 1 && holds_runs(overlap, overlap->rank, chunk + overlap->first * size,
                                              size, elements + overlap->index * size);
}
