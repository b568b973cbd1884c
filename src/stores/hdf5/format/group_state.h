/* What the edits of a group share. */
#ifndef TENLODE_STORES_HDF5_FORMAT_GROUP_STATE_H
#define TENLODE_STORES_HDF5_FORMAT_GROUP_STATE_H

#include "stores/hdf5/format/dense_edit.h"
#include "stores/hdf5/format/group.h"
#include "stores/hdf5/format/symbol_table_edit.h"

typedef struct group_state {
    source *source;
    group_reader *groups;
    object_header *header;
    group_form form;
    symbol_table table;
    dense_editor dense; /* its `info` serves every form */
} group_state;

static inline bool group_is_tracked(const group_state *g)
{
    return g->dense.info.flags & DENSE_ORDER_TRACKED;
}

/* A longer link would make every change to its header dear. */
static inline bool link_suits_header(const store_link *link)
{
    return link->kind == TENLODE_LINK_HARD
               ? link->name.size <= 1024
               : link->name.size + link->target.size +
                         (link->kind == TENLODE_LINK_EXTERNAL ? link->target_file.size : 0) <=
                     1024;
}

/* The group info message (IV.A.2.k) may set another bound than libhdf5's usual one. */
static inline size_t group_most_compact(const object_header *header)
{
    if (!header_has(header, HDF5_MESSAGE_GROUP_INFO))
        return 8;
    cursor c = header_body(header, HDF5_MESSAGE_GROUP_INFO);
    return cursor_u16(&c) >> 8 & 1 ? (size_t)min_u64(cursor_u16(&c), 256) : 8;
}

#endif
