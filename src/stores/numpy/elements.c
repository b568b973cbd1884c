#include "stores/numpy/elements.h"

#include <stdlib.h>

#include "base/blocks.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "base/slice.h"
#include "stores/numpy/unicode.h"

#define WINDOW_BYTES (256 << 10)

/* An array in Fortran order is turned in tiles of this size. */
#define FORTRAN_TILE_BYTES (1 << 20)

/* Rows are read ahead for slices that take at least one in so many of their elements. */
#define LEAST_BAND_SHARE 64

/* Runs of one in so many parts of a page are not worth a band either. */
#define LEAST_RUN_SHARE 8

/* The columns that are gathered together: their cache lines stay in the L1 cache. */
#define TILE_COLUMNS 128

tenlode_status npy_source_read(const npy_source *source, uint64_t position, void *dst, size_t size,
                               tenlode_error *err)
{
    if (source->memory) {
        memcpy(dst, source->memory + position, size);
        return TENLODE_OK;
    }
    if (source->archive)
        return source->zip->read(source->archive, source->member, position, dst, size, err);
    return io_read(source->fd, source->offset + position, dst, size, err);
}

static tenlode_status inflate_runs(const npy_source *source, uint64_t start, const slice_runs *runs,
                                   store_sink *sink, tenlode_error *err)
{
    const size_t size = sink->element_size;
    const size_t stride = (size_t)runs->stride * size;
    const uint64_t per_window = ceil_div(WINDOW_BYTES, stride);
    uint8_t *window = malloc(WINDOW_BYTES + size);
    tenlode_status status = window ? TENLODE_OK : error_memory(err);

    for (uint64_t run = 0; status == TENLODE_OK && run < runs->total; run++) {
        const uint64_t first = start + slice_run_start(runs, run) * size;
        for (uint64_t done = 0; status == TENLODE_OK && done < runs->length; done += per_window) {
            const uint64_t part = min_u64(per_window, runs->length - done);
            status = npy_source_read(source, first + done * stride, window,
                                     (size_t)(part - 1) * stride + size, err);
            if (status == TENLODE_OK)
                sink_put_strided(sink, run * runs->length + done, window, stride, part);
        }
    }
    free(window);
    return status;
}

/* Delivers a slice of the elements as they are stored, taken as row-major in `shape`. */
static tenlode_status deliver_stored(const npy_source *source, const npy_header *header,
                                     const uint64_t *shape, const tenlode_range *slice,
                                     store_sink *sink, tenlode_error *err)
{
    const uint32_t rank = header->value.rank;

    if (source->memory) {
        sink_put_slice(sink, source->memory + header->size, rank, shape, slice);
        return TENLODE_OK;
    }
    if (source->archive) {
        slice_runs runs;
        slice_runs_init(&runs, rank, shape, slice);
        return inflate_runs(source, header->size, &runs, sink, err);
    }
    return sink_read_slice(sink, io_reader_of(source->fd), source->offset + header->size, rank,
                           shape, slice, source->threads, err);
}

static inline void gather(uint8_t *dst, const uint8_t *row, const size_t *offsets, size_t count,
                          size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(dst + i * size, row + offsets[i], size);
}

/* How many elements precede a column of a column-major block. Columns count row-major. */
static uint64_t column_start(uint32_t rank, const tenlode_range *block, uint64_t column)
{
    uint64_t start = 0;

    for (uint32_t axis = rank; --axis > 0; column /= block[axis].count)
        start = start * block[axis].count + column % block[axis].count;
    return start * block[0].count;
}

/* Where the elements of one row of `block` go among those of one row of `slice`. */
static void place_row(uint32_t rank, const tenlode_range *slice, const tenlode_range *block,
                      slice_runs *runs)
{
    uint64_t shape[TENLODE_MAX_RANK];
    tenlode_range within[TENLODE_MAX_RANK];

    for (uint32_t axis = 1; axis < rank; axis++) {
        shape[axis] = slice[axis].count;
        within[axis] = (tenlode_range){(block[axis].start - slice[axis].start) / slice[axis].step,
                                       block[axis].count, 1};
    }
    slice_runs_init(runs, rank - 1, shape + 1, within + 1);
}

