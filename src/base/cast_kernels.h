/*
 * The fast way through a cast: loops without branches, by way of int64 or double. They handle
 * ordinary values and report any other, which cast.c then decides one at a time.
 */
#ifndef TENLODE_BASE_CAST_KERNELS_H
#define TENLODE_BASE_CAST_KERNELS_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

#define CAST_BLOCK 512

/* Converts up to CAST_BLOCK real numbers in host order; false leaves `dst` unspecified. */
bool cast_block(tenlode_dtype from, const void *src, tenlode_dtype to, void *dst, size_t count,
                tenlode_cast_rule rule);

/* Reverses the bytes of `count` numbers of `size` bytes, between buffers that do not overlap. */
void swap_bytes(const void *src, void *dst, size_t count, size_t size);

float half_to_float(uint16_t bits);
float bfloat_to_float(uint16_t bits);

/* `value` must be one that the format holds, an infinity or NaN. */
uint16_t half_of_exact(float value);
uint16_t bfloat_of_exact(float value);

#endif
