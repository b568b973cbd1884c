#include "api/copy/gaps.h"

#include <math.h>

#include "api/detect.h"
#include "api/storage.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/host.h"
#include "base/slice.h"

/* Smaller chunks cost more in their index than they save, unless they are few. */
#define LEAST_CHUNK_BYTES 1024
#define FEW_CHUNKS 4096
#define LEAST_CHUNKS_PER_SIDE 32

static bool merge_pair(tenlode_range *first, const tenlode_range *second, uint32_t rank)
{
    uint32_t along = rank;
    for (uint32_t axis = 0; axis < rank; axis++) {
        if (first[axis].start == second[axis].start && first[axis].count == second[axis].count)
            continue;
        if (along < rank || first[axis].start + first[axis].count != second[axis].start)
            return false;
        along = axis;
    }
    if (along < rank)
        first[along].count += second[along].count;
    return true;
}

void gaps_merge_boxes(stored_parts *parts, uint32_t rank)
{
    tenlode_range *boxes = parts->boxes;
    size_t kept = 0;
    for (size_t i = 0; i < parts->box_count; i++) {
        memmove(boxes + kept++ * rank, boxes + i * rank, rank * sizeof *boxes);
        while (kept > 1 && merge_pair(boxes + (kept - 2) * rank, boxes + (kept - 1) * rank, rank))
            kept--;
    }
    parts->box_count = kept;
}

bool gaps_can_stay(const copier *c, const store_value *source, const stored_parts *parts,
                   const store_definition *copy)
{
    if (file_is_hdf5(c->target))
        return true;
    if (!format_is_adios2(c->target->request.options.format) || source->rank == 0 ||
        copy->value.rank != source->rank || !dtype_is_number(copy->value.type->dtype))
        return false;
    /* Some codecs cannot take a block of one element. */
    for (size_t i = 0; copy->codec && i < parts->box_count; i++)
        if (slice_count(source->rank, parts->boxes + i * source->rank) == 1)
            return false;
    return true;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

static uint64_t largest_divisor(uint64_t number, uint64_t most)
{
    uint64_t divisor = min_u64(number, most);
    while (number % divisor)
        divisor--;
    return divisor;
}

/* Chunks that fit no block anyway grow, for as long as they add little padding. */
static void grow_chunk(const store_value *source, const stored_parts *parts, uint64_t elements,
                       uint64_t *chunk)
{
    for (uint32_t axis = source->rank; axis-- > 0;) {
        uint64_t sides = 0;
        for (size_t i = 0; i < parts->box_count; i++)
            sides += parts->boxes[i * source->rank + axis].count;
        while (2 * chunk[axis] * parts->box_count <= sides / LEAST_CHUNKS_PER_SIDE &&
               2 * elements * source->type->size <= CHUNK_BYTES) {
            chunk[axis] *= 2;
            elements *= 2;
        }
    }
}

void gaps_choose_chunk(const store_value *source, const stored_parts *parts, uint64_t *chunk)
{
    const uint64_t size = source->type->size;
    const uint64_t most = max_u64(CHUNK_BYTES / size, 1);
    uint64_t elements = 1;
    for (uint32_t axis = source->rank; axis-- > 0;) {
        uint64_t grid = 0;
        for (size_t i = 0; i < parts->box_count; i++) {
            const tenlode_range side = parts->boxes[i * source->rank + axis];
            grid = common_divisor(grid, side.start);
            if (side.start + side.count < source->shape[axis])
                grid = common_divisor(grid, side.count);
        }
        const uint64_t room = most / elements;
        chunk[axis] =
            max_u64(grid ? largest_divisor(grid, room) : min_u64(source->shape[axis], room), 1);
        elements *= chunk[axis];
    }
    if (parts->elements / elements <= FEW_CHUNKS || elements * size >= LEAST_CHUNK_BYTES)
        return;
    while (elements * size < LEAST_CHUNK_BYTES) {
        uint32_t shortest = source->rank;
        for (uint32_t axis = 0; axis < source->rank; axis++)
            if (chunk[axis] < source->shape[axis] &&
                (shortest == source->rank || chunk[axis] <= chunk[shortest]))
                shortest = axis;
        elements /= chunk[shortest];
        chunk[shortest] = min_u64(2 * chunk[shortest], source->shape[shortest]);
        elements *= chunk[shortest];
    }
    grow_chunk(source, parts, elements, chunk);
}

tenlode_status gaps_fill_with_nan(store_definition *copy, arena *memory, tenlode_error *err)
{
    static const double nan[2] = {NAN, NAN};
    const tenlode_dtype dtype = copy->value.type->dtype;
    if (copy->fill || !dtype_is_float(dtype_part(dtype)))
        return TENLODE_OK;
    void *fill = arena_alloc(memory, copy->value.type->size);
    if (!(copy->fill = fill))
        return error_memory(err);
    return tenlode_cast(TENLODE_F64, nan, dtype_part(dtype), fill, 1 + dtype_is_complex(dtype),
                        TENLODE_CAST_ROUND, err);
}

static const char *fill_name(const store_definition *copy)
{
    WITH_PLAIN_ARITHMETIC;
    const tenlode_type *type = copy->value.type;
    const uint8_t *fill = copy->fill;
    double number = 0;
    if (!dtype_is_number(type->dtype))
        return "the fill value";
    if (!fill || (!fill[0] && memcmp(fill, fill + 1, type->size - 1) == 0))
        return "0";
    const bool is_nan = dtype_is_float(dtype_part(type->dtype)) && !type->big_endian &&
                        tenlode_cast(dtype_part(type->dtype), fill, TENLODE_F64, &number, 1,
                                     TENLODE_CAST_ROUND, NULL) == TENLODE_OK &&
                        isnan(number);
    return is_nan ? "NaN" : "the fill value";
}

void gaps_note(const copier *c, uint64_t missing, uint64_t count, bool stay,
               const store_definition *copy)
{
    const bool is_from_hdf5 = file_is_hdf5(c->source.file);
    const char *fill = fill_name(copy);
    if (!stay || (file_is_hdf5(c->target) && !is_from_hdf5))
        copier_note(c, TENLODE_OK,
                    "%" PRIu64 " of its %" PRIu64
                    " elements have no data, and the copy %s %s there",
                    missing, count, stay ? "reads as" : "stores", fill);
    else if (!file_is_hdf5(c->target) && is_from_hdf5 && strcmp(fill, "0") != 0)
        copier_note(c, TENLODE_OK,
                    "%" PRIu64 " of its %" PRIu64
                    " elements have no data, and of the copy's readers "
                    "only tenlode gives %s there",
                    missing, count, fill);
}
