#include "stores/hdf5/write/btree.h"

#include "base/checked.h"
#include "stores/hdf5/format/constants.h"

#define NODE_HEAD (HDF5_MAGIC_SIZE + 4 + 2 * WORD)

tenlode_status btree_write(output *out, uint8_t type, size_t key_size, packer *records,
                           packer *scratch, uint64_t *root, tenlode_error *err)
{
    TRY(pack_status(records, err));
    const size_t fanout =
        2 * (size_t)(type == HDF5_BTREE1_GROUP ? HDF5_GROUP_INTERNAL_K : HDF5_CHUNK_INTERNAL_K);
    const size_t record_size = key_size + WORD;
    const size_t node_size = NODE_HEAD + fanout * record_size + key_size;
    uint8_t *bytes = records->data.bytes;

    /* Each level leaves its own nodes as the records of the next. */
    size_t count = records->data.size / record_size;
    for (uint8_t level = 0; level == 0 || count > 1; level++) {
        const size_t nodes = (size_t)ceil_div(count, fanout);
        for (size_t i = 0; i < nodes; i++) {
            const size_t used = (size_t)min_u64(count - i * fanout, fanout);
            const uint8_t *first = bytes + i * fanout * record_size;
            *root = output_end(out);
            pack_reset(scratch);
            pack_bytes(scratch, HDF5_MAGIC_BTREE1, HDF5_MAGIC_SIZE);
            pack_uint(scratch, type | (uint32_t)level << 8 | used << 16, 4);
            pack_uint(scratch, i > 0 ? *root - node_size : HDF5_UNDEFINED, WORD);
            pack_uint(scratch, i + 1 < nodes ? *root + node_size : HDF5_UNDEFINED, WORD);
            pack_bytes(scratch, first, used * record_size + key_size);
            pack_zeros(scratch, (fanout - used) * record_size);
            TRY(output_append_packed(out, scratch, err));
            memmove(bytes + i * record_size, first, key_size);
            store_le(bytes + i * record_size + key_size, *root, WORD);
        }
        memmove(bytes + nodes * record_size, bytes + count * record_size, key_size);
        count = nodes;
    }
    return TENLODE_OK;
}
