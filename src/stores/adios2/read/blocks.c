#include "stores/adios2/read/blocks.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/slice.h"
#include "stores/adios2/folder/inspect.h"
#include "stores/adios2/names.h"
#include "stores/adios2/read/describe.h"
#include "stores/adios2/read/joined_steps.h"
#include "stores/adios2/read/step_items.h"

/* Each fetch goes through the list of all blocks, which from here on is what a small one costs. */
#define MANY_BLOCKS 256

/* A block with ghost cells has 26 neighbours in three axes, and each takes a few cuts. */
#define CUTS_PER_BLOCK 256
#define SPARE_CUTS 4096

/* A fetch spends about as long on each block of the list as on this many bytes of data. */
#define AHEAD_BYTES_PER_BLOCK 1024
#define MOST_AHEAD_BYTES (8 << 20)

static int compare_starts(const void *first, const void *second, void *rank)
{
    const size_t *a = ((const adios2_blockinfo *)first)->Start;
    const size_t *b = ((const adios2_blockinfo *)second)->Start;
    for (int axis = 0; axis < *(const int *)rank; axis++) {
        if (a[axis] != b[axis])
            return a[axis] < b[axis] ? -1 : 1;
    }
    return 0;
}

static tenlode_status add_blocks(reader *r, const bp_value *value, adios2_varinfo *info,
                                 tenlode_error *err)
{
    if (!info || info->IsValue || info->Dims != (int)value->rank)
        return TENLODE_OK;
    for (size_t i = 0; i < info->nblocks; i++) {
        if (!info->BlocksInfo[i].Start || !info->BlocksInfo[i].Count)
            return TENLODE_OK;
    }
    /* Neighbours are found, and fetched, together. */
    if (info->nblocks > MANY_BLOCKS)
        qsort_r(info->BlocksInfo, info->nblocks, sizeof *info->BlocksInfo, compare_starts,
                &info->Dims);
    uint64_t cuts_left = SPARE_CUTS + CUTS_PER_BLOCK * (r->blocks.count + info->nblocks);
    for (size_t i = 0; cuts_left && i < info->nblocks; i++) {
        const adios2_blockinfo *block = &info->BlocksInfo[i];
        tenlode_range box[TENLODE_MAX_RANK];
        for (uint32_t axis = 0; axis < value->rank; axis++) {
            const uint64_t start = min_u64(block->Start[axis], value->shape[axis]);
            box[axis] =
                (tenlode_range){start, min_u64(block->Count[axis], value->shape[axis] - start), 1};
        }
        TRY(box_set_cover(&r->blocks, value->rank, box, &cuts_left, err));
    }
    r->blocks_are_known = cuts_left > 0;
    return TENLODE_OK;
}

timeline *reader_joined_timeline(const reader *r, const bp_node *node)
{
    return r->joined ? history_find(&r->past_variables, node->stored_name) : NULL;
}

typedef struct block_search {
    reader *r;
    const bp_node *node;
    bool are_known;
    uint64_t whole_steps; /* that hold every element */
} block_search;

static tenlode_status add_blocks_of_step(void *context, const uint64_t *shape, tenlode_error *err)
{
    block_search *search = context;
    reader *r = search->r;
    const bp_node *node = search->node;
    adios2_varinfo *info = reader_inquire_blocks(r, node->variable, node->stored_name);
    r->blocks_are_known = false;
    const tenlode_status status = add_blocks(r, &node->value, info, err);
    search->are_known &= r->blocks_are_known;
    search->whole_steps += r->joined && blocks_fill_shape(info, node->value.rank, shape);
    adios2_free_blockinfo(info);
    return status;
}

