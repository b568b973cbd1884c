/* Converts whole elements from one type to another, by a plan that is made once. */
#ifndef TENLODE_API_CONVERT_H
#define TENLODE_API_CONVERT_H

#include "api/value.h"

typedef enum convert_purpose {
    CONVERT_READ,  /* from a store's elements to a caller's; a reference is as for writing */
    CONVERT_COPY,  /* from a store's elements to the form for writing */
    CONVERT_WRITE, /* from a caller's elements to the form for writing */
} convert_purpose;

/* It may change a reference that leads somewhere, which lasts as long as the converted elements. */
typedef tenlode_status reference_mapper(void *context, store_reference *reference,
                                        tenlode_error *err);

/* Set the first fields, and leave the rest zero. */
typedef struct converter {
    convert_purpose purpose;
    tenlode_cast_rule rule;
    store *store;       /* whose handles the source has; NULL: they are in memory */
    tenlode_file *file; /* in which the references are */
    reference_mapper *map_reference;
    void *context;
    uint64_t room;         /* the most bytes of `data` */
    uint64_t nesting_room; /* see value_nesting_room() */

    const tenlode_type *from;
    const tenlode_type *to;
    struct convert_step *steps;
    bool is_copy;     /* the source will serve as it is */
    bool has_handles; /* otherwise threads may share the converter */
    bool is_partial;  /* a record of `to` has fields that are left alone */
    arena plan;

    arena data;     /* what the converted handles lead to */
    uint64_t spent; /* all of that would fit in one allocation of this size */
    bool is_full;   /* a call failed for want of `room` */
    uint64_t nesting_left;
    buffer lent[TENLODE_MAX_TYPE_DEPTH + 1]; /* the items of a sequence, at each depth */
    uint32_t depth;                          /* of those that are in use */
} converter;

/* Both types must outlast the plan. One that is there already is dropped. */
TENLODE_NODISCARD tenlode_status convert_plan(converter *c, const tenlode_type *from,
                                              const tenlode_type *to, tenlode_error *err);

/* Likewise, and sets a converter up for reading that value into a caller's type. */
TENLODE_NODISCARD tenlode_status convert_plan_reading(converter *c, const value *v,
                                                      const tenlode_type *from,
                                                      const tenlode_type *to,
                                                      tenlode_cast_rule rule, tenlode_error *err);

/*
 * Converts between buffers that do not overlap; what no field covers in `dst` may be left alone.
 * After TENLODE_ERR_RANGE, *misfit is the first element that does not fit, and the message counts
 * it from `first_index`.
 */
TENLODE_NODISCARD tenlode_status convert_run(converter *c, const void *src, void *dst, size_t count,
                                             uint64_t first_index, size_t *misfit,
                                             tenlode_error *err);

/* Ends what the elements converted so far lead to. */
void convert_reset(converter *c);

void convert_free(converter *c);

#endif
