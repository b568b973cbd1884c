/* What the parts of the HDF5 store share. */
#ifndef TENLODE_STORES_HDF5_STATE_H
#define TENLODE_STORES_HDF5_STATE_H

#include "base/scratch_file.h"
#include "stores/hdf5/chunk_reader.h"
#include "stores/hdf5/field_cache.h"
#include "stores/hdf5/format/attribute.h"
#include "stores/hdf5/format/global_heap_edit.h"
#include "stores/hdf5/format/group.h"
#include "stores/hdf5/tensor_pattern.h"

typedef struct hdf5_store {
    store base;
    superblock superblock;
    uint32_t threads;
    const tenlode_open_options *options; /* of a writer, for their `cancel` */

    uint64_t described; /* the object that `current` describes; 0 for none, or an attribute */
    store_object current;
    stored_tensor tensor;
    struct open_tensor *open; /* the tensor to describe and read, if it is open; else NULL */
    object_header header;
    buffer fill;
    tensor_pattern last_defined;
    arena storage; /* what the last description of storage lends */

    type_cache types;
    group_reader groups;
    attribute_reader attrs;
    shared_messages shared;
    global_heaps strings;
    heap_writer heap;
    /* For a reference that is being written: the address of the object at an absolute path. */
    tenlode_status (*address_of)(struct hdf5_store *h, const char *path, uint64_t *address,
                                 tenlode_error *err);
    chunk_cache *chunk_cache; /* `own_chunks`, or that of the store that this is a clone of */
    chunk_cache own_chunks;
    field_cache fields;
    scratch_file spill;     /* see chunk_spill.h */
    chunk_reader *chunks;   /* from the first chunked tensor on */
    struct editor *editor;  /* NULL in a reader */
    tenlode_error *failure; /* the editor's */
    source source;
} hdf5_store;

static inline hdf5_store *hdf5_of(store *s)
{
    return (hdf5_store *)s;
}

/* Passes on the result of a step whose failure leaves a change half made. */
static inline tenlode_status hdf5_spoil(hdf5_store *h, tenlode_status status, tenlode_error *err)
{
    if (status != TENLODE_OK && !h->base.is_spoiled) {
        h->base.is_spoiled = true;
        *h->failure = *err;
    }
    return status;
}

static inline tenlode_status hdf5_check_unspoiled(const hdf5_store *h, tenlode_error *err)
{
    const tenlode_error *failure = h->failure;
    return h->base.is_spoiled ? error_set(err, failure->status, "%s", failure->message)
                              : TENLODE_OK;
}

#endif
