/* Writes runs in the form with groups, with the types that ONE's own dumper stores. */
#include "conventions/minmax/tree.h"

tenlode_status tree_write_run(tenlode_file *file, uint32_t number, const run_entry *entries,
                              size_t count, tenlode_error *err)
{
    const tenlode_write_options options =
        TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_NEW, .byte_order = TENLODE_BIG_ENDIAN);
    const uint64_t shape[] = {2};
    char name[TENLODE_MINMAX_KEY_TEXT_SIZE];
    tenlode_node run;
    name_print(name, VALUE_GROUP "/" RUN_PREFIX, number);
    TRY(tenlode_make_group(tenlode_root(file), name, &run, err));

    tenlode_node group = run;
    for (size_t i = 0; i < count; i++) {
        const tenlode_minmax_key *key = &entries[i].key;
        if (i == 0 || key->model != entries[i - 1].key.model ||
            key->subgraph != entries[i - 1].key.subgraph) {
            key_print_group(name, key);
            TRY(tenlode_make_group(run, name, &group, err));
        }
        const float pair[] = {entries[i].min, entries[i].max};
        key_print_leaf(name, key);
        TRY(tenlode_write(group, name, &(tenlode_tensor){TENLODE_F32, 1, shape, pair}, &options,
                          err));
    }
    return TENLODE_OK;
}
