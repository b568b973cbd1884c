#include <sched.h>
#include <stdlib.h>

#include "api/externals.h"
#include "api/node.h"
#include "base/error.h"

/* Views of different threads must not share a cache line. */
#define VIEW_BYTES 192

static tenlode_status add_view(tenlode_file *file, uint32_t index, tenlode_error *err)
{
    view *added = calloc(1, VIEW_BYTES);
    if (!added)
        return error_memory(err);
    const tenlode_status status = file->store->ops->clone(file->store, &added->store, err);
    view *none = NULL;
    if (status == TENLODE_OK && atomic_compare_exchange_strong(&file->views[index], &none, added))
        return TENLODE_OK;
    if (status == TENLODE_OK)
        added->store->ops->close(added->store);
    free(added);
    return status;
}

static inline tenlode_status take(tenlode_file *file, view **out, tenlode_error *err)
{
    /* A thread returns to the view it had last, whose caches hold what it is reading. */
    static _Thread_local uint32_t favourite;

    if (!file->has_clones) {
        if (!file->store)
            return error_set(err, file->breakage.status, "%s", file->breakage.message);
        pthread_mutex_lock(&file->store_lock);
        *out = &file->first_view;
        return TENLODE_OK;
    }
    for (uint32_t index = favourite, next = 0;; index = next++ % PARALLEL_MAX_THREADS) {
        view *v = atomic_load_explicit(&file->views[index], memory_order_acquire);
        if (!v && next > 0) {
            TRY(add_view(file, index, err));
            v = atomic_load(&file->views[index]);
        }
        if (v && !atomic_exchange_explicit(&v->is_taken, true, memory_order_acquire)) {
            favourite = index;
            *out = v;
            return TENLODE_OK;
        }
        if (next > PARALLEL_MAX_THREADS)
            sched_yield();
    }
}

static _Thread_local view_loan *innermost_loan;

void view_lend(view_loan *loan, tenlode_file *file, view *v)
{
    *loan = (view_loan){file, v, v->path, false, innermost_loan};
    v->path = (buffer){0};
    innermost_loan = loan;
    file->loan_count++;
}

void view_reclaim(view_loan *loan)
{
    loan->file->loan_count--;
    innermost_loan = loan->outer;
    buffer_free(&loan->view->path);
    loan->view->path = loan->path;
}

static inline view_loan *loan_of(tenlode_file *file)
{
    view_loan *loan =
        atomic_load_explicit(&file->loan_count, memory_order_relaxed) ? innermost_loan : NULL;
    while (loan && loan->file != file)
        loan = loan->outer;
    return loan;
}

tenlode_status view_take(tenlode_file *file, view **out, tenlode_error *err)
{
    view_loan *loan = loan_of(file);
    if (loan && !loan->is_used) {
        loan->is_used = true;
        *out = loan->view;
        return TENLODE_OK;
    }
    if (file->external)
        TRY(external_pin(file, err));
    const tenlode_status status = take(file, out, err);
    if (status != TENLODE_OK && file->external)
        external_unpin(file);
    return status;
}

void view_return(tenlode_file *file, view *v)
{
    view_loan *loan = loan_of(file);
    if (loan && loan->view == v) {
        loan->is_used = false;
        return;
    }
    if (file->has_clones)
        atomic_store_explicit(&v->is_taken, false, memory_order_release);
    else
        pthread_mutex_unlock(&file->store_lock);
    if (file->external)
        external_unpin(file);
}
