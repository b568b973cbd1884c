/* Changes to dense storage, for links and attributes alike. It is whole after dense_finish(). */
#ifndef TENLODE_STORES_HDF5_FORMAT_DENSE_EDIT_H
#define TENLODE_STORES_HDF5_FORMAT_DENSE_EDIT_H

#include "base/keyed_sort.h"
#include "stores/hdf5/format/btree2_edit.h"
#include "stores/hdf5/format/dense_storage.h"
#include "stores/hdf5/format/fractal_heap_edit.h"

/* A link or an attribute. */
typedef struct dense_item {
    tenlode_text name;
    cursor message;
    uint64_t order;
    uint64_t id;   /* in the heap */
    uint8_t flags; /* of an attribute's message */
    bool is_ascii; /* of a link's name */
} dense_item;

/* Items with different names. `get` is called once for each, in turn. */
typedef struct dense_batch {
    size_t count;
    tenlode_status (*get)(const void *context, size_t index, dense_item *item, tenlode_error *err);
    keyed_namer namer; /* by index. Its context is also that of `get` */
} dense_batch;

typedef struct dense_editor {
    source *source;
    bool has_attrs; /* or else links */
    dense_storage info;
    heap_editor heap;
    btree2 names;
    btree2 orders;
} dense_editor;

/*
 * Reads the header's info message, if it has one, and opens the storage, if that exists. `heap` is
 * the reader's, and is kept up to date. Call dense_finish() afterwards, whatever the result.
 */
TENLODE_NODISCARD tenlode_status dense_open(dense_editor *e, source *s, bool has_attrs,
                                            fractal_heap *heap, object_header *header,
                                            tenlode_error *err);

/* If `status` is good, writes what is left. Returns the status of it all. */
TENLODE_NODISCARD tenlode_status dense_finish(dense_editor *e, tenlode_status status,
                                              tenlode_error *err);

static inline bool dense_exists(const dense_editor *e)
{
    return e->info.heap != HDF5_UNDEFINED;
}

/* Puts `info` in the header, unless it is there already. */
TENLODE_NODISCARD tenlode_status dense_save_info(object_header *header, unsigned type,
                                                 const hdf5_extent *file, const dense_storage *info,
                                                 tenlode_error *err);

TENLODE_NODISCARD tenlode_status dense_create(dense_editor *e, const dense_batch *batch,
                                              tenlode_error *err);

/* The rest need storage that exists. This one sets the fields from `order` on. */
TENLODE_NODISCARD tenlode_status dense_find(dense_editor *e, tenlode_text name, dense_item *item,
                                            bool *found, tenlode_error *err);

/* `old` is what dense_find() gave for its name, with the same order; NULL if it found nothing. */
TENLODE_NODISCARD tenlode_status dense_put(dense_editor *e, dense_item *item, const dense_item *old,
                                           tenlode_error *err);

TENLODE_NODISCARD tenlode_status dense_remove(dense_editor *e, tenlode_text name, bool *found,
                                              tenlode_error *err);

/* Fills `items` with all of them, in the order of creation or of the heap, copied to `memory`. */
TENLODE_NODISCARD tenlode_status dense_gather(dense_editor *e, buffer *items, arena *memory,
                                              tenlode_error *err);

/* Gives back all its space. Afterwards it does not exist. */
TENLODE_NODISCARD tenlode_status dense_release(dense_editor *e, tenlode_error *err);

#endif
