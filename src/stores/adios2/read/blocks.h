/* Where a variable has storage, and what stands in its gaps. */
#ifndef TENLODE_STORES_ADIOS2_READ_BLOCKS_H
#define TENLODE_STORES_ADIOS2_READ_BLOCKS_H

#include "stores/adios2/read/state.h"

static inline bool node_is_global_array(const bp_node *node)
{
    return node && node->value.rank && node->value.dtype != TENLODE_STRING && !node->is_local;
}

/* NULL unless steps are joined. */
timeline *reader_joined_timeline(const reader *r, const bp_node *node);

/* Afterwards r->blocks_are_known, unless ADIOS2 does not say where they lie. */
TENLODE_NODISCARD tenlode_status reader_locate_blocks(reader *r, const bp_node *node,
                                                      tenlode_error *err);

/* As in store_ops. */
tenlode_status reader_boxes(store *s, store_box_visitor *visit, void *context, tenlode_error *err);
tenlode_status reader_tiling(store *s, store_tiling *tiling, tenlode_error *err);
tenlode_status reader_fill(store *s, const void **element, tenlode_error *err);

/*
 * A caller that has listed many blocks goes on to read them in turn. Gives a box around this one
 * of the selected tensor and the next blocks, if one fetch of that is worth while.
 */
bool reader_plan_ahead(const reader *r, const tenlode_range *box, tenlode_range *bound);

#endif
