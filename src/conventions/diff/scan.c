#include "scan.h"

#include <stdlib.h>

#include "base/blocks.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/map.h"
#include "base/slice.h"

enum {
    BLOCK_BYTES = 256 << 10,        /* both blocks then stay in the cache */
    FILTERED_BLOCK_BYTES = 8 << 20, /* enough chunks for several threads */
    LARGEST_JOINT_CHUNK = 64 << 20,
    USUAL_STRING_BYTES = 256,
    LEAST_VAST_BYTES = 1 << 20
};

typedef struct scan {
    scanner *scanner;
    const value_side *sides;
    tally *tally;
    uint32_t rank;
    uint64_t limit; /* elements of a block */
    bool has_chunk;
    uint64_t chunk[TENLODE_MAX_RANK];
    tenlode_error *err;
} scan;

tenlode_status scan_report_progress(const scanner *s, tenlode_error *err)
{
    const tenlode_diff_options *options = s->options;
    if (options->progress && options->progress(options->context, *s->objects, s->bytes))
        return error_set(err, TENLODE_ERR_CANCELLED, "cancelled");
    return TENLODE_OK;
}

void scanner_free(scanner *s)
{
    buffer_free(&s->blocks[0]);
    buffer_free(&s->blocks[1]);
}

static tenlode_status read_side(const scan *s, int side, const tenlode_range *box, uint64_t count,
                                const void **elements, tenlode_texts **texts)
{
    const value_side *value = &s->sides[side];
    if (value->values && !box) {
        *elements = value->values;
        return TENLODE_OK;
    }
    const tenlode_read_options sliced = TENLODE_READ_OPTIONS(.slice = box, .slice_rank = s->rank);
    const tenlode_read_options *options = box ? &sliced : NULL;
    if (value->info->dtype == TENLODE_STRING) {
        TRY(tenlode_read_texts(*value->node, NULL, options, texts, s->err));
        *elements = (*texts)->items;
        return TENLODE_OK;
    }
    /* Whatever a type that has no dtype is read as, the error says what it is. */
    const tenlode_dtype dtype =
        value->info->dtype == TENLODE_OTHER ? TENLODE_U8 : value->info->dtype;
    const uint64_t size = count * tenlode_dtype_size(dtype);
    void *numbers = buffer_reuse(&s->scanner->blocks[side], size);
    if (!numbers)
        return error_memory(s->err);
    *elements = numbers;
    s->scanner->bytes += size;
    return tenlode_read(*value->node, NULL, dtype, numbers, count, options, s->err);
}

/* Reads `count` elements at `box` from both values, as those of `block`, and adds that. */
static tenlode_status add_block(const scan *s, block_pair block, const tenlode_range *box,
                                uint64_t count)
{
    tenlode_texts *texts[2] = {NULL, NULL};
    tenlode_status status = read_side(s, 0, box, count, &block.elements[0], &texts[0]);
    if (status == TENLODE_OK)
        status = read_side(s, 1, box, count, &block.elements[1], &texts[1]);
    if (status == TENLODE_OK)
        tally_add(s->tally, &block);
    if (texts[0] || texts[1]) {
        tenlode_free(texts[0]);
        tenlode_free(texts[1]);
    }
    return status;
}

static tenlode_status add_stored(const scan *s, const tenlode_range *region)
{
    blocks cutter;
    tenlode_range box[TENLODE_MAX_RANK];
    blocks_by_chunk(&cutter, s->rank, region, s->has_chunk ? s->chunk : NULL, s->limit);
    for (uint64_t count; (count = blocks_next(&cutter, box));) {
        TRY(add_block(s, (block_pair){.box = box, .count = count}, box, count));
        TRY(scan_report_progress(s->scanner, s->err));
    }
    return TENLODE_OK;
}

static tenlode_status add_unwritten(const scan *s, const tenlode_range *region)
{
    tenlode_range first[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < s->rank; axis++)
        first[axis] = (tenlode_range){region[axis].start, 1, 1};
    const block_pair block = {
        .box = region, .count = slice_count(s->rank, region), .is_uniform = true};
    return add_block(s, block, first, 1);
}

/* Moves the boxes that reach into `region` to the front, and returns their number. */
static size_t gather_overlapping(const scan *s, const tenlode_range *region,
                                 const tenlode_range **boxes, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const tenlode_range *box = boxes[i];
        bool overlaps = true;
        for (uint32_t axis = 0; overlaps && axis < s->rank; axis++)
            overlaps = box[axis].start < region[axis].start + region[axis].count &&
                       region[axis].start < box[axis].start + box[axis].count;
        if (overlaps) {
            boxes[i] = boxes[kept];
            boxes[kept++] = box;
        }
    }
    return kept;
}

/* Finds a border of `box` that runs through `region`; false if the box covers all of it. */
static bool find_border(const scan *s, const tenlode_range *region, const tenlode_range *box,
                        uint32_t *axis, uint64_t *border)
{
    for (*axis = 0; *axis < s->rank; ++*axis) {
        const tenlode_range *own = &region[*axis];
        *border =
            box[*axis].start > own->start ? box[*axis].start : box[*axis].start + box[*axis].count;
        if (*border < own->start + own->count)
            return true;
    }
    return false;
}

