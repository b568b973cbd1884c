#include "stores/hdf5/pager/recovery.h"

#include "base/checked.h"
#include "base/error.h"

/* No file system has smaller holes. */
#define SECTOR 512

typedef struct replay {
    const medium *medium;
    const fence *fence;
    const undo_log *log;
    uint64_t hash;
} replay;

static tenlode_status hash_in_place(void *context, const log_record *record, tenlode_error *err)
{
    replay *r = context;
    if (record->offset >= r->log->new_size)
        return TENLODE_OK;
    TRY(medium_read(r->medium, record->offset, record->bytes, record->size, err));
    r->hash = log_hash(r->hash, record->bytes, record->size);
    return TENLODE_OK;
}

static tenlode_status check_log(const medium *m, uint64_t size, const fence *f, undo_log *log,
                                bool *is_complete, tenlode_error *err)
{
    TRY(log_find(m, size, log, err));
    if (log->end != size || log->old_size > log->start || log->old_size <= f->offset)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "the file is marked as in the middle of a commit, but its undo log does "
                         "not fit the file");

    const bool may_be_complete = f->state == FENCE_READY && log->version > 1;
    replay r = {m, f, log, 0};
    buffer scratch = {0};
    const tenlode_status status =
        log_visit(m, log, &scratch, may_be_complete ? hash_in_place : NULL, &r, err);
    buffer_free(&scratch);
    *is_complete = may_be_complete && r.hash == log->new_hash;
    return status;
}

tenlode_status recovery_judge(const medium *m, uint64_t size, const fence *f, undo_log *log,
                              bool *needs_log, tenlode_error *err)
{
    bool is_complete = false;
    const tenlode_status status = check_log(m, size, f, log, &is_complete, err);

    *needs_log = status == TENLODE_OK && !is_complete;
    /* The log had not reached the disk, or it has served and is gone. */
    return status == TENLODE_ERR_CORRUPT && f->state == FENCE_READY ? TENLODE_OK : status;
}

static bool is_still_hole(const medium *m, uint64_t offset, const uint8_t *old, size_t size)
{
    static const uint8_t zeros[SECTOR];
    return memcmp(old, zeros, size) == 0 && medium_is_hole(m, offset, size);
}

/* It passes over the holes that the commit left, since a full disk may be what stopped it. */
static tenlode_status put_back(void *context, const log_record *record, tenlode_error *err)
{
    const replay *r = context;
    const uint64_t offset = record->offset;
    size_t done = 0;

    fence_set_in(r->fence, r->fence->state, offset, record->bytes, record->size);
    for (size_t at = 0, part; at < record->size; at += part) {
        part = (size_t)min_u64(record->size - at, SECTOR - (offset + at) % SECTOR);
        if (!is_still_hole(r->medium, offset + at, record->bytes + at, part))
            continue;
        TRY(medium_write(r->medium, offset + done, record->bytes + done, at - done, err));
        done = at + part;
    }
    return medium_write(r->medium, offset + done, record->bytes + done, record->size - done, err);
}

tenlode_status recovery_finish(const medium *m, const fence *f, const undo_log *log, bool sync,
                               tenlode_error *err)
{
    /* What was judged may be in the system's cache alone. */
    if (sync)
        TRY(medium_sync(m, err));
    if (log) {
        buffer scratch = {0};
        const tenlode_status status =
            log_visit(m, log, &scratch, put_back, &(replay){m, f, log, 0}, err);
        buffer_free(&scratch);
        TRY(status);
        if (sync)
            TRY(medium_sync(m, err));
    }
    TRY(fence_set(m, f, FENCE_DOWN, err));
    return sync ? medium_sync(m, err) : TENLODE_OK;
}
