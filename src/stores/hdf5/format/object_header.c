#include "stores/hdf5/format/object_header.h"

#define WHAT "object header"
#define LONGEST_PREFIX 34
#define TIMES_START 6
#define TIMES_SIZE 16

/* Up to this many messages or blocks, looking at each is faster than a table. */
#define FEW 16

void header_free(object_header *header)
{
    buffer_free(&header->links.messages);
    buffer_free(&header->attrs.messages);
    map_free(&header->links.by_name);
    map_free(&header->attrs.by_name);
    buffer_free(&header->continuations);
    buffer_free(&header->bytes);
}

static void empty_list(header_list *list)
{
    list->messages.size = 0;
    if (list->indexed)
        map_free(&list->by_name);
    list->indexed = 0;
}

static inline void forget_messages(object_header *header)
{
    header->present = 0;
    header->continuations.size = 0;
    empty_list(&header->links);
    empty_list(&header->attrs);
}

static inline tenlode_status note_message(object_header *header, unsigned type,
                                          header_message message, tenlode_error *err)
{
    const uint32_t repeated =
        1U << HDF5_MESSAGE_LINK | 1U << HDF5_MESSAGE_ATTRIBUTE | 1U << HDF5_MESSAGE_CONTINUATION;

    if (type >= HDF5_MESSAGE_TYPES)
        return message.flags & HDF5_MESSAGE_MUST_BE_KNOWN
                   ? error_damaged(err, "a required message has the unknown type %u", type)
                   : TENLODE_OK;
    if (!header_has(header, type)) {
        header->present |= 1U << type;
        header->first[type] = message;
    }
    if (!(repeated >> type & 1))
        return TENLODE_OK;
    buffer *list = type == HDF5_MESSAGE_LINK        ? &header->links.messages
                   : type == HDF5_MESSAGE_ATTRIBUTE ? &header->attrs.messages
                                                    : &header->continuations;
    return buffer_append(list, &message, sizeof message) ? TENLODE_OK : error_memory(err);
}

static inline header_message message_at(const object_header *header, size_t at, unsigned *type)
{
    const uint8_t *prefix = header->bytes.bytes + at;
    const uint8_t *rest = prefix + (header->version == 1 ? 2 : 1);

    *type = header->version == 1 ? (unsigned)load_le(prefix, 2) : prefix[0];
    return (header_message){(uint32_t)at + header_message_prefix(header),
                            (uint16_t)load_le(rest, 2), rest[2]};
}

bool header_next(const object_header *header, header_message *message, unsigned *type)
{
    const size_t at = message->start ? message->start + message->size : header->start;

    if (at < header->end)
        *message = message_at(header, at, type);
    return at < header->end;
}

/* Notes the messages in the bytes past `end`. Less than a prefix is a gap. */
static inline tenlode_status note_messages(object_header *header, uint64_t address,
                                           tenlode_error *err)
{
    const size_t size = header->bytes.size, prefix = header_message_prefix(header);

    while (size - header->end >= prefix) {
        unsigned type = 0;
        const header_message message = message_at(header, header->end, &type);
        if (message.size > size - message.start || (header->version == 1 && message.size % 8))
            return error_damaged_at(err, WHAT, address, "a message has the wrong size");
        TRY(note_message(header, type, message, err));
        header->end = message.start + message.size;
    }
    return TENLODE_OK;
}

/* Adds a block of `size` bytes whose messages follow a prefix. Only the first block's is kept. */
static inline tenlode_status add_block(source *s, object_header *header, uint64_t address,
                                       uint64_t size, size_t prefix, tenlode_error *err)
{
    const size_t start = header->bytes.size = header->end;
    cursor block;

    if (size > s->file.size - start)
        return error_damaged_at(err, WHAT, address, "runs past the end of the file");
    if (size > TENLODE_MAX_CHUNK - start)
        return error_set(err, TENLODE_ERR_LIMIT, "an object header is too large");
    TRY(source_view(s, address, size, WHAT, &block, err));
    if (header->version == 2) {
        if (size < prefix + HDF5_CHECKSUM_SIZE ||
            (start && memcmp(block.next, HDF5_MAGIC_CONTINUATION, HDF5_MAGIC_SIZE) != 0))
            return error_damaged_at(err, WHAT, address, "wrong signature");
        block.left -= HDF5_CHECKSUM_SIZE;
        if (!checksum_follows(block.next, block.left))
            return error_damaged_at(err, WHAT, address, "bad checksum");
    }
    if (start) {
        cursor_skip(&block, prefix);
    } else {
        header->start = header->end = (uint32_t)prefix;
        header->first_block_size = (uint32_t)size;
    }
    if (!buffer_append(&header->bytes, block.next, block.left))
        return error_memory(err);
    return note_messages(header, address, err);
}

