/* Entries as they are read, run by run, and the set that holds them tensor by tensor. */
#ifndef TENLODE_MINMAX_SET_H
#define TENLODE_MINMAX_SET_H

#include <math.h>

#include "base/arena.h"
#include "base/error.h"
#include "conventions/minmax/key.h"

struct tenlode_minmax {
    uint32_t run_count;
    uint32_t series_count;
    uint32_t entry_count;
    tenlode_minmax_series *series;
    float *minima; /* of all series, one after another; likewise the next two */
    float *maxima;
    uint32_t *runs; /* but if all have every run, one list serves them all */
    const char *ignored;
    arena texts;
};

/* One tensor in one run. */
typedef struct run_entry {
    tenlode_minmax_key key;
    float min;
    float max;
} run_entry;

typedef struct sample {
    uint32_t key; /* its number in the collector's table */
    float min;
    float max;
} sample;

/* What one thread has read. All zeros is an empty one. */
typedef struct collector {
    key_table keys;
    buffer samples;
    uint8_t padding[64]; /* keeps the next thread's out of this cache line */
} collector;

/* Where the samples of a run are. */
typedef struct run_span {
    uint32_t number; /* in the file */
    uint32_t collector;
    uint32_t first;
    uint32_t count;
} run_span;

static inline uint32_t collector_count(const collector *c)
{
    return (uint32_t)(c->samples.size / sizeof(sample));
}

/* The error gives the cause alone. */
static inline tenlode_status collector_add(collector *c, const tenlode_minmax_key *key, float min,
                                           float max, tenlode_error *err)
{
    if (isunordered(min, max))
        return error_set(err, TENLODE_ERR_RANGE, "the entry holds NaN");
    uint32_t number = 0;
    sample *added =
        key_table_add(&c->keys, key, &number) ? buffer_extend(&c->samples, sizeof *added) : NULL;
    if (!added)
        return error_memory(err);
    *added = (sample){number, min, max};
    return TENLODE_OK;
}

void collector_free(collector *c);

/* Refuses a file with so many entries and runs. */
TENLODE_NODISCARD tenlode_status set_check_size(uint64_t count, tenlode_error *err);

/* Fills an empty set from `spans`, a run_span for each run in order. It uses up the key tables. */
TENLODE_NODISCARD tenlode_status set_fill(tenlode_minmax *set, collector *collectors,
                                          uint32_t count, const buffer *spans, tenlode_error *err);

/* Keeps the message of `why` as what was ignored. */
TENLODE_NODISCARD tenlode_status set_note_ignored(tenlode_minmax *set, const tenlode_error *why,
                                                  tenlode_error *err);

#endif
