#include "stores/hdf5/format/fill_value.h"

/* Reads what comes before the size of the value, and tells whether one follows that applies. */
static tenlode_status decode_prefix(cursor *c, bool *applies, tenlode_error *err)
{
    const unsigned version = cursor_u8(c);
    const unsigned flags = cursor_u8(c);
    const unsigned time = version < 3 ? cursor_u8(c) : flags >> 2 & 3;
    const bool has_value = version < 3 ? cursor_u8(c) != 0 : (flags & HDF5_FILL_HAS_VALUE) != 0;

    if (c->overrun || version < 1 || version > 3)
        return error_damaged(err, "damaged fill value message");
    *applies = has_value && time != HDF5_FILL_NEVER;
    return TENLODE_OK;
}

tenlode_status fill_value_read(shared_messages *shared, const object_header *header, uint32_t size,
                               buffer *element, tenlode_error *err)
{
    const unsigned type =
        header_has(header, HDF5_MESSAGE_FILL) ? HDF5_MESSAGE_FILL : HDF5_MESSAGE_OLD_FILL;
    bool applies = true;
    cursor c;

    element->size = 0;
    if (!header_has(header, type))
        return TENLODE_OK;
    TRY(message_of(shared, header, type, &c, err));
    if (type == HDF5_MESSAGE_FILL)
        TRY(decode_prefix(&c, &applies, err));
    const uint32_t stored_size = applies ? cursor_u32(&c) : 0;
    if (!c.overrun && (stored_size == 0 || stored_size == UINT32_MAX))
        return TENLODE_OK;

    const uint8_t *bytes = cursor_take(&c, stored_size);
    if (!bytes || stored_size != size)
        return error_damaged(err, "its fill value has the wrong size");
    if (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0)
        return TENLODE_OK;
    return buffer_append(element, bytes, size) ? TENLODE_OK : error_memory(err);
}

tenlode_status fill_value_spell_out(buffer *element, uint32_t size, tenlode_error *err)
{
    if (element->size)
        return TENLODE_OK;
    if (!buffer_extend(element, size))
        return error_memory(err);
    memset(element->bytes, 0, size);
    return TENLODE_OK;
}
