/* Objects as JSON, by the rules of value_json.h. */
#ifndef TENLODE_CLI_DUMP_LINES_H
#define TENLODE_CLI_DUMP_LINES_H

#include "command.h"
#include "value_json.h"

/* Says which attributes to print. */
typedef bool attribute_filter(const char *name);

/* "attributes". `is_shown` may be NULL. */
bool print_attributes(tenlode_node node, const tenlode_info *info, bool without_values,
                      attribute_filter *is_shown);

/* All the members of a line of `dump`, under the name `path`; or those of `ls --json`. */
bool print_entry(const tenlode_entry *entry, const char *path, bool without_values);

/* "group", "tensor", ... */
const char *kind_name(tenlode_kind kind);

/* Runs `dump FILE [PATH]`, down to `depth` levels below PATH. Returns the exit status. */
int dump_file(const arguments *args, uint64_t depth, bool without_values);

#endif
