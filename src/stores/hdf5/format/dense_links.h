/* The links of a group that keeps them in dense storage. */
#ifndef TENLODE_STORES_HDF5_FORMAT_DENSE_LINKS_H
#define TENLODE_STORES_HDF5_FORMAT_DENSE_LINKS_H

#include "stores/hdf5/format/dense_storage.h"
#include "stores/hdf5/format/fractal_heap.h"
#include "stores/hdf5/format/short_links.h"
#include "stores/listing.h"

/*
 * A copy of the records of one group, which is made once there have been enough lookups to pay for
 * it. All zeros is an empty one.
 */
typedef struct name_index {
    uint64_t lookups;
    bool has_failed;
    unsigned shift; /* from a hash to its bucket */
    buffer records;
    buffer starts; /* of each bucket, and the end; empty until the copy is whole */

    uint64_t searches; /* of `records` */
    short_links links; /* made once there have been enough of those */

    /* Links are often asked for in the order of their making, which is that of the heap. */
    uint64_t next_offset; /* in the heap, after the last one found */
    uint64_t overhead;    /* of that one's message, beside its name */
    uint64_t in_a_row;
    buffer is_link; /* a bit for each offset in the heap, once enough have come in a row */
} name_index;

/* Leaves it empty. */
void name_index_free(name_index *index);

/* `heap` is scratch memory, and `index` this group's or NULL. The link's strings are a view. */
TENLODE_NODISCARD tenlode_status dense_links_find(source *s, const dense_storage *dense,
                                                  fractal_heap *heap, name_index *index,
                                                  tenlode_text name, store_link *link, bool *found,
                                                  tenlode_error *err);

/* Adds the next batch. */
TENLODE_NODISCARD tenlode_status dense_links_list(source *s, const dense_storage *dense,
                                                  fractal_heap *heap, store_listing *listing,
                                                  tenlode_error *err);

#endif
