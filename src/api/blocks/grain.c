#include "api/blocks/grain.h"

#include "base/blocks.h"
#include "base/error.h"

tenlode_status value_grain(value *v, void *context, tenlode_error *err)
{
    const store_value *stored = v->stored;
    grain *g = context;
    store_tiling tiling = {0};
    TRY(value_check_elements(v, err));
    memcpy(tiling.extent, stored->layout == TENLODE_LAYOUT_CHUNKED ? stored->chunk : stored->shape,
           stored->rank * sizeof *tiling.extent);
    tiling.is_encoded = stored->layout == TENLODE_LAYOUT_CHUNKED && stored->filter_count;
    if (v->store->ops->tiling)
        TRY(v->store->ops->tiling(v->store, &tiling, err));

    g->favours_large_reads = tiling.is_encoded || tiling.has_costly_reads;
    memcpy(g->extent, v->shape, v->rank * sizeof *g->extent);
    memcpy(g->extent, tiling.extent, stored->rank * sizeof *g->extent);
    if (!tiling.is_encoded)
        blocks_narrow_to_run(stored->rank, g->extent, stored->type->size, tiling.is_column_major);
    return TENLODE_OK;
}
