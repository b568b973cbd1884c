/* Walks two trees in step. */
#include <math.h>

#include "base/host.h"
#include "base/options.h"
#include "base/reference_text.h"
#include "base/shared_object.h"
#include "pairing.h"

enum { OBJECTS_PER_PROGRESS = 256 };

static tenlode_status compare_trees(comparison *c, const place *at, const value_side tops[2],
                                    bool is_nested);

static const char *kind_words(tenlode_kind kind)
{
    return kind == TENLODE_KIND_GROUP    ? "a group"
           : kind == TENLODE_KIND_TENSOR ? "a tensor"
           : kind == TENLODE_KIND_TYPE   ? "a type"
                                         : "a link";
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static tenlode_status compare_links(comparison *c, const place *at, const tenlode_entry *a,
                                    const tenlode_entry *b)
{
    if (a->link == TENLODE_LINK_CUSTOM || b->link == TENLODE_LINK_CUSTOM)
        return diff_report(c, at, TENLODE_DIFF_NOT_COMPARED, "not compared: a user-defined link");
    const char *a_file = or_empty(a->target_file);
    const char *b_file = or_empty(b->target_file);
    if (strcmp(a_file, b_file) == 0 && strcmp(a->target, b->target) == 0)
        return TENLODE_OK;
    return diff_report(c, at, TENLODE_DIFF_TARGET, "a link to %s%s%s against one to %s%s%s", a_file,
                       *a_file ? ":" : "", a->target, b_file, *b_file ? ":" : "", b->target);
}

static bool is_group_or_its_alias(const tenlode_entry *entry)
{
    return entry->info.kind == TENLODE_KIND_GROUP ||
           (entry->info.kind == TENLODE_KIND_LINK && entry->link == TENLODE_LINK_HARD);
}

/* Two tensors that were alike are not read again for other links to them. */
static tenlode_status compare_values_once(comparison *c, const place *at, const value_side sides[2])
{
    uint64_t ids[2] = {0, 0};
    if (!c->options.metrics && !c->options.limited && !c->options.model &&
        (ids[0] = shared_tensor_id(*sides[0].node, sides[0].info)))
        ids[1] = shared_tensor_id(*sides[1].node, sides[1].info);
    if (!ids[1])
        return diff_values(c, at, sides);
    if (map_find(&c->alike, ids, sizeof ids))
        return TENLODE_OK;
    const uint64_t before = c->summary.differences;
    TRY(diff_values(c, at, sides));
    const bool is_alike = c->summary.differences == before;
    return !is_alike || map_insert(&c->alike, ids, sizeof ids) ? TENLODE_OK : error_memory(c->err);
}

static tenlode_status compare_objects(pairing *p, bool is_nested)
{
    comparison *c = p->comparison;
    const tenlode_entry *a = p->entries[0];
    const tenlode_entry *b = p->entries[1];
    const place at = {.path = a ? a->path : b->path};
    const bool is_excluded =
        diff_excludes(c, &at) || (b && diff_excludes(c, &(place){.path = b->path}));
    if (is_excluded || !a || !b || a->info.kind != b->info.kind)
        pairing_skip(p);
    if (is_excluded)
        return TENLODE_OK;
    if (!a || !b)
        return diff_report(c, &at, a ? TENLODE_DIFF_ONLY_IN_A : TENLODE_DIFF_ONLY_IN_B,
                           "only in the %s", a ? "first" : "second");
    if (++c->summary.objects % OBJECTS_PER_PROGRESS == 0)
        TRY(scan_report_progress(&c->scanner, c->err));

    const tenlode_kind kind = a->info.kind;
    const value_side sides[] = {side_of(a), side_of(b)};
    if (kind == TENLODE_KIND_UNKNOWN || b->info.kind == TENLODE_KIND_UNKNOWN)
        return TENLODE_OK;
    /* A second hard link to a group may stand against a copy of it. Going deeper could never end.
     */
    if (kind != b->info.kind && is_group_or_its_alias(a) && is_group_or_its_alias(b))
        return is_nested ? diff_report(c, &at, TENLODE_DIFF_NOT_COMPARED,
                                       "not compared: a hard link to a group, within another")
                         : compare_trees(c, &at, sides, true);
    if (kind != b->info.kind)
        return diff_report(c, &at, TENLODE_DIFF_KIND, "%s against %s", kind_words(kind),
                           kind_words(b->info.kind));
    if (kind == TENLODE_KIND_LINK)
        return compare_links(c, &at, a, b);
    if (kind != TENLODE_KIND_GROUP)
        TRY(compare_values_once(c, &at, sides));
    return diff_attributes(c, at.path, sides);
}

static tenlode_status compare_trees(comparison *c, const place *at, const value_side tops[2],
                                    bool is_nested)
{
    pairing p;
    tenlode_status status = pairing_open(
        &p, c, at, tops, TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE | TENLODE_WALK_VALUES);
    while (status == TENLODE_OK && (status = pairing_next(&p)) == TENLODE_OK &&
           (p.entries[0] || p.entries[1]))
        status = compare_objects(&p, is_nested);
    pairing_close(&p);
    return status;
}

static tenlode_status check_options(const tenlode_diff_options *options, tenlode_error *err)
{
    if (!(options->atol >= 0 && options->rtol >= 0))
        return error_set(err, TENLODE_ERR_ARGUMENT, "a tolerance must be a number from 0");
    if (options->limited & ~ALL_METRICS)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a limit is set for an unknown metric");
    if (options->flags & TENLODE_DIFF_CLASS_AXIS && options->flags & TENLODE_DIFF_ONE_ROW)
        return error_set(err, TENLODE_ERR_ARGUMENT, "one row for each tensor has no class axis");
    return TENLODE_OK;
}

static tenlode_status compare_tops(comparison *c, const tenlode_node tops[2])
{
    TRY(diff_check_scales(c));
    if (!append_node_path(&c->tops[0], tops[0]) || !append_node_path(&c->tops[1], tops[1]))
        return error_memory(c->err);
    TRY(compare_trees(c, &(place){.path = (const char *)c->tops[0].bytes},
                      (value_side[]){{.node = &tops[0]}, {.node = &tops[1]}}, false));
    return diff_finish_metrics(c);
}

tenlode_status tenlode_diff(tenlode_node a, const char *a_path, tenlode_node b, const char *b_path,
                            const tenlode_diff_options *options, tenlode_diff_summary *summary,
                            tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    tenlode_error own_error;
    comparison c = {.err = &own_error};
    tenlode_node tops[2];
    if (!summary)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_diff() needs a summary to fill");
    TRY(options_copy(&c.options, sizeof c.options, options, err));
    TRY(check_options(&c.options, err));
    TRY(tenlode_find(a, a_path, &tops[0], err));
    TRY(tenlode_find(b, b_path, &tops[1], err));
    if (c.options.exclude && !c.options.exclude[0])
        c.options.exclude = NULL;
    c.files[0] = tops[0].file;
    c.files[1] = tops[1].file;
    c.worst.most = c.options.worst_count;
    c.scanner = (scanner){.options = &c.options, .objects = &c.summary.objects};

    const tenlode_status status = compare_tops(&c, tops);
    buffer_free(&c.tops[0]);
    buffer_free(&c.tops[1]);
    buffer_free(&c.outputs);
    map_free(&c.output_slots);
    map_free(&c.alike);
    ranking_free(&c.worst);
    *summary = c.summary;
    if (status != TENLODE_OK && err)
        *err = own_error;
    return status;
}
