/* Adds runs to a file of either form. */
#include <stdlib.h>
#include <unistd.h>

#include "base/host.h"
#include "base/io.h"
#include "base/node_error.h"
#include "base/options.h"
#include "base/staged_file.h"
#include "conventions/layout.h"
#include "conventions/minmax/load.h"
#include "conventions/minmax/names.h"
#include "conventions/minmax/tree.h"
#include "tenlode/blocks.h"

#define RAW_EXTENSION ".bin"
#define RAW_WRITE_SIZE (256 << 10)

struct tenlode_recorder {
    tenlode_file *tree; /* NULL for the raw form */
    uint64_t next_run;
    key_table keys; /* of the current run */
    buffer entries; /* a run_entry for each of them */
    name_table names;
    tenlode_error failure;

    raw_file raw;       /* its count is of the runs that are committed; its end, of those written */
    staged_file staged; /* if it is new */
    tenlode_open_options cancelling;
    bool is_new;
    bool syncs;
    uint64_t committed_end;
    buffer unwritten;
    char name[];
};

/* ---- The raw form: runs are written after the end, and counted once they are on disk ---- */

static tenlode_status write_unwritten(tenlode_recorder *r, tenlode_error *err)
{
    if (r->unwritten.size == 0)
        return TENLODE_OK;

    /* What an interrupted append left is no run, and ONE would append after it. */
    if (r->raw.size > r->raw.end)
        TRY(io_truncate(r->raw.fd, r->raw.end, err));
    const uint64_t start = r->raw.end;
    r->raw.size = r->raw.end += r->unwritten.size;
    TRY(io_write(r->raw.fd, start, r->unwritten.bytes, r->unwritten.size, err));
    r->unwritten.size = 0;
    return TENLODE_OK;
}

static tenlode_status write_raw_run(tenlode_recorder *r, const run_entry *entries, size_t count,
                                    tenlode_error *err)
{
    if (!raw_encode_run(&r->raw, entries, count, &r->unwritten))
        return error_memory(err);
    return r->unwritten.size >= RAW_WRITE_SIZE ? write_unwritten(r, err) : TENLODE_OK;
}

static tenlode_status commit_raw(tenlode_recorder *r, tenlode_error *err)
{
    const bool is_hidden = r->is_new && !r->staged.is_published;
    if (!is_hidden && r->next_run == r->raw.run_count)
        return TENLODE_OK;
    TRY(write_unwritten(r, err));
    if (!is_hidden && r->syncs)
        TRY(io_sync(r->raw.fd, err));
    r->raw.run_count = (uint32_t)r->next_run;
    r->committed_end = r->raw.end;
    TRY(raw_write_count(&r->raw, err));
    if (is_hidden)
        return staged_publish(&r->staged, r->syncs, err);
    return r->syncs ? io_sync(r->raw.fd, err) : TENLODE_OK;
}

/* ---- Opening and closing ---- */

static bool is_raw_name(const char *name)
{
    const char *extension = strrchr(name, '.');
    return extension && ascii_equal(extension, RAW_EXTENSION);
}

static tenlode_status create(tenlode_recorder *r, tenlode_mode mode,
                             const tenlode_open_options *options, tenlode_error *err)
{
    if (options->format != TENLODE_FORMAT_AUTO || !is_raw_name(r->name)) {
        TRY(tenlode_open(r->name, mode, options, &r->tree, err));
        const tenlode_status status =
            tenlode_make_group(tenlode_root(r->tree), VALUE_GROUP, NULL, err);
        if (status == TENLODE_ERR_UNSUPPORTED)
            return error_set(err, TENLODE_ERR_UNSUPPORTED,
                             "this format cannot hold min-max runs: use .h5 or " RAW_EXTENSION);
        return status;
    }
    TRY(staged_open(&r->staged, r->name, mode == TENLODE_REPLACE, err));
    r->is_new = true;
    r->cancelling =
        TENLODE_OPEN_OPTIONS(.cancel = options->cancel, .cancel_context = options->cancel_context);
    r->staged.options = &r->cancelling;
    return raw_create(&r->raw, r->staged.fd, err);
}

