#include "stores/hdf5/format/btree1.h"

tenlode_status btree1_open_node(source *s, uint64_t address, unsigned type, uint32_t key_size,
                                uint32_t parent_level, btree1_node *node, tenlode_error *err)
{
    const uint64_t prefix = 8 + 2 * s->file.offset_size;
    const bool is_root = parent_level == BTREE1_NO_PARENT;
    cursor c;

    TRY(source_view(s, address, 8, BTREE1_WHAT, &c, err));
    if (!cursor_magic(&c, HDF5_MAGIC_BTREE1) || cursor_u8(&c) != type)
        return error_damaged_at(err, BTREE1_WHAT, address, "wrong signature");
    node->level = cursor_u8(&c);
    node->children = cursor_u16(&c);
    node->first_key = address + prefix;
    node->key_size = key_size;
    node->stride = key_size + s->file.offset_size;
    node->size = prefix + (uint64_t)node->children * node->stride + key_size;
    if (is_root ? node->level >= BTREE1_MAX_LEVELS : node->level + 1 != parent_level)
        return error_damaged_at(err, BTREE1_WHAT, address, "wrong level, as in a cycle");
    if (node->children == 0 && !is_root)
        return error_damaged_at(err, BTREE1_WHAT, address, "has no children");
    return extent_check(&s->file, address, node->size, BTREE1_WHAT, err);
}
