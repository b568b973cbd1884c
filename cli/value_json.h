/*
 * Values as JSON. The print_ functions add members to an object that the caller has begun, and will
 * end. What cannot be read becomes an "error" member and a message on stderr, and the function
 * returns false.
 */
#ifndef TENLODE_CLI_VALUE_JSON_H
#define TENLODE_CLI_VALUE_JSON_H

#include "value_stream.h"

/* "dtype" and "shape". A NULL shape is a null dataspace. */
void print_type_and_shape(tenlode_dtype dtype, uint32_t rank, const uint64_t *shape);

/* "dtype", "shape", and "values" or what stands for them, of a tensor, attribute or field. */
bool print_value(tenlode_node node, const tenlode_info *info, const value_view *view);

/* "error". It always returns false. */
bool print_error(const tenlode_error *err);

#endif
