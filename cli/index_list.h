/* The lists of get --index: indices of one axis, "5, 1, -1", or points, "(5, 0), (1, 3)". */
#ifndef TENLODE_CLI_INDEX_LIST_H
#define TENLODE_CLI_INDEX_LIST_H

#include "base/buffer.h"
#include "base/slice_text.h"

typedef struct index_list {
    uint32_t axis; /* the first one that it is about */
    uint32_t rank; /* how many indices a point has; 1 for a plain list */
    tenlode_indices lists[TENLODE_MAX_RANK];
    buffer items[TENLODE_MAX_RANK];
} index_list;

/* `list` starts as zeros. Release it with index_list_free(), also after a failure. */
TENLODE_NODISCARD tenlode_status index_list_parse(const char *text, uint64_t axis,
                                                  const tenlode_info *info, index_list *list,
                                                  tenlode_error *err);

/* `slice`, which may be NULL, counts in what the list chose, as in NumPy's a[list][slice]. */
TENLODE_NODISCARD tenlode_status index_list_select(const index_list *list, const char *slice,
                                                   const tenlode_info *info, selection *part,
                                                   tenlode_error *err);

void index_list_free(index_list *list);

#endif
