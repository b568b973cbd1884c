/* The open transaction: where a write waits, and how a read sees it. */
#include "base/checked.h"
#include "base/error.h"
#include "stores/hdf5/pager/state.h"

/* It stays in the L2 cache on its way to the kernel. */
#define WINDOW_BYTES ((size_t)256 << 10)

/* From this size on, a system call costs less than a copy: into the window, and into patches. */
#define UNBUFFERED_BYTES ((size_t)64 << 10)
#define UNPATCHED_BYTES ((size_t)8 << 10)

#define MOST_LOOSE ((uint64_t)4 << 20)

/* The disk is set to work after each of these, so that the sync has little left to do. */
#define WRITE_BACK_BYTES ((size_t)8 << 20)

static uint64_t window_end(const pager *p)
{
    return p->window_start + p->window.size;
}

static tenlode_status read_stored(pager *p, uint64_t offset, uint8_t *dst, size_t size,
                                  tenlode_error *err)
{
    const uint64_t end = p->tail.data_end;
    const size_t stored = offset < end ? (size_t)min_u64(size, end - offset) : 0;

    memset(dst + stored, 0, size - stored);
    if (p->first.count && glimpses_copy(&p->first, p->committed, offset, dst, stored))
        return TENLODE_OK;
    return p->snapshot ? snapshot_read(p->snapshot, offset, dst, stored, err)
                       : medium_read(&p->options.medium, offset, dst, stored, err);
}

const uint8_t *pager_glimpse(pager *p, uint64_t offset, uint64_t size)
{
    if (!p->first.uses_left || spill_is_open(&p->spill))
        return NULL;
    const uint8_t *bytes = glimpses_take(&p->first, &p->options.medium, p->committed, offset, size);
    if (!bytes || patches_match(&p->held, offset, bytes, (size_t)size))
        return bytes;
    uint8_t *changed = buffer_reuse(&p->changed_glimpse, size);
    if (changed) {
        memcpy(changed, bytes, (size_t)size);
        patches_apply(&p->held, offset, changed, (size_t)size);
    }
    return changed;
}

tenlode_status pager_read(pager *p, uint64_t offset, void *dst, size_t size, tenlode_error *err)
{
    uint8_t *bytes = dst;
    const uint64_t from = max_u64(offset, p->window_start),
                   to = min_u64(offset + size, window_end(p));

    if (size == 0)
        return TENLODE_OK;
    if (!patches_cover(&p->held, offset, size) && !patches_cover(&p->loose, offset, size) &&
        !(from == offset && to == offset + size)) {
        if (!spill_covers(&p->spill, offset, size))
            TRY(read_stored(p, offset, bytes, size, err));
        TRY(spill_apply(&p->spill, offset, bytes, size, err));
    }
    patches_apply(&p->loose, offset, bytes, size);
    if (from < to)
        memcpy(bytes + (from - offset), p->window.bytes + (from - p->window_start),
               (size_t)(to - from));
    patches_apply(&p->held, offset, bytes, size);
    return TENLODE_OK;
}

static tenlode_status write_through(pager *p, uint64_t offset, const uint8_t *src, size_t size,
                                    tenlode_error *err)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = (size_t)min_u64(size - done, WRITE_BACK_BYTES);
        TRY(tail_write_data(&p->tail, offset + done, src + done, part, err));
        p->unsynced += part;
        if (p->options.sync && p->unsynced >= WRITE_BACK_BYTES) {
            medium_write_back(&p->options.medium);
            p->unsynced = 0;
        }
    }
    return TENLODE_OK;
}

static tenlode_status read_run(pager *p, uint64_t offset, size_t size, tenlode_error *err)
{
    return buffer_reuse(&p->new_run, size) ? pager_read(p, offset, p->new_run.bytes, size, err)
                                           : error_memory(err);
}

static tenlode_status write_loose_run(void *context, uint64_t offset, size_t size,
                                      tenlode_error *err)
{
    pager *p = context;
    TRY(read_run(p, offset, size, err));
    return write_through(p, offset, p->new_run.bytes, size, err);
}

