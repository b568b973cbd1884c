/* The plan of a converter: a list of steps, each of which is done to every element. */
#ifndef TENLODE_API_CONVERT_STEP_H
#define TENLODE_API_CONVERT_STEP_H

#include "api/converter.h"

typedef enum step_kind {
    STEP_BYTES,
    STEP_NUMBERS,
    STEP_LABELS,
    STEP_TEXTS,
    STEP_SEQUENCES,
    STEP_REFERENCES,
    STEP_RECORDS
} step_kind;

/* The names of a field and of those around it, for errors. */
typedef struct field_trail {
    const struct field_trail *outer;
    const char *name;
} field_trail;

typedef struct label_pair {
    uint64_t from; /* the first member, by which they are sorted */
    const char *name;
    const tenlode_label *to; /* or NULL */
} label_pair;

/* `count` items that follow one another on both sides. */
typedef struct convert_step {
    struct convert_step *next;
    step_kind kind;
    uint32_t from_offset;
    uint32_t to_offset;
    uint32_t count;
    uint32_t from_size; /* of one item */
    uint32_t to_size;
    const tenlode_type *from;
    const tenlode_type *to;
    const field_trail *trail;
    cast_plan cast;
    const label_pair *labels;
    struct convert_step *inner; /* for one record, or one item of a sequence */
    bool is_nested;             /* the items of a sequence have handles */
} convert_step;

static inline bool steps_are_a_copy(const convert_step *steps, uint32_t from_size, uint32_t to_size)
{
    return steps && steps->kind == STEP_BYTES && steps->count == from_size && from_size == to_size;
}

static inline int compare_label_pairs(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Puts the field's name, if there is one, before the cause of an error. Gives `status`. */
tenlode_status trail_wrap(const field_trail *trail, tenlode_status status, tenlode_error *err);

#endif
