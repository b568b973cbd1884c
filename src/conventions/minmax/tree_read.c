/* Reads the runs of the form with groups, on several threads. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/node_error.h"
#include "base/parallel.h"
#include "base/slice.h"
#include "conventions/layout.h"
#include "conventions/minmax/tree.h"

/* Runs are found this many at a time, since a node for each of a million would take 128 MB. */
#define BATCH_RUNS 16384

/* A thread takes neighbouring runs, which share blocks: fewer each time, so that all end together.
 */
#define SHORTEST_STRETCH 2

#define NO_SUCH_NAME "not a name of the min-max layout"

/* How deep a group is below /value. */
typedef enum level { IN_RUN, IN_MODEL, IN_SUBGRAPH } level;

typedef struct found_run {
    uint32_t number;
    tenlode_node node;
} found_run;

/* Objects that ONE would never look up. */
typedef struct strays {
    uint64_t count;
    tenlode_error first; /* by name, so that it does not depend on threads */
} strays;

typedef struct tree_reader {
    tenlode_file_info file;
    const tenlode_minmax_key *only;
    char only_path[TENLODE_MINMAX_KEY_TEXT_SIZE];
    uint32_t threads;
    collector *collectors; /* one for each thread; likewise `strays` */
    strays *strays;
    buffer batch; /* found_run */
    buffer spans; /* run_span, the last ones for the batch */
    atomic_uint_fast64_t objects;
} tree_reader;

static void note_stray(const tree_reader *r, strays *seen, const tenlode_entry *entry)
{
    tenlode_error why;
    error_format(&why, TENLODE_ERR_FORMAT, "ignored");
    error_prefix_place(&why, r->file.name, entry->path);
    if (!seen->count++ || strcmp(why.message, seen->first.message) < 0)
        seen->first = why;
}

/* Groups that are linked many times could make a small file seem to hold any number of entries. */
static tenlode_status count_objects(tree_reader *r, uint64_t more, tenlode_error *err)
{
    const uint64_t objects = atomic_fetch_add(&r->objects, more) + more;
    tenlode_status status = set_check_size(objects, err);
    if (r->file.capabilities & TENLODE_HAS_LINKS &&
        objects > r->file.size + TENLODE_MAX_MINMAX_REPEATS)
        status = error_set(err, TENLODE_ERR_LIMIT, "its links repeat more than %" PRIu64 " entries",
                           TENLODE_MAX_MINMAX_REPEATS);
    return error_place(err, status, r->file.name, NULL);
}

static tenlode_status refuse_entry(const tenlode_node *node, const tenlode_info *info,
                                   tenlode_error *err)
{
    char shape[SHAPE_TEXT_SIZE];
    if (info->kind != TENLODE_KIND_TENSOR)
        error_format(err, TENLODE_ERR_FORMAT, "a min-max entry must be two float32, not a %s",
                     info->kind == TENLODE_KIND_GROUP ? "group" : "type");
    else
        error_format(err, TENLODE_ERR_FORMAT,
                     "a min-max entry must be two float32, not %s of shape %s",
                     tenlode_dtype_name(info->dtype),
                     info->is_null ? "null" : shape_text(info->rank, info->shape, shape));
    return error_at_node(err, TENLODE_ERR_FORMAT, *node);
}

/* `pair` is NULL unless a walk has read it already. */
static inline tenlode_status read_entry(collector *into, const tenlode_minmax_key *key,
                                        const tenlode_node *node, const tenlode_info *info,
                                        const float *pair, tenlode_error *err)
{
    if (info->kind != TENLODE_KIND_TENSOR || info->dtype != TENLODE_F32 || info->count != 2)
        return refuse_entry(node, info, err);
    float own[2];
    if (!pair) {
        TRY(tenlode_read(*node, NULL, TENLODE_F32, own, 2, NULL, err));
        pair = own;
    }
    const tenlode_status status = collector_add(into, key, pair[0], pair[1], err);
    return status == TENLODE_OK ? TENLODE_OK : error_at_node(err, status, *node);
}

static tenlode_status read_linked_entry(collector *into, const tenlode_minmax_key *key,
                                        const tenlode_node *node, tenlode_error *err)
{
    tenlode_info info;
    TRY(tenlode_describe(*node, NULL, &info, err));
    return read_entry(into, key, node, &info, NULL, err);
}

