/* Fill value messages, old and new (IV.A.2.e, IV.A.2.f). */
#ifndef TENLODE_STORES_HDF5_FORMAT_FILL_VALUE_H
#define TENLODE_STORES_HDF5_FORMAT_FILL_VALUE_H

#include "stores/hdf5/format/shared_message.h"

typedef struct fill_rules {
    bool is_set; /* the writer chose a value */
    tenlode_fill_time time;
    uint32_t allocation; /* HDF5_ALLOCATE_..., or 0 if the header does not say */
} fill_rules;

/* Makes `element` what unwritten elements of `size` bytes read as; empty if that is all zeros. */
TENLODE_NODISCARD tenlode_status fill_value_read(shared_messages *shared,
                                                 const object_header *header, uint32_t size,
                                                 fill_rules *rules, buffer *element,
                                                 tenlode_error *err);

/* Turns an empty `element` into `size` zeros. */
TENLODE_NODISCARD tenlode_status fill_value_spell_out(buffer *element, uint32_t size,
                                                      tenlode_error *err);

/* Fills `size` bytes, of whole elements, with copies of `element`; with zeros if it is empty. */
void fill_value_repeat(const buffer *element, uint8_t *dst, size_t size);

/* Packs the body of a version 3 message. `element` counts only if the value `is_set`. */
void fill_value_encode(packer *p, const fill_rules *rules, const void *element, uint32_t size);

#endif
