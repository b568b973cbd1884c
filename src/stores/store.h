/*
 * The one interface to every kind of file. A store hands over stored bytes and their description;
 * paths, links, casts, padding and the checks of a caller's arguments are done once, above it.
 *
 * A store's error gives the cause alone: the caller adds the file and the path. `err` is never
 * NULL. A handle is used by one thread at a time.
 */
#ifndef TENLODE_STORES_STORE_H
#define TENLODE_STORES_STORE_H

#include <stdbool.h>

#include "stores/filter_list.h"
#include "stores/listing.h"
#include "stores/sink.h"
#include "stores/type.h"
#include "tenlode/storage.h"

typedef struct store_ops store_ops;

/* The first member of each store's own struct. */
typedef struct store {
    const store_ops *ops;
    uint32_t capabilities; /* TENLODE_HAS_... */
    uint64_t root_id;
    tenlode_attr_layout attr_layout;
    bool is_sweeping; /* the caller goes by rising ids, so what it has passed need not be kept */
    bool is_spoiled;  /* a change has failed half-way, so nothing more can be committed */
    bool is_refusal;  /* set with a TENLODE_ERR_UNSUPPORTED that no other store would mend */
} store;

/*
 * An object that exists, or did. `path` is absolute, and has no link but hard ones on the way.
 * Where the two disagree, because objects have come and gone, the path counts. An id that is not 0
 * tells which hard links lead to one object.
 */
typedef struct store_ref {
    uint64_t id;
    const char *path;
} store_ref;

/*
 * What a reference leads to. A store that reads one sets `id` (0 for none) or, if it leads into
 * another file, `file` and `path` or `id`. One that is written has the `path` of an object that
 * exists, with no link but hard ones on the way; or NULL for a reference that leads nowhere.
 */
typedef struct store_reference {
    uint64_t id;
    const char *path;
    const char *file;             /* or NULL */
    const char *attr;             /* or NULL */
    const tenlode_region *region; /* or NULL */
} store_reference;

/* A tensor or an attribute, apart from its elements. The axes of `type` are not in `shape`. */
typedef struct store_value {
    const tenlode_type *type;
    uint32_t rank;
    bool is_null;
    bool is_external; /* contiguous, in files of its own */
    uint64_t count;   /* count * type->size does not overflow */
    tenlode_layout layout;
    uint32_t filter_count;
    const tenlode_filter *filters; /* in the order of encoding, with their parameters settled */
    uint64_t type_id;              /* when reading: the committed type that it shares, or 0 */
    const char *type_path;         /* when writing: likewise, or NULL; `type` is that one's */
    const char *member_name;       /* of a tensor in an archive, or NULL; a copy passes it on */
    uint64_t member_number;        /* likewise its place there */
    const char *flat_name;         /* likewise its exact name in ADIOS2, such as U for /U */
    const uint64_t *local_rows;    /* likewise the rows of each block, if it is a local array */
    uint64_t local_blocks;
    bool is_char;       /* likewise that ADIOS2 holds this int8 as `char` */
    bool has_max_shape; /* otherwise it cannot grow past `shape` */
    uint64_t shape[TENLODE_MAX_RANK];
    uint64_t chunk[TENLODE_MAX_RANK];     /* if chunked */
    uint64_t max_shape[TENLODE_MAX_RANK]; /* if it has one; an axis may be TENLODE_UNLIMITED */
} store_value;

static inline uint64_t value_max_extent(const store_value *value, uint32_t axis)
{
    return value->has_max_shape ? value->max_shape[axis] : value->shape[axis];
}

/* Whether the first axis can grow. */
static inline bool value_takes_rows(const store_value *value)
{
    return value->rank && value_max_extent(value, 0) > value->shape[0];
}

typedef struct store_object {
    tenlode_kind kind;
    bool is_shared; /* more than one hard link leads here */
    uint8_t order;  /* TENLODE_ORDER_LINKS, TENLODE_ORDER_ATTRS */
    uint64_t attr_count;
    store_value value; /* of a tensor or an attribute; a committed type has only `type` */
} store_object;

/*
 * A new tensor. A chunked one has its chunk shape and filters settled, and a store without chunks
 * ignores them. TENLODE_LAYOUT_AUTO leaves the choice of compact or contiguous to the store.
 */
typedef struct store_definition {
    store_value value;
    const void *fill;  /* one stored element, or NULL for zeros and empty strings */
    const char *codec; /* or NULL */
    bool must_be_new;
    uint8_t order; /* TENLODE_ORDER_... */
    tenlode_fill_time fill_time;
    const tenlode_mapping *mappings; /* of a virtual tensor */
    uint64_t mapping_count;
} store_definition;