static tenlode_status flush_loose(pager *p, tenlode_error *err)
{
    TRY(patches_visit(&p->loose, LOG_RUN_SIZE, write_loose_run, p, err));
    patches_clear(&p->loose);
    return TENLODE_OK;
}

static tenlode_status flush_window(pager *p, tenlode_error *err)
{
    TRY(write_through(p, p->window_start, p->window.bytes, p->window.size, err));
    p->window_start += p->window.size;
    p->window.size = 0;
    return TENLODE_OK;
}

tenlode_status changes_flush(pager *p, tenlode_error *err)
{
    if (window_end(p) > p->size)
        p->window.size = (size_t)(p->size - min_u64(p->size, p->window_start));
    TRY(flush_window(p, err));
    return flush_loose(p, err);
}

static tenlode_status spill_run(void *context, uint64_t offset, size_t size, tenlode_error *err)
{
    pager *p = context;
    const uint64_t start = offset - offset % PATCH_PAGE_SIZE;
    const uint64_t end = ceil_div(offset + size, PATCH_PAGE_SIZE) * PATCH_PAGE_SIZE;

    TRY(read_run(p, start, (size_t)(min_u64(end, p->committed) - start), err));
    return spill_put(&p->spill, start, p->new_run.bytes, p->new_run.size, err);
}

static tenlode_status spill_held(pager *p, tenlode_error *err)
{
    tenlode_status status = TENLODE_OK;
    if (!spill_is_open(&p->spill))
        status = spill_open(&p->spill, p->options.folder, p->committed, err);
    if (status == TENLODE_OK)
        status = patches_visit(&p->held, LOG_RUN_SIZE, spill_run, p, err);
    TRY(error_wrap(err, status, "cannot set aside the changes past update_memory"));
    patches_clear(&p->held);
    return TENLODE_OK;
}

tenlode_status changes_visit(pager *p, run_visitor *visit, void *context, tenlode_error *err)
{
    if (!spill_is_open(&p->spill))
        return patches_visit(&p->held, LOG_RUN_SIZE, visit, context, err);
    TRY(spill_held(p, err));
    return spill_visit(&p->spill, LOG_RUN_SIZE, visit, context, err);
}

/* Once changes have to spill, they pass through memory that is already at hand. */
static uint64_t most_held(const pager *p)
{
    return spill_is_open(&p->spill) ? min_u64(p->options.memory_cap, MOST_LOOSE)
                                    : p->options.memory_cap;
}

static tenlode_status write_committed(pager *p, uint64_t offset, const uint8_t *src, size_t size,
                                      tenlode_error *err)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = (size_t)min_u64(size - done, UNBUFFERED_BYTES);
        bool is_same = false;
        TRY(preview_check(&p->preview, pager_reader(p), p->committed, offset + done, src + done,
                          part, &is_same, err));
        if (is_same)
            continue;
        if (patches_memory(&p->held) >= most_held(p))
            TRY(spill_held(p, err));
        TRY(patches_put(&p->held, offset + done, src + done, part, err));
    }
    return TENLODE_OK;
}

static tenlode_status write_before_window(pager *p, uint64_t offset, const uint8_t *src,
                                          size_t size, tenlode_error *err)
{
    const bool is_large = size >= UNPATCHED_BYTES;
    if (is_large ? patches_may_touch(&p->loose, offset, size)
                 : patches_memory(&p->loose) >= min_u64(MOST_LOOSE, p->options.memory_cap))
        TRY(flush_loose(p, err));
    return is_large ? write_through(p, offset, src, size, err)
                    : patches_put(&p->loose, offset, src, size, err);
}

