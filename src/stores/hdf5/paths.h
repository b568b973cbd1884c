/* From the paths of changes to links and objects, as the writer has them now. */
#ifndef TENLODE_STORES_HDF5_PATHS_H
#define TENLODE_STORES_HDF5_PATHS_H

#include "stores/hdf5/objects.h"

/* Where a path ends. */
typedef struct path_end {
    uint32_t group;      /* the last one on the way that exists */
    const char *missing; /* the rest of the path from there, which is `name` if none is missing */
    tenlode_text name;   /* empty for the root */
    uint32_t link;       /* of that name, or NO_LINK */
} path_end;

/* Follows every link but the last. TENLODE_ERR_TYPE if something on the way is no group. */
TENLODE_NODISCARD tenlode_status path_trace(hdf5_store *h, const char *path, path_end *end,
                                            tenlode_error *err);

/* Likewise, but TENLODE_ERR_NOT_FOUND unless there is a link. */
TENLODE_NODISCARD tenlode_status path_link(hdf5_store *h, const char *path, path_end *end,
                                           tenlode_error *err);

/* Follows every link. */
TENLODE_NODISCARD tenlode_status path_object(hdf5_store *h, const char *path, uint32_t *index,
                                             tenlode_error *err);

/* As store_ops.lookup(). An object that had no address gets one. */
TENLODE_NODISCARD tenlode_status path_look_up(hdf5_store *h, uint64_t group, tenlode_text name,
                                              store_link *link, bool *found, tenlode_error *err);

/* For references: see `address_of` in state.h. */
tenlode_status path_address(hdf5_store *h, const char *path, uint64_t *address, tenlode_error *err);

/* Must follow the removal of any link. */
static inline void paths_forget(editor *e)
{
    e->recent_path.size = e->last_path.size = 0;
    e->has_unlinked = true;
}

#endif
