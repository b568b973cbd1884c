/* Keys: their order, their names in a file, and a table that numbers them. */
#ifndef TENLODE_MINMAX_KEY_H
#define TENLODE_MINMAX_KEY_H

#include "base/buffer.h"
#include "base/map.h"
#include "tenlode/minmax.h"

#define RUN_PREFIX "run_"
#define MODEL_PREFIX "model_"
#define SUBGRAPH_PREFIX "subg_"

/* For qsort() and bsearch() on keys, or on structs that start with one. */
int key_compare(const void *left, const void *right);

static inline bool key_equals(const tenlode_minmax_key *a, const tenlode_minmax_key *b)
{
    return a->index == b->index && a->kind == b->kind && a->output == b->output &&
           a->subgraph == b->subgraph && a->model == b->model;
}

/* Refuses a key from a caller that names nothing. */
TENLODE_NODISCARD tenlode_status key_check(const tenlode_minmax_key *key, tenlode_error *err);

/* Whether `name` is `prefix` and a number, spelled as ONE looks it up: decimal and unpadded. */
bool name_parse(const char *name, const char *prefix, uint32_t *number);

/* Likewise for "input_3", "op_3" and "op_3_out_1", which set the last three fields of `key`. */
bool key_parse_leaf(const char *name, tenlode_minmax_key *key);

/* These three write a name, "model_0/subg_0" or "op_3", and return the place of the NUL after it.
 */
char *name_print(char *text, const char *prefix, uint32_t number);
char *key_print_group(char *text, const tenlode_minmax_key *key);
char *key_print_leaf(char *text, const tenlode_minmax_key *key);

/* Numbers keys from 0, as they come. All zeros is an empty one. */
typedef struct key_table {
    buffer keys;
    map numbers; /* from a key to its number + 1 */
    uint32_t count;
    uint32_t expected;
} key_table;

static inline const tenlode_minmax_key *key_table_at(const key_table *table, uint32_t number)
{
    return (const tenlode_minmax_key *)table->keys.bytes + number;
}

bool key_table_look_up(key_table *table, const tenlode_minmax_key *key, uint32_t *number);

/* Finds or adds `key`; false when memory runs out. Runs mostly repeat one order, which is fastest.
 */
static inline bool key_table_add(key_table *table, const tenlode_minmax_key *key, uint32_t *number)
{
    if (table->expected < table->count && key_equals(key, key_table_at(table, table->expected)))
        *number = table->expected;
    else if (!key_table_look_up(table, key, number))
        return false;
    table->expected = *number + 1;
    return true;
}

void key_table_free(key_table *table);

#endif