/* Delivers a block of `slice` whose first axis varies fastest. `tile` holds one row of a tile. */
static void put_transposed(store_sink *sink, const uint8_t *elements, uint32_t rank,
                           const tenlode_range *slice, const tenlode_range *block, uint8_t *tile)
{
    const size_t size = sink->element_size;
    const uint64_t row_length = slice_count(rank - 1, slice + 1);
    const uint64_t first_row = (block[0].start - slice[0].start) / slice[0].step;
    size_t offsets[TILE_COLUMNS];
    slice_runs runs;

    place_row(rank, slice, block, &runs);
    for (uint64_t first = 0, count; first < runs.total * runs.length; first += count) {
        const uint64_t along = first % runs.length;
        const uint64_t index = first_row * row_length +
                               slice_run_start(&runs, first / runs.length) + along * runs.stride;
        count = runs.stride > 1 ? 1 : min_u64(TILE_COLUMNS, runs.length - along);
        for (size_t i = 0; i < count; i++)
            offsets[i] = (size_t)column_start(rank, block, first + i) * size;
        for (uint64_t row = 0; row < block[0].count; row++) {
            if (size == 4)
                gather(tile, elements + row * 4, offsets, (size_t)count, 4);
            else if (size == 8)
                gather(tile, elements + row * 8, offsets, (size_t)count, 8);
            else
                gather(tile, elements + row * size, offsets, (size_t)count, size);
            sink_put(sink, index + row * row_length, tile, (size_t)count);
        }
    }
}

/* Reads one block, as it is stored, and decodes its strings. */
static tenlode_status load_block(const npy_source *source, const npy_header *header,
                                 const tenlode_range *block, uint8_t *dst, tenlode_error *err)
{
    const store_value *value = &header->value;
    store_sink sink = {.element_size = value->type->size, .direct = dst};
    uint64_t shape[TENLODE_MAX_RANK];
    tenlode_range stored[TENLODE_MAX_RANK];

    for (uint32_t axis = 0; axis < value->rank; axis++) {
        const uint32_t from = header->is_fortran ? value->rank - 1 - axis : axis;
        shape[axis] = value->shape[from];
        stored[axis] = block[from];
    }
    TRY(deliver_stored(source, header, shape, stored, &sink, err));
    if (!header->has_unicode)
        return TENLODE_OK;
    return unicode_decode(value->type, dst, slice_count(value->rank, block), err);
}

static tenlode_status deliver_by_blocks(const npy_source *source, const npy_header *header,
                                        const tenlode_range *slice, store_sink *sink,
                                        tenlode_error *err)
{
    const uint32_t rank = header->value.rank;
    const size_t size = sink->element_size;
    const uint64_t limit = header->is_fortran ? FORTRAN_TILE_BYTES : WINDOW_BYTES;
    uint64_t run[TENLODE_MAX_RANK];
    blocks cut;

    memcpy(run, header->value.shape, rank * sizeof *run);
    blocks_narrow_to_run(rank, run, size, true);
    blocks_by_chunk(&cut, rank, slice, header->is_fortran ? run : NULL, max_u64(limit / size, 1));
    uint8_t *elements = malloc((size_t)(cut.largest + min_u64(cut.largest, TILE_COLUMNS)) * size);
    tenlode_status status = elements ? TENLODE_OK : error_memory(err);
    tenlode_range block[TENLODE_MAX_RANK];
    for (uint64_t index = 0, count; status == TENLODE_OK && (count = blocks_next(&cut, block));
         index += count) {
        status = load_block(source, header, block, elements, err);
        if (status == TENLODE_OK && header->is_fortran)
            put_transposed(sink, elements, rank, slice, block, elements + cut.largest * size);
        else if (status == TENLODE_OK)
            sink_put(sink, index, elements, (size_t)count);
    }
    free(elements);
    return status;
}

