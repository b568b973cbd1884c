#include "stores/hdf5/tensor_pattern.h"

/* In a layout message of version 3. */
enum { CLASS_AT = 1, ADDRESS_AT = 2, ELEMENTS_AT = 4 };

void pattern_keep(tensor_pattern *pattern, uint64_t traits, const store_value *value,
                  const object_header *header)
{
    pattern->messages.size = 0;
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
