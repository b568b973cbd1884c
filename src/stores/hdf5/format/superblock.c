#include "stores/hdf5/format/superblock.h"

#include "base/options.h"
#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/object_header.h"
#include "stores/hdf5/pager/signature.h"

#define LARGEST_SUPERBLOCK 256

/* The fields that matter only while opening. */
typedef struct opening {
    uint64_t stored_base;
    uint64_t stored_end;
    uint64_t extension;
    uint64_t driver_info;
    bool has_writer;
    bool is_update;
} opening;

static tenlode_status read_widths(cursor *c, hdf5_extent *file, tenlode_error *err)
{
    file->offset_size = cursor_u8(c);
    file->length_size = cursor_u8(c);
    const uint32_t both = file->offset_size | file->length_size;
    if (!c->overrun && (!is_power_of_two(file->offset_size) ||
                        !is_power_of_two(file->length_size) || both & 1 || both >= 64))
        return error_damaged(err, "superblock: impossible size of offsets or lengths");
    return TENLODE_OK;
}

/* Their status flags mean nothing: many sound files have them set. */
static tenlode_status decode_old(cursor *c, unsigned version, hdf5_extent *file, superblock *out,
                                 opening *fields, tenlode_error *err)
{
    cursor_skip(c, 4);
    TRY(read_widths(c, file, err));
    cursor_skip(c, 1);
    file->group_leaf_k = cursor_u16(c);
    file->group_internal_k = cursor_u16(c);
    cursor_skip(c, 4);
    if (version == 1)
        file->chunk_internal_k = cursor_u32(c) & UINT16_MAX;
    fields->stored_base = cursor_address(c, file);
    cursor_skip(c, file->offset_size);
    fields->stored_end = cursor_address(c, file);
    fields->driver_info = cursor_address(c, file);
    cursor_skip(c, file->length_size);
    out->root = cursor_address(c, file);
    return TENLODE_OK;
}

static tenlode_status decode_new(cursor *c, unsigned version, hdf5_extent *file, superblock *out,
                                 opening *fields, tenlode_error *err)
{
    const uint8_t *start = c->next - HDF5_SIGNATURE_SIZE - 1;

    TRY(read_widths(c, file, err));
    const unsigned status = cursor_u8(c);
    fields->has_writer = version == 3 && status & (HDF5_STATUS_WRITING | HDF5_STATUS_SWMR_WRITING);
    fields->stored_base = cursor_address(c, file);
    fields->extension = cursor_address(c, file);
    fields->stored_end = cursor_address(c, file);
    out->root = cursor_address(c, file);
    const uint8_t *checksum = cursor_take(c, HDF5_CHECKSUM_SIZE);
    if (checksum && !checksum_follows(start, (size_t)(checksum - start)))
        return error_damaged(err, "superblock: bad checksum");
    return TENLODE_OK;
}

static tenlode_status decode(cursor c, hdf5_extent *file, superblock *out, opening *fields,
                             tenlode_error *err)
{
    cursor_skip(&c, HDF5_SIGNATURE_SIZE);
    const unsigned version = cursor_u8(&c);
    if (version > 3)
        return error_damaged(err, "superblock: unknown version %u", version);
    out->version = version;
    TRY((version < 2 ? decode_old : decode_new)(&c, version, file, out, fields, err));
    if (c.overrun)
        return error_damaged(err, "cut short: the file ends inside its superblock");
    return TENLODE_OK;
}

static tenlode_status check_driver_info(source *s, uint64_t address, tenlode_error *err)
{
    cursor view;
    TRY(source_view(s, address, 16, "driver information", &view, err));
    const char *name = (const char *)view.next + 8;
    bool is_sound = view.next[0] == 0;
    for (size_t i = 0; i < 8; i++)
        is_sound &= name[i] >= ' ' && name[i] <= '~';
    if (!is_sound)
        return error_damaged_at(err, "driver information", address, "unknown driver");
    if (memcmp(name, "NCSA", 4) != 0)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "file driver %.8s", name);
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "one part of a family or multi-file set");
}

/* IV.A.2.x. Pages and stored lists of free space are promises that our allocator does not keep. */
static tenlode_status check_file_space(cursor c, tenlode_error *err)
{
    enum { OLD_PERSISTS = 1, PAGED = 1 };
    const unsigned version = cursor_u8(&c), strategy = cursor_u8(&c);
    if (version == 0 ? strategy == OLD_PERSISTS : version > 1 || cursor_u8(&c))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "a file that stores libhdf5's free space");
    if (version == 1 && strategy == PAGED)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "a file whose space is allocated in pages");
    return TENLODE_OK;
}

