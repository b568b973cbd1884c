#include "stores/hdf5/pager/snapshot.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/error.h"
#include "stores/hdf5/pager/beacon.h"
#include "stores/hdf5/pager/interrupted.h"
#include "stores/hdf5/pager/patches.h"

#define PIN_RENEWAL UINT64_C(1000000)

/* For a writer that is in the middle of a step, and for one that is seen to be writing a log. */
#define PATIENCE PIN_LEASE
#define PATIENCE_WHILE_IT_GROWS (30 * PIN_LEASE)

#define MOST_ATTEMPTS 100

struct snapshot {
    const medium *medium;
    uint64_t memory_cap;
    bool is_live;
    bool has_given_up;
    fence fence;
    interrupted undone;

    pthread_mutex_t lock; /* guards the rest */
    uint64_t pin;
    uint64_t session; /* or the file's stamp, which names the next one */
    uint64_t shown;   /* the commit of that session which it shows, unless it `is_behind` */
    uint64_t known;   /* the last one whose log is in `old` */
    bool is_behind;
    const char *why_stale;
    patches old;
    buffer logs, ends, scratch;
};

tenlode_status snapshot_open(const medium *m, bool is_live, uint64_t memory_cap, snapshot **out,
                             tenlode_error *err)
{
    snapshot *s = *out = calloc(1, sizeof *s);
    if (!s)
        return error_memory(err);
    s->medium = m;
    s->is_live = is_live;
    s->memory_cap = memory_cap;
    pthread_mutex_init(&s->lock, NULL);
    return TENLODE_OK;
}

/* The pin goes with the descriptor, which a forked process may share. */
void snapshot_close(snapshot *s)
{
    if (!s)
        return;
    interrupted_free(&s->undone);
    patches_free(&s->old);
    buffer_free(&s->logs);
    buffer_free(&s->ends);
    buffer_free(&s->scratch);
    pthread_mutex_destroy(&s->lock);
    free(s);
}

static void set_pin(snapshot *s, uint64_t time)
{
    pin_move(s->medium->fd, s->pin, time);
    s->pin = time;
}

static tenlode_status go_stale(snapshot *s, const char *why, tenlode_error *err)
{
    s->why_stale = s->why_stale ? s->why_stale : why;
    set_pin(s, 0);
    return error_set(err, TENLODE_ERR_STALE, "the commit that was being read is gone: %s",
                     s->why_stale);
}

#define OVERTAKEN "a writer has changed the file since"
#define TOO_MUCH "a writer has overwritten more of it than update_memory holds"

static void begin_session(snapshot *s, uint64_t stamp)
{
    s->is_behind |= s->known > s->shown;
    s->session = stamp;
    s->shown = s->known = 0;
}

/* Whether nothing unknown lies between us and the session that `b` shows, or the file's stamp. */
static bool keeps_track(snapshot *s, beacon b)
{
    const uint64_t stamp = b.is_lit ? b.session : stamp_read(s->medium->fd);
    if (stamp == s->session)
        return b.is_lit ? b.commits + 1 >= s->known : s->known == 0;
    if (interrupted_is_used(&s->undone) || !stamp_follows(stamp, s->session, s->known))
        return false;
    begin_session(s, stamp);
    return true;
}

static tenlode_status keep_record(void *context, const log_record *record, tenlode_error *err)
{
    snapshot *s = context;
    TRY(patches_put_missing(&s->old, record->offset, record->bytes, record->size, err));
    return patches_memory(&s->old) > s->memory_cap ? go_stale(s, TOO_MUCH, err) : TENLODE_OK;
}

static tenlode_status not_now(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_CORRUPT, "the logs are being written or moved");
}

/* Lists where the logs that are not known yet end, the newest first, and finds where they start. */
static tenlode_status list_logs(snapshot *s, uint64_t *start, tenlode_error *err)
{
    undo_log log;

    s->ends.size = 0;
    TRY(medium_size(s->medium, start, err));
    TRY(log_find(s->medium, *start, &log, err));
    if (log.version == 1 || log.session != s->session || log.number < s->known)
        return not_now(err);
    for (uint64_t number = log.number; number > s->known; number--) {
        if (s->ends.size)
            TRY(log_find(s->medium, *start, &log, err));
        if (log.number != number || log.session != s->session)
            return not_now(err);
        if (log.first_number > s->known + 1 || interrupted_is_used(&s->undone))
            return go_stale(s, OVERTAKEN, err);
        if (!buffer_append(&s->ends, start, sizeof *start))
            return error_memory(err);
        *start = log.start;
    }
    return TENLODE_OK;
}

