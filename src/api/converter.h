/* What planning a conversion and carrying it out share. */
#ifndef TENLODE_API_CONVERTER_H
#define TENLODE_API_CONVERTER_H

#include "api/file.h"

typedef enum convert_purpose {
    CONVERT_READ,  /* from a store's elements to a caller's; a reference is as for writing */
    CONVERT_COPY,  /* from a store's elements to the form for writing */
    CONVERT_WRITE, /* from a caller's elements to the form for writing */
} convert_purpose;

/* It may change a reference that leads somewhere, which lasts as long as the converted elements. */
typedef tenlode_status reference_mapper(void *context, store_reference *reference,
                                        tenlode_error *err);

/* Checks a caller's reference for storing in that form. *out lives in `memory`, or is NULL. */
typedef tenlode_status reference_maker(tenlode_file *file, const tenlode_reference *given,
                                       tenlode_reference_form form, arena *memory,
                                       store_reference **out, tenlode_error *err);

/* Set the first fields, and leave the rest zero. */
typedef struct converter {
    convert_purpose purpose;
    tenlode_cast_rule rule;
    store *store;                    /* whose handles the source has; NULL: they are in memory */
    tenlode_file *file;              /* in which the references are */
    reference_maker *make_reference; /* for CONVERT_WRITE */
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

#endif