static tenlode_status use_extension(source *s, const object_header *extension, bool is_update,
                                    superblock *out, tenlode_error *err)
{
    if (header_has(extension, HDF5_MESSAGE_BTREE_K)) {
        cursor k = header_body(extension, HDF5_MESSAGE_BTREE_K);
        cursor_skip(&k, 1);
        s->file.chunk_internal_k = cursor_u16(&k);
        s->file.group_internal_k = cursor_u16(&k);
        s->file.group_leaf_k = cursor_u16(&k);
    }
    out->has_space_strategy = header_has(extension, HDF5_MESSAGE_FILE_SPACE);
    if (is_update && out->has_space_strategy)
        TRY(check_file_space(header_body(extension, HDF5_MESSAGE_FILE_SPACE), err));
    if (header_has(extension, HDF5_MESSAGE_DRIVER_INFO))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "one part of a family or multi-file set");
    if (header_has(extension, HDF5_MESSAGE_CACHE_IMAGE))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "metadata cache image");
    if (!header_has(extension, HDF5_MESSAGE_SHARED_TABLE))
        return TENLODE_OK;
    /* The table counts each message's users, and points into headers that we would change. */
    if (is_update)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "a file with a table of shared messages");

    cursor c = header_body(extension, HDF5_MESSAGE_SHARED_TABLE);
    const unsigned version = cursor_u8(&c);
    out->shared_table = cursor_address(&c, &s->file);
    out->shared_indexes = cursor_u8(&c);
    return c.overrun || version != 0 ? error_damaged(err, "damaged shared message table message")
                                     : TENLODE_OK;
}

static tenlode_status read_extension(source *s, const opening *fields, superblock *out,
                                     tenlode_error *err)
{
    object_header extension = {0};
    tenlode_status status = header_load(s, fields->extension, &extension, err);
    if (status == TENLODE_OK)
        status = use_extension(s, &extension, fields->is_update, out, err);
    header_free(&extension);
    return status == TENLODE_ERR_UNSUPPORTED ? status
                                             : error_wrap(err, status, "superblock extension");
}

static tenlode_status read_fields(pager *p, hdf5_extent *file, superblock *out, opening *fields,
                                  tenlode_error *err)
{
    uint8_t bytes[LARGEST_SUPERBLOCK];

    file->pager = p;
    file->base = pager_base(p);
    file->size = pager_size(p) - file->base;
    fields->extension = fields->driver_info = HDF5_UNDEFINED;
    const size_t size = (size_t)min_u64(sizeof bytes, file->size);
    TRY(extent_read(file, 0, bytes, size, err));
    return decode(cursor_over(bytes, size), file, out, fields, err);
}

tenlode_status superblock_trim(pager *p, bool is_recovery, tenlode_error *err)
{
    hdf5_extent file = {0};
    superblock block = {0};
    opening fields = {0};
    const tenlode_status status = read_fields(p, &file, &block, &fields, err);
    const uint64_t used = fields.stored_end - fields.stored_base;

    if (status == TENLODE_OK && !fields.has_writer && fields.driver_info == HDF5_UNDEFINED &&
        fields.stored_end > fields.stored_base && used < file.size && block.root < used)
        pager_set_end(p, file.base + used,
                      is_recovery || (block.version >= 2 && HDF5_VERIFY_CHECKSUMS));
    return status == TENLODE_ERR_CORRUPT ? TENLODE_OK : status;
}

static tenlode_status read_existing(const store_request *request, source *s, superblock *out,
                                    tenlode_error *err)
{
    const bool ignores_writer =
        request->mode == TENLODE_READ && request->options.flags & TENLODE_OPEN_IGNORE_WRITER;
    opening fields = {.is_update = request->mode == TENLODE_UPDATE};

    TRY(read_fields(request->pager, &s->file, out, &fields, err));
    if (fields.has_writer && !ignores_writer)
        return error_set(err, TENLODE_ERR_BUSY,
                         "a writer has the file open, or ended without closing it");
    if (fields.driver_info != HDF5_UNDEFINED)
        return check_driver_info(s, fields.driver_info, err);

    /* The stored end counts the user block as it was written; one may have been added since. */
    if (fields.stored_end < fields.stored_base)
        return error_damaged(err, "superblock: the file ends before it starts");
    const uint64_t used = fields.stored_end - fields.stored_base;
    if (used > s->file.size && !fields.has_writer)
        return error_damaged(err, "cut short: it has %" PRIu64 " of its %" PRIu64 " bytes",
                             pager_size(s->file.pager), s->file.base + used);
    if (fields.has_writer)
        pager_note_foreign_writer(s->file.pager);
    /* A writer of libhdf5's stores the end last. */
    if (!ignores_writer)
        s->file.size = used;
    if (fields.extension != HDF5_UNDEFINED)
        TRY(read_extension(s, &fields, out, err));
    if (fields.is_update &&
        !(s->file.group_leaf_k && s->file.group_internal_k && s->file.chunk_internal_k))
        return error_damaged(err, "superblock: B-tree nodes have no room for entries");
    if (fields.is_update && (s->file.offset_size > 8 || s->file.length_size > 8))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "addresses or sizes of more than 8 bytes");
    return TENLODE_OK;
}

