/* What the parts of the pager share. */
#ifndef TENLODE_STORES_HDF5_PAGER_STATE_H
#define TENLODE_STORES_HDF5_PAGER_STATE_H

#include "stores/hdf5/pager/free_space.h"
#include "stores/hdf5/pager/glimpses.h"
#include "stores/hdf5/pager/hot_pages.h"
#include "stores/hdf5/pager/pager.h"
#include "stores/hdf5/pager/preview.h"
#include "stores/hdf5/pager/recent_pages.h"
#include "stores/hdf5/pager/snapshot.h"
#include "stores/hdf5/pager/spill.h"
#include "stores/hdf5/pager/tail.h"

typedef enum list_state {
    LIST_UNREAD, /* the file may end in a list of free space */
    LIST_READ,   /* `space` has it all, and the file has none */
    LIST_WRITTEN /* the file ends in one, of `list_size` bytes, and `space` has it all */
} list_state;

struct pager {
    pager_options options;
    fence fence; /* its offset is 0 in a new file, until that is needed */
    uint64_t size;
    uint64_t committed; /* the bytes that may be overwritten only by a commit */
    pager_plan plan;
    bool is_detached;
    bool is_fenced; /* by a commit that could not be undone */
    bool has_rolled_back;
    snapshot *snapshot; /* of a reader that needs one */
    tail tail;          /* a reader has only its `data_end` */

    /* Changes, each of which is laid over the medium and those before it. */
    spill spill;           /* to committed bytes */
    patches loose;         /* small ones to new bytes before the window */
    uint64_t window_start; /* it only moves forward */
    buffer window;
    patches held; /* to committed bytes, and all once it is detached */
    preview preview;
    uint64_t unsynced;

    free_space space;
    list_state list;
    uint64_t list_size;
    uint64_t taken_list_end; /* of one that this transaction has wiped, or 0 */

    glimpses first;
    buffer changed_glimpse;
    recent_pages recent;
    hot_pages hot;
    buffer old_run, new_run, pending_log, overwrites;
    tenlode_error failure;
};

/* Gives `status`, and records it if it is a failure. */
static inline tenlode_status pager_note(pager *p, tenlode_status status, const tenlode_error *err)
{
    if (status != TENLODE_OK)
        pager_fail(p, err);
    return status;
}

/* Writes out the changes to new bytes. */
TENLODE_NODISCARD tenlode_status changes_flush(pager *p, tenlode_error *err);

/* Visits the changes to committed bytes, in runs of at most LOG_RUN_SIZE. */
TENLODE_NODISCARD tenlode_status changes_visit(pager *p, run_visitor *visit, void *context,
                                               tenlode_error *err);

/* Starts a transaction on `size` committed bytes. */
void changes_forget(pager *p, uint64_t size);

/* After a commit. If that has cut a list off, rather than wiped it, the file may grow over it
 * again. */
void space_wipe_cut_list(pager *p);

#endif
