#include "conventions/minmax/set.h"

#include <stdlib.h>

void collector_free(collector *c)
{
    key_table_free(&c->keys);
    buffer_free(&c->samples);
}

tenlode_status set_check_size(uint64_t count, tenlode_error *err)
{
    if (count > TENLODE_MAX_MINMAX_ENTRIES)
        return error_set(err, TENLODE_ERR_LIMIT, "has more than %" PRIu64 " entries",
                         TENLODE_MAX_MINMAX_ENTRIES);
    return TENLODE_OK;
}

/* Makes the first collector's table hold all keys, and all samples count by it. */
static bool unite_keys(collector *collectors, uint32_t count)
{
    for (collector *c = collectors + 1; c < collectors + count; c++) {
        uint32_t *united = calloc(c->keys.count + (size_t)1, sizeof *united);
        bool fits = united != NULL;
        for (uint32_t i = 0; fits && i < c->keys.count; i++)
            fits = key_table_add(&collectors->keys, key_table_at(&c->keys, i), &united[i]);
        sample *samples = (sample *)c->samples.bytes;
        for (uint32_t i = 0, end = collector_count(c); fits && i < end; i++)
            samples[i].key = united[samples[i].key];
        free(united);
        key_table_free(&c->keys);
        if (!fits)
            return false;
    }
    return true;
}

/* Makes an empty series for each key, in order. Returns the place of each key's, or NULL. */
static uint32_t *make_series(tenlode_minmax *set, key_table *keys)
{
    const uint32_t count = keys->count;
    set->series = calloc(count + (size_t)1, sizeof *set->series);
    if (!set->series)
        return NULL;
    set->series_count = count;
    for (uint32_t i = 0; i < count; i++)
        set->series[i] = (tenlode_minmax_series){.key = *key_table_at(keys, i), .count = i};
    key_table_free(keys);
    qsort(set->series, count, sizeof *set->series, key_compare);

    uint32_t *places = calloc(count + (size_t)1, sizeof *places);
    for (uint32_t i = 0; places && i < count; i++) {
        places[set->series[i].count] = i;
        set->series[i].count = 0;
    }
    return places;
}

/* Whether every run has as many entries as there are tensors, and every tensor as there are runs.
 */
static bool is_full(const tenlode_minmax *set, const run_span *runs, size_t run_count)
{
    for (size_t i = 0; i < run_count; i++)
        if (runs[i].count != set->series_count)
            return false;
    for (uint32_t i = 0; i < set->series_count; i++)
        if (set->series[i].count != run_count)
            return false;
    return true;
}

/* Gives each series its share of the arrays, which it has yet to fill. */
static bool share_arrays(tenlode_minmax *set, const collector *collectors, uint32_t count,
                         const uint32_t *places, const buffer *spans)
{
    for (const collector *c = collectors; c < collectors + count; c++) {
        const sample *samples = (const sample *)c->samples.bytes;
        for (uint32_t i = 0, end = collector_count(c); i < end; i++)
            set->series[places[samples[i].key]].count++;
        set->entry_count += collector_count(c);
    }
    const size_t room = set->entry_count + (size_t)1;
    const size_t run_count = spans->size / sizeof(run_span);
    const bool shares_runs = is_full(set, (const run_span *)spans->bytes, run_count);
    set->minima = calloc(room, sizeof *set->minima);
    set->maxima = calloc(room, sizeof *set->maxima);
    set->runs = calloc(shares_runs ? run_count + 1 : room, sizeof *set->runs);
    if (!set->minima || !set->maxima || !set->runs)
        return false;

    size_t first = 0;
    for (tenlode_minmax_series *s = set->series; s < set->series + set->series_count; s++) {
        s->minima = set->minima + first;
        s->maxima = set->maxima + first;
        s->runs = set->runs + (shares_runs ? 0 : first);
        first += s->count;
        s->count = 0;
    }
    return true;
}

static tenlode_status add_run(tenlode_minmax *set, const collector *c, const run_span *span,
                              const uint32_t *places, tenlode_error *err)
{
    const uint32_t run = set->run_count++;
    for (uint32_t i = span->first; i < span->first + span->count; i++) {
        const sample *from = (const sample *)c->samples.bytes + i;
        tenlode_minmax_series *series = &set->series[places[from->key]];
        const size_t at = (size_t)(series->minima - set->minima) + series->count;
        if (series->count && series->runs[series->count - 1] == run) {
            char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
            return error_set(err, TENLODE_ERR_CORRUPT, "run %" PRIu32 " has %s twice", span->number,
                             tenlode_minmax_key_text(&series->key, text));
        }
        set->minima[at] = from->min;
        set->maxima[at] = from->max;
        set->runs[(size_t)(series->runs - set->runs) + series->count++] = run;
    }
    return TENLODE_OK;
}

tenlode_status set_fill(tenlode_minmax *set, collector *collectors, uint32_t count,
                        const buffer *spans, tenlode_error *err)
{
    uint32_t *places = unite_keys(collectors, count) ? make_series(set, &collectors->keys) : NULL;
    tenlode_status status = places && share_arrays(set, collectors, count, places, spans)
                                ? TENLODE_OK
                                : error_memory(err);
    const run_span *runs = (const run_span *)spans->bytes;
    for (size_t i = 0; i < spans->size / sizeof *runs && status == TENLODE_OK; i++)
        status = add_run(set, &collectors[runs[i].collector], &runs[i], places, err);
    free(places);
    return status;
}

tenlode_status set_note_ignored(tenlode_minmax *set, const tenlode_error *why, tenlode_error *err)
{
    set->ignored = arena_text(&set->texts, why->message, strlen(why->message));
    return set->ignored ? TENLODE_OK : error_memory(err);
}

void tenlode_minmax_free(tenlode_minmax *set)
{
    if (!set)
        return;
    free(set->series);
    free(set->minima);
    free(set->maxima);
    free(set->runs);
    arena_free(&set->texts);
    free(set);
}

void tenlode_minmax_describe(const tenlode_minmax *set, tenlode_minmax_info *info)
{
    *info = (tenlode_minmax_info){
        .run_count = set->run_count, .tensor_count = set->series_count, .ignored = set->ignored};
}

const tenlode_minmax_series *tenlode_minmax_at(const tenlode_minmax *set, uint64_t index)
{
    return index < set->series_count ? &set->series[index] : NULL;
}

const tenlode_minmax_series *tenlode_minmax_find(const tenlode_minmax *set,
                                                 const tenlode_minmax_key *key)
{
    if (set->series_count == 0)
        return NULL;
    return bsearch(key, set->series, set->series_count, sizeof *set->series, key_compare);
}
