/*
 * What each step of a folder holds, noted in one pass through them all. With it, ADIOS2's random
 * access gives any step as that pass saw it. By itself that shows only the last value of each
 * attribute, and knows a variable's steps only by their order.
 */
#ifndef TENLODE_STORES_ADIOS2_READ_HISTORY_H
#define TENLODE_STORES_ADIOS2_READ_HISTORY_H

#include "base/map.h"
#include "stores/adios2/attribute.h"

/* Its `rank` extents follow it. */
typedef struct variable_facts {
    tenlode_dtype dtype;
    uint32_t rank;
    uint32_t is_local;
    uint32_t is_char;
} variable_facts;

/* One name through the steps. */
typedef struct timeline {
    const char *name;
    size_t name_size;
    buffer spans;
    uint64_t step_count;       /* of those that hold it */
    adios2_variable *variable; /* under random access */
    const void *facts;         /* in the current step, or NULL: attribute_copy or variable_facts */
    uint64_t step;             /* the one that those facts are of */
    uint64_t ordinal;          /* of that step, among its own */
} timeline;

/* The variables, or the attributes. All zeros is an empty one. */
typedef struct history {
    map names;
    buffer timelines; /* timeline *; by name, once it is closed */
    arena memory;
} history;

/* Notes facts about a name. Steps come in rising order. False if memory runs out. */
bool history_note(history *h, const char *name, size_t name_size, uint64_t step, const void *facts,
                  size_t size);

void history_close(history *h);

static inline size_t history_count(const history *h)
{
    return h->timelines.size / sizeof(timeline *);
}

static inline timeline *history_at(const history *h, size_t index)
{
    return ((timeline **)(void *)h->timelines.bytes)[index];
}

/* NULL if no step has that name. */
timeline *history_find(const history *h, const char *name);

/* Moves a timeline to the latest of these steps that holds it. False if none does. */
bool timeline_go_to(timeline *t, uint64_t first, uint64_t last);

/* Likewise to the earliest step from `first` on. */
bool timeline_advance(timeline *t, uint64_t first);

/* timeline_go_to() for them all. */
void history_go_to(history *h, uint64_t first, uint64_t last);

void history_free(history *h);

#endif
