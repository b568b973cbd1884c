/* The commit protocol. docs/commit-protocol.md says why each step is where it is. */
#include "base/bytes.h"
#include "base/checked.h"
#include "base/error.h"
#include "stores/hdf5/pager/recovery.h"
#include "stores/hdf5/pager/state.h"

/* Bytes are compared in blocks, and a record passes over fewer than this many that are equal. */
#define COMPARED_BLOCK 32
#define BRIDGED_GAP 1024

/* Up to this size, the new bytes are kept from the time when the log is made. */
#define MOST_KEPT_OVERWRITES ((size_t)1 << 20)

/* More than this is not left past the end of the data while the file stays open. */
#define LARGEST_TAIL (6 * TAIL_MOST_KEPT)

typedef struct commit {
    pager *p;
    undo_log log;
    uint64_t written; /* of the log */
    bool has_begun;
    bool has_all_overwrites;
} commit;

static tenlode_status write_pending(commit *c, tenlode_error *err)
{
    pager *p = c->p;
    TRY(tail_write_log(&p->tail, c->log.start + c->written, &p->pending_log, err));
    c->written += p->pending_log.size;
    p->pending_log.size = 0;
    return TENLODE_OK;
}

static void begin(commit *c)
{
    if (!c->has_begun)
        tail_begin_commit(&c->p->tail, &c->log);
    c->has_begun = true;
}

static tenlode_status add_record(commit *c, uint64_t offset, const uint8_t *old, size_t size,
                                 tenlode_error *err)
{
    pager *p = c->p;
    begin(c);
    TRY(log_add_record(&c->log, &p->pending_log, offset, old, size, err));
    if (p->pending_log.size < LOG_RUN_SIZE)
        return TENLODE_OK;
    if (!c->written)
        tail_place_log(&p->tail, &c->log, p->size, 0, false);
    return write_pending(c, err);
}

static tenlode_status add_overwrite(commit *c, uint64_t offset, const uint8_t *old,
                                    const uint8_t *new, size_t size, tenlode_error *err)
{
    buffer *kept = &c->p->overwrites;
    const uint64_t head[] = {offset, size};

    c->log.new_hash = log_hash(c->log.new_hash, new, size);
    c->has_all_overwrites = c->has_all_overwrites && kept->size + size <= MOST_KEPT_OVERWRITES;
    if (c->has_all_overwrites &&
        !(buffer_append(kept, head, sizeof head) && buffer_append(kept, new, size)))
        return error_memory(err);
    return add_record(c, offset, old, size, err);
}

static bool block_differs(const uint8_t *old, const uint8_t *new, size_t at, size_t size)
{
    return size - at >= COMPARED_BLOCK ? memcmp(old + at, new + at, COMPARED_BLOCK) != 0
                                       : memcmp(old + at, new + at, size - at) != 0;
}

static tenlode_status read_committed(pager *p, uint64_t offset, uint8_t *dst, size_t size,
                                     tenlode_error *err)
{
    const medium *m = &p->options.medium;

    if (p->tail.beacon.commits > 1)
        return recent_pages_read(&p->recent, m, p->committed, offset, dst, size, err);
    return glimpses_copy(&p->first, p->committed, offset, dst, size)
               ? TENLODE_OK
               : medium_read(m, offset, dst, size, err);
}

static tenlode_status log_run(void *context, uint64_t offset, size_t size, tenlode_error *err)
{
    commit *c = context;
    pager *p = c->p;
    uint8_t *old = buffer_reuse(&p->old_run, size), *new = buffer_reuse(&p->new_run, size);

    if (!old || !new)
        return error_memory(err);
    TRY(read_committed(p, offset, old, size, err));
    if (spill_is_open(&p->spill)) {
        TRY(pager_read(p, offset, new, size, err));
    } else if (patches_match(&p->held, offset, old, size)) {
        return TENLODE_OK;
    } else {
        if (size < PATCH_PAGE_SIZE || !patches_cover(&p->held, offset, size))
            memcpy(new, old, size);
        patches_apply(&p->held, offset, new, size);
    }
    recent_pages_update(&p->recent, offset, new, size);
    for (size_t at = 0; at < size; at += COMPARED_BLOCK) {
        if (!block_differs(old, new, at, size))
            continue;
        const size_t start = at;
        for (size_t next = at + COMPARED_BLOCK; next < size && next - at <= BRIDGED_GAP;
             next += COMPARED_BLOCK)
            at = block_differs(old, new, next, size) ? next : at;
        const size_t end = (size_t)min_u64(at + COMPARED_BLOCK, size);
        TRY(add_overwrite(c, offset + start, old + start, new + start, end - start, err));
    }
    return TENLODE_OK;
}