/* Where the base address stands. Three more addresses follow it, the second of them the end. */
static size_t addresses_start(const superblock *block)
{
    return block->version == 0 ? 24 : block->version == 1 ? 28 : 12;
}

static tenlode_status write_superblock(source *s, size_t at, const uint8_t *bytes, size_t size,
                                       tenlode_error *err)
{
    block_cache_update(&s->cache, at, bytes, size);
    return pager_write(s->file.pager, s->file.base + at, bytes, size, err);
}

static tenlode_status start_new(const tenlode_open_options *options, source *s, superblock *out,
                                tenlode_error *err)
{
    uint8_t bytes[16 + 4 * 8] = HDF5_SIGNATURE "\2\10\10";
    uint64_t offset = 0;

    s->file.base = options->user_block_size;
    s->file.size = sizeof bytes;
    s->file.offset_size = s->file.length_size = 8;
    out->version = 2;
    store_le(bytes + 12, s->file.base, 8);
    store_le(bytes + 20, HDF5_UNDEFINED, 8);
    TRY(pager_allocate(s->file.pager, s->file.base + sizeof bytes, &offset, err));
    if (options->user_block)
        TRY(pager_write(s->file.pager, 0, options->user_block, (size_t)s->file.base, err));
    return write_superblock(s, 0, bytes, sizeof bytes, err);
}

tenlode_status superblock_open(const store_request *request, source *s, superblock *out,
                               tenlode_error *err)
{
    const tenlode_open_options *options = &request->options;
    const bool is_new = mode_makes_new(request->mode);
    *out = (superblock){.root = HDF5_UNDEFINED, .shared_table = HDF5_UNDEFINED};
    s->file = (hdf5_extent){.pager = request->pager,
                            .group_leaf_k = HDF5_GROUP_LEAF_K,
                            .group_internal_k = HDF5_GROUP_INTERNAL_K,
                            .chunk_internal_k = HDF5_CHUNK_INTERNAL_K};
    return is_new ? start_new(options, s, out, err) : read_existing(request, s, out, err);
}

tenlode_status superblock_forget_root_table(source *s, const superblock *block, tenlode_error *err)
{
    static const uint8_t nothing[8 + HDF5_SCRATCH_PAD_SIZE];
    const size_t at =
        addresses_start(block) + 5 * (size_t)s->file.offset_size + s->file.length_size;
    return block->version < 2 ? write_superblock(s, at, nothing, sizeof nothing, err) : TENLODE_OK;
}

tenlode_status superblock_commit(source *s, const superblock *block, tenlode_error *err)
{
    const size_t width = s->file.offset_size, first = addresses_start(block);
    const size_t root = first + (block->version < 2 ? 4 * width + s->file.length_size : 3 * width);
    const size_t size = root + width + (block->version < 2 ? 0 : HDF5_CHECKSUM_SIZE);
    uint8_t bytes[LARGEST_SUPERBLOCK];
    cursor old;

    TRY(pager_list_free_space(s->file.pager, s->file.base, err));
    s->file.size = pager_size(s->file.pager) - s->file.base;
    TRY(source_view(s, 0, size, "superblock", &old, err));
    memcpy(bytes, old.next, size);
    store_le(bytes + first + 2 * width, load_le(bytes + first, (unsigned)width) + s->file.size,
             (unsigned)width);
    store_le(bytes + root, block->root, (unsigned)width);
    if (memcmp(bytes, old.next, size) != 0) {
        if (block->version >= 2)
            store_le(bytes + root + width, hdf5_lookup3(bytes, root + width), HDF5_CHECKSUM_SIZE);
        TRY(write_superblock(s, first, bytes + first, size - first, err));
    }
    return pager_commit(s->file.pager, err);
}