/* Those after the first few are remembered in `met`, which is enough to find a cycle. */
static tenlode_status add_continuations(source *s, object_header *header, id_set *met,
                                        tenlode_error *err)
{
    for (size_t i = 0; i < header->continuations.size / sizeof(header_message); i++) {
        cursor c = header_message_body(header, ((header_message *)header->continuations.bytes)[i]);
        const uint64_t address = cursor_address(&c, &s->file);
        const uint64_t size = cursor_length(&c, &s->file);
        bool is_new = true;
        if (c.overrun || address == 0)
            return error_damaged(err, "damaged continuation message");
        if (i >= FEW && !id_set_add(met, address, &is_new))
            return error_memory(err);
        if (!is_new)
            return error_damaged_at(err, WHAT, address, "its blocks form a cycle");
        TRY(add_block(s, header, address, size, header->version == 2 ? HDF5_MAGIC_SIZE : 0, err));
    }
    return TENLODE_OK;
}

static tenlode_status add_first_block(source *s, uint64_t address, object_header *header,
                                      tenlode_error *err)
{
    cursor c;

    TRY(source_peek(s, address, LONGEST_PREFIX, WHAT, &c, err));
    const size_t viewed = c.left;
    if (viewed >= HEADER_V1_PREFIX && c.next[0] == 1) {
        header->version = 1;
        header->flags = 0;
        header->hard_links = (uint32_t)load_le(c.next + 4, 4);
        return add_block(s, header, address, HEADER_V1_PREFIX + load_le(c.next + 8, 4),
                         HEADER_V1_PREFIX, err);
    }
    if (!cursor_magic(&c, HDF5_MAGIC_HEADER) || cursor_u8(&c) != 2)
        return error_damaged_at(err, WHAT, address, "wrong signature");

    const unsigned flags = cursor_u8(&c);
    cursor_skip(&c, flags & HDF5_HEADER_HAS_TIMES ? TIMES_SIZE : 0);
    cursor_skip(&c, flags & HDF5_HEADER_HAS_PHASES ? 4 : 0);
    const unsigned width = 1U << (flags & HDF5_HEADER_SIZE_WIDTH);
    const uint64_t size = width == 1 ? cursor_u8(&c) : cursor_wide(&c, width);
    if (c.overrun || size > s->file.size)
        return error_damaged_at(err, WHAT, address, "runs past the end of the file");
    header->version = 2;
    header->flags = (uint8_t)flags;
    header->hard_links = 1;
    const size_t prefix = viewed - c.left;
    return add_block(s, header, address, prefix + size + HDF5_CHECKSUM_SIZE, prefix, err);
}

tenlode_status header_load(source *s, uint64_t address, object_header *header, tenlode_error *err)
{
    if (address && header->address == address)
        return TENLODE_OK;
    header->address = 0;
    header->end = 0;
    header->is_changed = false;
    forget_messages(header);
    TRY(add_first_block(s, address, header, err));

    if (header->continuations.size) {
        id_set met = {0};
        const tenlode_status status = add_continuations(s, header, &met, err);
        id_set_free(&met);
        TRY(status);
    }
    if (header_has(header, HDF5_MESSAGE_REFERENCE_COUNT)) {
        cursor c = header_body(header, HDF5_MESSAGE_REFERENCE_COUNT);
        cursor_skip(&c, 1);
        header->hard_links = cursor_u32(&c);
    }
    header->address = address;
    return TENLODE_OK;
}

