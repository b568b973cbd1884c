#include "stores/hdf5/pager/transaction.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "stores/hdf5/pager/log.h"
#include "stores/hdf5/pager/undo.h"

/* A large write goes out in parts of this size, so that the disk works while we copy. */
#define WRITE_BACK_SIZE ((size_t)4 << 20)

void transaction_begin(transaction *t, uint64_t size, bool is_staged)
{
    t->size = size;
    t->disk_size = size;
    t->committed_size = is_staged ? 0 : size;
}

void transaction_fail(transaction *t, const tenlode_error *why)
{
    if (t->failure.status == TENLODE_OK)
        t->failure = *why;
    t->is_detached = true;
}

tenlode_status transaction_status(const transaction *t, tenlode_error *err)
{
    if (t->failure.status != TENLODE_OK)
        *err = t->failure;
    return t->failure.status;
}

static tenlode_status read_disk(const transaction *t, uint64_t offset, uint8_t *dst, size_t size,
                                tenlode_error *err)
{
    const size_t stored = offset < t->disk_size ? (size_t)min_u64(size, t->disk_size - offset) : 0;
    memset(dst + stored, 0, size - stored);
    return stored ? io_read(t->fd, t->base + offset, dst, stored, err) : TENLODE_OK;
}

static size_t rest_of_page(uint64_t offset, size_t most)
{
    return (size_t)min_u64(most, HELD_PAGE_SIZE - offset % HELD_PAGE_SIZE);
}

tenlode_status transaction_read(const transaction *t, uint64_t offset, void *dst, size_t size,
                                tenlode_error *err)
{
    uint8_t *next = dst;
    if (!held_any(&t->held))
        return read_disk(t, offset, next, size, err);

    while (size) {
        const uint8_t *page = held_in_memory(&t->held, offset / HELD_PAGE_SIZE);
        size_t part = rest_of_page(offset, size);
        if (page) {
            memcpy(next, page + offset % HELD_PAGE_SIZE, part);
        } else {
            const bool is_spilled = held_is_spilled(&t->held, offset / HELD_PAGE_SIZE);
            while (part < size && !held_in_memory(&t->held, (offset + part) / HELD_PAGE_SIZE) &&
                   held_is_spilled(&t->held, (offset + part) / HELD_PAGE_SIZE) == is_spilled)
                part += rest_of_page(offset + part, size - part);
            TRY(is_spilled ? io_read(t->held.spill.fd, offset, next, part, err)
                           : read_disk(t, offset, next, part, err));
        }
        offset += part;
        next += part;
        size -= part;
    }
    return TENLODE_OK;
}

static uint64_t protected_pages(const transaction *t)
{
    return ceil_div(t->committed_size, HELD_PAGE_SIZE);
}

/* Holds bytes that lie within one page. */
static tenlode_status hold(transaction *t, uint64_t offset, const uint8_t *src, size_t size,
                           bool is_bulk, tenlode_error *err)
{
    const uint64_t page = offset / HELD_PAGE_SIZE;
    const size_t within = offset % HELD_PAGE_SIZE;
    uint8_t *held = held_in_memory(&t->held, page);
    if (held) {
        memcpy(held + within, src, size);
        return TENLODE_OK;
    }

    const bool is_full = held_memory(&t->held) >= t->memory_cap;
    if (is_full && t->is_detached && is_bulk)
        return TENLODE_OK;
    uint8_t bytes[HELD_PAGE_SIZE];
    TRY(transaction_read(t, offset - within, bytes, sizeof bytes, err));
    if (memcmp(bytes + within, src, size) == 0)
        return TENLODE_OK;
    if (is_full && !t->is_detached) {
        const tenlode_status status = held_spill(&t->held, t->folder, protected_pages(t), err);
        TRY(error_wrap(err, status, "cannot set aside the changes past update_memory"));
    }
    memcpy(bytes + within, src, size);
    return held_add(&t->held, page, bytes, err);
}

