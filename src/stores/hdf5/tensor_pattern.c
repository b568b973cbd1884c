#include "stores/hdf5/tensor_pattern.h"

#include "stores/hdf5/format/header_blocks.h"

/* In a layout message of version 3. */
enum { CLASS_AT = 1, ADDRESS_AT = 2, ELEMENTS_AT = 4 };

void pattern_keep(tensor_pattern *pattern, uint64_t traits, const store_value *value,
                  const object_header *header)
{
    pattern->messages.size = 0;
    pattern->header_flags = header->flags;
    pack_reset(&pattern->block);
    pattern->traits =
        buffer_append(&pattern->messages, header->bytes.bytes, header->end) ? traits : 0;
    for (uint32_t axis = 0; axis < value->rank; axis++)
        pattern->shape[axis] = value->shape[axis];
    pattern->space = header->first[HDF5_MESSAGE_DATASPACE];
    pattern->type = header->first[HDF5_MESSAGE_DATATYPE];
    pattern->fill = header->first[HDF5_MESSAGE_FILL];
    pattern->layout = header->first[HDF5_MESSAGE_LAYOUT];
    pattern->is_compact =
        header_body(header, HDF5_MESSAGE_LAYOUT).next[CLASS_AT] == HDF5_LAYOUT_COMPACT;
}

tenlode_status pattern_apply(const tensor_pattern *pattern, source *s, object_header *header,
                             const void *elements, size_t size, tenlode_error *err)
{
    uint8_t *bytes = buffer_reuse(&header->bytes, pattern->messages.size);
    uint64_t address = 0;

    if (!bytes)
        return error_memory(err);
    memcpy(bytes, pattern->messages.bytes, pattern->messages.size);
    header->end = (uint32_t)pattern->messages.size;
    header->first[HDF5_MESSAGE_DATASPACE] = pattern->space;
    header->first[HDF5_MESSAGE_DATATYPE] = pattern->type;
    header->first[HDF5_MESSAGE_FILL] = pattern->fill;
    header->first[HDF5_MESSAGE_LAYOUT] = pattern->layout;
    header->present = 1U << HDF5_MESSAGE_DATASPACE | 1U << HDF5_MESSAGE_DATATYPE |
                      1U << HDF5_MESSAGE_FILL | 1U << HDF5_MESSAGE_LAYOUT;
    if (pattern->is_compact) {
        copy_short(bytes + pattern->layout.start + ELEMENTS_AT, elements, size);
        return TENLODE_OK;
    }
    TRY(source_add(s, elements, size, &address, err));
    store_le(bytes + pattern->layout.start + ADDRESS_AT, address, s->file.offset_size);
    return TENLODE_OK;
}

static tenlode_status make_block(tensor_pattern *pattern, tenlode_error *err)
{
    packer *p = &pattern->block;

    header_pack_prefix(p, pattern->header_flags, pattern->messages.size);
    pattern->field =
        p->data.size + pattern->layout.start + (pattern->is_compact ? ELEMENTS_AT : ADDRESS_AT);
    pack_bytes(p, pattern->messages.bytes, pattern->messages.size);
    pack_zeros(p, HDF5_CHECKSUM_SIZE);
    if (p->failed) {
        pack_reset(p);
        return error_memory(err);
    }
    pattern->checksum =
        hdf5_lookup3_begin(p->data.bytes, p->data.size - HDF5_CHECKSUM_SIZE, pattern->field);
    return TENLODE_OK;
}

tenlode_status pattern_store(tensor_pattern *pattern, source *s, const void *elements, size_t size,
                             uint64_t *address, tenlode_error *err)
{
    if (!pattern->block.data.size)
        TRY(make_block(pattern, err));
    uint8_t *block = pattern->block.data.bytes;
    const size_t end = pattern->block.data.size - HDF5_CHECKSUM_SIZE;

    if (pattern->is_compact) {
        copy_short(block + pattern->field, elements, size);
    } else {
        TRY(source_add(s, elements, size, address, err));
        store_le(block + pattern->field, *address, s->file.offset_size);
    }
    store_le(block + end, hdf5_lookup3_end(&pattern->checksum, block, end), HDF5_CHECKSUM_SIZE);
    return source_add(s, block, end + HDF5_CHECKSUM_SIZE, address, err);
}

void pattern_free(tensor_pattern *pattern)
{
    buffer_free(&pattern->messages);
    buffer_free(&pattern->block.data);
}