/* Where it says when the object was changed, as libhdf5 does by default. The size may be 0. */
static header_message times_of(const object_header *header)
{
    if (header->flags & HDF5_HEADER_HAS_TIMES)
        return (header_message){.start = TIMES_START, .size = TIMES_SIZE};
    return header_has(header, HDF5_MESSAGE_TIME) ? header->first[HDF5_MESSAGE_TIME]
                                                 : (header_message){0};
}

static bool differs_in_times_alone(const object_header *header, const uint8_t *other, size_t from,
                                   size_t to)
{
    const uint8_t *bytes = header->bytes.bytes;
    const header_message times = times_of(header);
    const size_t after = (size_t)times.start + times.size;

    return from <= times.start && after <= to &&
           memcmp(other + from, bytes + from, times.start - from) == 0 &&
           memcmp(other + after, bytes + after, to - after) == 0;
}

static inline bool is_alike(const object_header *header, const uint8_t *other, size_t from,
                            size_t to)
{
    return memcmp(other + from, header->bytes.bytes + from, to - from) == 0 ||
           differs_in_times_alone(header, other, from, to);
}

const uint8_t *header_view_twin(source *s, uint64_t address, const object_header *header,
                                cursor field)
{
    const uint8_t *bytes = header->bytes.bytes;
    const size_t total = header->bytes.size, start = (size_t)(field.next - bytes);
    const size_t end = start + field.left, checksum_size = bytes[0] == 1 ? 0 : HDF5_CHECKSUM_SIZE;
    tenlode_error unused;
    cursor c;

    if (!address || header->continuations.size ||
        source_view(s, address, total + checksum_size, WHAT, &c, &unused) != TENLODE_OK)
        return NULL;
    /* Such a field is mostly the address of the elements, which can arrive during the checksum. */
    if (checksum_size && field.left == WORD)
        source_prefetch(s, load_le(c.next + start, WORD), 1);
    const bool is_twin = is_alike(header, c.next, 0, start) &&
                         is_alike(header, c.next, end, total) &&
                         (!checksum_size || checksum_follows(c.next, total));
    return is_twin ? c.next + start : NULL;
}

void header_become_twin(object_header *header, uint64_t address, cursor field, const uint8_t *own)
{
    const size_t start = (size_t)(field.next - header->bytes.bytes);
    const header_message times = times_of(header);

    copy_short(header->bytes.bytes + start, own, field.left);
    if (times.size)
        copy_short(header->bytes.bytes + times.start, own - start + times.start, times.size);
    header->address = address;
}

static tenlode_status index_names(header_list *list, header_namer *name_of, void *context,
                                  tenlode_error *err)
{
    for (; list->indexed < header_list_count(list); list->indexed++) {
        tenlode_text name;
        TRY(name_of(context, list->indexed, &name, err));
        map_entry *entry = map_insert(&list->by_name, name.bytes, (size_t)name.size);
        if (!entry)
            return error_memory(err);
        if (!entry->value.number)
            entry->value.number = list->indexed + 1;
    }
    return TENLODE_OK;
}

tenlode_status header_list_find(header_list *list, tenlode_text name, header_namer *name_of,
                                void *context, size_t *index, tenlode_error *err)
{
    const size_t count = header_list_count(list);

    if (count <= FEW) {
        for (*index = 0; *index < count; ++*index) {
            tenlode_text other;
            TRY(name_of(context, *index, &other, err));
            if (text_equal(name, other))
                return TENLODE_OK;
        }
        *index = SIZE_MAX;
        return TENLODE_OK;
    }
    TRY(index_names(list, name_of, context, err));
    const map_entry *entry = map_find(&list->by_name, name.bytes, (size_t)name.size);
    *index = entry ? (size_t)entry->value.number - 1 : SIZE_MAX;
    return TENLODE_OK;
}

void header_start(object_header *header, unsigned flags)
{
    header->address = 0;
    header->hard_links = 1;
    header->version = 2;
    header->flags = (uint8_t)flags;
    header->is_changed = true;
    header->bytes.size = header->start = header->end = 0;
    forget_messages(header);
}

