#include "stores/hdf5/write/header.h"

#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/constants.h"
#include "stores/hdf5/format/datatype.h"

/* A message starts with its type, the size of its body and its flags. */
#define MESSAGE_HEAD 4

/* libhdf5 keeps a little below 64 KiB, and must be able to move any message of ours. */
#define LARGEST_MESSAGE 65500

/* Version, flags, three sizes and a character set stand before an attribute's name. */
#define ATTR_HEAD 9

#define ATTR_INFO_SIZE (MESSAGE_HEAD + 2 + 2 * WORD)

/* libhdf5 takes it that any header has room for a continuation message, and overruns a smaller. */
#define SMALLEST_HEADER (MESSAGE_HEAD + 2 * WORD)

/* libhdf5's defaults for when attributes move to dense storage, and back. */
#define MOST_COMPACT_ATTRS 8
#define FEWEST_DENSE_ATTRS 6

size_t message_begin(header *h, uint8_t type, uint8_t flags)
{
    const size_t start = h->messages.data.size;
    pack_uint(&h->messages, type | (uint32_t)flags << 24, MESSAGE_HEAD);
    return start;
}

/* Stores, at `field`, the number of bytes that follow `from`. */
static void set_size(header *h, size_t field, size_t from)
{
    if (h->messages.failed)
        return;
    const size_t size = h->messages.data.size - from;
    h->is_too_large |= size > LARGEST_MESSAGE;
    store_le(h->messages.data.bytes + field, size, 2);
}

void message_end(header *h, size_t start)
{
    set_size(h, start + 1, start + MESSAGE_HEAD);
}

static void pack_dataspace(packer *p, const store_value *described)
{
    const uint8_t kind = described->is_null ? HDF5_SPACE_NULL
                         : described->rank  ? HDF5_SPACE_SIMPLE
                                            : HDF5_SPACE_SCALAR;
    const uint8_t head[] = {2, (uint8_t)described->rank,
                            described->has_max_shape ? HDF5_SPACE_HAS_MAXIMUM : 0, kind};
    pack_bytes(p, head, sizeof head);
    for (uint32_t axis = 0; axis < described->rank; axis++)
        pack_uint(p, described->shape[axis], WORD);
    for (uint32_t axis = 0; described->has_max_shape && axis < described->rank; axis++)
        pack_uint(p, described->max_shape[axis], WORD);
}

void header_add_dataspace(header *h, const store_value *described)
{
    const size_t start = message_begin(h, HDF5_MESSAGE_DATASPACE, 0);
    pack_dataspace(&h->messages, described);
    message_end(h, start);
}

void header_add_datatype(header *h, const tenlode_type *type)
{
    const size_t start = message_begin(h, HDF5_MESSAGE_DATATYPE, HDF5_MESSAGE_IS_CONSTANT);
    pack_datatype(&h->messages, type);
    message_end(h, start);
}

void header_add_messages(header *h, const header *other)
{
    pack_bytes(&h->messages, other->messages.data.bytes, other->messages.data.size);
    h->attr_count += other->attr_count;
}

uint8_t *header_add_attr(header *h, const char *name, const store_value *described)
{
    packer *p = &h->messages;
    const uint64_t data_size = described->count * described->type->size;
    const size_t start = message_begin(h, HDF5_MESSAGE_ATTRIBUTE, 0);
    const size_t body = p->data.size;
    pack_uint(p, 3, 8);
    pack_uint(p, HDF5_CHARSET_UTF8, 1);

    size_t part = p->data.size;
    pack_string(p, name);
    set_size(h, body + 2, part);
    part = p->data.size;
    pack_datatype(p, described->type);
    set_size(h, body + 4, part);
    part = p->data.size;
    pack_dataspace(p, described);
    set_size(h, body + 6, part);

    h->is_too_large |= data_size > LARGEST_MESSAGE;
    part = p->data.size;
    if (!h->is_too_large)
        pack_zeros(p, (size_t)data_size);
    message_end(h, start);
    h->attr_count++;
    return p->failed || h->is_too_large ? NULL : p->data.bytes + part;
}

static size_t message_size(const uint8_t *message)
{
    return MESSAGE_HEAD + (size_t)load_le(message + 1, 2);
}

static const char *attr_name(const uint8_t *message)
{
    return message[0] == HDF5_MESSAGE_ATTRIBUTE ? (const char *)message + MESSAGE_HEAD + ATTR_HEAD
                                                : NULL;
}

static uint8_t *find_attr(const header *h, const char *name)
{
    const buffer *data = &h->messages.data;
    const size_t size = strlen(name) + 1;
    for (size_t at = 0; h->attr_count && at < data->size; at += message_size(data->bytes + at)) {
        uint8_t *message = data->bytes + at;
        const char *own = attr_name(message);
        /* Names that are numbered differ in their last byte. */
        if (own && load_le(message + MESSAGE_HEAD + 2, 2) == size && size > 1 &&
            own[size - 2] == name[size - 2] && memcmp(own, name, size) == 0)
            return message;
    }
    return NULL;
}

bool header_has_attr(const header *h, const char *name)
{
    return find_attr(h, name) != NULL;
}