/* The tiles that a value is stored in, each of them dense: its chunks, or else all of it. */
typedef struct store_tiling {
    bool is_encoded; /* a tile is decoded whole for any part of it */
    bool is_column_major;
    bool has_costly_reads; /* however small they are */
    uint64_t extent[TENLODE_MAX_RANK];
} store_tiling;

/* One chunk, as it is stored. */
typedef struct store_chunk {
    const uint64_t *offset; /* of its first element in the tensor */
    uint32_t skip_mask;     /* a bit for each filter that was not applied */
    uint64_t size;
    const void *bytes;
} store_chunk;

/* Any status but TENLODE_OK ends the calls. */
typedef tenlode_status store_chunk_visitor(void *context, const store_chunk *chunk,
                                           tenlode_error *err);

/* Receives `rank` ranges of step 1, within the shape. Any status but TENLODE_OK ends the calls. */
typedef tenlode_status store_box_visitor(void *context, const tenlode_range *box,
                                         tenlode_error *err);

/*
 * A slice is NULL for everything, or `rank` ranges within the shape, each with a step of 1 or more.
 * It is never empty, except that an MPI writer passes its empty share. An operation that a store
 * lacks is NULL. One that returns TENLODE_ERR_UNSUPPORTED has changed nothing.
 */
struct store_ops {
    /* Releases the handle, and abandons what was not committed. Clones go before their origin. */
    void (*close)(store *s);
    /* A handle on the same file for another thread. It may be called while `s` is in use. */
    tenlode_status (*clone)(store *s, store **out, tenlode_error *err);

    /*
     * The link `name` of a group, with strings lent until the next call. If there is none, or this
     * is no group, *found is false: that is no error.
     */
    tenlode_status (*lookup)(store *s, store_ref group, const char *name, size_t name_size,
                             store_link *link, bool *found, tenlode_error *err);
    /* Adds the next links of a group: see listing.h. Any clone may be asked for the next batch. */
    tenlode_status (*list)(store *s, store_ref group, store_listing *listing, tenlode_error *err);
    /* Adds the names of all attributes of an object, at once. */
    tenlode_status (*list_attrs)(store *s, store_ref object, store_listing *listing,
                                 tenlode_error *err);

    /*
     * These two make an object or an attribute *current*, and lend its description until the next
     * call of anything but those that follow, up to the changes. A missing attribute gives NULL,
     * and no error. Asking for the same object again is cheap, and so is asking for each of its
     * attributes in turn.
     */
    tenlode_status (*select)(store *s, store_ref object, const store_object **out,
                             tenlode_error *err);
    tenlode_status (*select_attr)(store *s, store_ref object, const char *name,
                                  const store_object **out, tenlode_error *err);

    /* Delivers stored elements of the current value, which has at least one. */
    tenlode_status (*read)(store *s, const tenlode_range *slice, store_sink *sink,
                           tenlode_error *err);
    /*
     * The *twins* of the current tensor, which stays current, differ from it in their elements
     * alone. This puts those of `ids` in `dst`, one after another, and tells how many. It stops,
     * with no error, at the first that is no twin or cannot be read. A store that has it needs no
     * paths.
     */
    size_t (*read_twins)(store *s, store_ids ids, void *dst);
    /* Lends, until the next call, the string behind a handle from the last read() or fill(). */
    tenlode_status (*text)(store *s, const void *handle, tenlode_text *text, tenlode_error *err);
    /* Likewise the stored items of a sequence, of `item_size` bytes each. They may be handles. */
    tenlode_status (*sequence)(store *s, const void *handle, uint32_t item_size,
                               tenlode_sequence *items, tenlode_error *err);
    /* Likewise what a reference of that type leads to. That object need not exist. */
    tenlode_status (*reference)(store *s, const void *handle, const tenlode_type *type,
                                store_reference *reference, tenlode_error *err);
    /* Visits the parts of the current value that have storage. NULL: all of it always has. */
    tenlode_status (*boxes)(store *s, store_box_visitor *visit, void *context, tenlode_error *err);
    /* Corrects `tiling`, which comes as the current value's description suggests. */
    tenlode_status (*tiling)(store *s, store_tiling *tiling, tenlode_error *err);
    /* Lends the current value's fill, one stored element; NULL if that is all zero bytes. */
    tenlode_status (*fill)(store *s, const void **element, tenlode_error *err);
    /* Visits the stored chunks of the current value, which is chunked, whatever its filters. */
    tenlode_status (*chunks)(store *s, store_chunk_visitor *visit, void *context,
                             tenlode_error *err);
    /*
     * Sets the fields from `has_fill` on, for the current tensor; what they point to is lent until
     * the next call. It leaves `stored_bytes`, which can be dear, alone unless it should `measure`.
     */
    tenlode_status (*storage)(store *s, bool measure, tenlode_storage *storage, tenlode_error *err);
    /* Sets `hard_links`, `comment` (lent likewise) and `link_count`, for the current object. */
    tenlode_status (*details)(store *s, tenlode_object *object, tenlode_error *err);
    /* Appends the bytes that stand before an HDF5 file's own. */
    tenlode_status (*user_block)(store *s, buffer *bytes, tenlode_error *err);

