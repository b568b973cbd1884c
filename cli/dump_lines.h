/*
 * Values and objects as JSON. The print_ functions add members to an object that the caller has
 * begun, and will end. What cannot be read becomes an "error" member and a message on stderr, and
 * the function returns false.
 */
#ifndef TENLODE_CLI_DUMP_LINES_H
#define TENLODE_CLI_DUMP_LINES_H

#include "command.h"
#include "value_stream.h"

/* "dtype" and "shape". A NULL shape is a null dataspace. */
void print_type_and_shape(tenlode_dtype dtype, uint32_t rank, const uint64_t *shape);

/* "dtype", "shape", and "values" or "fields", of a tensor, attribute or field. */
bool print_value(tenlode_node node, const tenlode_info *info, const value_view *view);

/* Says which attributes to print. */
typedef bool attribute_filter(const char *name);

/* "attributes". `is_shown` may be NULL. */
bool print_attributes(tenlode_node node, const tenlode_info *info, bool without_values,
                      attribute_filter *is_shown);

/* All the members of a line of `dump`, under the name `path`. */
bool print_entry(const tenlode_entry *entry, const char *path, bool without_values);

/* "error". It always returns false. */
bool print_error(const tenlode_error *err);

/* "group", "tensor", ... */
const char *kind_name(tenlode_kind kind);

/* Runs `dump FILE [PATH]`, down to `depth` levels below PATH. Returns the exit status. */
int dump_file(const arguments *args, uint64_t depth, bool without_values);

#endif
