/* Lists as people type them: indices of one axis, "5, 1, -1", or points, "(5, 0), (1, 3)". */
#ifndef TENLODE_API_INDEX_TEXT_H
#define TENLODE_API_INDEX_TEXT_H

#include "base/buffer.h"
#include "tenlode/selection.h"

typedef struct index_list {
    uint32_t axis;                  /* the first one that it is about */
    uint32_t rank;                  /* how many indices a point has; 1 for a plain list */
    buffer items[TENLODE_MAX_RANK]; /* uint64_t, for each of those axes */
} index_list;

/* `list` starts as zeros. Release it with index_list_free(), also after a failure. */
TENLODE_NODISCARD tenlode_status index_list_parse(const tenlode_select_options *options,
                                                  uint32_t rank, const uint64_t *shape,
                                                  index_list *list, tenlode_error *err);

void index_list_free(index_list *list);

#endif