/*
 * One row of an array in Fortran order costs as much as many. So the band doubles for as long as
 * the rows that are wanted lie next to it, in either direction.
 */
static tenlode_status move_band(const npy_source *source, const npy_header *header, npy_band *band,
                                uint64_t first, uint64_t count, uint64_t row_size,
                                tenlode_error *err)
{
    const store_value *value = &header->value;
    const bool is_near = band->count && first <= band->first + 2 * band->count &&
                         first + count + band->count >= band->first;
    const uint64_t wanted = is_near ? min_u64(2 * band->count, band->most_bytes / row_size) : 0;
    const uint64_t rows = min_u64(max_u64(count, wanted), value->shape[0]);
    if (first < band->first)
        first -= min_u64(first, rows - count);

    tenlode_range slice[TENLODE_MAX_RANK];
    slice_of_all(value->rank, value->shape, slice);
    slice[0] = (tenlode_range){min_u64(first, value->shape[0] - rows), rows, 1};
    store_sink sink = {.element_size = value->type->size,
                       .direct = buffer_reuse(&band->elements, rows * row_size)};
    band->count = 0;
    if (!sink.direct)
        return error_memory(err);
    TRY(deliver_by_blocks(source, header, slice, &sink, err));
    band->first = slice[0].start;
    band->count = rows;
    return TENLODE_OK;
}

/* Whether a slice takes enough of each column to be read well as it is. */
static bool has_long_runs(const store_value *value, const tenlode_range *slice)
{
    uint64_t run[TENLODE_MAX_RANK];
    memcpy(run, value->shape, value->rank * sizeof *run);
    blocks_narrow_to_run(value->rank, run, (uint64_t)value->type->size * LEAST_RUN_SHARE, true);
    for (uint32_t axis = 0; axis < value->rank; axis++)
        if (slice[axis].count * slice[axis].step < run[axis])
            return false;
    return true;
}

static tenlode_status deliver_by_band(const npy_source *source, const npy_header *header,
                                      npy_band *band, const tenlode_range *slice, store_sink *sink,
                                      tenlode_error *err)
{
    const store_value *value = &header->value;
    const uint64_t row = value->count / value->shape[0], row_size = row * value->type->size;
    const uint64_t first = slice[0].start, count = (slice[0].count - 1) * slice[0].step + 1;
    if (first < band->first || first + count > band->first + band->count) {
        const uint64_t wanted = slice_count(value->rank, slice);
        if (count > band->most_bytes / row_size || wanted < count * row / LEAST_BAND_SHARE ||
            has_long_runs(value, slice))
            return deliver_by_blocks(source, header, slice, sink, err);
        TRY(move_band(source, header, band, first, count, row_size, err));
    }
    uint64_t shape[TENLODE_MAX_RANK];
    tenlode_range inside[TENLODE_MAX_RANK];
    memcpy(shape, value->shape, value->rank * sizeof *shape);
    memcpy(inside, slice, value->rank * sizeof *slice);
    shape[0] = band->count;
    inside[0].start -= band->first;
    sink_put_slice(sink, band->elements.bytes, value->rank, shape, inside);
    return TENLODE_OK;
}

tenlode_status npy_deliver(const npy_source *source, const npy_header *header, npy_band *band,
                           const tenlode_range *slice, store_sink *sink, tenlode_error *err)
{
    const store_value *value = &header->value;
    tenlode_range all[TENLODE_MAX_RANK];

    if (header->is_fortran && !slice && sink_discards(sink)) {
        npy_header any_order = *header;
        any_order.is_fortran = false;
        return npy_deliver(source, &any_order, band, NULL, sink, err);
    }
    if (!header->is_fortran && !header->has_unicode)
        return deliver_stored(source, header, value->shape, slice, sink, err);
    /* Damaged text in rows that nobody asked for must not fail the read. */
    if (header->is_fortran && slice && !header->has_unicode)
        return deliver_by_band(source, header, band, slice, sink, err);
    slice_of_all(value->rank, value->shape, all);
    return deliver_by_blocks(source, header, slice ? slice : all, sink, err);
}