static tenlode_status resume(tenlode_recorder *r, const tenlode_open_options *options,
                             tenlode_error *err)
{
    if (layout_adds_a_step(r->name))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "runs cannot be added to an ADIOS2 file, where they would be a step of "
                         "their own: use .h5 or " RAW_EXTENSION);
    TRY(minmax_open(r->name, TENLODE_UPDATE, options, &r->tree, &r->raw, err));
    r->names.unread = r->tree;
    if (r->tree)
        return tree_next_run(r->tree, &r->next_run, err);
    r->next_run = r->raw.run_count;
    return raw_find_end(&r->raw, err);
}

static tenlode_status start(tenlode_recorder *r, tenlode_mode mode,
                            const tenlode_open_options *given, tenlode_error *err)
{
    tenlode_open_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    options.struct_size = sizeof options;
    r->syncs = !(options.flags & TENLODE_OPEN_NO_SYNC);

    if (mode == TENLODE_UPDATE_OR_CREATE)
        mode = io_mode_for_adding(r->name);
    return mode == TENLODE_UPDATE ? resume(r, &options, err) : create(r, mode, &options, err);
}

tenlode_status tenlode_recorder_open(const char *name, tenlode_mode mode,
                                     const tenlode_open_options *options, tenlode_recorder **out,
                                     tenlode_error *err)
{
    if (out)
        *out = NULL;
    if (!name || !out || mode == TENLODE_READ || (unsigned)mode > TENLODE_UPDATE_OR_CREATE)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "a recorder needs a name, a mode that writes and a place to go");
    const size_t name_size = strlen(name) + 1;
    tenlode_recorder *r = calloc(1, sizeof *r + name_size);
    if (!r)
        return error_memory(err);
    memcpy(r->name, name, name_size);
    r->raw.fd = -1;

    const tenlode_status status = start(r, mode, options, err);
    r->committed_end = r->raw.end;
    if (status == TENLODE_OK)
        *out = r;
    else
        tenlode_recorder_discard(r);
    return error_place(err, status, name, NULL);
}

void tenlode_recorder_discard(tenlode_recorder *r)
{
    if (!r)
        return;
    tenlode_discard(r->tree);
    if (r->raw.end > r->committed_end) /* uncounted bytes are harmless if this fails */
        (void)!io_truncate(r->raw.fd, r->committed_end, NULL);
    if (r->is_new)
        staged_close(&r->staged, NULL);
    else if (r->raw.fd >= 0)
        close(r->raw.fd);
    key_table_free(&r->keys);
    name_table_free(&r->names);
    buffer_free(&r->entries);
    buffer_free(&r->unwritten);
    free(r);
}

tenlode_status tenlode_recorder_close(tenlode_recorder *r, tenlode_error *err)
{
    if (!r)
        return TENLODE_OK;
    tenlode_status status = r->entries.size ? tenlode_recorder_end_run(r, err) : TENLODE_OK;
    if (status == TENLODE_OK && r->tree && r->failure.status == TENLODE_OK) {
        status = tenlode_close(r->tree, err);
        r->tree = NULL;
    } else if (status == TENLODE_OK) {
        status = tenlode_recorder_commit(r, err);
        if (status == TENLODE_OK && !r->tree) {
            status = io_flush(r->raw.fd, err);
            status = error_place(err, status, r->name, NULL);
        }
    }
    tenlode_recorder_discard(r);
    return status;
}

/* ---- Runs ---- */

/* Writing fails into r->failure, which sticks. */
static tenlode_status outcome(tenlode_recorder *r, tenlode_status status, tenlode_error *err)
{
    r->failure.status = error_place(&r->failure, status, r->name, NULL);
    if (status != TENLODE_OK && err)
        *err = r->failure;
    return status;
}

static tenlode_status write_run(tenlode_recorder *r, const run_entry *entries, size_t count,
                                tenlode_error *err)
{
    if (r->next_run >= UINT32_MAX)
        return error_set(err, TENLODE_ERR_LIMIT, "has no number left for a further run");
    const uint32_t number = (uint32_t)r->next_run++;
    return r->tree ? tree_write_run(r->tree, number, entries, count, err)
                   : write_raw_run(r, entries, count, err);
}