static tenlode_status read_group(tree_reader *r, uint32_t worker, const tenlode_node *group,
                                 level depth, tenlode_minmax_key *key, tenlode_error *err)
{
    collector *into = &r->collectors[worker];
    tenlode_walk *walk = NULL;
    const uint32_t detail = depth == IN_SUBGRAPH ? TENLODE_WALK_VALUES : TENLODE_WALK_NO_INFO;
    TRY(tenlode_walk_open(*group, NULL, TENLODE_WALK_ANY_ORDER | detail, &walk, err));

    tenlode_status status = TENLODE_OK;
    uint64_t objects = 0;
    const tenlode_entry *entry = NULL;
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK &&
           entry) {
        objects++;
        if (depth == IN_SUBGRAPH && key_parse_leaf(entry->name, key))
            status = entry->info.kind == TENLODE_KIND_LINK
                         ? read_linked_entry(into, key, &entry->node, err)
                         : read_entry(into, key, &entry->node, &entry->info, entry->values, err);
        else if (depth == IN_MODEL && name_parse(entry->name, SUBGRAPH_PREFIX, &key->subgraph))
            status = read_group(r, worker, &entry->node, IN_SUBGRAPH, key, err);
        else if (depth == IN_RUN && name_parse(entry->name, MODEL_PREFIX, &key->model))
            status = read_group(r, worker, &entry->node, IN_MODEL, key, err);
        else
            note_stray(r, &r->strays[worker], entry);
    }
    tenlode_walk_close(walk);
    return status == TENLODE_OK ? count_objects(r, objects, err) : status;
}

static tenlode_status read_only_entry(tree_reader *r, collector *into, tenlode_node run,
                                      tenlode_error *err)
{
    tenlode_node node;
    const tenlode_status status = tenlode_find(run, r->only_path, &node, err);
    if (status != TENLODE_OK)
        return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
    return read_linked_entry(into, r->only, &node, err);
}

static tenlode_status read_run(tree_reader *r, size_t index, uint32_t worker, tenlode_error *err)
{
    const found_run *run = (const found_run *)r->batch.bytes + index;
    collector *into = &r->collectors[worker];
    const uint32_t first = collector_count(into);
    tenlode_minmax_key key = {0};
    TRY(r->only ? read_only_entry(r, into, run->node, err)
                : read_group(r, worker, &run->node, IN_RUN, &key, err));

    run_span *end = (run_span *)(r->spans.bytes + r->spans.size);
    run_span *batch = end - r->batch.size / sizeof *run;
    batch[index] = (run_span){run->number, worker, first, collector_count(into) - first};
    return TENLODE_OK;
}

/* The runs of the batch that are left after one more stretch. */
static size_t left_after(const tree_reader *r, size_t left)
{
    return left - (size_t)min_u64(left, max_u64(left / 2 / r->threads, SHORTEST_STRETCH));
}

static tenlode_status read_stretch(void *context, uint64_t index, uint32_t worker,
                                   tenlode_error *err)
{
    tree_reader *r = context;
    const size_t count = r->batch.size / sizeof(found_run);
    size_t left = count;
    while (index-- > 0)
        left = left_after(r, left);
    for (size_t run = count - left, end = count - left_after(r, left); run < end; run++)
        TRY(read_run(r, run, worker, err));
    return TENLODE_OK;
}

