/* From a caller's values to stored elements. */
#ifndef TENLODE_API_ENCODE_H
#define TENLODE_API_ENCODE_H

#include "stores/store.h"

/* The type in which a new value stores the `count` elements of `tensor`, which may have no data. */
TENLODE_NODISCARD tenlode_status encode_choose_type(const tenlode_tensor *tensor, uint64_t count,
                                                    const tenlode_write_options *options,
                                                    tenlode_type *type, tenlode_error *err);

/* Gives `count` items of `type`: `data` itself if it has that form, or else made in `scratch`. */
TENLODE_NODISCARD tenlode_status encode_items(tenlode_dtype dtype, const void *data, uint64_t count,
                                              const tenlode_type *type, tenlode_cast_rule rule,
                                              buffer *scratch, const void **items,
                                              tenlode_error *err);

/* Checks string number `index` for `type`, and pads it into `fixed` unless that is NULL. */
TENLODE_NODISCARD tenlode_status encode_text(tenlode_text text, uint64_t index,
                                             const tenlode_type *type, uint8_t *fixed,
                                             tenlode_error *err);

#endif
