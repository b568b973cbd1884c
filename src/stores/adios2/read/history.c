#include "stores/adios2/read/history.h"

#include <stdlib.h>

/* Steps in a row in which a name has the same facts. */
typedef struct span {
    uint64_t first;
    uint64_t end;
    uint64_t ordinal; /* of the first */
    const void *facts;
    size_t size;
} span;

static timeline *need_timeline(history *h, const char *name, size_t name_size)
{
    map_entry *entry = map_insert(&h->names, name, name_size);
    if (!entry || entry->value.pointer)
        return entry ? entry->value.pointer : NULL;
    timeline *t = arena_alloc(&h->memory, sizeof *t);
    if (!t || !buffer_append(&h->timelines, (void *)&t, sizeof(timeline *)))
        return NULL;
    t->name = entry->key;
    t->name_size = name_size;
    return entry->value.pointer = t;
}

bool history_note(history *h, const char *name, size_t name_size, uint64_t step, const void *facts,
                  size_t size)
{
    timeline *t = need_timeline(h, name, name_size);
    if (!t)
        return false;
    span *last = t->spans.size ? (span *)(void *)(t->spans.bytes + t->spans.size) - 1 : NULL;
    const bool is_same = last && last->size == size && memcmp(last->facts, facts, size) == 0;
    t->step_count++;
    if (is_same && last->end == step) {
        last->end++;
        return true;
    }
    const span next = {step, step + 1, t->step_count - 1,
                       is_same ? last->facts : arena_copy(&h->memory, facts, size), size};
    return next.facts && buffer_append(&t->spans, &next, sizeof next);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(timeline *const *)a)->name, (*(timeline *const *)b)->name);
}

void history_close(history *h)
{
    if (history_count(h))
        qsort(h->timelines.bytes, history_count(h), sizeof(timeline *), compare_names);
}

timeline *history_find(const history *h, const char *name)
{
    const map_entry *entry = map_find(&h->names, name, strlen(name));
    return entry ? entry->value.pointer : NULL;
}

/* The first span that ends after `step`, or the end of them all. */
static const span *span_after(const timeline *t, uint64_t step)
{
    const span *low = (const span *)(const void *)t->spans.bytes;
    for (size_t count = t->spans.size / sizeof *low; count;) {
        const size_t half = count / 2;
        const bool is_before = low[half].end <= step;
        low += is_before ? half + 1 : 0;
        count = is_before ? count - half - 1 : half;
    }
    return low;
}

static bool is_span(const timeline *t, const span *s)
{
    return (const uint8_t *)s < t->spans.bytes + t->spans.size;
}

static bool settle_on(timeline *t, const span *s, uint64_t step)
{
    t->facts = s ? s->facts : NULL;
    t->step = step;
    t->ordinal = s ? s->ordinal + step - s->first : 0;
    return s != NULL;
}

bool timeline_go_to(timeline *t, uint64_t first, uint64_t last)
{
    const span *s = span_after(t, last);
    if (is_span(t, s) && s->first <= last)
        return settle_on(t, s, last);
    if ((const uint8_t *)s != t->spans.bytes && s[-1].end > first)
        return settle_on(t, s - 1, s[-1].end - 1);
    return settle_on(t, NULL, last);
}

bool timeline_advance(timeline *t, uint64_t first)
{
    const span *s = span_after(t, first);
    return is_span(t, s) ? settle_on(t, s, s->first > first ? s->first : first)
                         : settle_on(t, NULL, first);
}

void history_go_to(history *h, uint64_t first, uint64_t last)
{
    for (size_t i = 0; i < history_count(h); i++)
        timeline_go_to(history_at(h, i), first, last);
}

void history_free(history *h)
{
    for (size_t i = 0; i < history_count(h); i++)
        buffer_free(&history_at(h, i)->spans);
    buffer_free(&h->timelines);
    map_free(&h->names);
    arena_free(&h->memory);
    *h = (history){0};
}
