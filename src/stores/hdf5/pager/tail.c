#include "stores/hdf5/pager/tail.h"

#include "base/bytes.h"
#include "base/checked.h"
#include "base/clock.h"
#include "base/error.h"

/* The gap is a hole. While data grows into it the file keeps its size, which makes syncs cheap. */
#define SMALLEST_GAP ((uint64_t)32 << 10)
#define LARGEST_GAP ((uint64_t)8 << 20)

static void forget_logs(tail *t, uint64_t end)
{
    t->file_end = t->log_start = end;
    t->first_kept = 0;
    t->has_leftover = false;
    t->layout++;
}

void tail_open(tail *t, const medium *m, uint64_t size)
{
    *t = (tail){
        .medium = m, .data_end = size, .beacon = {.is_lit = true, .session = stamp_read(m->fd)}};
    forget_logs(t, size);
    beacon_show(m->fd, &t->beacon);
}

bool tail_has_readers(const tail *t)
{
    return pin_exists(t->medium->fd, t->oldest_pin, UINT64_MAX);
}

static bool are_logs_needed(const tail *t)
{
    return t->first_kept && pin_exists(t->medium->fd, t->oldest_pin, t->last_commit);
}

static void wait_for_readers(tail *t)
{
    const uint64_t start = monotonic_nanoseconds();
    for (uint64_t now = start; t->first_kept; now = start + pause_since(start)) {
        const uint64_t oldest = max_u64(t->oldest_pin, now - min_u64(now, PIN_LEASE));
        if (!pin_exists(t->medium->fd, oldest, t->last_commit))
            break;
    }
    t->first_kept = 0;
}

static uint64_t gap_for(uint64_t size)
{
    return min_u64(max_u64(size / 4, SMALLEST_GAP), LARGEST_GAP);
}

static tenlode_status copy_logs(tail *t, uint64_t to, uint8_t *run, tenlode_error *err)
{
    const uint64_t size = t->file_end - t->kept_start, old_end = t->file_end;

    /* The first run is the short one, so that the last has the whole trailer. */
    t->file_end = to + size;
    for (uint64_t done = 0, part; done < size; done += part) {
        part = (size - done - 1) % LOG_RUN_SIZE + 1;
        TRY(medium_read(t->medium, t->kept_start + done, run, (size_t)part, err));
        if (done + part == size)
            store_le(run + part - LOG_END_FROM_END, t->file_end, 8);
        TRY(medium_write(t->medium, to + done, run, (size_t)part, err));
    }
    memset(run, 0, LOG_RUN_SIZE);
    for (uint64_t at = t->log_start; at < old_end; at += LOG_RUN_SIZE)
        TRY(medium_write(t->medium, at, run, (size_t)min_u64(LOG_RUN_SIZE, old_end - at), err));
    t->kept_start = t->log_start = to;
    return TENLODE_OK;
}

/* The more there is to move, the further it goes, so that moving costs less than the data does. */
static tenlode_status move_logs(tail *t, uint64_t end, tenlode_error *err)
{
    const uint64_t gap = gap_for(end) + 2 * (t->file_end - t->kept_start);
    buffer run = {0};
    const tenlode_status status =
        buffer_reuse(&run, LOG_RUN_SIZE)
            ? copy_logs(t, max_u64(end + gap, t->file_end), run.bytes, err)
            : error_memory(err);
    buffer_free(&run);
    return status;
}

tenlode_status tail_make_room(tail *t, uint64_t end, tenlode_error *err)
{
    if (!t->has_leftover && (t->log_start == t->file_end || end <= t->log_start))
        return TENLODE_OK;
    t->is_touched = true;
    if (are_logs_needed(t))
        return move_logs(t, end, err);
    const uint64_t kept = t->has_leftover ? t->data_end : t->log_start;
    TRY(medium_cut(t->medium, kept, err));
    forget_logs(t, kept);
    return TENLODE_OK;
}

tenlode_status tail_write_data(tail *t, uint64_t offset, const void *src, size_t size,
                               tenlode_error *err)
{
    TRY(tail_make_room(t, offset + size, err));
    t->is_touched = true;
    if (offset + size > t->file_end)
        forget_logs(t, offset + size);
    TRY(medium_write(t->medium, offset, src, size, err));
    t->data_end = max_u64(t->data_end, offset + size);
    return TENLODE_OK;
}

void tail_begin_commit(tail *t, undo_log *log)
{
    if (t->first_kept && t->file_end - t->kept_start > TAIL_MOST_KEPT) {
        wait_for_readers(t);
        t->oldest_pin = t->last_commit - min_u64(t->last_commit, PIN_LEASE);
    }
    t->beacon.is_busy = log->new_size < log->old_size;
    if (t->beacon.is_busy)
        beacon_show(t->medium->fd, &t->beacon);
    if (!are_logs_needed(t))
        t->first_kept = 0;
    log->session = t->beacon.session;
    log->number = t->beacon.commits + 1;
    log->first_number = t->first_kept ? t->first_kept : log->number;
}

void tail_end_commit(tail *t, bool is_last)
{
    t->beacon.is_busy = is_last;
    t->beacon.commits++;
    beacon_show(t->medium->fd, &t->beacon);
    t->last_commit = monotonic_nanoseconds();
}

void tail_place_log(tail *t, undo_log *log, uint64_t size, uint64_t length, bool leaves_gap)
{
    const uint64_t lowest = max_u64(size, t->data_end);
    const bool has_logs = t->log_start < t->file_end;

    if (t->first_kept) {
        log->start = t->file_end;
        return;
    }
    if (length && has_logs && t->file_end >= lowest + length)
        log->start = t->file_end - length;
    else
        log->start = max_u64(t->file_end, lowest + (leaves_gap ? gap_for(size) : 0));
    t->log_start = has_logs ? min_u64(t->log_start, log->start) : log->start;
    t->file_end = max_u64(t->file_end, log->start);
    t->kept_start = log->start;
    t->first_kept = log->number;
}

tenlode_status tail_write_log(tail *t, uint64_t offset, const buffer *bytes, tenlode_error *err)
{
    t->is_touched = true;
    t->file_end = max_u64(t->file_end, offset + bytes->size);
    return medium_write(t->medium, offset, bytes->bytes, bytes->size, err);
}

tenlode_status tail_cut(tail *t, uint64_t size, tenlode_error *err)
{
    if (t->file_end == size && !t->has_leftover)
        return TENLODE_OK;
    wait_for_readers(t);
    t->is_touched = true;
    if (t->file_end < size)
        TRY(tail_write_data(t, size - 1, "", 1, err));
    else
        TRY(medium_cut(t->medium, size, err));
    t->data_end = min_u64(t->data_end, size);
    forget_logs(t, size);
    return TENLODE_OK;
}

void tail_close(tail *t, uint64_t size)
{
    if (size && t->is_touched) {
        if (!t->beacon.is_busy) {
            t->beacon.is_busy = true;
            beacon_show(t->medium->fd, &t->beacon);
        }
        /* Bytes past the end that cannot be cut off are left to the next writer. */
        if (tail_cut(t, size, NULL) == TENLODE_OK && pin_exists(t->medium->fd, 0, UINT64_MAX))
            stamp_leave(t->medium->fd, &t->beacon, size);
    }
    beacon_put_out(t->medium->fd);
}