static tenlode_status overwrite_run(void *context, uint64_t offset, size_t size, tenlode_error *err)
{
    pager *p = ((commit *)context)->p;
    uint8_t *new = buffer_reuse(&p->new_run, size);
    if (!new)
        return error_memory(err);
    TRY(pager_read(p, offset, new, size, err));
    return medium_write(&p->options.medium, offset, new, size, err);
}

typedef struct run_filter {
    commit *commit;
    run_visitor *visit;
} run_filter;

/* Leaves out the fence, and what lies past the new end. */
static tenlode_status filter_run(void *context, uint64_t offset, size_t size, tenlode_error *err)
{
    const run_filter *filter = context;
    const pager *p = filter->commit->p;
    const uint64_t end = min_u64(offset + size, p->size), gate = p->fence.offset;

    if (offset < min_u64(end, gate))
        TRY(filter->visit(filter->commit, offset, (size_t)(min_u64(end, gate) - offset), err));
    offset = max_u64(offset, gate + 1);
    return offset < end ? filter->visit(filter->commit, offset, (size_t)(end - offset), err)
                        : TENLODE_OK;
}

/* A recovery has no need of what is cut off, which is still there then; a reader has. */
static tenlode_status log_cut_bytes(commit *c, tenlode_error *err)
{
    pager *p = c->p;
    begin(c);
    c->log.is_partial = p->committed - p->size > TAIL_MOST_KEPT || !tail_has_readers(&p->tail);
    for (uint64_t at = p->size; !c->log.is_partial && at < p->committed; at += LOG_RUN_SIZE) {
        const size_t size = (size_t)min_u64(LOG_RUN_SIZE, p->committed - at);
        if (!buffer_reuse(&p->old_run, size))
            return error_memory(err);
        TRY(medium_read(&p->options.medium, at, p->old_run.bytes, size, err));
        TRY(add_record(c, at, p->old_run.bytes, size, err));
    }
    return TENLODE_OK;
}

/* Everything that leaves the committed state as it is. If no byte differs, it has not begun. */
static tenlode_status write_log(commit *c, tenlode_error *err)
{
    pager *p = c->p;
    const bool expects_more = p->plan == PAGER_GOES_ON && p->tail.beacon.commits > 0;

    if (!p->fence.offset)
        TRY(fence_find(&p->options.medium, p->committed, &p->fence, err));
    p->pending_log.size = p->overwrites.size = 0;
    TRY(changes_visit(p, filter_run, &(run_filter){c, log_run}, err));
    if (p->size < p->committed)
        TRY(log_cut_bytes(c, err));
    if (!c->has_begun)
        return TENLODE_OK;
    if (!c->written)
        tail_place_log(&p->tail, &c->log, p->size, c->log.length + LOG_TRAILER_SIZE, expects_more);
    TRY(log_add_trailer(&c->log, &p->pending_log, err));
    return write_pending(c, err);
}

static tenlode_status overwrite(commit *c, tenlode_error *err)
{
    pager *p = c->p;
    uint64_t head[2];

    if (!c->has_all_overwrites)
        return changes_visit(p, filter_run, &(run_filter){c, overwrite_run}, err);
    for (size_t at = 0; at < p->overwrites.size; at += sizeof head + (size_t)head[1]) {
        memcpy(head, p->overwrites.bytes + at, sizeof head);
        TRY(hot_pages_write(&p->hot, &p->options.medium, head[0],
                            p->overwrites.bytes + at + sizeof head, (size_t)head[1], err));
    }
    return TENLODE_OK;
}

