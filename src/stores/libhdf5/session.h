/* The state of one open file, and how calls into libhdf5 are checked and cleaned up. */
#ifndef TENLODE_STORES_LIBHDF5_SESSION_H
#define TENLODE_STORES_LIBHDF5_SESSION_H

#include "base/error.h"
#include "base/host.h"
#include "base/staged_file.h"
#include "stores/hdf5/format/packer.h"
#include "stores/libhdf5/driver.h"
#include "stores/libhdf5/mpi_shelf.h"
#include "stores/store.h"

/* The two trees differ only in the sizes of handles, and the offsets that follow from those. */
typedef struct h5_type {
    hid_t id;
    const tenlode_type *stored; /* laid out as in a file with 8-byte addresses */
    const tenlode_type *held;   /* as libhdf5 lays `id` out in memory */
} h5_type;

/* An open object or attribute. Ids that are not open are 0. */
typedef struct h5_object {
    hid_t id;
    H5I_type_t id_type;
    hid_t creation; /* a tensor's properties, or the store's on loan; see h5_need_creation() */
    h5_type type;
    uint64_t hard_links;
    uint64_t linked_address; /* if `path` is known to end in a hard link, else 0 */
    uint8_t order;           /* see h5_order_of() */
    bool knows_order;
    bool is_described;
    uint64_t described_at; /* the store's `changes` */
    uint64_t used_at;
    buffer path;
    arena memory;
    store_object about;
} h5_object;

/* A tensor that is being written. */
typedef struct h5_target {
    hid_t tensor;
    hid_t memory_type;
    const store_value *value;
    hid_t creation; /* as the tensor has them; only a chunked one needs them */
    bool is_new;    /* it has no chunks yet */
} h5_target;

/* Tensors that are appended to in turn keep their chunk caches, up to this many. */
#define H5_OPEN_OBJECTS 16
#define H5_CHUNK_CACHE_BYTES ((size_t)4 << 20)

/* Loops release theirs as they go. */
#define H5_MOST_TEMPORARIES 64

typedef struct h5_store {
    store base;
    const store_request *request;
    driver_files files;
    buffer main_name;
    bool is_parallel;
    bool is_unpublished; /* with MPI: a new file, under the temporary `main_name` */
    staged_file staged;  /* that file, on rank 0 */
    bool has_joined;     /* see mpi_member.c */
    bool watches_finalizing;
    int finalizing_key;
    int64_t communicator; /* our own, as a Fortran handle */
    int rank;
    int ranks;
    uint64_t arguments; /* see h5_mpi_note() */
    bool has_agreed;    /* the write under way ends alike on all ranks, with no more message */
    buffer pending;     /* see mpi_pending.h */
    h5_shelf shelf;
    buffer zeros;
    hid_t plain_type_id; /* see mpi_define.c */
    tenlode_type plain_type;
    hid_t plain_space;
    uint32_t plain_rank;
    uint64_t plain_shape[TENLODE_MAX_RANK];
    bool has_made_link;

    hid_t sentinel;  /* tells us when the host closes libhdf5 */
    bool is_cut_off; /* it has: our ids are gone, and the same numbers may be the host's now */

    hid_t driver;
    hid_t file_access;
    hid_t file;
    hid_t object_access; /* follows no external link */
    hid_t transfer;
    hid_t tensor_creation;
    bool met_external_link;

    h5_object objects[H5_OPEN_OBJECTS];
    h5_object attr;
    h5_object *current;
    uint64_t uses;

    uint64_t changes;
    uint64_t committed_changes;
    bool is_changing; /* the operation under way can no longer fail without a trace */
    bool has_freed;   /* space in the file may hold old bytes */

    arena lent; /* behind the handles of the last read */
    bool lent_ran_out;
    arena details;     /* behind the last description of storage or comment */
    arena scratch;     /* until the operation ends */
    buffer references; /* likewise: the H5R_ref_t that it has made */
    packer encoded_type;
    buffer held_elements;
    buffer elements;
    buffer link_text;

    hid_t temporaries[H5_MOST_TEMPORARIES];
    size_t temporary_count;
} h5_store;

/* Turns the failure of the libhdf5 call just made into an error; never TENLODE_OK. */
tenlode_status h5_explain(h5_store *s, tenlode_error *err);

static inline tenlode_status h5_failure(h5_store *s, tenlode_error *err)
{
    const tenlode_status status = h5_explain(s, err);
    return status == TENLODE_OK ? TENLODE_ERR_CORRUPT : status;
}

/* Returns from the calling function, which has `s` and `err`, if `call` is negative. */
#define H5_TRY(call)                                                                               \
    do {                                                                                           \
        if ((call) < 0)                                                                            \
            return h5_failure(s, err);                                                             \
    } while (0)

/* Declares an id that is closed when the operation ends, or by h5_release(). */
#define H5_TEMPORARY(name, call)                                                                   \
    const hid_t name = h5_temporary(s, call);                                                      \
    H5_TRY(name)

hid_t h5_temporary(h5_store *s, hid_t id);

/* Closes the temporaries made since there were `count`. */
void h5_release(h5_store *s, size_t count);

/* Closes an id unless it is 0 or negative, and makes it 0. */
herr_t h5_close_id(hid_t *id);

/* From here on, a failure of the operation ends the transaction. */
static inline void h5_begin_change(h5_store *s)
{
    s->is_changing = true;
    s->changes++;
}

/* The first thing to do with a new store. */
TENLODE_NODISCARD tenlode_status h5_watch_library(h5_store *s, tenlode_error *err);

/* Whether an operation may begin. */
TENLODE_NODISCARD tenlode_status h5_check_store(const h5_store *s, tenlode_error *err);

/* Every use of libhdf5 lies between these two, which lock it if it is not thread-safe. */
void h5_lock(void);
void h5_unlock(void);

/* Runs a statement with libhdf5 locked and silent, then puts the program's own handler back. */
#define H5_QUIETLY(statement)                                                                      \
    do {                                                                                           \
        WITH_PLAIN_ARITHMETIC;                                                                     \
        h5_lock();                                                                                 \
        H5E_BEGIN_TRY                                                                              \
        {                                                                                          \
            statement;                                                                             \
        }                                                                                          \
        H5E_END_TRY                                                                                \
        h5_unlock();                                                                               \
    } while (0)

/*
 * Makes sure of a tensor's `creation`. That of a virtual one lasts only until the operation ends:
 * libhdf5 crashes if it finds one open when the program exits.
 */
TENLODE_NODISCARD tenlode_status h5_need_creation(h5_store *s, h5_object *tensor,
                                                  tenlode_error *err);
void h5_drop_creation(const h5_store *s, h5_object *object);

/* Ends an operation that gave `status`, and gives what the caller should hear. */
tenlode_status h5_finish(h5_store *s, tenlode_status status, tenlode_error *err);

#endif
