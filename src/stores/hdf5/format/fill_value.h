/* Fill value messages, old and new (IV.A.2.e, IV.A.2.f). */
#ifndef TENLODE_STORES_HDF5_FORMAT_FILL_VALUE_H
#define TENLODE_STORES_HDF5_FORMAT_FILL_VALUE_H

#include "stores/hdf5/format/shared_message.h"

/* Makes `element` what unwritten elements of `size` bytes read as, or empty if that is all zeros.
 */
TENLODE_NODISCARD tenlode_status fill_value_read(shared_messages *shared,
                                                 const object_header *header, uint32_t size,
                                                 buffer *element, tenlode_error *err);

/* Turns an empty `element` into `size` zeros. */
TENLODE_NODISCARD tenlode_status fill_value_spell_out(buffer *element, uint32_t size,
                                                      tenlode_error *err);

#endif
