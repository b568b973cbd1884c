/* An open file: its store, and the views through which threads reach it. */
#ifndef TENLODE_API_FILE_H
#define TENLODE_API_FILE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"
#include "base/parallel.h"
#include "base/staged_file.h"
#include "stores/store.h"

/* A store handle and scratch memory, which one call has to itself. */
typedef struct view {
    store *store;
    buffer path;
    atomic_bool is_taken;
    bool refuses_hand_over; /* what only libhdf5 can read is then an error */
} view;

typedef struct hand_over_count {
    const char *reason;
    uint64_t count;
} hand_over_count;

#define MOST_HAND_OVER_REASONS 64

struct tenlode_file {
    store_request request;
    tenlode_mode mode; /* as asked for; `request` has what the store is told */
    tenlode_backend backend;
    store *store; /* NULL only when a hand-over has failed */
    tenlode_node root;
    uint64_t given_size; /* of the options, before it was settled */
    bool has_clones;
    bool has_old_nodes; /* it was refreshed, so the id in a node may be out of date */
    bool is_new;        /* `staged` owns the descriptor */
    bool would_update;  /* it is new only because there was no file, or an empty one */
    staged_file staged;
    bool is_broken;
    tenlode_error breakage;
    bool has_stepped;
    buffer changed_path; /* scratch memory of a writer */
    buffer encoded;
    struct last_write *last_write; /* or NULL */
    buffer defined_path;           /* of a tensor that is as `last_write` says, or empty */

    view first_view;
    atomic_uint loan_count;
    _Atomic(view *) views[PARALLEL_MAX_THREADS];
    pthread_mutex_t store_lock; /* held for the only view, or while `fallback` is in use */
    store *fallback;            /* libhdf5, for the values that the direct reader leaves to it */

    tenlode_file *owner;       /* the file whose external link led here, or this one */
    struct external *external; /* NULL unless it has another owner */

    pthread_mutex_t lock; /* guards the rest */
    arena memory;
    map long_paths;
    map externals;     /* by their real paths */
    map virtual_plans; /* by the paths of their tensors */
    struct virtual_plan *last_virtual_plan;
    struct external *last_external;
    struct external *awake_externals;
    struct id_index *ids;
    hand_over_count hand_overs[MOST_HAND_OVER_REASONS];
    uint32_t hand_over_reasons;
};

TENLODE_NODISCARD tenlode_status view_take(tenlode_file *file, view **out, tenlode_error *err);
void view_return(tenlode_file *file, view *v);

/* Between these two, a view that this thread holds is what its own view_take() gives. */
typedef struct view_loan {
    tenlode_file *file;
    view *view;
    buffer path; /* the lender's */
    bool is_used;
    struct view_loan *outer;
} view_loan;
void view_lend(view_loan *loan, tenlode_file *file, view *v);
void view_reclaim(view_loan *loan);

#endif
