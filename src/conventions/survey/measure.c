#include "base/dtype.h"
#include "base/error.h"
#include "base/host.h"
#include "base/shared_object.h"
#include "base/slice.h"
#include "base/sparse.h"
#include "moments.h"
#include "tenlode/blocks.h"
#include "tenlode/storage.h"

/* Below this many elements, asking what is stored costs more than it can save. */
#define LEAST_VAST (UINT64_C(1) << 18)

typedef struct measurer {
    tenlode_node node;
    tenlode_info info;
    moments sums;
} measurer;

/* A NULL `region` is everything. */
static tenlode_status add_stored(measurer *m, const tenlode_range *region, uint64_t weight,
                                 tenlode_error *err)
{
    tenlode_blocks *reader;
    TRY(tenlode_blocks_open(m->node, NULL,
                            &TENLODE_BLOCKS_OPTIONS(.flags = TENLODE_BLOCKS_ANY_ORDER,
                                                    .dtype = m->sums.dtype, .slice = region,
                                                    .slice_rank = region ? m->info.rank : 0,
                                                    .info = &m->info),
                            &reader, err));
    const tenlode_block *block;
    tenlode_status status;
    while ((status = tenlode_blocks_next(reader, &block, err)) == TENLODE_OK && block->count)
        moments_add(&m->sums, block->elements, block->count, weight);
    tenlode_blocks_close(reader);
    return status;
}

static tenlode_status add_region(void *context, const tenlode_range *region, bool is_stored,
                                 tenlode_error *err)
{
    measurer *m = context;
    if (is_stored)
        return add_stored(m, region, 1, err);
    tenlode_range first[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < m->info.rank; axis++)
        first[axis] = (tenlode_range){region[axis].start, 1, 1};
    return add_stored(m, first, slice_count(m->info.rank, region), err);
}

static tenlode_status add_numbers(measurer *m, tenlode_error *err)
{
    const tenlode_info *info = &m->info;
    if (info->count < LEAST_VAST || info->kind != TENLODE_KIND_TENSOR)
        return add_stored(m, NULL, 1, err);
    return sparse_visit(&m->node, 1, info->rank, info->shape, add_region, m, err);
}

static tenlode_status count_bytes(const measurer *m, tenlode_stats *stats, tenlode_error *err)
{
    tenlode_storage *storage;
    tenlode_type *type;
    TRY(tenlode_describe_storage(m->node, NULL, TENLODE_STORAGE_MEASURE, &storage, err));
    stats->stored_bytes = storage->stored_bytes;
    tenlode_free(storage);
    TRY(tenlode_describe_type(m->node, NULL, &type, err));
    stats->bytes = m->info.count * type->item_size;
    tenlode_free(type);
    return TENLODE_OK;
}

tenlode_status tenlode_measure(tenlode_node at, const char *path, tenlode_stats *stats,
                               tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    measurer m;
    if (!stats)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_measure: `stats` is NULL");
    TRY(tenlode_find(at, path, &m.node, err));
    TRY(tenlode_describe(m.node, NULL, &m.info, err));
    *stats = (tenlode_stats){.count = m.info.count};
    TRY(count_bytes(&m, stats, err));
    m.sums = (moments){.dtype = m.info.dtype == TENLODE_BOOL ? TENLODE_U8 : m.info.dtype};
    if (dtype_is_number(m.info.dtype))
        TRY(add_numbers(&m, err));
    moments_finish(&m.sums, stats);
    return TENLODE_OK;
}

uint64_t tenlode_shared_tensor_id(const tenlode_entry *entry)
{
    return shared_tensor_id(entry->node, &entry->info);
}
