/*
 * The direct writer of new HDF5 files. Elements go to the file as they come. A header waits in
 * memory while its object is the one being worked on, and groups are written at the commit.
 */
#ifndef TENLODE_STORES_HDF5_WRITE_WRITER_H
#define TENLODE_STORES_HDF5_WRITE_WRITER_H

#include "stores/hdf5/write/header.h"
#include "stores/hdf5/write/names.h"
#include "stores/hdf5/write/string_heap.h"

/* An object whose header is in memory. That of a group or an open tensor has only attributes. */
typedef struct held_object {
    header header;
    struct open_tensor *tensor; /* one that may yet get more elements */
    bool stays;                 /* it was returned to, so it is held until the commit */
} held_object;

/* The file made readable for a moment, so that the direct reader can answer for it. */
typedef struct snapshot {
    store *reader;
    store_request request;
    uint64_t real_end;   /* what lies beyond exists only for the reader; 0: no snapshot */
    uint32_t held_index; /* the held object that has a header there, or TREE_ABSENT */
    uint64_t held_address;
} snapshot;

typedef struct writer {
    store store;
    const store_request *request;
    output out;
    name_tree tree;
    string_heap strings;
    uint32_t latest; /* the held object that goes to the file when another one is begun */
    held_object *spare;
    bool is_sealed;

    snapshot snapshot;
    store_object described;
    uint32_t unread; /* the current object, if the reader has yet to select it */

    header draft;
    packer scratch;
    packer records;
    buffer elements;
    buffer children;
} writer;

/* objects.c */

/* Puts an object's header in memory, where it may be changed. */
TENLODE_NODISCARD tenlode_status object_hold(writer *w, uint32_t index, held_object **held,
                                             tenlode_error *err);
/* Writes the header of a held object. A group's is a continuation block. */
TENLODE_NODISCARD tenlode_status object_write(writer *w, uint32_t index, header_block *block,
                                              tenlode_error *err);
/* Writes all that is held. */
TENLODE_NODISCARD tenlode_status objects_release(writer *w, tenlode_error *err);
void objects_free(writer *w);

/* groups.c */

/* Writes a group's header; `with_links`, after the objects that they lead to. */
TENLODE_NODISCARD tenlode_status group_write(writer *w, const name_node *group, bool with_links,
                                             header_block *block, tenlode_error *err);
/* Makes the file whole, as it stands, with this root. */
TENLODE_NODISCARD tenlode_status superblock_write(writer *w, uint64_t root, tenlode_error *err);
#define SUPERBLOCK_SIZE (16 + 4 * WORD)

/* read_back.c */

/* Must precede every change. */
TENLODE_NODISCARD tenlode_status snapshot_end(writer *w, tenlode_error *err);

/* The node at a path, which must be there. */
TENLODE_NODISCARD tenlode_status writer_find(writer *w, const char *path, uint32_t *index,
                                             tenlode_error *err);

tenlode_status writer_lookup(store *s, store_ref group, const char *name, size_t name_size,
                             store_link *link, bool *found, tenlode_error *err);
tenlode_status writer_list(store *s, store_ref group, store_listing *listing, tenlode_error *err);
tenlode_status writer_list_attrs(store *s, store_ref object, store_listing *listing,
                                 tenlode_error *err);
tenlode_status writer_select(store *s, store_ref object, const store_object **out,
                             tenlode_error *err);
tenlode_status writer_select_attr(store *s, store_ref object, const char *name,
                                  const store_object **out, tenlode_error *err);
tenlode_status writer_read(store *s, const tenlode_range *slice, store_sink *sink,
                           tenlode_error *err);
tenlode_status writer_text(store *s, const void *handle, tenlode_text *text, tenlode_error *err);
tenlode_status writer_boxes(store *s, store_box_visitor *visit, void *context, tenlode_error *err);
tenlode_status writer_fill(store *s, const void **element, tenlode_error *err);

#endif
