/* Streams JSON Lines to stdout. It puts in the commas; the caller balances the brackets. */
#ifndef TENLODE_CLI_JSON_H
#define TENLODE_CLI_JSON_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

/*
 * Every value is a member named `key` or, if that is NULL, an element of an array or a whole line.
 * Keys and strings may hold any bytes: those that are not UTF-8 become \udc80 to \udcff.
 */
void json_begin_object(const char *key);
void json_begin_array(const char *key);
void json_end_array(void);

/* The outermost object also ends its line. */
void json_end_object(void);

void json_null(const char *key);
void json_bool(const char *key, bool value);
void json_int(const char *key, int64_t value);
void json_uint(const char *key, uint64_t value);
void json_string(const char *key, const char *text); /* NULL gives null */
void json_text(const char *key, const char *bytes, size_t size);

/* In the fewest digits that read back the same, or "NaN", "Infinity" or "-Infinity". */
void json_float(const char *key, float value);
void json_double(const char *key, double value);

/* One element of any dtype of numbers, or a tenlode_text. A complex number is [re, im]. */
void json_element(const char *key, tenlode_dtype dtype, const void *element);

/* Adds `count` of them to the array that is open. */
void json_elements(tenlode_dtype dtype, const void *elements, uint64_t count);

/* An array such as a shape. */
void json_uints(const char *key, const uint64_t *values, uint64_t count);

#endif
