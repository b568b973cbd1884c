#include "stores/hdf5/format/virtual_mappings.h"

#include "base/error.h"
#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/constants.h"

/* In version 1, a name may be the number of an earlier mapping that has it. */
enum { FILE_IS_SHARED = 1 << 0, PATH_IS_SHARED = 1 << 1, FILE_IS_OWN = 1 << 2 };

#define LEAST_MAPPING_SIZE 24

static tenlode_status damaged(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_CORRUPT, "damaged mappings of a virtual tensor");
}

static const char *take_name(cursor *c, arena *memory)
{
    size_t size;
    const char *name = cursor_string(c, &size);
    return arena_text(memory, name, size);
}

static tenlode_status decode_names(cursor *c, unsigned flags, unsigned length_size, arena *memory,
                                   tenlode_mapping *list, uint64_t index, tenlode_error *err)
{
    uint64_t earlier;
    if (flags & FILE_IS_OWN)
        list[index].file = ".";
    else if (!(flags & FILE_IS_SHARED))
        list[index].file = take_name(c, memory);
    else if ((earlier = cursor_uint(c, length_size)) < index)
        list[index].file = list[earlier].file;
    else
        return damaged(err);

    if (!(flags & PATH_IS_SHARED))
        list[index].path = take_name(c, memory);
    else if ((earlier = cursor_uint(c, length_size)) < index)
        list[index].path = list[earlier].path;
    else
        return damaged(err);
    if (c->overrun || flags > (FILE_IS_SHARED | PATH_IS_SHARED | FILE_IS_OWN))
        return damaged(err);
    return list[index].file && list[index].path ? TENLODE_OK : error_memory(err);
}

tenlode_status mappings_decode(cursor object, unsigned length_size, arena *memory,
                               const tenlode_mapping **mappings, uint64_t *count,
                               tenlode_error *err)
{
    cursor c = object;
    const unsigned version = cursor_u8(&c);
    const uint64_t total = cursor_uint(&c, length_size);
    if (c.overrun || version > 1 || total > c.left / LEAST_MAPPING_SIZE)
        return damaged(err);
    tenlode_mapping *list = arena_alloc(memory, total * sizeof *list);
    if (!list)
        return error_memory(err);
    for (uint64_t i = 0; i < total; i++) {
        TRY(decode_names(&c, version ? cursor_u8(&c) : 0, length_size, memory, list, i, err));
        TRY(selection_decode(&c, memory, &list[i].source, err));
        TRY(selection_decode(&c, memory, &list[i].target, err));
    }
    const size_t size = object.left - c.left;
    const uint32_t checksum = cursor_u32(&c);
    if (c.overrun || (HDF5_VERIFY_CHECKSUMS && checksum != hdf5_lookup3(object.next, size)))
        return damaged(err);
    *mappings = list;
    *count = total;
    return TENLODE_OK;
}

tenlode_status mappings_encode(const tenlode_mapping *mappings, uint64_t count,
                               unsigned length_size, buffer *out, tenlode_error *err)
{
    const size_t start = out->size;
    uint8_t *head = buffer_extend(out, 1 + length_size);
    if (!head)
        return error_memory(err);
    head[0] = 0;
    store_le(head + 1, count, length_size);
    for (const tenlode_mapping *m = mappings; m < mappings + count; m++) {
        if (!buffer_append(out, m->file, strlen(m->file) + 1) ||
            !buffer_append(out, m->path, strlen(m->path) + 1))
            return error_memory(err);
        TRY(selection_encode(&m->source, out, err));
        TRY(selection_encode(&m->target, out, err));
    }
    const uint32_t checksum = hdf5_lookup3(out->bytes + start, out->size - start);
    uint8_t *end = buffer_extend(out, HDF5_CHECKSUM_SIZE);
    if (!end)
        return error_memory(err);
    store_le(end, checksum, HDF5_CHECKSUM_SIZE);
    return TENLODE_OK;
}
