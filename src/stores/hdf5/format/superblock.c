#include "stores/hdf5/format/superblock.h"

#include "base/io.h"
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
    cursor_skip(c, version == 0 ? 9 : 13);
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
    if ((version & ~(unsigned)HDF5_FENCE_BIT) > 3)
        return error_damaged(err, "superblock: unknown version %u", version);
    if (version & HDF5_FENCE_BIT)
        return error_set(err, TENLODE_ERR_RECOVER,
                         "a commit was interrupted: `tenlode recover` rolls it back");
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

static tenlode_status use_extension(const source *s, const object_header *extension,
                                    superblock *out, tenlode_error *err)
{
    if (header_has(extension, HDF5_MESSAGE_DRIVER_INFO))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "one part of a family or multi-file set");
    if (header_has(extension, HDF5_MESSAGE_CACHE_IMAGE))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "metadata cache image");
    if (!header_has(extension, HDF5_MESSAGE_SHARED_TABLE))
        return TENLODE_OK;

    cursor c = header_body(extension, HDF5_MESSAGE_SHARED_TABLE);
    const unsigned version = cursor_u8(&c);
    out->shared_table = cursor_address(&c, &s->file);
    out->shared_indexes = cursor_u8(&c);
    return c.overrun || version != 0 ? error_damaged(err, "damaged shared message table message")
                                     : TENLODE_OK;
}

static tenlode_status read_extension(source *s, uint64_t address, superblock *out,
                                     tenlode_error *err)
{
    object_header extension = {0};
    tenlode_status status = header_load(s, address, &extension, err);
    if (status == TENLODE_OK)
        status = use_extension(s, &extension, out, err);
    header_free(&extension);
    return status == TENLODE_ERR_UNSUPPORTED ? status
                                             : error_wrap(err, status, "superblock extension");
}

tenlode_status superblock_read(const store_request *request, source *s, superblock *out,
                               tenlode_error *err)
{
    const tenlode_open_options *options = &request->options;
    const bool ignores_writer = options->flags & TENLODE_OPEN_IGNORE_WRITER;
    uint8_t bytes[LARGEST_SUPERBLOCK];
    uint64_t start = 0;
    opening fields = {.extension = HDF5_UNDEFINED, .driver_info = HDF5_UNDEFINED};

    TRY(hdf5_find_superblock(request->fd, options->offset, options->size, &start, err));
    s->file.fd = request->fd;
    s->file.base = options->offset + start;
    s->file.size = options->size - start;
    const size_t size = (size_t)min_u64(sizeof bytes, s->file.size);
    TRY(io_read(s->file.fd, s->file.base, bytes, size, err));

    *out = (superblock){.shared_table = HDF5_UNDEFINED};
    TRY(decode(cursor_over(bytes, size), &s->file, out, &fields, err));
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
                             options->size, start + used);
    if (!ignores_writer)
        s->file.size = used;
    return fields.extension == HDF5_UNDEFINED ? TENLODE_OK
                                              : read_extension(s, fields.extension, out, err);
}