/* The gap that a write past the end leaves reads as zeros, as read_disk() has it. */
static tenlode_status write_disk(transaction *t, uint64_t offset, const uint8_t *src, size_t size,
                                 tenlode_error *err)
{
    t->has_grown = true;
    TRY(io_write(t->fd, offset, src, size, err));
    t->disk_size = max_u64(t->disk_size, offset + size);
#ifdef SYNC_FILE_RANGE_WRITE
    /* Only a hint: the sync of the commit reports any failure. */
    if (t->sync && size >= WRITE_BACK_SIZE / 16)
        (void)sync_file_range(t->fd, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
#endif
    return TENLODE_OK;
}

void transaction_write(transaction *t, uint64_t offset, const void *src, size_t size, bool is_bulk)
{
    const uint8_t *next = src;
    t->size = max_u64(t->size, offset + size);
    while (size) {
        const bool was_detached = t->is_detached;
        const bool is_held = was_detached || offset / HELD_PAGE_SIZE < protected_pages(t);
        const size_t part =
            is_held ? rest_of_page(offset, size) : (size_t)min_u64(size, WRITE_BACK_SIZE);
        tenlode_error err;
        const tenlode_status status = is_held ? hold(t, offset, next, part, is_bulk, &err)
                                              : write_disk(t, offset, next, part, &err);
        if (status != TENLODE_OK) {
            transaction_fail(t, &err);
            if (!was_detached)
                continue; /* the same bytes again, into memory */
        }
        offset += part;
        next += part;
        size -= part;
    }
}

void transaction_clear(transaction *t, uint64_t offset, uint64_t size)
{
    static const uint8_t zeros[HELD_PAGE_SIZE];
    const uint64_t used = max_u64(t->disk_size, protected_pages(t) * HELD_PAGE_SIZE);
    for (const uint64_t end = min_u64(offset + size, used); offset < end; offset += sizeof zeros)
        transaction_write(t, offset, zeros, (size_t)min_u64(sizeof zeros, end - offset), true);
}

typedef struct commit {
    transaction *t;
    undo_fence fence;
    undo_log log;
    uint8_t *scratch; /* UNDO_RUN_SIZE bytes */
} commit;

static tenlode_status sync_if_wanted(const transaction *t, tenlode_error *err)
{
    return t->sync ? io_sync(t->fd, err) : TENLODE_OK;
}

static tenlode_status save_run(void *context, uint64_t offset, size_t size, tenlode_error *err)
{
    commit *c = context;
    return undo_log_save(&c->log, offset, (size_t)min_u64(size, c->t->committed_size - offset),
                         err);
}

static tenlode_status overwrite_run(void *context, uint64_t offset, size_t size, tenlode_error *err)
{
    commit *c = context;
    if (offset >= c->t->size)
        return TENLODE_OK;
    size = (size_t)min_u64(size, c->t->size - offset);
    TRY(transaction_read(c->t, offset, c->scratch, size, err));
    return undo_fence_overwrite(c->t->fd, &c->fence, offset, c->scratch, size, err);
}

/* Everything that leaves the committed state as it is. */
static tenlode_status prepare(commit *c, tenlode_error *err)
{
    transaction *t = c->t;
    if (!c->scratch)
        return error_memory(err);
    TRY(undo_fence_find(t->fd, t->committed_size, &c->fence, err));
    t->has_grown = true;
    TRY(held_visit(&t->held, UNDO_RUN_SIZE, save_run, c, err));
    TRY(undo_log_finish(&c->log, err));
    t->disk_size = c->log.start + c->log.written;
    return sync_if_wanted(t, err);
}

static tenlode_status apply(commit *c, tenlode_error *err)
{
    transaction *t = c->t;
    TRY(undo_fence_set(t->fd, &c->fence, true, err));
    TRY(sync_if_wanted(t, err));
    TRY(held_visit(&t->held, UNDO_RUN_SIZE, overwrite_run, c, err));
    TRY(sync_if_wanted(t, err));
    TRY(undo_fence_set(t->fd, &c->fence, false, err));
    return sync_if_wanted(t, err);
}

/* The fence may be up or down. Whatever else fails here, the log stays for the next writer. */
static tenlode_status roll_back(const commit *c, tenlode_status status, tenlode_error *err)
{
    tenlode_error ignored;
    bool rolled_back = false;
    c->t->has_grown = false;
    c->t->disk_size = c->t->committed_size;
    if (undo_fence_set(c->t->fd, &c->fence, true, &ignored) == TENLODE_OK &&
        undo_recover(c->t->fd, &rolled_back, &ignored) == TENLODE_OK)
        return status;
    return rolled_back ? status
                       : error_wrap(err, status,
                                    "the commit failed and could not be undone; "
                                    "run `tenlode recover` on the file");
}

static tenlode_status commit_held_pages(transaction *t, tenlode_error *err)
{
    commit c = {.t = t,
                .log = {.fd = t->fd,
                        .start = max_u64(t->size, t->disk_size),
                        .old_size = t->committed_size},
                .scratch = malloc(UNDO_RUN_SIZE)};
    tenlode_status status = prepare(&c, err);
    if (status == TENLODE_OK) {
        status = apply(&c, err);
        if (status != TENLODE_OK)
            status = roll_back(&c, status, err);
    }
    free(c.scratch);
    buffer_free(&c.log.pending);
    TRY(status);

    /* The commit stands. A log that cannot be cut off is dead weight until the next one. */
    tenlode_error ignored;
    if (io_truncate(t->fd, t->size, &ignored) == TENLODE_OK)
        t->disk_size = t->size;
    return TENLODE_OK;
}

/* The file is new, or what it held is as it was. */
static tenlode_status commit_additions(transaction *t, bool is_staged, tenlode_error *err)
{
    if (t->size != t->disk_size) {
        t->has_grown |= t->size > t->disk_size;
        TRY(io_truncate(t->fd, t->size, err));
        t->disk_size = t->size;
    }
    return t->has_grown && !is_staged ? sync_if_wanted(t, err) : TENLODE_OK;
}

tenlode_status transaction_commit(transaction *t, bool is_staged, tenlode_error *err)
{
    TRY(transaction_status(t, err));
    const tenlode_status status =
        held_any(&t->held) ? commit_held_pages(t, err) : commit_additions(t, is_staged, err);
    if (status != TENLODE_OK) {
        transaction_fail(t, err);
        return status;
    }
    held_free(&t->held);
    t->committed_size = t->disk_size;
    t->has_grown = false;
    return TENLODE_OK;
}

void transaction_end(transaction *t)
{
    /* If the bytes past the committed end cannot be cut off, they do no harm. */
    tenlode_error ignored;
    if (t->has_grown && t->committed_size &&
        io_truncate(t->fd, t->committed_size, &ignored) == TENLODE_OK)
        t->has_grown = false;
    held_free(&t->held);
}