/*
 * Cuts `region` along the borders of stored boxes until each piece is all stored or all unwritten.
 * Recursing only into the half with fewer boxes keeps the stack shallow.
 */
static tenlode_status add_region(const scan *s, const tenlode_range *region,
                                 const tenlode_range **boxes, size_t count)
{
    tenlode_range halves[2][TENLODE_MAX_RANK];
    const size_t size = s->rank * sizeof *region;
    memcpy(halves[0], region, size);
    while ((count = gather_overlapping(s, halves[0], boxes, count))) {
        uint32_t axis;
        uint64_t border;
        const tenlode_range *any = boxes[hash_bytes(halves[0], size, count) % count];
        if (!find_border(s, halves[0], any, &axis, &border))
            return add_stored(s, halves[0]);
        const tenlode_range whole = halves[0][axis];
        const tenlode_range low = {whole.start, border - whole.start, 1};
        const tenlode_range high = {border, whole.count - low.count, 1};
        size_t low_count = 0, high_count = 0;
        for (size_t i = 0; i < count; i++) {
            low_count += boxes[i][axis].start < border;
            high_count += boxes[i][axis].start + boxes[i][axis].count > border;
        }
        memcpy(halves[1], halves[0], size);
        halves[0][axis] = low_count < high_count ? high : low;
        halves[1][axis] = low_count < high_count ? low : high;
        TRY(add_region(s, halves[1], boxes, count));
    }
    return add_unwritten(s, halves[0]);
}

static tenlode_status add_by_boxes(const scan *s, const tenlode_range *all,
                                   tenlode_range *const stored[2], const uint64_t counts[2])
{
    const uint64_t half = s->sides[0].info->count / 2;
    for (int side = 0; side < 2; side++) {
        uint64_t elements = 0;
        for (uint64_t i = 0; i < counts[side]; i++)
            elements += slice_count(s->rank, stored[side] + i * s->rank);
        if (elements > half)
            return add_stored(s, all);
    }
    const tenlode_range **boxes = calloc((size_t)(counts[0] + counts[1] + 1), sizeof(void *));
    if (!boxes)
        return error_memory(s->err);
    size_t count = 0;
    for (int side = 0; side < 2; side++)
        for (uint64_t i = 0; i < counts[side]; i++)
            boxes[count++] = stored[side] + i * s->rank;
    const tenlode_status status = add_region(s, all, boxes, count);
    free(boxes);
    return status;
}

static tenlode_status add_vast(const scan *s, const tenlode_range *all)
{
    tenlode_range *stored[2] = {NULL, NULL};
    uint64_t counts[2] = {0, 0};
    tenlode_status status = TENLODE_OK;
    for (int side = 0; side < 2 && status == TENLODE_OK; side++)
        status =
            tenlode_stored_boxes(*s->sides[side].node, NULL, &stored[side], &counts[side], s->err);
    if (status == TENLODE_OK)
        status = add_by_boxes(s, all, stored, counts);
    tenlode_free(stored[0]);
    tenlode_free(stored[1]);
    return status;
}

static uint64_t element_size(const tenlode_info *info)
{
    return info->dtype == TENLODE_STRING ? max_u64(info->string_size, USUAL_STRING_BYTES)
                                         : max_u64(tenlode_dtype_size(info->dtype), 1);
}

/* Blocks follow the chunks that are costly to decode: those of both values, if that is not too
 * much. */
static void choose_blocks(scan *s, uint64_t size)
{
    s->has_chunk = false;
    for (int side = 0; side < 2; side++) {
        const tenlode_info *info = s->sides[side].info;
        if (!info->filters || info->layout != TENLODE_LAYOUT_CHUNKED)
            continue;
        uint64_t joint[TENLODE_MAX_RANK];
        uint64_t count;
        for (uint32_t axis = 0; axis < s->rank; axis++)
            joint[axis] = min_u64(max_u64(info->chunk[axis], s->has_chunk ? s->chunk[axis] : 1),
                                  info->shape[axis]);
        if (checked_count(s->rank, joint, &count) && count <= LARGEST_JOINT_CHUNK / size) {
            memcpy(s->chunk, joint, s->rank * sizeof *joint);
            s->has_chunk = true;
        }
        s->limit = max_u64((s->has_chunk ? FILTERED_BLOCK_BYTES : LARGEST_JOINT_CHUNK) / size, 1);
    }
}

tenlode_status scan_values(scanner *owner, const value_side sides[2], tally *t, tenlode_error *err)
{
    const tenlode_info *info = sides[0].info;
    const uint64_t size = max_u64(element_size(info), element_size(sides[1].info));
    scan s;
    s.scanner = owner;
    s.sides = sides;
    s.tally = t;
    s.rank = info->rank;
    s.limit = max_u64(BLOCK_BYTES / size, 1);
    s.err = err;
    if (info->count == 0)
        return TENLODE_OK;
    if (info->count <= s.limit)
        return add_block(&s, (block_pair){.count = info->count}, NULL, info->count);

    choose_blocks(&s, size);
    tenlode_range all[TENLODE_MAX_RANK];
    slice_of_all(info->rank, info->shape, all);
    const bool is_vast =
        info->count >= LEAST_VAST_BYTES / size && info->kind == TENLODE_KIND_TENSOR;
    return is_vast ? add_vast(&s, all) : add_stored(&s, all);
}