/* TENLODE_ERR_CORRUPT is for logs that the writer may be at work on. */
static tenlode_status absorb_logs(snapshot *s, tenlode_error *err)
{
    uint64_t start = 0;
    TRY(list_logs(s, &start, err));
    const uint64_t *ends = (const uint64_t *)s->ends.bytes;

    for (size_t i = s->ends.size / sizeof *ends; i-- > 0; start = ends[i]) {
        const uint64_t size = ends[i] - start;
        if (size > s->memory_cap)
            return go_stale(s, TOO_MUCH, err);
        const medium copy = {.fd = -1, .image = buffer_reuse(&s->logs, size), .size = size};
        undo_log log;
        if (!copy.image)
            return error_memory(err);
        TRY(medium_read(s->medium, start, s->logs.bytes, (size_t)size, err));
        TRY(log_find(&copy, size, &log, err));
        TRY(log_visit(&copy, &log, &s->scratch, NULL, NULL, err));
        if (log.session != s->session || log.number != s->known + 1)
            return not_now(err);
        if (log.is_partial)
            return go_stale(s, "a writer has cut the file shorter", err);
        TRY(log_visit(&copy, &log, &s->scratch, keep_record, s, err));
        s->known++;
    }
    return TENLODE_OK;
}

/* A writer that was killed has left its logs, or else nothing can be told. */
static tenlode_status absorb_orphans(snapshot *s, tenlode_error *err)
{
    const uint64_t stamp = stamp_read(s->medium->fd);
    TRY(absorb_logs(s, err));
    if (beacon_read(s->medium->fd).is_lit || stamp_read(s->medium->fd) != stamp ||
        interrupted_is_used(&s->undone))
        return not_now(err);
    begin_session(s, stamp);
    return TENLODE_OK;
}

static tenlode_status follow_beacon(snapshot *s, beacon b, tenlode_error *err)
{
    if (!keeps_track(s, b))
        return b.is_lit ? go_stale(s, OVERTAKEN, err) : absorb_orphans(s, err);
    if (b.is_lit ? s->known > b.commits : s->known == 0)
        return TENLODE_OK;
    const tenlode_status status = absorb_logs(s, err);
    if (status != TENLODE_OK && status != TENLODE_ERR_CORRUPT && status != TENLODE_ERR_UNSUPPORTED)
        return status;
    /* A commit that is under way overwrites nothing until its log is whole. */
    const bool is_known = s->known > b.commits ||
                          (s->known == b.commits &&
                           (status == TENLODE_OK || beacon_equal(b, beacon_read(s->medium->fd))));
    return is_known ? TENLODE_OK : not_now(err);
}

/* Makes sure that `old` has all that was overwritten up to the moment of the call. */
static tenlode_status catch_up(snapshot *s, tenlode_error *err)
{
    if (s->why_stale)
        return go_stale(s, NULL, err);
    uint64_t stamp = 0, still_since = 0;
    for (const uint64_t start = monotonic_nanoseconds();;) {
        const beacon b = beacon_read(s->medium->fd);
        const tenlode_status status = follow_beacon(s, b, err);
        if (status == TENLODE_OK && start - s->pin > PIN_RENEWAL)
            set_pin(s, start);
        if (status != TENLODE_ERR_CORRUPT && status != TENLODE_ERR_UNSUPPORTED)
            return status;
        if (!b.is_lit && !beacon_read(s->medium->fd).is_lit && !keeps_track(s, b))
            return go_stale(s, OVERTAKEN, err);
        const uint64_t waited = pause_since(start), earlier = stamp;
        stamp = stamp_read(s->medium->fd);
        still_since = stamp == earlier ? still_since : waited;
        if (waited - still_since > PATIENCE || waited > PATIENCE_WHILE_IT_GROWS)
            return go_stale(s, OVERTAKEN, err);
    }
}

/* What a commit has cut off is in its log. */
static tenlode_status read_what_is_left(const snapshot *s, uint64_t offset, uint8_t *dst,
                                        size_t size, tenlode_error *err)
{
    tenlode_status status = medium_read(s->medium, offset, dst, size, err);
    for (size_t left = size; status == TENLODE_ERR_CORRUPT && left;) {
        uint64_t end = 0;
        TRY(medium_size(s->medium, &end, err));
        left = end > offset ? (size_t)min_u64(left, end - offset) : 0;
        memset(dst + left, 0, size - left);
        status = medium_read(s->medium, offset, dst, left, err);
    }
    return status;
}

