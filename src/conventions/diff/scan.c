#include "scan.h"

#include "base/blocks.h"
#include "base/checked.h"
#include "base/column.h"
#include "base/error.h"
#include "base/slice.h"
#include "base/sparse.h"

enum {
    BLOCK_BYTES = 256 << 10,        /* both blocks then stay in the cache */
    FILTERED_BLOCK_BYTES = 8 << 20, /* enough chunks for several threads */
    LARGEST_JOINT_CHUNK = 64 << 20,
    LEAST_VAST_BYTES = 1 << 20
};

typedef struct scan {
    scanner *scanner;
    const value_side *sides;
    const scan_job *job;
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

/* *memory is for tenlode_free(). */
static tenlode_status read_side(const scan *s, int side, const tenlode_range *box, uint64_t count,
                                const void **elements, void **memory)
{
    const value_side *value = &s->sides[side];
    const tenlode_type *type = s->job->types[side];
    if (value->values && !box && !type) {
        *elements = value->values;
        return TENLODE_OK;
    }
    const tenlode_read_options sliced = TENLODE_READ_OPTIONS(.slice = box, .slice_rank = s->rank);
    const tenlode_read_options *options = box ? &sliced : NULL;
    if (!type && value->info->dtype == TENLODE_STRING) {
        tenlode_texts *texts;
        TRY(tenlode_read_texts(*value->node, NULL, options, &texts, s->err));
        *memory = texts;
        *elements = texts->items;
        return TENLODE_OK;
    }
    const uint64_t size = count * (type ? type->size : tenlode_dtype_size(value->info->dtype));
    void *dst = buffer_reuse(&s->scanner->blocks[side], size);
    if (!dst)
        return error_memory(s->err);
    *elements = dst;
    s->scanner->bytes += size;
    return type ? tenlode_read_typed(*value->node, NULL, type, dst, count, options, memory, s->err)
                : tenlode_read(*value->node, NULL, value->info->dtype, dst, count, options, s->err);
}

/* Reads elements at `box` from both values, as those of `block`, and adds that. */
static tenlode_status add_block(const scan *s, block_pair block, const tenlode_range *box,
                                const uint64_t counts[2])
{
    void *memory[2] = {NULL, NULL};
    tenlode_status status = read_side(s, 0, box, counts[0], &block.elements[0], &memory[0]);
    if (status == TENLODE_OK)
        status = read_side(s, 1, box, counts[1], &block.elements[1], &memory[1]);
    block.rank = s->rank;
    if (status == TENLODE_OK)
        status = s->job->take(s->job->context, &block, counts, s->err);
    if (memory[0] || memory[1]) {
        tenlode_free(memory[0]);
        tenlode_free(memory[1]);
    }
    return status;
}

static tenlode_status add_stored(const scan *s, const tenlode_range *region)
{
    blocks cutter;
    tenlode_range box[TENLODE_MAX_RANK];
    blocks_by_chunk(&cutter, s->rank, region, s->has_chunk ? s->chunk : NULL, s->limit);
    for (uint64_t count; (count = blocks_next(&cutter, box));) {
        TRY(add_block(s, (block_pair){.box = box, .count = count}, box,
                      (uint64_t[]){count, count}));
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
    return add_block(s, block, first, (uint64_t[]){1, 1});
}

static tenlode_status add_region(void *context, const tenlode_range *region, bool is_stored,
                                 tenlode_error *err)
{
    (void)err;
    return is_stored ? add_stored(context, region) : add_unwritten(context, region);
}

static uint64_t element_size(const tenlode_info *info, const tenlode_type *type)
{
    if (type)
        return type_usual_bytes(type);
    return info->dtype == TENLODE_STRING ? max_u64(info->string_size, USUAL_HANDLE_BYTES)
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

tenlode_status scan_values(scanner *owner, const value_side sides[2], const scan_job *job,
                           tenlode_error *err)
{
    const tenlode_info *info = sides[0].info;
    uint64_t size = 1;
    uint64_t counts[2];
    uint32_t ranks[2];
    for (int side = 0; side < 2; side++) {
        const tenlode_type *type = job->types[side];
        size = max_u64(size, element_size(sides[side].info, type));
        counts[side] = type ? info->count / type->items : info->count;
        ranks[side] = info->rank - (type ? type->rank : 0);
    }
    scan s;
    s.scanner = owner;
    s.sides = sides;
    s.job = job;
    s.rank = ranks[0];
    s.limit = max_u64((ranks[0] == ranks[1] ? BLOCK_BYTES : LARGEST_JOINT_CHUNK) / size, 1);
    s.err = err;
    if (info->count == 0)
        return TENLODE_OK;
    if (counts[0] <= s.limit && counts[1] <= s.limit)
        return add_block(&s, (block_pair){.count = counts[0]}, NULL, counts);
    if (ranks[0] != ranks[1])
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "they are large, and only in one of them do some axes belong to the type");

    choose_blocks(&s, size);
    if (counts[0] >= LEAST_VAST_BYTES / size && info->kind == TENLODE_KIND_TENSOR)
        return sparse_visit((tenlode_node[]){*sides[0].node, *sides[1].node}, 2, s.rank,
                            info->shape, add_region, &s, err);
    tenlode_range all[TENLODE_MAX_RANK];
    slice_of_all(s.rank, info->shape, all);
    return add_stored(&s, all);
}
