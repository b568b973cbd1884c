/* The names that a file which is being written gives its tensors. */
#ifndef TENLODE_MINMAX_NAMES_H
#define TENLODE_MINMAX_NAMES_H

#include "base/map.h"
#include "tenlode/minmax.h"

/* All zeros is an empty one. */
typedef struct name_table {
    map by_key;
    arena texts;
    tenlode_file *unread; /* an old file, whose own names are taken in at the first need */
} name_table;

/* TENLODE_ERR_ARGUMENT if `key` has another name. */
TENLODE_NODISCARD tenlode_status name_table_check(name_table *table, const tenlode_minmax_key *key,
                                                  const char *name, tenlode_error *err);

/* Adds a name that has been checked, and writes it to `file` if it is new and that is not NULL. */
TENLODE_NODISCARD tenlode_status name_table_add(name_table *table, const tenlode_minmax_key *key,
                                                const char *name, tenlode_file *file,
                                                tenlode_error *err);

void name_table_free(name_table *table);

#endif