static tenlode_status add_values(tenlode_recorder *r, const tenlode_minmax_key *key,
                                 const float *values, uint64_t count, tenlode_error *err)
{
    WITH_PLAIN_DOUBLES;
    char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
    TRY(key_check(key, err));
    if (!r->tree)
        TRY(raw_check_key(key, err));
    run_entry entry = {.key = *key};
    if (!tenlode_minmax_of(values, count, &entry.min, &entry.max))
        return error_set(err, TENLODE_ERR_RANGE, "%s has no value other than NaN and -FLT_MAX",
                         tenlode_minmax_key_text(key, text));

    uint32_t number = 0;
    if (!buffer_reserve(&r->entries, sizeof entry) || !key_table_add(&r->keys, key, &number))
        return error_memory(err);
    run_entry *kept = (run_entry *)r->entries.bytes + number;
    if (number == r->entries.size / sizeof entry) {
        r->entries.size += sizeof entry;
        *kept = entry;
    }
    kept->min = entry.min < kept->min ? entry.min : kept->min;
    kept->max = entry.max > kept->max ? entry.max : kept->max;
    return TENLODE_OK;
}

tenlode_status tenlode_recorder_add(tenlode_recorder *r, const tenlode_minmax_key *key,
                                    const float *values, uint64_t count, tenlode_error *err)
{
    const tenlode_status status = add_values(r, key, values, count, err);
    return error_place(err, status, r->name, NULL);
}

/* Leaves the extremes of a tensor in `pair`, or NaN if it has none. */
static tenlode_status scan_tensor(tenlode_node tensor, float pair[2], tenlode_error *err)
{
    tenlode_info info;
    pair[0] = pair[1] = NAN;
    TRY(tenlode_describe(tensor, NULL, &info, err));
    if (info.kind != TENLODE_KIND_TENSOR || info.count == 0)
        return TENLODE_OK;
    tenlode_blocks *reader;
    TRY(tenlode_blocks_open(tensor, NULL,
                            &TENLODE_BLOCKS_OPTIONS(.flags = TENLODE_BLOCKS_ANY_ORDER,
                                                    .dtype = TENLODE_F32, .info = &info),
                            &reader, err));
    const tenlode_block *block;
    tenlode_status status;
    while ((status = tenlode_blocks_next(reader, &block, err)) == TENLODE_OK && block->count) {
        float both[4] = {pair[0], pair[1]};
        if (tenlode_minmax_of(block->elements, block->count, &both[2], &both[3]))
            (void)tenlode_minmax_of(both, 4, &pair[0], &pair[1]);
    }
    tenlode_blocks_close(reader);
    return status;
}

tenlode_status tenlode_recorder_add_tensor(tenlode_recorder *r, const tenlode_minmax_key *key,
                                           tenlode_node tensor, tenlode_error *err)
{
    float pair[2];
    tenlode_status status = scan_tensor(tensor, pair, err);
    if (status == TENLODE_OK)
        status = add_values(r, key, pair, 2, err);
    return error_at_node(err, status, tensor);
}

void tenlode_recorder_cancel_run(tenlode_recorder *r)
{
    key_table_free(&r->keys);
    r->entries.size = 0;
}

tenlode_status tenlode_recorder_end_run(tenlode_recorder *r, tenlode_error *err)
{
    run_entry *entries = (run_entry *)r->entries.bytes;
    const size_t count = r->entries.size / sizeof *entries;
    if (count)
        qsort(entries, count, sizeof *entries, key_compare);
    tenlode_status status = r->failure.status;
    if (status == TENLODE_OK)
        status = write_run(r, entries, count, &r->failure);
    tenlode_recorder_cancel_run(r);
    return outcome(r, status, err);
}

int32_t tenlode_recorder_keeps_names(const tenlode_recorder *r)
{
    tenlode_file_info info = {0};
    if (r->tree)
        tenlode_describe_file(r->tree, &info);
    return (info.capabilities & TENLODE_HAS_ATTRS) != 0;
}

