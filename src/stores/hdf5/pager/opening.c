/* Opening, closing, and what is abandoned. */
#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "stores/hdf5/pager/recovery.h"
#include "stores/hdf5/pager/state.h"

static bool is_writer(const pager *p)
{
    return p->options.mode == PAGER_UPDATE || p->options.mode == PAGER_CREATE;
}

static tenlode_status recover(pager *p, uint64_t *size, tenlode_error *err)
{
    const medium *m = &p->options.medium;
    undo_log log;
    bool needs_log = false;

    TRY(recovery_judge(m, *size, &p->fence, &log, &needs_log, err));
    TRY(recovery_finish(m, &p->fence, needs_log ? &log : NULL, p->options.sync, err));
    p->has_rolled_back = needs_log;
    if (needs_log)
        *size = log.old_size;
    return needs_log ? medium_cut(m, *size, err) : TENLODE_OK;
}

static tenlode_status open_writer(pager *p, tenlode_error *err)
{
    const medium *m = &p->options.medium;
    uint64_t size = 0;

    if (p->options.mode == PAGER_UPDATE) {
        bool has_log = false;
        TRY(medium_size(m, &size, err));
        TRY(fence_find(m, size, &p->fence, err));
        if (p->fence.state != FENCE_DOWN)
            TRY(recover(p, &size, err));
        else if (p->options.sync)
            TRY(log_is_present(m, size, &has_log, err));
        /* A writer may have died before its lowered fence was on disk. Then the log is needed. */
        if (has_log)
            TRY(medium_sync(m, err));
    }
    tail_open(&p->tail, m, size);
    changes_forget(p, size);
    if (size && m->fd >= 0) {
        glimpses_start(&p->first);
        (void)pager_glimpse(p, pager_base(p), HDF5_SIGNATURE_SIZE);
    }
    return TENLODE_OK;
}

static tenlode_status open_reader(pager *p, tenlode_error *err)
{
    const medium *m = &p->options.medium;
    const bool is_live = p->options.mode == PAGER_READ_LIVE;

    p->is_detached = true;
    if (!is_live) {
        TRY(medium_size(m, &p->size, err));
        TRY(fence_find(m, p->size, &p->fence, err));
        p->tail.data_end = p->size;
        if (p->fence.state == FENCE_DOWN)
            return TENLODE_OK;
    }
    TRY(snapshot_open(m, is_live, p->options.memory_cap, &p->snapshot, err));
    return pager_advance(p, err);
}

tenlode_status pager_open(const pager_options *options, pager **out, tenlode_error *err)
{
    pager *p = calloc(1, sizeof *p);

    *out = NULL;
    if (!p)
        return error_memory(err);
    p->options = *options;
    const tenlode_status status = is_writer(p) ? open_writer(p, err) : open_reader(p, err);
    if (status == TENLODE_OK)
        *out = p;
    else
        pager_close(p);
    return status;
}

void pager_close(pager *p)
{
    if (!p)
        return;
    hot_pages_free(&p->hot);
    if (p->tail.medium) {
        const bool has_fenced = p->tail.beacon.commits > 0;
        if (!p->committed && p->options.medium.io)
            (void)!tail_cut(&p->tail, 0, NULL);
        tail_close(&p->tail, p->is_fenced ? 0 : p->committed);
        /* The sooner the lowered fence is on disk, the fewer power cuts leave a need to recover. */
        if (has_fenced && p->options.sync)
            medium_write_back(&p->options.medium);
    }
    snapshot_close(p->snapshot);
    spill_close(&p->spill);
    patches_free(&p->loose);
    patches_free(&p->held);
    glimpses_free(&p->first);
    recent_pages_free(&p->recent);
    free_space_free(&p->space);
    buffer *const buffers[] = {&p->window,         &p->old_run,    &p->new_run,
                               &p->pending_log,    &p->overwrites, &p->preview.bytes,
                               &p->changed_glimpse};
    for (size_t i = 0; i < sizeof buffers / sizeof(buffer *); i++)
        buffer_free(buffers[i]);
    free(p);
}

bool pager_has_rolled_back(const pager *p)
{
    return p->has_rolled_back;
}

uint64_t pager_base(const pager *p)
{
    return p->fence.offset - min_u64(p->fence.offset, HDF5_SIGNATURE_SIZE);
}

void pager_set_end(pager *p, uint64_t end, bool is_certain)
{
    p->size = end;
    if (!is_certain)
        return;
    p->tail.data_end = end;
    p->tail.has_leftover = true;
    changes_forget(p, end);
}

uint64_t pager_size(const pager *p)
{
    return p->size;
}

void pager_resize(pager *p, uint64_t size)
{
    p->size = size;
}

bool pager_reads_are_dear(const pager *p)
{
    return p->options.medium.io != NULL;
}

void pager_read_ahead(const pager *p, uint64_t offset, uint64_t size)
{
    const medium *m = &p->options.medium;
    if (m->fd >= 0 && offset < p->size)
        io_read_ahead(m->fd, m->offset + offset, min_u64(size, p->size - offset));
}

void pager_expect(pager *p, pager_plan plan)
{
    p->plan = plan;
}

void pager_detach(pager *p)
{
    p->is_detached = true;
}

tenlode_status pager_roll_back(pager *p, tenlode_error *err)
{
    if (p->is_fenced)
        return pager_status(p, err);
    const bool has_failed = p->failure.status != TENLODE_OK;
    changes_forget(p, p->committed);
    free_space_free(&p->space);
    p->list = LIST_UNREAD;
    p->taken_list_end = 0;
    p->plan = PAGER_GOES_ON;
    p->failure.status = TENLODE_OK;
    p->is_detached = false;
    if (has_failed || (p->tail.data_end > p->committed && !p->tail.first_kept))
        TRY(pager_note(p, tail_cut(&p->tail, p->committed, err), err));
    return p->committed && !p->fence.offset
               ? fence_find(&p->options.medium, p->committed, &p->fence, err)
               : TENLODE_OK;
}

void pager_note_foreign_writer(pager *p)
{
    if (p->snapshot)
        snapshot_give_up(p->snapshot);
}

tenlode_refresh_state pager_wait(pager *p, double timeout)
{
    return p->snapshot ? snapshot_wait(p->snapshot, timeout) : TENLODE_NO_WRITER;
}

tenlode_status pager_advance(pager *p, tenlode_error *err)
{
    patches_clear(&p->held);
    p->failure.status = TENLODE_OK;
    TRY(snapshot_take(p->snapshot, &p->size, &p->fence, err));
    p->tail.data_end = p->size;
    return TENLODE_OK;
}
