/* Parts of a value as people type them. The rules of tenlode.h hold here too. */
#ifndef TENLODE_SELECTION_H
#define TENLODE_SELECTION_H

#include "tenlode/blocks.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tenlode_select_options {
    uint32_t struct_size;
    uint32_t reserved;
    /*
     * As in NumPy, such as "0:10, ::2, -1". Negative numbers count from the end, a range stops at
     * the ends of its axis, "..." stands for any axes, and those left out are whole. Steps must be
     * positive. With `index` it counts in what that chose, as in NumPy's a[index][slice].
     */
    const char *slice;
    const char *index;      /* indices of one axis, "5, 1, -1", or points, "(5, 0), (1, 3)" */
    uint64_t index_axis;    /* the first axis that `index` is about */
    const char *index_name; /* what messages call it; NULL: "the index" */
    /* Not with `index`: just these of the first axis, whatever `slice` says of it. It is kept. */
    const tenlode_range *rows;
} tenlode_select_options;
#define TENLODE_SELECT_OPTIONS(...)                                                                \
    ((tenlode_select_options){.struct_size = sizeof(tenlode_select_options), __VA_ARGS__})

/* A bare index drops its axis, so `shape` may have fewer axes than `ranges`. */
typedef struct tenlode_selection {
    uint32_t range_count; /* the rank of the value */
    uint32_t rank;        /* of the part */
    uint64_t count;
    uint64_t dropped_axes;        /* a bit for each of `ranges` */
    const tenlode_indices *lists; /* as `rows` in tenlode_blocks_options; NULL without an index */
    uint32_t list_axis;
    uint32_t list_count;
    uint64_t reserved[4];
    tenlode_range ranges[TENLODE_MAX_RANK]; /* with no TENLODE_TO_END, and no step of 0 */
    uint64_t shape[TENLODE_MAX_RANK];
} tenlode_selection;

/* Chooses a part of a value of that shape; without options, all. Release *out with tenlode_free().
 */
TENLODE_CALL tenlode_select(uint32_t rank, const uint64_t *shape,
                            const tenlode_select_options *options, tenlode_selection **out,
                            tenlode_error *err);

/* Makes a block reader's options read the part, which must outlast the reader. */
TENLODE_API void tenlode_selection_apply(const tenlode_selection *part,
                                         tenlode_blocks_options *options);

#ifdef __cplusplus
}
#endif
#endif
