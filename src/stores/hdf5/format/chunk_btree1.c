#include "stores/hdf5/format/chunk_btree1.h"

#include "stores/hdf5/format/btree1_edit.h"

/* A key holds the chunk's stored size and skip mask, and then its offset with one more axis. */
#define KEY_HEAD 8

typedef struct wanted_key {
    uint32_t rank;
    uint8_t bytes[BTREE1_LARGEST_KEY];
} wanted_key;

static uint32_t key_size(const stored_tensor *tensor)
{
    return KEY_HEAD + 8 * (tensor->value->rank + 1);
}

static btree1 tree_of(source *s, const stored_tensor *tensor)
{
    return (btree1){s, tensor->layout.address, HDF5_BTREE1_CHUNKS, key_size(tensor),
                    s->file.chunk_internal_k};
}

static uint64_t key_offset(const uint8_t *key, uint32_t axis)
{
    return load_le(key + KEY_HEAD + (size_t)axis * 8, 8);
}

static void set_key_offset(uint8_t *key, uint32_t axis, uint64_t offset)
{
    store_le(key + KEY_HEAD + (size_t)axis * 8, offset, 8);
}

static void make_key(const store_value *value, const uint64_t *cell, const chunk_place *place,
                     uint8_t *key)
{
    store_le(key, place->size | (uint64_t)place->skip_mask << 32, KEY_HEAD);
    for (uint32_t axis = 0; axis < value->rank; axis++)
        set_key_offset(key, axis, cell[axis] * value->chunk[axis]);
    set_key_offset(key, value->rank, 0);
}

/* Like libhdf5's own, the key after the last chunk lies one chunk past it on every axis. */
static void make_bound(const store_value *value, const uint8_t *last, uint8_t *bound)
{
    store_le(bound, 0, KEY_HEAD);
    for (uint32_t axis = 0; axis < value->rank; axis++)
        set_key_offset(bound, axis, key_offset(last, axis) + value->chunk[axis]);
    set_key_offset(bound, value->rank, value->type->size);
}

static int compare_keys(const uint8_t *a, const uint8_t *b, uint32_t axes)
{
    for (uint32_t axis = 0; axis < axes; axis++)
        if (key_offset(a, axis) != key_offset(b, axis))
            return key_offset(a, axis) < key_offset(b, axis) ? -1 : 1;
    return 0;
}

static tenlode_status guide(void *context, const uint8_t *key, bool *is_right, tenlode_error *err)
{
    const wanted_key *wanted = context;

    (void)err;
    *is_right = compare_keys(wanted->bytes, key, wanted->rank + 1) >= 0;
    return TENLODE_OK;
}

tenlode_status chunk_btree1_gather(const source *s, const stored_tensor *tensor,
                                   const uint64_t *cell, const chunk_place *place, buffer *records,
                                   tenlode_error *err)
{
    uint8_t *record = buffer_extend(records, key_size(tensor) + s->file.offset_size);

    if (!record)
        return error_memory(err);
    make_key(tensor->value, cell, place, record);
    store_le(record + key_size(tensor), place->address, s->file.offset_size);
    return TENLODE_OK;
}

tenlode_status chunk_btree1_build(source *s, stored_tensor *tensor, buffer *records,
                                  tenlode_error *err)
{
    btree1 tree = tree_of(s, tensor);
    const size_t stride = tree.key_size + s->file.offset_size, count = records->size / stride;

    if (count == 0)
        return TENLODE_OK;
    uint8_t *bound = buffer_extend(records, tree.key_size);
    if (!bound)
        return error_memory(err);
    make_bound(tensor->value, bound - stride, bound);
    TRY(btree1_build(&tree, records->bytes, count, err));
    tensor->layout.address = tree.root;
    return TENLODE_OK;
}

static tenlode_status add_first(source *s, stored_tensor *tensor, const uint64_t *cell,
                                const chunk_place *place, tenlode_error *err)
{
    buffer records = {0};
    tenlode_status status = chunk_btree1_gather(s, tensor, cell, place, &records, err);

    if (status == TENLODE_OK)
        status = chunk_btree1_build(s, tensor, &records, err);
    buffer_free(&records);
    return status;
}

static tenlode_status insert_after(const btree1 *tree, const btree1_path *path,
                                   const store_value *value, const uint8_t *key, uint64_t address,
                                   tenlode_error *err)
{
    uint8_t bound[BTREE1_LARGEST_KEY];

    TRY(btree1_get_key(tree, path, BTREE1_RIGHT, bound, err));
    if (compare_keys(key, bound, value->rank) >= 0) {
        make_bound(value, key, bound);
        TRY(btree1_set_key(tree, path, BTREE1_RIGHT, bound, err));
    }
    return btree1_insert(tree, path, key, address, err);
}

tenlode_status chunk_btree1_set(source *s, stored_tensor *tensor, const uint64_t *cell,
                                const chunk_place *place, tenlode_error *err)
{
    const btree1 tree = tree_of(s, tensor);
    const bool removes = place->address == HDF5_UNDEFINED;
    uint8_t found[BTREE1_LARGEST_KEY];
    wanted_key wanted;
    btree1_path path;

    wanted.rank = tensor->value->rank;
    make_key(tensor->value, cell, place, wanted.bytes);
    TRY(btree1_find(&tree, guide, &wanted, &path, err));
    if (path.child == HDF5_UNDEFINED)
        return removes ? TENLODE_OK : add_first(s, tensor, cell, place, err);
    TRY(btree1_get_key(&tree, &path, BTREE1_LEFT, found, err));

    const int order = compare_keys(wanted.bytes, found, wanted.rank);
    if (removes)
        return order == 0
                   ? btree1_remove(&tree, &path, err)
                   : error_damaged_at(err, "chunk index", tree.root, "its chunks are out of order");
    if (order > 0)
        return insert_after(&tree, &path, tensor->value, wanted.bytes, place->address, err);

    /* It takes the place of the chunk that was found, which moves on if it is another. */
    TRY(btree1_set_key(&tree, &path, BTREE1_LEFT, wanted.bytes, err));
    TRY(btree1_set_child(&tree, &path, place->address, err));
    return order < 0 ? btree1_insert(&tree, &path, found, path.child, err) : TENLODE_OK;
}

tenlode_status chunk_btree1_release(source *s, const stored_tensor *tensor, tenlode_error *err)
{
    const btree1 tree = tree_of(s, tensor);
    return btree1_release(&tree, NULL, NULL, err);
}
