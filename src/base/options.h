/* What callers ask for. Their option structs may be those of older or newer headers. */
#ifndef TENLODE_BASE_OPTIONS_H
#define TENLODE_BASE_OPTIONS_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

/*
 * Fills the `size` bytes of `ours` from `given`, which starts with its own size and may be NULL.
 * Fields that it lacks are zero; setting one that we lack is an error.
 */
TENLODE_NODISCARD tenlode_status options_copy(void *ours, size_t size, const void *given,
                                              tenlode_error *err);

static inline bool mode_makes_new(tenlode_mode mode)
{
    return mode == TENLODE_CREATE || mode == TENLODE_REPLACE;
}

/* TENLODE_ERR_CANCELLED if the `cancel` of these options, which may be NULL, says so. */
TENLODE_NODISCARD tenlode_status options_ask_cancel(const tenlode_open_options *options,
                                                    tenlode_error *err);

#endif