static tenlode_status add_name(tenlode_recorder *r, const tenlode_minmax_key *key, const char *name,
                               tenlode_error *err)
{
    return name_table_add(&r->names, key, name, tenlode_recorder_keeps_names(r) ? r->tree : NULL,
                          err);
}

tenlode_status tenlode_recorder_set_name(tenlode_recorder *r, const tenlode_minmax_key *key,
                                         const char *name, tenlode_error *err)
{
    tenlode_status status =
        name ? key_check(key, err) : error_set(err, TENLODE_ERR_ARGUMENT, "the name is NULL");
    if (status == TENLODE_OK)
        status = name_table_check(&r->names, key, name, err);
    if (status != TENLODE_OK)
        return error_place(err, status, r->name, NULL);
    status = r->failure.status;
    return outcome(r, status == TENLODE_OK ? add_name(r, key, name, &r->failure) : status, err);
}

/* Lists the series of each run in `members`, run after run; ends[run] is where its list ends. */
static void list_by_run(const tenlode_minmax *set, uint32_t *ends, uint32_t *members)
{
    for (uint32_t s = 0; s < set->series_count; s++)
        for (uint32_t i = 0; i < set->series[s].count; i++)
            ends[set->series[s].runs[i] + 1]++;
    for (uint32_t run = 1; run < set->run_count; run++)
        ends[run] += ends[run - 1];
    for (uint32_t s = 0; s < set->series_count; s++)
        for (uint32_t i = 0; i < set->series[s].count; i++)
            members[ends[set->series[s].runs[i]]++] = s;
}

static tenlode_status write_set(tenlode_recorder *r, const tenlode_minmax *set, tenlode_error *err)
{
    uint32_t *ends = calloc(set->run_count + (size_t)1, sizeof *ends);
    uint32_t *members = calloc(set->entry_count + (size_t)1, sizeof *members);
    uint32_t *taken = calloc(set->series_count + (size_t)1, sizeof *taken);
    run_entry *entries = calloc(set->series_count + (size_t)1, sizeof *entries);
    tenlode_status status = ends && members && taken && entries ? TENLODE_OK : error_memory(err);
    if (status == TENLODE_OK)
        list_by_run(set, ends, members);

    for (uint32_t run = 0, next = 0; run < set->run_count && status == TENLODE_OK; run++) {
        size_t count = 0;
        for (; next < ends[run]; next++) {
            const tenlode_minmax_series *series = &set->series[members[next]];
            const uint32_t at = taken[members[next]]++;
            entries[count++] = (run_entry){series->key, series->minima[at], series->maxima[at]};
        }
        status = write_run(r, entries, count, err);
    }
    free(ends);
    free(members);
    free(taken);
    free(entries);
    for (uint32_t i = 0; i < set->series_count && status == TENLODE_OK; i++)
        if (set->series[i].name)
            status = add_name(r, &set->series[i].key, set->series[i].name, err);
    return status;
}

tenlode_status tenlode_recorder_add_runs(tenlode_recorder *r, const tenlode_minmax *set,
                                         tenlode_error *err)
{
    tenlode_status status = TENLODE_OK;
    if (r->entries.size)
        status = error_set(err, TENLODE_ERR_ARGUMENT, "the current run has not ended");
    for (uint32_t i = 0; i < set->series_count && !r->tree && status == TENLODE_OK; i++)
        status = raw_check_key(&set->series[i].key, err);
    for (uint32_t i = 0; i < set->series_count && status == TENLODE_OK; i++)
        if (set->series[i].name)
            status = name_table_check(&r->names, &set->series[i].key, set->series[i].name, err);
    if (status != TENLODE_OK)
        return error_place(err, status, r->name, NULL);
    status = r->failure.status;
    return outcome(r, status == TENLODE_OK ? write_set(r, set, &r->failure) : status, err);
}

tenlode_status tenlode_recorder_commit(tenlode_recorder *r, tenlode_error *err)
{
    tenlode_status status = r->failure.status;
    if (status == TENLODE_OK)
        status = r->tree ? tenlode_commit(r->tree, &r->failure) : commit_raw(r, &r->failure);
    return outcome(r, status, err);
}
