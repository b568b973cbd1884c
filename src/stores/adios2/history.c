#include "stores/adios2/history.h"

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

const timeline *history_find(const history *h, const char *name)
{
    const map_entry *entry = map_find(&h->names, name, strlen(name));
    return entry ? entry->value.pointer : NULL;
}

static int compare_with_span(const void *step, const void *element)
{
    const span *s = element;
    return *(const uint64_t *)step < s->first ? -1 : *(const uint64_t *)step >= s->end;
}

void history_go_to(history *h, uint64_t step)
{
    for (size_t i = 0; i < history_count(h); i++) {
        timeline *t = history_at(h, i);
        const span *s =
            bsearch(&step, t->spans.bytes, t->spans.size / sizeof *s, sizeof *s, compare_with_span);
        t->facts = s ? s->facts : NULL;
        t->ordinal = s ? s->ordinal + step - s->first : 0;
    }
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