bool header_remove_attr(header *h, const char *name)
{
    uint8_t *message = find_attr(h, name);
    if (!message)
        return false;
    buffer *data = &h->messages.data;
    const size_t size = message_size(message);
    data->size -= size;
    memmove(message, message + size, data->size - (size_t)(message - data->bytes));
    h->attr_count--;
    return true;
}

tenlode_status header_list_attrs(const header *h, store_listing *listing, tenlode_error *err)
{
    const buffer *data = &h->messages.data;
    for (size_t at = 0; at < data->size; at += message_size(data->bytes + at)) {
        const char *name = attr_name(data->bytes + at);
        if (name)
            TRY(listing_add_name(listing, name, strlen(name), 0, err));
    }
    return TENLODE_OK;
}

tenlode_status header_status(const header *h, tenlode_error *err)
{
    TRY(pack_status(&h->messages, err));
    if (h->is_too_large)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the direct writer has no room for an attribute or a type over 64 KB");
    return TENLODE_OK;
}

static void pack_prefix(packer *p, const header *h, size_t padding)
{
    const uint64_t size = h->messages.data.size + padding + (h->attr_count ? ATTR_INFO_SIZE : 0);
    const unsigned width_log = size >> 16 ? 2 : size >> 8 ? 1 : 0;
    /* libhdf5 changes to dense storage only when the count is exactly at the header's limit. */
    const bool has_phases = h->attr_count > MOST_COMPACT_ATTRS;
    pack_bytes(p, HDF5_MAGIC_HEADER, HDF5_MAGIC_SIZE);
    pack_uint(p, 2, 1);
    pack_uint(p, width_log | (has_phases ? HDF5_HEADER_HAS_PHASES : 0), 1);
    if (has_phases)
        pack_uint(p, h->attr_count | FEWEST_DENSE_ATTRS << 16, 4);
    pack_uint(p, size, 1U << width_log);
    if (!h->attr_count)
        return;
    /* Without an attribute info message, libhdf5 counts no attributes. */
    pack_uint(p,
              HDF5_MESSAGE_ATTR_INFO | (ATTR_INFO_SIZE - MESSAGE_HEAD) << 8 |
                  HDF5_MESSAGE_NEVER_SHARED << 24,
              MESSAGE_HEAD);
    pack_uint(p, 0, 2);
    pack_uint(p, HDF5_UNDEFINED, WORD);
    pack_uint(p, HDF5_UNDEFINED, WORD);
}

tenlode_status header_write(const header *h, bool is_continuation, output *out, packer *scratch,
                            header_block *block, tenlode_error *err)
{
    TRY(header_status(h, err));
    const size_t padding = h->messages.data.size < SMALLEST_HEADER ? SMALLEST_HEADER : 0;
    pack_reset(scratch);
    if (is_continuation)
        pack_bytes(scratch, HDF5_MAGIC_CONTINUATION, HDF5_MAGIC_SIZE);
    else
        pack_prefix(scratch, h, padding);
    pack_bytes(scratch, h->messages.data.bytes, h->messages.data.size);
    if (padding) {
        pack_uint(scratch, HDF5_MESSAGE_NIL | (padding - MESSAGE_HEAD) << 8, MESSAGE_HEAD);
        pack_zeros(scratch, padding - MESSAGE_HEAD);
    }
    TRY(pack_status(scratch, err));
    pack_uint(scratch, hdf5_lookup3(scratch->data.bytes, scratch->data.size), HDF5_CHECKSUM_SIZE);
    *block = (header_block){output_end(out), (uint32_t)scratch->data.size};
    return output_append_packed(out, scratch, err);
}

tenlode_status header_read_back(header *h, const output *out, header_block block,
                                tenlode_error *err)
{
    header_reset(h);
    buffer *data = &h->messages.data;
    uint8_t *bytes = buffer_extend(data, block.size);
    if (!bytes)
        return error_memory(err);
    TRY(output_read_at(out, block.address, bytes, block.size, err));
    const size_t end = block.size - HDF5_CHECKSUM_SIZE;
    if (hdf5_lookup3(bytes, end) != load_le(bytes + end, HDF5_CHECKSUM_SIZE))
        return error_set(err, TENLODE_ERR_IO, "a header has changed since it was written");

    size_t start = HDF5_MAGIC_SIZE;
    if (memcmp(bytes, HDF5_MAGIC_HEADER, HDF5_MAGIC_SIZE) == 0) {
        const uint8_t flags = bytes[start + 1];
        start += 2 + (flags & HDF5_HEADER_HAS_PHASES ? 4U : 0U) +
                 (1U << (flags & HDF5_HEADER_SIZE_WIDTH));
        start += bytes[start] == HDF5_MESSAGE_ATTR_INFO ? ATTR_INFO_SIZE : 0;
    }
    data->size = end - start;
    memmove(bytes, bytes + start, data->size);
    for (size_t at = 0; at < data->size; at += message_size(bytes + at))
        h->attr_count += bytes[at] == HDF5_MESSAGE_ATTRIBUTE;
    return TENLODE_OK;
}