    /*
     * Changes. A path is absolute, with no empty or "." part, and may lead through soft links but
     * never into another file. Elements are dense and have the stored type. Those that make an
     * object also make the groups above it.
     */

    /* Replaces anything but a group. `elements` is all of them, or NULL for the fill value. */
    tenlode_status (*define)(store *s, const char *path, const store_definition *definition,
                             const void *elements, tenlode_error *err);
    /* `type` is the tensor's own, in the form for writing: see type.h. */
    tenlode_status (*write)(store *s, const char *path, const tenlode_type *type,
                            const tenlode_range *slice, const void *elements, tenlode_error *err);
    /* Puts a chunk in place as it is, whatever the tensor's filters. */
    tenlode_status (*write_chunk)(store *s, const char *path, const store_chunk *chunk,
                                  tenlode_error *err);
    /*
     * `shape` is within the maximum. What is cut off reads as the fill value if it comes back.
     * Without TENLODE_HAS_RESIZE, it only has more rows.
     */
    tenlode_status (*resize)(store *s, const char *path, const uint64_t *shape, tenlode_error *err);
    /* Sets or replaces. A failure keeps the old value. */
    tenlode_status (*set_attr)(store *s, const char *path, const char *name,
                               const store_value *value, const void *elements, tenlode_error *err);
    /* A group that exists is fine, and stays as it is. `order` is TENLODE_ORDER_... */
    tenlode_status (*make_group)(store *s, const char *path, uint32_t order, tenlode_error *err);
    tenlode_status (*make_type)(store *s, const char *path, const tenlode_type *type,
                                tenlode_error *err);
    /* `path` must be free. A hard link names its object by the path in link->target. */
    tenlode_status (*make_link)(store *s, const char *path, const store_link *link,
                                tenlode_error *err);
    /* Renames a link of any kind; its object keeps its id. `to` is free, and not below `from`. */
    tenlode_status (*move)(store *s, const char *from, const char *to, tenlode_error *err);
    /* An empty one removes it. */
    tenlode_status (*set_comment)(store *s, const char *path, const char *comment,
                                  tenlode_error *err);
    tenlode_status (*remove)(store *s, const char *path, tenlode_error *err);
    tenlode_status (*remove_attr)(store *s, const char *path, const char *name, tenlode_error *err);
    /*
     * Leaves the file whole. While it `is_staged` that is all: the caller syncs and publishes it.
     * Otherwise the change is atomic, and durable unless TENLODE_OPEN_NO_SYNC is set.
     * `is_last` promises that only close() follows.
     */
    tenlode_status (*commit)(store *s, bool is_staged, bool is_last, tenlode_error *err);

    /* As the public calls of these names. NULL in a store without steps. */
    tenlode_status (*step_begin)(store *s, double timeout, tenlode_step_state *state,
                                 tenlode_error *err);
    tenlode_status (*step_end)(store *s, tenlode_error *err);
    tenlode_status (*step_count)(store *s, uint64_t *count, tenlode_error *err);
    tenlode_status (*step_seek)(store *s, uint64_t index, tenlode_error *err);
    /* Only a reader has these two. `first` is below `last`. */
    tenlode_status (*step_join)(store *s, uint64_t first, uint64_t last, tenlode_error *err);
    tenlode_status (*step_continues)(store *s, int32_t *continues, tenlode_error *err);
};

/* What to open. The request and all that it points to outlive the store. */
typedef struct store_request {
    const char *name;
    const char *folder; /* the real path of the folder that holds it; NULL for an image */
    tenlode_mode mode;  /* never TENLODE_UPDATE_OR_CREATE */
    /*
     * The caller's descriptor, open and locked; for a new file, an empty one that has no name yet.
     * It is -1 for ADIOS2 and with MPI, where the store opens `name` itself, and for an HDF5 file
     * in memory or behind callbacks.
     */
    int fd;
    struct pager *pager;          /* all I/O of an HDF5 file goes through it, except with MPI */
    bool is_staged;               /* `fd` has no name yet, so nothing in it needs protecting */
    tenlode_open_options options; /* with `format`, `threads`, `size` and all defaults settled */
} store_request;

typedef tenlode_status store_opener(const store_request *request, store **out, tenlode_error *err);

#endif