/* For found_run and run_span, which both start with the number. */
static int compare_numbers(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* By number, which is the order of the runs in the file. */
static tenlode_status read_batch(tree_reader *r, tenlode_error *err)
{
    const size_t count = r->batch.size / sizeof(found_run);
    if (count == 0)
        return TENLODE_OK;
    if (!buffer_extend(&r->spans, count * sizeof(run_span)))
        return error_memory(err);
    qsort(r->batch.bytes, count, sizeof(found_run), compare_numbers);
    TRY(count_objects(r, count, err));
    uint64_t stretches = 0;
    for (size_t left = count; left; left = left_after(r, left))
        stretches++;
    TRY(parallel_for(stretches, r->threads, read_stretch, r, err));
    r->batch.size = 0;
    return TENLODE_OK;
}

static tenlode_status open_values(tenlode_file *file, tenlode_walk **walk, tenlode_error *err)
{
    tenlode_info info;
    const tenlode_status status = tenlode_describe(tenlode_root(file), VALUE_GROUP, &info, err);
    if (status == TENLODE_ERR_NOT_FOUND ||
        (status == TENLODE_OK && info.kind != TENLODE_KIND_GROUP))
        return layout_error(err, file, LAYOUT_MINMAX, "it has no group " VALUE_GROUP);
    TRY(status);
    return tenlode_walk_open(tenlode_root(file), VALUE_GROUP,
                             TENLODE_WALK_ANY_ORDER | TENLODE_WALK_NO_INFO, walk, err);
}

static tenlode_status refuse_runless(tenlode_file *file, tenlode_error *err)
{
    return layout_error(err, file, LAYOUT_MINMAX, VALUE_GROUP " has no group " RUN_PREFIX "0");
}

static tenlode_status read_runs(tree_reader *r, tenlode_walk *values, tenlode_error *err)
{
    for (;;) {
        const tenlode_entry *entry = NULL;
        TRY(tenlode_walk_next(values, &entry, err));
        if (!entry)
            return read_batch(r, err);
        found_run run = {.node = entry->node};
        if (!name_parse(entry->name, RUN_PREFIX, &run.number))
            note_stray(r, &r->strays[0], entry);
        else if (!buffer_append(&r->batch, &run, sizeof run))
            return error_memory(err);
        if (r->batch.size == BATCH_RUNS * sizeof run)
            TRY(read_batch(r, err));
    }
}

static tenlode_status report_strays(const tree_reader *r, tenlode_minmax *set, tenlode_error *err)
{
    strays *all = &r->strays[0];
    for (const strays *more = all + 1; more < all + r->threads; more++) {
        if (more->count && (!all->count || strcmp(more->first.message, all->first.message) < 0))
            all->first = more->first;
        all->count += more->count;
    }
    if (all->count == 0)
        return TENLODE_OK;
    tenlode_error why;
    if (all->count == 1)
        error_format(&why, TENLODE_ERR_FORMAT, "%s: " NO_SUCH_NAME, all->first.message);
    else
        error_format(&why, TENLODE_ERR_FORMAT, "%s, with %" PRIu64 " more: " NO_SUCH_NAME,
                     all->first.message, all->count - 1);
    return set_note_ignored(set, &why, err);
}

static tenlode_status read_all(tree_reader *r, tenlode_file *file, tenlode_minmax *set,
                               tenlode_error *err)
{
    r->collectors = calloc(r->threads, sizeof *r->collectors);
    r->strays = calloc(r->threads, sizeof *r->strays);
    if (!r->collectors || !r->strays)
        return error_memory(err);
    tenlode_walk *values = NULL;
    TRY(open_values(file, &values, err));
    const tenlode_status status = read_runs(r, values, err);
    tenlode_walk_close(values);
    TRY(status);
    if (r->spans.size)
        qsort(r->spans.bytes, r->spans.size / sizeof(run_span), sizeof(run_span), compare_numbers);
    else if (r->strays[0].count)
        return refuse_runless(file, err);
    TRY(set_fill(set, r->collectors, r->threads, &r->spans, err));
    return report_strays(r, set, err);
}

static tenlode_status name_series(void *context, const tenlode_minmax_key *key, const char *name,
                                  tenlode_error *err)
{
    tenlode_minmax *set = context;
    tenlode_minmax_series *series = (tenlode_minmax_series *)tenlode_minmax_find(set, key);
    if (series && !(series->name = arena_text(&set->texts, name, strlen(name))))
        return error_memory(err);
    return TENLODE_OK;
}

tenlode_status tree_read(tenlode_file *file, const tenlode_minmax_options *options,
                         tenlode_minmax *set, tenlode_error *err)
{
    const tenlode_minmax_key *only = options->only;
    tree_reader r = {.only = only, .threads = 1};
    tenlode_describe_file(file, &r.file);
    if (r.file.capabilities & TENLODE_HAS_PARALLEL)
        r.threads = (uint32_t)max_u64(1, min_u64(r.file.threads, PARALLEL_MAX_THREADS));
    if (only)
        tenlode_minmax_key_text(only, r.only_path);
    else
        tenlode_read_ahead(file);

    tenlode_status status = read_all(&r, file, set, err);
    if (status == TENLODE_OK && !(options->flags & TENLODE_MINMAX_NO_NAMES))
        status = tree_read_names(file, only, name_series, set, err);
    for (uint32_t i = 0; r.collectors && i < r.threads; i++)
        collector_free(&r.collectors[i]);
    free(r.collectors);
    free(r.strays);
    buffer_free(&r.batch);
    buffer_free(&r.spans);
    return error_place(err, status, r.file.name, NULL);
}

static tenlode_status is_blank(tenlode_file *file, bool *blank, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    TRY(tenlode_walk_open(tenlode_root(file), NULL, TENLODE_WALK_ANY_ORDER, &walk, err));
    const tenlode_status status = tenlode_walk_next(walk, &entry, err);
    *blank = entry == NULL;
    tenlode_walk_close(walk);
    return status;
}

tenlode_status tree_next_run(tenlode_file *file, uint64_t *number, tenlode_error *err)
{
    *number = 0;
    bool blank = false;
    TRY(is_blank(file, &blank, err));
    if (blank)
        return TENLODE_OK;

    tenlode_walk *values = NULL;
    TRY(open_values(file, &values, err));
    tenlode_status status = TENLODE_OK;
    bool has_links = false;
    const tenlode_entry *entry = NULL;
    while ((status = tenlode_walk_next(values, &entry, err)) == TENLODE_OK && entry) {
        uint32_t run = 0;
        if (name_parse(entry->name, RUN_PREFIX, &run))
            *number = max_u64(*number, run + UINT64_C(1));
        has_links = true;
    }
    tenlode_walk_close(values);
    return status == TENLODE_OK && has_links && *number == 0 ? refuse_runless(file, err) : status;
}
