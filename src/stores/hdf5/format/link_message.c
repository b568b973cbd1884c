#include "stores/hdf5/format/link_message.h"

static tenlode_text take_terminated(cursor *c)
{
    size_t size = 0;
    const char *bytes = cursor_string(c, &size);
    return (tenlode_text){bytes, size};
}

/* Returns whether the value of a link that is not hard is sound. */
static bool decode_value(cursor value, unsigned kind, store_link *link)
{
    if (value.overrun)
        return false;
    if (kind == HDF5_LINK_SOFT) {
        link->kind = TENLODE_LINK_SOFT;
        link->target.bytes = (const char *)value.next;
        link->target.size = strnlen(link->target.bytes, value.left);
        return link->target.size > 0;
    }
    if (kind == HDF5_LINK_EXTERNAL) {
        const unsigned version = cursor_u8(&value) >> 4;
        link->kind = TENLODE_LINK_EXTERNAL;
        link->target_file = take_terminated(&value);
        link->target = take_terminated(&value);
        return version == 0 && !value.overrun;
    }
    link->kind = TENLODE_LINK_CUSTOM;
    link->target.bytes = "";
    return kind > HDF5_LINK_EXTERNAL;
}

tenlode_status link_message_decode(cursor c, const hdf5_extent *file, store_link *link,
                                   tenlode_error *err)
{
    bool is_sound = cursor_u8(&c) == 1;
    const unsigned flags = cursor_u8(&c);
    const unsigned kind = flags & HDF5_LINK_HAS_KIND ? cursor_u8(&c) : HDF5_LINK_HARD;
    const unsigned width = 1U << (flags & HDF5_LINK_NAME_WIDTH);

    cursor_skip(&c, flags & HDF5_LINK_HAS_ORDER ? 8 : 0);
    cursor_skip(&c, flags & HDF5_LINK_HAS_CHARSET ? 1 : 0);
    *link = (store_link){.kind = TENLODE_LINK_HARD};
    link->name.size = width == 1 ? cursor_u8(&c) : cursor_wide(&c, width);
    link->name.bytes = (const char *)cursor_take(&c, link->name.size);
    if (kind == HDF5_LINK_HARD) {
        link->id = cursor_address(&c, file);
    } else {
        const unsigned size = cursor_u16(&c);
        is_sound &= decode_value(cursor_part(&c, size), kind, link);
    }
    if (c.overrun || !is_sound)
        return error_damaged(err, "damaged link message");
    return link_name_check(link->name, err);
}