/* Pads the message that was begun, and gives it its size. */
static inline tenlode_status close_message(object_header *header, tenlode_error *err)
{
    const size_t body = header->end + header_message_prefix(header);

    if (header->version == 1)
        pack_zeros(&header->packer, (size_t)padding_to_8(header->bytes.size - body));
    TRY(pack_status(&header->packer, err));
    const size_t size = header->bytes.size - body;
    if (size > HEADER_LARGEST_MESSAGE + (header->version == 1 ? 4 : 0) ||
        header->bytes.size > TENLODE_MAX_CHUNK / 2)
        return error_set(err, TENLODE_ERR_LIMIT, "%zu bytes do not fit in an object header", size);
    store_le(header->bytes.bytes + header->end + (header->version == 1 ? 2 : 1), size, 2);
    header->is_changed = true;
    return TENLODE_OK;
}

tenlode_status header_end(object_header *header, tenlode_error *err)
{
    TRY(close_message(header, err));
    return note_messages(header, header->address, err);
}

/* With no more messages than were noted before, this cannot fail. */
static void note_again(object_header *header, size_t end)
{
    tenlode_error unused;

    header->bytes.size = end;
    header->end = header->start;
    header->is_changed = true;
    forget_messages(header);
    (void)note_messages(header, header->address, &unused);
}

tenlode_status header_end_as(object_header *header, header_message old, tenlode_error *err)
{
    TRY(close_message(header, err));
    const size_t end = header->end, size = header->bytes.size - end;
    const size_t at = old.start - header_message_prefix(header), after = old.start + old.size;
    if (!buffer_reserve(&header->bytes, size))
        return error_memory(err);

    uint8_t *bytes = header->bytes.bytes;
    memcpy(bytes + end + size, bytes + end, size);
    memmove(bytes + at + size, bytes + after, end - after);
    memcpy(bytes + at, bytes + end + size, size);
    note_again(header, at + size + end - after);
    return TENLODE_OK;
}

tenlode_status header_add(object_header *header, unsigned type, unsigned flags, const void *body,
                          size_t size, tenlode_error *err)
{
    pack_bytes(header_begin(header, type, flags, 0), body, size);
    return header_end(header, err);
}

tenlode_status header_set(object_header *header, unsigned type, unsigned flags, const void *body,
                          size_t size, tenlode_error *err)
{
    if (!header_has(header, type))
        return header_add(header, type, flags, body, size, err);
    pack_bytes(header_begin(header, type, flags, 0), body, size);
    return header_end_as(header, header->first[type], err);
}

void header_remove(object_header *header, header_message message)
{
    const size_t at = message.start - header_message_prefix(header);
    const size_t after = message.start + message.size;

    memmove(header->bytes.bytes + at, header->bytes.bytes + after, header->end - after);
    note_again(header, at + header->end - after);
}

void header_remove_all(object_header *header, uint32_t types)
{
    const size_t prefix = header_message_prefix(header);
    header_message message = {0};
    size_t end = header->start;

    if (!(header->present & types))
        return;
    for (unsigned type; header_next(header, &message, &type);) {
        if (type < HDF5_MESSAGE_TYPES && types >> type & 1)
            continue;
        memmove(header->bytes.bytes + end, header->bytes.bytes + message.start - prefix,
                prefix + message.size);
        end += prefix + message.size;
    }
    note_again(header, end);
}

void header_upgrade(object_header *header)
{
    uint8_t *bytes = header->bytes.bytes;
    header_message message = {0};
    size_t end = 0;

    if (header->version != 1)
        return;
    for (unsigned type; header_next(header, &message, &type); end += 4 + message.size) {
        store_le(bytes + end, type | (uint32_t)message.size << 8 | (uint32_t)message.flags << 24,
                 4);
        memmove(bytes + end + 4, bytes + message.start, message.size);
    }
    header->version = 2;
    header->flags = header->first_block_size >> 16 ? 2 : header->first_block_size >> 8 ? 1 : 0;
    header->start = 0;
    note_again(header, end);
}
