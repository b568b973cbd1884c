#include "stores/hdf5/format/header_blocks.h"

#include "stores/hdf5/format/checksum.h"

/* libhdf5 joins the null messages of a block into one, whose size must fit in 16 bits. */
#define MOST_SPARE 32768

typedef struct header_block {
    uint64_t address;
    uint64_t size;
} header_block;

static size_t checksum_size(const object_header *header)
{
    return header->version == 1 ? 0 : HDF5_CHECKSUM_SIZE;
}

/* As HDF5_HEADER_SIZE_WIDTH. */
static unsigned width_log(size_t room)
{
    return room >> 16 ? 2 : room >> 8 ? 1 : 0;
}

static size_t prefix_size(const object_header *header)
{
    if (header->version == 1)
        return HEADER_V1_PREFIX;
    return HDF5_MAGIC_SIZE + 2 + (header->flags & HDF5_HEADER_HAS_TIMES ? 16U : 0U) +
           (header->flags & HDF5_HEADER_HAS_PHASES ? 4U : 0U) +
           (1U << (header->flags & HDF5_HEADER_SIZE_WIDTH));
}

/* The room of a continuation message. libhdf5 takes it that any block has this much. */
static size_t pointer_size(const object_header *header, const hdf5_extent *file)
{
    const size_t body = file->offset_size + file->length_size;
    return header_message_prefix(header) + body +
           (header->version == 1 ? (size_t)padding_to_8(body) : 0);
}

static size_t first_room(const object_header *header)
{
    return header->first_block_size - prefix_size(header) - checksum_size(header);
}

tenlode_status header_check(const object_header *header, const hdf5_extent *file,
                            tenlode_error *err)
{
    header_message message = {0};

    for (unsigned type; header_next(header, &message, &type);)
        if (type > UINT8_MAX ||
            (type >= HDF5_MESSAGE_TYPES && message.flags & HDF5_MESSAGE_MUST_BE_KNOWN_TO_WRITE))
            return error_set(err, TENLODE_ERR_UNSUPPORTED, "header message of type %u", type);
    if (first_room(header) < pointer_size(header, file))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "object header with no room to grow");
    return TENLODE_OK;
}

static size_t continuation_count(const object_header *header)
{
    return header->continuations.size / sizeof(header_message);
}

static header_message continuation(const object_header *header, size_t index)
{
    return ((const header_message *)header->continuations.bytes)[index];
}

static header_block continued_block(const object_header *header, const hdf5_extent *file,
                                    size_t index)
{
    cursor c = header_message_body(header, continuation(header, index));
    const uint64_t address = cursor_address(&c, file);
    return (header_block){address, cursor_length(&c, file)};
}

static tenlode_status release_continuations(source *s, const object_header *header, size_t first,
                                            tenlode_error *err)
{
    for (size_t i = first; i < continuation_count(header); i++) {
        const header_block block = continued_block(header, &s->file, i);
        TRY(source_release(s, block.address, block.size, err));
    }
    return TENLODE_OK;
}

tenlode_status header_release(source *s, const object_header *header, tenlode_error *err)
{
    TRY(release_continuations(s, header, 0, err));
    return header->address ? source_release(s, header->address, header->first_block_size, err)
                           : TENLODE_OK;
}

/* Version 1 has the count in its prefix. */
static tenlode_status note_hard_links(object_header *header, tenlode_error *err)
{
    uint8_t body[5] = {0};

    if (header->version == 2 && header->hard_links > 1) {
        store_le(body + 1, header->hard_links, 4);
        return header_set(header, HDF5_MESSAGE_REFERENCE_COUNT, HDF5_MESSAGE_NEVER_SHARED, body,
                          sizeof body, err);
    }
    if (header_has(header, HDF5_MESSAGE_REFERENCE_COUNT))
        header_remove(header, header->first[HDF5_MESSAGE_REFERENCE_COUNT]);
    return TENLODE_OK;
}

static void pack_prefix(packer *p, const object_header *header, size_t room, size_t messages)
{
    const unsigned width = 1U << (header->flags & HDF5_HEADER_SIZE_WIDTH);
    const size_t times_and_phases = prefix_size(header) - width - 6;

    if (header->version == 1) {
        pack_uint(p, 1 | (messages & UINT16_MAX) << 16 | (uint64_t)header->hard_links << 32, 8);
        pack_uint(p, room, 8);
        return;
    }
    pack_bytes(p, HDF5_MAGIC_HEADER, HDF5_MAGIC_SIZE);
    pack_uint(p, 2 | (unsigned)header->flags << 8, 2);
    if (times_and_phases)
        pack_bytes(p, header->bytes.bytes + 6, times_and_phases);
    pack_uint(p, room, width);
}

void header_pack_prefix(packer *p, unsigned flags, size_t size)
{
    pack_bytes(p, HDF5_MAGIC_HEADER, HDF5_MAGIC_SIZE);
    pack_uint(p, 2 | (flags | width_log(size)) << 8, 2);
    pack_uint(p, size, 1U << width_log(size));
}

/* Ends a block with `spare` unused bytes, and writes it. Too few for a message are a gap. */
static tenlode_status write_block(source *s, const object_header *header, packer *p, size_t spare,
                                  uint64_t address, tenlode_error *err)
{
    const size_t prefix = header_message_prefix(header), end = p->data.size;

    if (spare)
        pack_zeros(p, spare);
    TRY(pack_status(p, err));
    if (spare >= prefix)
        store_le(p->data.bytes + end + (header->version == 1 ? 2 : 1), spare - prefix, 2);
    if (header->version == 2)
        pack_uint(p, hdf5_lookup3(p->data.bytes, p->data.size), HDF5_CHECKSUM_SIZE);
    TRY(pack_status(p, err));
    return source_write(s, address, p->data.bytes, p->data.size, err);
}