tenlode_status reader_locate_blocks(reader *r, const bp_node *node, tenlode_error *err)
{
    if (r->blocks_of == node)
        return TENLODE_OK;
    r->blocks_of = NULL;
    r->blocks_are_known = r->blocks_were_listed = r->has_ahead = false;
    box_set_clear(&r->blocks);
    block_search search = {r, node, true, 0};
    const tenlode_status status =
        joined_steps_visit(reader_joined_timeline(r, node), r->passed - 1 - r->joined,
                           node->value.shape, add_blocks_of_step, &search, err);
    r->blocks_are_known = search.are_known;
    TRY(status);
    /* The steps may be versions of it, or parts of an array that ADIOS2 joins within each step. */
    if (search.whole_steps > 1)
        return joined_steps_refuse(err);
    r->blocks_of = node;
    return TENLODE_OK;
}

tenlode_status reader_boxes(store *s, store_box_visitor *visit, void *context, tenlode_error *err)
{
    reader *r = (reader *)s;
    const bp_value *value = r->tree.value;
    if (node_is_global_array(r->tree.node)) {
        TRY(reader_locate_blocks(r, r->tree.node, err));
        r->blocks_were_listed = r->blocks_are_known;
        for (size_t i = 0; r->blocks_are_known && i < r->blocks.count; i++)
            TRY(visit(context, box_set_get(&r->blocks, value->rank, i), err));
        if (r->blocks_are_known)
            return TENLODE_OK;
    }
    tenlode_range all[TENLODE_MAX_RANK];
    slice_of_all(value->rank, value->shape, all);
    return visit(context, all, err);
}

bool reader_plan_ahead(const reader *r, const tenlode_range *box, tenlode_range *bound)
{
    const bp_value *value = &r->tree.node->value;
    const uint32_t rank = value->rank;
    const uint64_t most = min_u64(r->blocks.count * AHEAD_BYTES_PER_BLOCK, MOST_AHEAD_BYTES) /
                          tenlode_dtype_size(value->dtype);
    const uint64_t count = slice_count(rank, box);
    if (r->blocks_of != r->tree.node || !r->blocks_were_listed || r->blocks.count <= MANY_BLOCKS ||
        count > most / 2)
        return false;
    tenlode_range wider[TENLODE_MAX_RANK];
    memcpy(wider, box, rank * sizeof *box);
    size_t next = box_set_find(&r->blocks, rank, box);
    do {
        memcpy(bound, wider, rank * sizeof *box);
        if (next == r->blocks.count)
            break;
        box_widen(rank, wider, box_set_get(&r->blocks, rank, next++));
    } while (slice_count(rank, wider) <= most);
    return slice_count(rank, bound) > count;
}

/* ADIOS2 decodes a block whole, for any part of it. */
tenlode_status reader_tiling(store *s, store_tiling *tiling, tenlode_error *err)
{
    reader *r = (reader *)s;
    const uint32_t rank = r->tree.value->rank;
    if (r->folder < 0 || !node_is_global_array(r->tree.node))
        return TENLODE_OK;
    if (!r->knows_codecs)
        TRY(folder_has_codecs(r->folder, r->options.format, &r->has_codecs, err));
    r->knows_codecs = true;
    TRY(reader_locate_blocks(r, r->tree.node, err));
    tiling->is_encoded = r->has_codecs && r->blocks.count;
    tiling->has_costly_reads = r->blocks.count > MANY_BLOCKS;
    for (size_t i = 0; i < r->blocks.count; i++) {
        const tenlode_range *box = box_set_get(&r->blocks, rank, i);
        for (uint32_t axis = 0; axis < rank; axis++)
            tiling->extent[axis] = max_u64(i ? tiling->extent[axis] : 1, box[axis].count);
    }
    return TENLODE_OK;
}

tenlode_status reader_fill(store *s, const void **element, tenlode_error *err)
{
    reader *r = (reader *)s;
    const bp_node *node = r->tree.node;
    native_attribute marker = {0};
    size_t size = 0;
    *element = NULL;
    if (node_is_global_array(node) && (node->marks & MARK_FILL))
        TRY(reader_marker(r, TENSOR_FILL_OF, node->stored_name, &marker, err));
    if (attribute_exists(marker) && attribute_get(marker, node->form.dtype, &r->fill, 1, &size))
        *element = &r->fill;
    return TENLODE_OK;
}
