/*
 * What a writer has in memory, ahead of the file. Elements go to the file as they come. A header is
 * held while its object is worked on, and new links wait for the commit, so a group is built once.
 * An object's id is its header's address, which a new one gets as late as possible: by then most
 * headers are complete, and take no more room than they need.
 */
#ifndef TENLODE_STORES_HDF5_OBJECTS_H
#define TENLODE_STORES_HDF5_OBJECTS_H

#include "stores/hdf5/address_table.h"
#include "stores/hdf5/names.h"
#include "stores/hdf5/plain_removal.h"
#include "stores/hdf5/tensor_edit.h"

/* Objects are numbered from 1. */
enum { NO_OBJECT = 0, ROOT_OBJECT = 1 };

#define MOST_PLAIN_HEADERS 16

typedef struct held_header {
    object_header header;
    open_tensor *tensor;
    struct held_header *older, *newer;
    uint64_t transaction; /* the last that used it */
    uint32_t object;
    bool is_checked, are_attrs_checked;
    bool has_plain_attrs; /* surely none has handles or a committed type to give back */
    bool is_ahead;        /* `tensor` has changed since it was flushed */
} held_header;

/* Held headers, by their last use. */
typedef struct held_list {
    held_header *oldest, *newest;
    uint32_t count;
} held_list;

/* A group that a change has met, or any object whose header is held. */
typedef struct known_object {
    uint64_t address; /* 0 until its header is first stored */
    held_header *held;
    uint32_t link;      /* the one link to it, while it has no address */
    uint32_t last_link; /* of those in it that wait */
    uint8_t kind;       /* a tenlode_kind */
    uint8_t order;      /* TENLODE_ORDER_... */
    bool is_known;      /* a group whose links are all in `names` */
    bool is_checked;    /* a group whose links can be edited */
    bool is_waiting;    /* a group in `waiting` */
} known_object;

typedef struct editor {
    name_table names;
    buffer objects;
    address_table by_address; /* the indices of objects */
    uint32_t unused;          /* heads a chain, through `link`, of indices to use again */
    buffer waiting;        /* the indices of groups that have something to store, parents first */
    held_list plain, open; /* without a tensor, and with one */
    held_header *spare;
    held_header *in_use; /* the last to be edited, which stays whatever else is taken up */
    uint64_t transaction;
    uint64_t unedited; /* how many objects were made since one that is no group was edited */

    buffer recent_path; /* of the group in which the last path ended */
    uint32_t recent_group;
    buffer last_path; /* that was followed to a link, with its NUL */
    uint32_t last_link;
    bool has_unlinked; /* so an id may no longer be that of the object at its path */

    tenlode_error failure; /* why the store `is_spoiled` */

    plain_removal plain_removal;
    object_header probe;
    packer scratch;
    buffer batch;
    buffer elements;
    buffer old_elements;
    arena types;
} editor;

static inline known_object *object_at(const editor *e, uint32_t index)
{
    return (known_object *)e->objects.bytes + (index - 1);
}

/* For a store whose root has its address. */
TENLODE_NODISCARD tenlode_status objects_start(hdf5_store *h, tenlode_error *err);
/* Stores the empty root of a new file. */
TENLODE_NODISCARD tenlode_status objects_make_root(hdf5_store *h, uint32_t order, uint64_t *address,
                                                   tenlode_error *err);
void objects_free(hdf5_store *h);

/* Or NO_OBJECT. */
static inline uint32_t object_find(const editor *e, uint64_t address)
{
    return address_table_get(&e->by_address, address);
}

/*
 * The object that a hard link leads to, or the one at an address. The index of anything but a group
 * lasts only while its header is held, which is so for the next few objects that are taken up.
 */
TENLODE_NODISCARD tenlode_status object_of_link(hdf5_store *h, uint32_t link, uint32_t *index,
                                                tenlode_error *err);
TENLODE_NODISCARD tenlode_status object_of_address(hdf5_store *h, uint64_t address, uint32_t *index,
                                                   tenlode_error *err);

/* Puts the header in memory; object_edit() also checks that it can be changed there. */
TENLODE_NODISCARD tenlode_status object_hold(hdf5_store *h, uint32_t index, held_header **held,
                                             tenlode_error *err);
TENLODE_NODISCARD tenlode_status object_edit(hdf5_store *h, uint32_t index, held_header **held,
                                             tenlode_error *err);
/* Likewise, and opens the tensor. */
TENLODE_NODISCARD tenlode_status object_edit_tensor(hdf5_store *h, uint32_t index,
                                                    held_header **held, tenlode_error *err);

/* Those of a new header. */
static inline unsigned header_flags_for(uint32_t order)
{
    return order & TENLODE_ORDER_ATTRS ? HDF5_HEADER_ORDER_TRACKED | HDF5_HEADER_ORDER_INDEXED : 0;
}

/* Whether new tensors have lately dropped out as they were made, so that holding one is in vain. */
static inline bool objects_go_unedited(const editor *e)
{
    return e->unedited > MOST_PLAIN_HEADERS;
}

/*
 * A new tensor or type starts as a draft, whose header is to be filled in, and which needs no
 * cleaning up. object_adopt() makes it an object, and a link must follow at once.
 */
TENLODE_NODISCARD tenlode_status object_draft(hdf5_store *h, uint32_t order, held_header **draft,
                                              tenlode_error *err);
TENLODE_NODISCARD tenlode_status object_adopt(hdf5_store *h, held_header *draft, tenlode_kind kind,
                                              uint32_t *index, tenlode_error *err);
void object_discard(hdf5_store *h, held_header *draft);
TENLODE_NODISCARD tenlode_status object_new_group(hdf5_store *h, uint32_t parent, uint32_t order,
                                                  uint32_t *index, tenlode_error *err);

/* Makes it the one link to an object that has no address yet. */
static inline void link_aim(editor *e, uint32_t link, uint32_t object)
{
    known_link *known = names_at(&e->names, link);

    known->kind = TENLODE_LINK_HARD;
    known->target = object;
    known->has_index = true;
    object_at(e, object)->link = link;
}

/* Notes that a link waits to be stored in its group. */
TENLODE_NODISCARD tenlode_status object_await_link(hdf5_store *h, uint32_t link, link_state state,
                                                   tenlode_error *err);

/* Makes the file's copy of the header current, and so gives it an address. It holds no other. */
TENLODE_NODISCARD tenlode_status object_store(hdf5_store *h, uint32_t index, tenlode_error *err);
/*
 * Likewise for a held group that has all its links, and so needs no room to spare. Unless it
 * `is_kept`, objects_forget() must follow.
 */
TENLODE_NODISCARD tenlode_status object_finish(hdf5_store *h, uint32_t index, bool is_kept,
                                               tenlode_error *err);
/* Brings a held header up to date with its tensor, if it has one. */
TENLODE_NODISCARD tenlode_status held_flush(hdf5_store *h, held_header *held, tenlode_error *err);

/* These two give an object its address, if it has none. */
TENLODE_NODISCARD tenlode_status object_address(hdf5_store *h, uint32_t object, uint64_t *address,
                                                tenlode_error *err);

static inline tenlode_status link_settle(hdf5_store *h, uint32_t link, tenlode_error *err)
{
    const known_link *known = names_at(&h->editor->names, link);
    return known->has_index ? object_store(h, (uint32_t)known->target, err) : TENLODE_OK;
}

/* Forgets an object that has left the file. */
void object_drop(hdf5_store *h, uint32_t index);

/* Forgets all, whether it was stored or not. objects_start() may follow. */
void objects_forget(hdf5_store *h);

#endif
