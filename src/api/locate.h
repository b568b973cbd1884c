/* Finds the objects of many paths at once: each group on their way once, and in the file's order.
 */
#ifndef TENLODE_API_LOCATE_H
#define TENLODE_API_LOCATE_H

#include "api/file.h"
#include "base/keyed_sort.h"

/* Whether so many paths lead to most blocks of the file. Fewer are likely to be followed by more.
 */
static inline bool paths_sweep(const tenlode_file *file, uint64_t count)
{
    return count >= file->request.options.size / (8 << 10);
}

/*
 * Gives the id and the index of each path, sorted by id; or NULL when memory runs out. Release it
 * with free(). An id of 0 leaves a path to place_enter(): it has a link that is not hard, leads
 * nowhere or is oddly spelled, or the store goes by paths.
 */
keyed *locate_paths(const tenlode_node *at, const char *const *paths, uint64_t count,
                    uint32_t threads);

#endif