tenlode_status snapshot_read(snapshot *s, uint64_t offset, uint8_t *dst, size_t size,
                             tenlode_error *err)
{
    const bool is_guarded = s->is_live && !s->has_given_up;
    tenlode_status status = is_guarded ? read_what_is_left(s, offset, dst, size, err)
                                       : medium_read(s->medium, offset, dst, size, err);
    if (status == TENLODE_OK)
        status = interrupted_apply(&s->undone, s->medium, offset, dst, size, err);
    if (is_guarded) {
        tenlode_error why;
        pthread_mutex_lock(&s->lock);
        const tenlode_status verdict = catch_up(s, &why);
        patches_apply(&s->old, offset, dst, size);
        pthread_mutex_unlock(&s->lock);
        TRY(error_deliver(err, verdict, &why));
    }
    fence_set_in(&s->fence, FENCE_DOWN, offset, dst, size);
    return status;
}

/* A writer that began to shorten the file before our pin was set makes no allowance for us. */
static beacon announce(snapshot *s)
{
    const uint64_t start = monotonic_nanoseconds();
    set_pin(s, start);
    const beacon first = beacon_read(s->medium->fd);
    beacon b = first;
    while (b.is_busy && beacon_equal(b, first) && pause_since(start) < PATIENCE)
        b = beacon_read(s->medium->fd);
    return b;
}

/* A fence that a writer raises from here on is that of a commit which catch_up() deals with. */
static tenlode_status take_once(snapshot *s, uint64_t *size, tenlode_error *err)
{
    const int fd = s->medium->fd;
    const beacon b = s->is_live ? announce(s) : (beacon){0};

    s->session = b.is_lit ? b.session : stamp_read(fd);
    s->shown = s->known = b.commits;
    s->is_behind = s->has_given_up = false;
    s->why_stale = NULL;
    patches_clear(&s->old);
    interrupted_free(&s->undone);
    TRY(medium_size(s->medium, size, err));
    TRY(fence_find(s->medium, *size, &s->fence, err));
    if (s->fence.state == FENCE_DOWN || (s->is_live && (b.is_lit || beacon_read(fd).is_lit)))
        return TENLODE_OK;
    return interrupted_load(&s->undone, s->medium, &s->fence, size, err);
}

/* Between our looks, another process may have begun to write the file, or to recover it. */
static tenlode_status take_beside_writers(snapshot *s, uint64_t *size, tenlode_error *err)
{
    const int fd = s->medium->fd;
    tenlode_error why;

    for (int attempt = 1;; attempt++) {
        const beacon b = beacon_read(fd);
        const uint64_t stamp = stamp_read(fd);
        const tenlode_status status = take_once(s, size, err);
        if (attempt == MOST_ATTEMPTS || catch_up(s, &why) != TENLODE_ERR_STALE ||
            (beacon_equal(b, beacon_read(fd)) && stamp == stamp_read(fd)))
            return status;
    }
}

tenlode_status snapshot_take(snapshot *s, uint64_t *size, fence *f, tenlode_error *err)
{
    const tenlode_status status =
        s->is_live ? take_beside_writers(s, size, err) : take_once(s, size, err);

    if (status != TENLODE_OK)
        s->why_stale = "a newer one could not be read";
    *f = s->fence;
    return status;
}

void snapshot_give_up(snapshot *s)
{
    s->has_given_up |= s->is_live && !beacon_read(s->medium->fd).is_lit;
}

tenlode_refresh_state snapshot_wait(snapshot *s, double timeout)
{
    if (!s->is_live)
        return TENLODE_NO_WRITER;
    for (const uint64_t start = monotonic_nanoseconds();; (void)pause_since(start)) {
        const uint64_t now = monotonic_nanoseconds();
        const beacon b = beacon_read(s->medium->fd);
        if (s->why_stale || !keeps_track(s, b) || s->is_behind || b.commits > s->shown)
            return TENLODE_REFRESHED;
        set_pin(s, now);
        if (!b.is_lit && !s->has_given_up)
            return TENLODE_NO_WRITER;
        if ((double)(now - start) >= timeout * 1e9)
            return TENLODE_UNCHANGED;
    }
}
