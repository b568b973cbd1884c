/* A caller's values in the forms that ADIOS2 takes, and the checks that it can hold them. */
#ifndef TENLODE_STORES_ADIOS2_WRITE_VALUES_H
#define TENLODE_STORES_ADIOS2_WRITE_VALUES_H

#include "stores/adios2/write/state.h"

/* The type and rank that ADIOS2 gets a value in. */
bp_form form_of_tensor(tenlode_dtype dtype, uint32_t rank);
bp_form form_of_attr(const writer *w, tenlode_dtype dtype, uint32_t rank);

/* Refuses a change of form. Only a native attribute's rank is free. */
TENLODE_NODISCARD tenlode_status form_check(bp_form was, bp_form now, bool rank_is_free,
                                            tenlode_error *err);

/* Describes a value in `shape` and `out`. The axes of an array type become plain ones. */
TENLODE_NODISCARD tenlode_status value_of_stored(const store_value *value, uint64_t *shape,
                                                 bp_value *out, tenlode_error *err);

/* Lends `count` items as the host's numbers or as tenlode_text, until the next change. */
TENLODE_NODISCARD tenlode_status value_plain_items(writer *w, const tenlode_type *type,
                                                   const void *stored, uint64_t count,
                                                   const void **items, tenlode_error *err);

/* For strings that ADIOS2 gets as such, not as rows of bytes. */
TENLODE_NODISCARD tenlode_status value_check_strings(const writer *w, bp_form form,
                                                     const tenlode_text *texts, uint64_t count,
                                                     tenlode_error *err);

#endif
