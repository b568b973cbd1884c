/* A tensor, attribute or field as callers see it: with the axes of its type after its own. */
#ifndef TENLODE_API_VALUE_H
#define TENLODE_API_VALUE_H

#include "api/place.h"

typedef struct value {
    place *place;
    store *store; /* the one in which it is current */
    const store_object *object;
    const store_value *stored;
    const tenlode_type *type; /* of the field, or the stored one; NULL for a group */
    const char *field_name;
    bool wants_hand_over; /* an action sets it with TENLODE_ERR_UNSUPPORTED */
    uint32_t offset;      /* of the first item, in a stored element */
    uint32_t rank;
    uint64_t count;
    uint64_t shape[TENLODE_MAX_RANK];
    uint32_t pitch[TENLODE_MAX_RANK]; /* bytes from index to index, on the axes inside an element */
} value;

/* It runs a second time, with libhdf5 as the store, if the first wants a hand-over. */
typedef tenlode_status value_action(value *v, void *context, tenlode_error *err);

typedef struct value_job {
    value_action *action;
    void *context;
    const char *attr;
    const char *field;
    bool reads; /* the action needs elements, not just a description */
} value_job;

/* Runs a job on what is at a place. Errors give the cause alone. */
typedef tenlode_status value_runner(place *p, const value_job *job, tenlode_error *err);

/* The action that fills a tenlode_info. */
value_action value_describe;

/* Fails unless it is a tensor or an attribute. */
TENLODE_NODISCARD tenlode_status value_check_elements(const value *v, tenlode_error *err);

/* Fails unless it has elements of a type that can be read. */
TENLODE_NODISCARD tenlode_status value_check_readable(const value *v, tenlode_error *err);

/* Fails unless it has elements of a type that its store can describe. */
TENLODE_NODISCARD tenlode_status value_check_known(const value *v, tenlode_error *err);

/* Takes the axes of its type out of its shape again. */
static inline void value_keep_elements_whole(value *v)
{
    v->rank -= v->type->rank;
    v->count /= v->type->items;
}

/*
 * The most bytes of handles that one element can lead to through sequences inside sequences. More
 * than the file has means that they share their items, which could make a few bytes last for ages.
 */
uint64_t value_nesting_room(const value *v);
TENLODE_NODISCARD tenlode_status nesting_spend(uint64_t *left, uint64_t size, tenlode_error *err);

/* store_ops.fill, for any store. */
TENLODE_NODISCARD tenlode_status value_stored_fill(value *v, const void **element,
                                                   tenlode_error *err);

/* store_ops.read, noting when libhdf5 should try. */
TENLODE_NODISCARD tenlode_status value_read_stored(value *v, const tenlode_range *slice,
                                                   store_sink *sink, tenlode_error *err);

/* Appends the boxes that have storage, `stored->rank` ranges each, and counts them. */
TENLODE_NODISCARD tenlode_status value_stored_boxes(value *v, buffer *boxes, uint64_t *count,
                                                    tenlode_error *err);

/* The number of fields in a type, at every depth. */
uint32_t fields_in(const tenlode_type *type);

/* As tenlode_read(), for all of it. */
TENLODE_NODISCARD tenlode_status value_read_all(value *v, tenlode_dtype dtype,
                                                tenlode_cast_rule rule, void *dst,
                                                tenlode_error *err);

/* Reads a tensor of plain numbers as its own dtype. False if it has no room, or fails. */
bool value_read_small(value *v, void *dst, size_t capacity, tenlode_error *err);

/*
 * Reads twins of a tensor of numbers (see store_ops.read_twins) into `dst`, which is emptied first.
 * It tells how many, which may be fewer than there are.
 */
size_t value_read_twins(value *v, store_ids ids, tenlode_dtype dtype, tenlode_cast_rule rule,
                        buffer *dst);

#endif
