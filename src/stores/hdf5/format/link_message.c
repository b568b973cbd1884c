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
    link->custom_class = (uint8_t)kind;
    link->target = (tenlode_text){(const char *)value.next, value.left};
    return kind > HDF5_LINK_EXTERNAL;
}

tenlode_status link_message_decode(cursor c, const hdf5_extent *file, store_link *link,
                                   link_extras *extras, tenlode_error *err)
{
    bool is_sound = cursor_u8(&c) == 1;
    const unsigned flags = cursor_u8(&c);
    const unsigned kind = flags & HDF5_LINK_HAS_KIND ? cursor_u8(&c) : HDF5_LINK_HARD;
    const unsigned width = 1U << (flags & HDF5_LINK_NAME_WIDTH);

    extras->has_order = flags & HDF5_LINK_HAS_ORDER;
    extras->order = extras->has_order ? cursor_u64(&c) : 0;
    extras->is_ascii = !(flags & HDF5_LINK_HAS_CHARSET) || cursor_u8(&c) == HDF5_CHARSET_ASCII;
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

static uint64_t value_size(const store_link *link)
{
    return link->kind == TENLODE_LINK_HARD       ? 0
           : link->kind == TENLODE_LINK_EXTERNAL ? link->target_file.size + link->target.size + 3
                                                 : link->target.size;
}

tenlode_status link_message_check(const store_link *link, tenlode_error *err)
{
    if (value_size(link) > LINK_LARGEST_VALUE)
        return error_set(err, TENLODE_ERR_LIMIT,
                         "the target of a link has %" PRIu64 " bytes, and this group holds %d",
                         value_size(link), LINK_LARGEST_VALUE);
    return TENLODE_OK;
}

static void pack_terminated(packer *p, tenlode_text text)
{
    pack_bytes(p, text.bytes, (size_t)text.size);
    pack_uint(p, 0, 1);
}

tenlode_status link_message_encode(packer *p, const hdf5_extent *file, const store_link *link,
                                   link_extras extras, tenlode_error *err)
{
    const bool is_hard = link->kind == TENLODE_LINK_HARD;
    const unsigned width_log = link->name.size >> 16 ? 2 : link->name.size >> 8 ? 1 : 0;
    const unsigned flags = width_log | (is_hard ? 0U : HDF5_LINK_HAS_KIND) |
                           (extras.has_order ? HDF5_LINK_HAS_ORDER : 0U) |
                           (extras.is_ascii ? 0U : HDF5_LINK_HAS_CHARSET);

    TRY(link_message_check(link, err));
    pack_uint(p, 1 | flags << 8, 2);
    if (!is_hard)
        pack_uint(p,
                  link->kind == TENLODE_LINK_SOFT       ? HDF5_LINK_SOFT
                  : link->kind == TENLODE_LINK_EXTERNAL ? HDF5_LINK_EXTERNAL
                                                        : link->custom_class,
                  1);
    if (extras.has_order)
        pack_uint(p, extras.order, 8);
    if (!extras.is_ascii)
        pack_uint(p, HDF5_CHARSET_UTF8, 1);
    pack_uint(p, link->name.size, 1U << width_log);
    pack_bytes(p, link->name.bytes, (size_t)link->name.size);
    pack_uint(p, is_hard ? link->id : value_size(link), is_hard ? file->offset_size : 2);
    if (link->kind == TENLODE_LINK_EXTERNAL) {
        pack_uint(p, 0, 1);
        pack_terminated(p, link->target_file);
        pack_terminated(p, link->target);
    } else if (!is_hard) {
        pack_bytes(p, link->target.bytes, (size_t)link->target.size);
    }
    return pack_status(p, err);
}

tenlode_status link_list(store_listing *listing, store_link *link, link_extras extras,
                         tenlode_error *err)
{
    if (link->kind == TENLODE_LINK_CUSTOM)
        link->target.size = 0;
    TRY(listing_add(listing, link, err));
    return listing->wants_order && extras.has_order ? listing_set_order(listing, extras.order, err)
                                                    : TENLODE_OK;
}
