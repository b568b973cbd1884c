/* A tensor from JSON text: a number, string or bool, nested lists of them, or a value object. */
#ifndef TENLODE_CLI_JSON_VALUE_H
#define TENLODE_CLI_JSON_VALUE_H

#include <stdbool.h>

#include "base/arena.h"
#include "tenlode/tenlode.h"

typedef struct json_value {
    tenlode_tensor tensor;
    bool is_null; /* a null dataspace */
    uint64_t shape[TENLODE_MAX_RANK + 1];
    arena memory;
} json_value;

/*
 * The dtype is a value object's own, else `as` if that is given, else the first of bool, int64,
 * uint64, float64 and string that suits. Release `out->memory` whatever the result.
 */
TENLODE_NODISCARD tenlode_status json_value_parse(const char *text, tenlode_dtype as,
                                                  tenlode_cast_rule cast, json_value *out,
                                                  tenlode_error *err);

#endif
