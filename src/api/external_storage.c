#include "api/external_storage.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/externals.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"

/* The parts end to end, as one run of bytes. */
typedef struct joined_parts {
    const tenlode_file *file;
    const tenlode_external *parts;
    uint64_t size;  /* of the tensor, which may not need all of them */
    uint64_t index; /* of the present part */
    uint64_t start; /* of that, in the tensor */
    int fd;         /* of that, or -1 */
} joined_parts;

static uint64_t part_size(const joined_parts *j)
{
    return min_u64(j->parts[j->index].size, j->size - j->start);
}

static void close_part(joined_parts *j)
{
    if (j->fd >= 0)
        close(j->fd);
    j->fd = -1;
}

/* libhdf5 reads zeros past the end of a file, which we take for damage. */
static tenlode_status open_part(joined_parts *j, tenlode_error *err)
{
    const tenlode_external *part = &j->parts[j->index];
    char *real;
    uint64_t size;
    TRY(external_locate(j->file, part->file, &real, err));
    const tenlode_status status = io_open(real, O_RDONLY, &j->fd, &size, err);
    free(real);
    if (status != TENLODE_OK)
        j->fd = -1;
    TRY(error_wrap(err, status, "'%s'", part->file));
    if (part->offset > size || part_size(j) > size - part->offset)
        return error_set(err, TENLODE_ERR_CORRUPT, "'%s' is cut short", part->file);
    return TENLODE_OK;
}

static tenlode_status read_joined(void *context, uint64_t offset, void *dst, size_t size,
                                  tenlode_error *err)
{
    joined_parts *j = context;
    if (offset < j->start) {
        close_part(j);
        j->index = j->start = 0;
    }
    for (uint8_t *next = dst; size;) {
        for (; offset - j->start >= part_size(j); j->index++) {
            close_part(j);
            j->start += part_size(j);
        }
        if (j->fd < 0)
            TRY(open_part(j, err));
        const size_t taken = (size_t)min_u64(size, j->start + part_size(j) - offset);
        TRY(io_read(j->fd, j->parts[j->index].offset + offset - j->start, next, taken, err));
        next += taken;
        offset += taken;
        size -= taken;
    }
    return TENLODE_OK;
}

tenlode_status external_storage_read(const tenlode_file *file, store *s, const store_value *stored,
                                     const tenlode_range *slice, store_sink *sink,
                                     tenlode_error *err)
{
    tenlode_storage storage = {0};
    TRY(s->ops->storage(s, false, &storage, err));
    joined_parts j = {file, storage.externals, stored->count * stored->type->size, .fd = -1};
    uint64_t left = j.size;
    for (uint64_t i = 0; i < storage.external_count; i++)
        left -= min_u64(left, storage.externals[i].size);

    const tenlode_status status =
        left ? error_set(err, TENLODE_ERR_CORRUPT, "its files lack %" PRIu64 " bytes", left)
             : sink_read_slice(sink, (io_reader){read_joined, &j}, 0, stored->rank, stored->shape,
                               slice, 1, err);
    close_part(&j);
    return error_wrap(err, status, "external storage");
}