static tenlode_status store_new(source *s, object_header *header, size_t spare, packer *p,
                                tenlode_error *err)
{
    const size_t size = header->end - header->start, least = pointer_size(header, &s->file);

    if (size + spare < least)
        spare = least;
    const size_t room = size + spare;
    header->flags |= (uint8_t)width_log(room);
    header_pack_prefix(p, header->flags, room);
    pack_bytes(p, header->bytes.bytes + header->start, size);
    header->first_block_size = (uint32_t)(p->data.size + spare + HDF5_CHECKSUM_SIZE);
    TRY(source_allocate(s, header->first_block_size, &header->address, err));
    return write_block(s, header, p, spare, header->address, err);
}

/* Writes the messages from `split` on, in `block` if that suits them and else in a new one. */
static tenlode_status store_rest(source *s, const object_header *header, size_t split,
                                 header_block *block, size_t *spare, packer *p, tenlode_error *err)
{
    const size_t size = header->end - split, frame = 2 * checksum_size(header);
    const size_t least = (size_t)max_u64(size, pointer_size(header, &s->file)) + frame;
    const size_t most_spare = (size_t)min_u64(size + 256, MOST_SPARE);

    if (block->size < least || block->size - least > most_spare) {
        if (block->size)
            TRY(source_release(s, block->address, block->size, err));
        block->size = least + (block->size ? most_spare / 32 * 8 : 0);
        TRY(source_allocate(s, block->size, &block->address, err));
    }
    *spare = (size_t)block->size - size - frame;
    pack_bytes(p, HDF5_MAGIC_CONTINUATION, frame / 2);
    pack_bytes(p, header->bytes.bytes + split, size);
    return write_block(s, header, p, *spare, block->address, err);
}

/* Where the messages end that fit in `room`. It also counts them all, and marks unknown ones. */
static size_t find_split(object_header *header, size_t room, size_t *count)
{
    size_t split = header->start;
    header_message message = {0};

    for (unsigned type; header_next(header, &message, &type); ++*count) {
        if (message.start + message.size - header->start <= room)
            split = message.start + message.size;
        if (type >= HDF5_MESSAGE_TYPES && message.flags & HDF5_MESSAGE_MARK_IF_UNKNOWN)
            header->bytes.bytes[message.start - header_message_prefix(header) +
                                (header->version == 1 ? 4 : 3)] |= HDF5_MESSAGE_WAS_UNKNOWN;
    }
    return split;
}

/* Makes the first block hold all messages, if the space after it is free. */
static tenlode_status try_to_extend(source *s, object_header *header, tenlode_error *err)
{
    const size_t room = header->end - header->start;
    const unsigned width = header->flags & HDF5_HEADER_SIZE_WIDTH;
    const unsigned wider = header->version == 1 ? 0 : (unsigned)max_u64(width, width_log(room));
    const size_t more = room - first_room(header) + (1U << wider) - (1U << width);
    bool is_extended = false;

    TRY(source_extend(s, header->address, header->first_block_size, more, &is_extended, err));
    if (is_extended) {
        header->first_block_size += (uint32_t)more;
        header->flags = (uint8_t)(header->flags - width + wider);
    }
    return TENLODE_OK;
}

static tenlode_status store_again(source *s, object_header *header, packer *p, tenlode_error *err)
{
    const size_t prefix = header_message_prefix(header), pointer = pointer_size(header, &s->file);
    header_block block = {0};
    size_t count = 0, spare = 0;

    if (continuation_count(header))
        block = continued_block(header, &s->file, 0);
    TRY(release_continuations(s, header, 1, err));
    header_remove_all(header, 1U << HDF5_MESSAGE_NIL | 1U << HDF5_MESSAGE_CONTINUATION);
    if (!block.size && header->end - header->start > first_room(header))
        TRY(try_to_extend(s, header, err));
    size_t room = first_room(header);
    const bool fits = header->end - header->start <= room;
    const size_t split = find_split(header, fits ? room : room - pointer, &count);
    const size_t end = header->end, used = split - header->start + (fits ? 0 : pointer);

    if (!fits) {
        TRY(store_rest(s, header, split, &block, &spare, p, err));
        count += spare >= prefix ? 2 : 1;
        packer *message = header_begin(header, HDF5_MESSAGE_CONTINUATION, 0, 0);
        pack_uint(message, block.address, s->file.offset_size);
        pack_uint(message, block.size, s->file.length_size);
        TRY(header_end(header, err));
    } else if (block.size) {
        TRY(source_release(s, block.address, block.size, err));
    }
    if (room - used > MOST_SPARE) {
        const size_t cut = room - used - 256;
        room -= cut;
        header->first_block_size -= (uint32_t)cut;
        TRY(source_release(s, header->address + header->first_block_size, cut, err));
    }
    pack_reset(p);
    pack_prefix(p, header, room, count + (room - used >= prefix));
    pack_bytes(p, header->bytes.bytes + header->start, split - header->start);
    pack_bytes(p, header->bytes.bytes + end, header->end - end);
    return write_block(s, header, p, room - used, header->address, err);
}

tenlode_status header_store(source *s, object_header *header, size_t spare, packer *scratch,
                            tenlode_error *err)
{
    TRY(note_hard_links(header, err));
    pack_reset(scratch);
    TRY(header->address ? store_again(s, header, scratch, err)
                        : store_new(s, header, spare, scratch, err));
    header->is_changed = false;
    return TENLODE_OK;
}
