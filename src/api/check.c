#include "api/check_ahead.h"
#include "api/node.h"
#include "base/error.h"
#include "base/options.h"

void tenlode_check_count(tenlode_check_counts *counts, tenlode_status problem)
{
    const bool is_damage = problem == TENLODE_ERR_CORRUPT || problem == TENLODE_ERR_FORMAT;
    ++*(is_damage ? &counts->damaged : &counts->unreadable);
}

/* After a reader has been overtaken, nothing more can be read. */
static tenlode_status note(const checker *c, tenlode_status status, const tenlode_error *err)
{
    if (status == TENLODE_OK || status == TENLODE_ERR_STALE)
        return status;
    tenlode_check_count(c->counts, status);
    if (c->options.problem)
        c->options.problem(c->options.context, err);
    return TENLODE_OK;
}

static tenlode_status check_walk(checker *c, tenlode_walk *walk, tenlode_error *err);

static tenlode_status check_entry(checker *c, const tenlode_entry *entry, tenlode_error *err)
{
    const bool is_unread = check_count_entry(c->counts, entry);
    c->settled++;
    TRY(check_tell_progress(c, entry, err));
    if (is_unread)
        TRY(note(c, tenlode_verify(entry->node, NULL, err), err));
    if (!entry_has_attrs(entry))
        return TENLODE_OK;
    tenlode_walk *attrs;
    const tenlode_status status =
        tenlode_walk_open(entry->node, NULL, CHECK_ATTRS_FLAGS, &attrs, err);
    return status == TENLODE_OK ? check_walk(c, attrs, err) : note(c, status, err);
}

/* It closes the walk. */
static tenlode_status check_walk(checker *c, tenlode_walk *walk, tenlode_error *err)
{
    tenlode_status status = TENLODE_OK;
    while (status == TENLODE_OK) {
        const tenlode_entry *entry;
        status = tenlode_walk_next(walk, &entry, err);
        if (status == TENLODE_OK && !entry)
            break;
        status = status == TENLODE_OK ? check_entry(c, entry, err) : note(c, status, err);
        if (status == TENLODE_OK && entry)
            status = check_ahead(c, entry->node.file, walk, err);
    }
    tenlode_walk_close(walk);
    return status;
}

tenlode_status tenlode_check(tenlode_node at, const char *path,
                             const tenlode_check_options *options, tenlode_check_counts *counts,
                             tenlode_error *err)
{
    checker c = {.counts = counts};
    tenlode_error own;
    tenlode_walk *walk;
    if (!counts)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_check: `counts` is NULL");
    TRY(options_copy(&c.options, sizeof c.options, options, err));
    if (at.file && node_of(&at)->id == node_of(&at.file->root)->id &&
        (!path || strcmp(path, "/") == 0))
        tenlode_read_ahead(at.file);
    TRY(tenlode_walk_open(at, path,
                          TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE | TENLODE_WALK_ANY_ORDER |
                              TENLODE_WALK_VALUES,
                          &walk, err));
    return error_deliver(err, check_walk(&c, walk, &own), &own);
}