static tenlode_status sync_behind_fence(const pager *p, tenlode_error *err)
{
    if (!p->options.sync)
        return TENLODE_OK;
    TRY(fence_set(&p->options.medium, &p->fence, FENCE_READY, err));
    return medium_sync(&p->options.medium, err);
}

static tenlode_status move_fence(pager *p, fence_state state, tenlode_error *err)
{
    const uint8_t byte = fence_byte(&p->fence, state);
    return hot_pages_write(&p->hot, &p->options.medium, p->fence.offset, &byte, 1, err);
}

static tenlode_status apply(commit *c, tenlode_error *err)
{
    pager *p = c->p;
    if (!p->options.sync)
        hot_pages_begin(&p->hot, &p->tail);
    TRY(move_fence(p, FENCE_UP, err));
    TRY(overwrite(c, err));
    TRY(sync_behind_fence(p, err));
    return move_fence(p, FENCE_DOWN, err);
}

/* The fence may be in any state. If this fails too, the log stays for the next writer. */
static tenlode_status undo(commit *c, bool has_overwritten, tenlode_status status,
                           tenlode_error *err)
{
    pager *p = c->p;
    const medium *m = &p->options.medium;
    fence raised = p->fence;

    raised.state = FENCE_UP;
    p->is_fenced = (has_overwritten && fence_set(m, &raised, FENCE_UP, NULL) != TENLODE_OK) ||
                   recovery_finish(m, &raised, has_overwritten ? &c->log : NULL, p->options.sync,
                                   NULL) != TENLODE_OK;
    return !p->is_fenced ? status
                         : error_wrap(err, status,
                                      "the commit failed and could not be undone; "
                                      "run `tenlode recover` on the file");
}

static tenlode_status commit_logged(commit *c, tenlode_error *err)
{
    TRY(write_log(c, err));
    if (!c->has_begun)
        return TENLODE_OK;
    tenlode_status status = sync_behind_fence(c->p, err);
    if (status != TENLODE_OK)
        return undo(c, false, status, err);
    status = apply(c, err);
    return status == TENLODE_OK ? status : undo(c, true, status, err);
}

/* The file is new, or what it held is as it was. */
static tenlode_status commit_additions(pager *p, bool must_sync, tenlode_error *err)
{
    TRY(tail_cut(&p->tail, p->size, err));
    return must_sync && p->options.sync ? medium_sync(&p->options.medium, err) : TENLODE_OK;
}

static tenlode_status commit_changes(pager *p, tenlode_error *err)
{
    TRY(changes_flush(p, err));
    if (!p->committed)
        return commit_additions(p, p->options.medium.io != NULL, err);
    TRY(tail_make_room(&p->tail, p->size, err));
    if (!pager_has_changes(p))
        return TENLODE_OK;

    commit c = {
        .p = p, .log = {.old_size = p->committed, .new_size = p->size}, .has_all_overwrites = true};
    const tenlode_status status = commit_logged(&c, err);
    if (status != TENLODE_OK || p->size < p->committed)
        recent_pages_free(&p->recent);
    if (c.has_begun && !p->is_fenced)
        tail_end_commit(&p->tail, p->plan == PAGER_CLOSES);
    TRY(status);
    return c.has_begun || p->size == p->committed ? TENLODE_OK : commit_additions(p, true, err);
}

tenlode_status pager_commit(pager *p, tenlode_error *err)
{
    TRY(pager_status(p, err));
    if (p->plan == PAGER_HANDS_OVER)
        return TENLODE_OK;
    const tenlode_status status = commit_changes(p, err);
    glimpses_free(&p->first);
    TRY(pager_note(p, status, err));
    changes_forget(p, p->size);
    p->tail.data_end = max_u64(p->tail.data_end, p->size);
    space_wipe_cut_list(p);

    /* The commit stands. A tail that cannot be cut off is dead weight until the file is closed. */
    if (p->tail.file_end - p->size > LARGEST_TAIL)
        (void)!tail_cut(&p->tail, p->size, NULL);
    return TENLODE_OK;
}
