/*
 * Changes to a fractal heap. Objects are only ever added at the end: the owner builds the heap
 * again once it is mostly waste. It is whole in the file after heap_edit_flush().
 */
#ifndef TENLODE_STORES_HDF5_FORMAT_FRACTAL_HEAP_EDIT_H
#define TENLODE_STORES_HDF5_FORMAT_FRACTAL_HEAP_EDIT_H

#include "stores/hdf5/format/heap_room.h"
#include "stores/hdf5/format/heap_table.h"

/* All zeros, with a `source` and a `heap`, is a fresh one. That `heap` is kept up to date. */
typedef struct heap_editor {
    source *source;
    fractal_heap *heap;
    bool is_changed;
    bool has_room;
    heap_room room;
    heap_block held; /* the direct block in `bytes`, of which only a range has changed */
    packer bytes;
    size_t changed_start, changed_end;
    packer scratch;
} heap_editor;

/* TENLODE_ERR_UNSUPPORTED for one that has filters, or sizes that no writer uses. */
TENLODE_NODISCARD tenlode_status heap_edit_open(heap_editor *e, uint64_t address, uint32_t id_size,
                                                tenlode_error *err);
TENLODE_NODISCARD tenlode_status heap_edit_create(heap_editor *e, uint32_t id_size,
                                                  tenlode_error *err);

/* As fractal_heap_view(), with the changes so far. */
TENLODE_NODISCARD tenlode_status heap_edit_view(heap_editor *e, uint64_t id, uint64_t most,
                                                cursor *object, tenlode_error *err);

/* `object` is not a view. */
TENLODE_NODISCARD tenlode_status heap_edit_add(heap_editor *e, cursor object, uint64_t *id,
                                               tenlode_error *err);

/* Whether an object of `size` bytes can overwrite that of `id`, and keep the id. */
static inline bool heap_edit_fits(const heap_editor *e, uint64_t id, uint64_t size)
{
    return fractal_id_kind(id) == FRACTAL_MANAGED && fractal_id_size(e->heap, id) == size;
}

TENLODE_NODISCARD tenlode_status heap_edit_overwrite(heap_editor *e, uint64_t id, cursor object,
                                                     tenlode_error *err);
TENLODE_NODISCARD tenlode_status heap_edit_remove(heap_editor *e, uint64_t id, tenlode_error *err);

/* Whether so much was removed that building it again costs no more than those removals did. */
bool heap_edit_is_wasteful(const heap_editor *e);

TENLODE_NODISCARD tenlode_status heap_edit_flush(heap_editor *e, tenlode_error *err);

/* Gives back all space of a heap that was flushed. Another may be created afterwards. */
TENLODE_NODISCARD tenlode_status heap_edit_release(heap_editor *e, tenlode_error *err);

void heap_editor_free(heap_editor *e);

#endif
