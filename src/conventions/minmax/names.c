#include "conventions/minmax/names.h"

#include "conventions/minmax/tree.h"
#include "conventions/model/model.h"

static tenlode_status take_in(void *table, const tenlode_minmax_key *key, const char *name,
                              tenlode_error *err)
{
    return name_table_add(table, key, name, NULL, err);
}

tenlode_status name_table_check(name_table *table, const tenlode_minmax_key *key, const char *name,
                                tenlode_error *err)
{
    if (table->unread)
        TRY(tree_read_names(table->unread, NULL, take_in, table, err));
    table->unread = NULL;
    const map_entry *known = map_find(&table->by_key, key, sizeof *key);
    const char *old = known ? known->value.pointer : NULL;
    if (!old || !name[0] || model_name_fits(old, name) || model_name_fits(name, old))
        return TENLODE_OK;
    char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
    return error_set(err, TENLODE_ERR_ARGUMENT,
                     "%s is '%.300s' in the runs so far, not '%.300s': they are of another model",
                     tenlode_minmax_key_text(key, text), old, name);
}

tenlode_status name_table_add(name_table *table, const tenlode_minmax_key *key, const char *name,
                              tenlode_file *file, tenlode_error *err)
{
    if (!name[0])
        return TENLODE_OK;
    map_entry *entry = map_insert(&table->by_key, key, sizeof *key);
    if (entry && entry->value.pointer)
        return TENLODE_OK;
    if (!entry || !(entry->value.pointer = arena_text(&table->texts, name, strlen(name))))
        return error_memory(err);
    return file ? tree_write_name(file, key, name, err) : TENLODE_OK;
}

void name_table_free(name_table *table)
{
    map_free(&table->by_key);
    arena_free(&table->texts);
}
