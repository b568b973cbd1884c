#include "stores/hdf5/format/fill_value.h"

/* Reads what comes before the size of the value, and tells whether one follows. */
static tenlode_status decode_prefix(cursor *c, fill_rules *rules, bool *has_value,
                                    tenlode_error *err)
{
    const unsigned version = cursor_u8(c);
    const unsigned flags = cursor_u8(c);
    const unsigned time = version < 3 ? cursor_u8(c) : flags >> 2 & 3;

    *has_value = version < 3 ? cursor_u8(c) != 0 : (flags & HDF5_FILL_HAS_VALUE) != 0;
    if (c->overrun || version < 1 || version > 3)
        return error_damaged(err, "damaged fill value message");
    rules->allocation = flags & 3;
    rules->time = time == HDF5_FILL_NEVER           ? TENLODE_FILL_NEVER
                  : time == HDF5_FILL_ON_ALLOCATION ? TENLODE_FILL_ALWAYS
                                                    : TENLODE_FILL_IF_SET;
    return TENLODE_OK;
}

tenlode_status fill_value_read(shared_messages *shared, const object_header *header, uint32_t size,
                               fill_rules *rules, buffer *element, tenlode_error *err)
{
    const unsigned type =
        header_has(header, HDF5_MESSAGE_FILL) ? HDF5_MESSAGE_FILL : HDF5_MESSAGE_OLD_FILL;
    bool has_value = true;
    cursor c;

    *rules = (fill_rules){0};
    element->size = 0;
    if (!header_has(header, type))
        return TENLODE_OK;
    TRY(message_of(shared, header, type, &c, err));
    if (type == HDF5_MESSAGE_FILL)
        TRY(decode_prefix(&c, rules, &has_value, err));
    const uint32_t stored_size = has_value ? cursor_u32(&c) : 0;
    rules->is_set = stored_size != 0 && stored_size != UINT32_MAX;
    if (rules->time == TENLODE_FILL_NEVER || (!c.overrun && !rules->is_set))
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

void fill_value_repeat(const buffer *element, uint8_t *dst, size_t size)
{
    if (element->size == 0 || size == 0) {
        memset(dst, 0, size);
        return;
    }
    memcpy(dst, element->bytes, (size_t)min_u64(element->size, size));
    for (size_t done = element->size; done < size; done *= 2)
        memcpy(dst + done, dst, (size_t)min_u64(done, size - done));
}

void fill_value_encode(packer *p, const fill_rules *rules, const void *element, uint32_t size)
{
    const uint32_t time = rules->time == TENLODE_FILL_NEVER    ? HDF5_FILL_NEVER
                          : rules->time == TENLODE_FILL_ALWAYS ? HDF5_FILL_ON_ALLOCATION
                                                               : HDF5_FILL_IF_SET;
    const uint32_t flags =
        rules->allocation | time << 2 | (rules->is_set ? HDF5_FILL_HAS_VALUE : 0);

    pack_uint(p, 3 | flags << 8, 2);
    if (rules->is_set) {
        pack_uint(p, size, 4);
        pack_bytes(p, element, size);
    }
}
