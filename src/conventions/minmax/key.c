#include "conventions/minmax/key.h"

#include "base/checked.h"
#include "base/error.h"

#define INPUT_PREFIX "input_"
#define OP_PREFIX "op_"
#define OUTPUT_PREFIX "_out_"

int key_compare(const void *left, const void *right)
{
    const tenlode_minmax_key *a = left;
    const tenlode_minmax_key *b = right;
    const uint32_t pairs[][2] = {{a->model, b->model},
                                 {a->subgraph, b->subgraph},
                                 {a->kind, b->kind},
                                 {a->index, b->index},
                                 {a->output, b->output}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            return pairs[i][0] < pairs[i][1] ? -1 : 1;
    return 0;
}

tenlode_status key_check(const tenlode_minmax_key *key, tenlode_error *err)
{
    if (key &&
        (key->kind == TENLODE_MINMAX_OP || (key->kind == TENLODE_MINMAX_INPUT && !key->output)))
        return TENLODE_OK;
    return error_set(err, TENLODE_ERR_ARGUMENT, "a key must name an input, or an output of an op");
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* What follows the prefix and its number, or NULL. */
static inline const char *take_numbered(const char *text, const char *prefix, uint32_t *number)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    if (!is_digit(text[0]) || (text[0] == '0' && is_digit(text[1])))
        return NULL;
    uint64_t value = 0;
    for (; is_digit(*text); text++) {
        value = value * 10 + (uint64_t)(*text - '0');
        if (value > UINT32_MAX)
            return NULL;
    }
    *number = (uint32_t)value;
    return text;
}

bool name_parse(const char *name, const char *prefix, uint32_t *number)
{
    const char *rest = take_numbered(name, prefix, number);
    return rest && !*rest;
}

bool key_parse_leaf(const char *name, tenlode_minmax_key *key)
{
    key->output = 0;
    const char *rest = take_numbered(name, OP_PREFIX, &key->index);
    key->kind = rest ? TENLODE_MINMAX_OP : TENLODE_MINMAX_INPUT;
    if (!rest)
        return name_parse(name, INPUT_PREFIX, &key->index);
    return !*rest || (name_parse(rest, OUTPUT_PREFIX, &key->output) && key->output > 0);
}

char *name_print(char *text, const char *prefix, uint32_t number)
{
    char *end = stpcpy(text, prefix) + 1;
    for (uint32_t rest = number; rest >= 10; rest /= 10)
        end++;
    *end = 0;
    char *digit = end;
    do
        *--digit = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

char *key_print_group(char *text, const tenlode_minmax_key *key)
{
    return name_print(name_print(text, MODEL_PREFIX, key->model), "/" SUBGRAPH_PREFIX,
                      key->subgraph);
}

char *key_print_leaf(char *text, const tenlode_minmax_key *key)
{
    if (key->kind == TENLODE_MINMAX_INPUT)
        return name_print(text, INPUT_PREFIX, key->index);
    char *end = name_print(text, OP_PREFIX, key->index);
    return key->output ? name_print(end, OUTPUT_PREFIX, key->output) : end;
}

const char *tenlode_minmax_key_text(const tenlode_minmax_key *key,
                                    char text[TENLODE_MINMAX_KEY_TEXT_SIZE])
{
    char *end = key_print_group(text, key);
    *end = '/';
    key_print_leaf(end + 1, key);
    return text;
}

bool key_table_look_up(key_table *table, const tenlode_minmax_key *key, uint32_t *number)
{
    map_entry *known = map_insert(&table->numbers, key, sizeof *key);
    if (known && !known->value.number && buffer_append(&table->keys, key, sizeof *key))
        known->value.number = ++table->count;
    if (!known || !known->value.number)
        return false;
    *number = (uint32_t)known->value.number - 1;
    return true;
}

void key_table_free(key_table *table)
{
    buffer_free(&table->keys);
    map_free(&table->numbers);
    *table = (key_table){0};
}
