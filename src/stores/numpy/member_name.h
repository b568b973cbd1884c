/* The names that the members of a new .npz file get. */
#ifndef TENLODE_STORES_NUMPY_MEMBER_NAME_H
#define TENLODE_STORES_NUMPY_MEMBER_NAME_H

#include "stores/numpy/tree.h"

/* TENLODE_ERR_UNSUPPORTED unless an archive can hold a tensor at that path. */
TENLODE_NODISCARD tenlode_status member_name_check(const char *path, tenlode_error *err);

/*
 * A name by which the reader finds the tensor at `path`, which is `node` of the finished tree:
 * `given` if that is one, though it may be spelled with more slashes or dots. It may be NULL.
 */
TENLODE_NODISCARD tenlode_status member_name_choose(tree_store *tree, const tree_node *node,
                                                    const char *path, const char *given,
                                                    arena *memory, const char **name,
                                                    tenlode_error *err);

#endif
