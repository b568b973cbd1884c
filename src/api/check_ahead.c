#include "api/check_ahead.h"

#include <stdlib.h>

#include "api/walk_part.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"

#define FEWEST_LINKS 32
#define MOST_LINKS_PER_TURN 256
#define TURNS_PER_THREAD 16

/* Work is counted in bytes. These limits keep progress in sight, and what is done in vain small. */
#define WORK_PER_ENTRY 256
#define MOST_WORK_PER_LINK ((uint64_t)4 << 20)
#define MOST_WORK_PER_TURN ((uint64_t)64 << 20)
#define FREE_WASTE 16384

typedef struct tally {
    tenlode_check_counts counts;
    uint64_t entries;
    uint64_t work;
} tally;

typedef struct share {
    const checker *checker;
    tenlode_file *file;
    tenlode_walk *walk;
    size_t count;
    size_t per_turn;
    bool *is_done;
    struct result {
        tally done;
        uint64_t wasted;
    } results[]; /* of each turn */
} share;

static void add_counts(tenlode_check_counts *sum, const tenlode_check_counts *more)
{
    sum->groups += more->groups;
    sum->tensors += more->tensors;
    sum->types += more->types;
    sum->links += more->links;
    sum->attributes += more->attributes;
}

/* Strings and records can be of any size, and so can the work of another filter or of a source. */
static bool spend_on(tally *t, const tenlode_info *info)
{
    const uint64_t size =
        dtype_is_number(info->dtype) ? tenlode_dtype_size(info->dtype) : WORK_PER_ENTRY;
    t->entries++;
    t->work += WORK_PER_ENTRY + min_u64(info->count, MOST_WORK_PER_LINK) * size;
    return t->work <= MOST_WORK_PER_LINK && info->layout != TENLODE_LAYOUT_VIRTUAL &&
           !(info->filters & TENLODE_FILTER_OTHER);
}

static bool settle(tally *t, const tenlode_entry *entry, tenlode_error *err)
{
    if (!spend_on(t, &entry->info) || (check_count_entry(&t->counts, entry) &&
                                       tenlode_verify(entry->node, NULL, err) != TENLODE_OK))
        return false;
    if (!entry_has_attrs(entry))
        return true;
    tenlode_walk *attrs = NULL;
    const tenlode_entry *attr = NULL;
    bool is_sound =
        tenlode_walk_open(entry->node, NULL, CHECK_ATTRS_FLAGS, &attrs, err) == TENLODE_OK;
    while (is_sound && (is_sound = tenlode_walk_next(attrs, &attr, err) == TENLODE_OK) && attr)
        is_sound = settle(t, attr, err);
    tenlode_walk_close(attrs);
    return is_sound;
}

/* A link is done when the part has come to the next one, or to its end, with nothing amiss. */
static tenlode_status settle_links(const share *s, tenlode_walk *part, bool *is_done,
                                   struct result *r, bool tells_progress, tenlode_error *err)
{
    tally t = {0};
    for (size_t begun = 0; r->done.work + r->wasted * WORK_PER_ENTRY < MOST_WORK_PER_TURN;) {
        const tenlode_entry *entry = NULL;
        const bool has_failed = tenlode_walk_next(part, &entry, err) != TENLODE_OK;
        if (t.entries && (walk_links_begun(part) != begun || (!entry && !has_failed))) {
            is_done[begun - 1] = true;
            add_counts(&r->done.counts, &t.counts);
            r->done.entries += t.entries;
            r->done.work += t.work;
            t = (tally){0};
        }
        if (!entry && !has_failed)
            break;
        if (tells_progress && !begun && !has_failed)
            TRY(check_tell_progress(s->checker, entry, err));
        begun = walk_links_begun(part);
        if (has_failed || !settle(&t, entry, err)) {
            r->wasted += t.entries;
            t = (tally){0};
            walk_leave_link(part);
        }
    }
    return TENLODE_OK;
}

/* It keeps one view throughout, in which nothing is handed over to libhdf5. */
static tenlode_status take_turn(void *context, uint64_t turn, uint32_t worker, tenlode_error *err)
{
    share *s = context;
    const size_t first = (size_t)turn * s->per_turn;
    view *v = NULL;
    if (view_take(s->file, &v, err) != TENLODE_OK)
        return TENLODE_OK;
    if (turn == 0)
        walk_list_ahead(s->walk, v->store);
    view_loan loan;
    view_lend(&loan, s->file, v);
    v->refuses_hand_over = true;

    tenlode_walk *part = NULL;
    struct result result = {0};
    tenlode_status status = TENLODE_OK;
    if (walk_open_part(s->walk, first, (size_t)min_u64(s->per_turn, s->count - first), &part,
                       err) == TENLODE_OK)
        status = settle_links(s, part, s->is_done + first, &result, worker == 0, err);
    tenlode_walk_close(part);
    s->results[turn] = result;

    v->refuses_hand_over = false;
    view_reclaim(&loan);
    view_return(s->file, v);
    return status;
}

tenlode_status check_tell_progress(const checker *c, const tenlode_entry *entry, tenlode_error *err)
{
    if (c->options.progress && c->options.progress(c->options.context, entry))
        return error_set(err, TENLODE_ERR_CANCELLED, "cancelled");
    return TENLODE_OK;
}

tenlode_status check_ahead(checker *c, tenlode_file *file, tenlode_walk *walk, tenlode_error *err)
{
    const size_t count = walk_claim_links(walk);
    const uint32_t threads = file->request.options.threads;
    if (count < FEWEST_LINKS || threads < 2 || !file->has_clones ||
        (c->options.progress && !c->options.samples_progress) ||
        c->wasted > c->settled + FREE_WASTE)
        return TENLODE_OK;

    const size_t per_turn =
        (size_t)min_u64(ceil_div(count, (uint64_t)threads * TURNS_PER_THREAD), MOST_LINKS_PER_TURN);
    const size_t turns = (size_t)ceil_div(count, per_turn);
    share *s = calloc(1, sizeof *s + turns * sizeof *s->results + count * sizeof *s->is_done);
    if (!s)
        return error_memory(err);
    *s = (share){c, file, walk, count, per_turn, (bool *)(s->results + turns)};
    const tenlode_status status = parallel_for(turns, threads, take_turn, s, err);

    uint64_t links = 0;
    for (const struct result *r = s->results; r < s->results + turns; r++) {
        add_counts(c->counts, &r->done.counts);
        links += r->done.entries - r->done.counts.attributes;
        c->settled += r->done.entries;
        c->wasted += r->wasted;
    }
    walk_drop_links(walk, s->is_done, links);
    free(s);
    return status;
}