/* Nothing past the window has been written in this transaction, so zeros may fill a short gap. */
static tenlode_status write_past_window(pager *p, uint64_t offset, const uint8_t *src, size_t size,
                                        tenlode_error *err)
{
    if (size >= UNBUFFERED_BYTES || offset - window_end(p) > UNPATCHED_BYTES ||
        offset + size - p->window_start > WINDOW_BYTES) {
        TRY(flush_window(p, err));
        p->window_start = offset;
    }
    if (size >= UNBUFFERED_BYTES) {
        p->window_start += size;
        return write_through(p, offset, src, size, err);
    }
    const size_t gap = (size_t)(offset - window_end(p));
    uint8_t *place = buffer_extend(&p->window, gap + size);
    if (!place)
        return error_memory(err);
    if (gap)
        memset(place, 0, gap);
    memcpy(place + gap, src, size);
    return TENLODE_OK;
}

static tenlode_status write_parts(pager *p, uint64_t offset, const uint8_t *src, size_t size,
                                  tenlode_error *err)
{
    for (size_t part; size; offset += part, src += part, size -= part) {
        if (offset >= window_end(p))
            return write_past_window(p, offset, src, size, err);
        if (offset >= p->window_start) {
            part = (size_t)min_u64(size, window_end(p) - offset);
            memcpy(p->window.bytes + (offset - p->window_start), src, part);
        } else if (offset >= p->committed) {
            part = (size_t)min_u64(size, p->window_start - offset);
            TRY(write_before_window(p, offset, src, part, err));
        } else {
            part = (size_t)min_u64(size, p->committed - offset);
            TRY(write_committed(p, offset, src, part, err));
        }
    }
    return TENLODE_OK;
}

tenlode_status pager_write(pager *p, uint64_t offset, const void *src, size_t size,
                           tenlode_error *err)
{
    if (p->is_detached) {
        TRY(pager_status(p, err));
        return error_set(err, TENLODE_ERR_ARGUMENT, "the file is open for reading only");
    }
    return pager_note(p, write_parts(p, offset, src, size, err), err);
}

void pager_write_anyway(pager *p, uint64_t offset, const void *src, size_t size, bool is_bulk)
{
    tenlode_error why;

    p->size = max_u64(p->size, offset + size);
    if (!p->is_detached && pager_write(p, offset, src, size, &why) == TENLODE_OK)
        return;
    if (!is_bulk || patches_memory(&p->held) + size <= p->options.memory_cap)
        (void)pager_note(p, patches_put(&p->held, offset, src, size, &why), &why);
}

uint64_t pager_blank_from(const pager *p)
{
    return max_u64(p->tail.data_end, window_end(p));
}

tenlode_status pager_zero(pager *p, uint64_t offset, uint64_t size, tenlode_error *err)
{
    static const uint8_t zeros[PATCH_PAGE_SIZE];
    const uint64_t end = min_u64(offset + size, pager_blank_from(p));

    for (; offset < end; offset += sizeof zeros)
        TRY(pager_write(p, offset, zeros, (size_t)min_u64(sizeof zeros, end - offset), err));
    return TENLODE_OK;
}

bool pager_has_changes(const pager *p)
{
    return p->size != p->committed || p->held.count || spill_is_open(&p->spill);
}

void changes_forget(pager *p, uint64_t size)
{
    spill_close(&p->spill);
    patches_clear(&p->loose);
    patches_clear(&p->held);
    preview_forget(&p->preview);
    p->size = p->committed = p->window_start = size;
    p->window.size = 0;
    p->unsynced = 0;
}

static tenlode_status read_for_others(void *context, uint64_t offset, void *dst, size_t size,
                                      tenlode_error *err)
{
    return pager_read(context, offset, dst, size, err);
}

io_reader pager_reader(pager *p)
{
    return (io_reader){read_for_others, p};
}

void pager_fail(pager *p, const tenlode_error *why)
{
    if (p->failure.status == TENLODE_OK)
        p->failure = *why;
    p->is_detached = true;
}

tenlode_status pager_status(const pager *p, tenlode_error *err)
{
    return error_deliver(err, p->failure.status, &p->failure);
}
