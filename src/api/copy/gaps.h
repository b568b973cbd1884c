/* Tensors that have no data in some of their elements: what a copy takes, and how it holds that. */
#ifndef TENLODE_API_COPY_GAPS_H
#define TENLODE_API_COPY_GAPS_H

#include "api/copy/copier.h"

/* The parts of a tensor that have storage. */
typedef struct stored_parts {
    tenlode_range *boxes;
    uint64_t box_count;
    uint64_t elements;
} stored_parts;

/* Makes one box of neighbours in the list that form one. */
void gaps_merge_boxes(stored_parts *parts, uint32_t rank);

/* Whether the target can leave those gaps open. Otherwise it gets the fill value there. */
bool gaps_can_stay(const copier *c, const store_value *source, const stored_parts *parts,
                   const store_definition *copy);

/* A chunk shape of which the boxes are made up, unless it would be tiny. */
void gaps_choose_chunk(const store_value *source, const stored_parts *parts, uint64_t *chunk);

/* Makes NaN the fill value of floats that have none. */
TENLODE_NODISCARD tenlode_status gaps_fill_with_nan(store_definition *copy, arena *memory,
                                                    tenlode_error *err);

/* Tells the caller what the readers of the copy will see in the gaps, unless that is the same. */
void gaps_note(const copier *c, uint64_t missing, uint64_t count, bool stay,
               const store_definition *copy);

#endif
