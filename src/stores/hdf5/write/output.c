#include "stores/hdf5/write/output.h"

#include <fcntl.h>

#include "base/checked.h"
#include "base/io.h"

/* It stays in the L2 cache on its way to the kernel. */
#define TAIL_BYTES (256 << 10)

/* From this size on, a system call costs less than a copy. */
#define UNBUFFERED_BYTES (64 << 10)

/* The disk is set to work after each of these, so that the final sync has little left to do. */
#define WRITEBACK_BYTES (8 << 20)

static tenlode_status write_through(output *o, uint64_t address, const uint8_t *bytes, size_t size,
                                    tenlode_error *err)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = (size_t)min_u64(size - done, WRITEBACK_BYTES);
        TRY(io_write(o->fd, address + done, bytes + done, part, err));
        o->unsynced += part;
        if (o->will_sync && o->unsynced >= WRITEBACK_BYTES) {
            (void)sync_file_range(o->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
            o->unsynced = 0;
        }
    }
    return TENLODE_OK;
}

static tenlode_status flush(output *o, tenlode_error *err)
{
    TRY(write_through(o, o->tail_address, o->tail.bytes, o->tail.size, err));
    o->tail_address += o->tail.size;
    o->tail.size = 0;
    return TENLODE_OK;
}

/* Gives the new bytes' place in the tail, or NULL if they go straight to the file. */
static tenlode_status extend(output *o, uint64_t size, uint8_t **place, tenlode_error *err)
{
    *place = NULL;
    if (size >= UNBUFFERED_BYTES || o->tail.size + size > TAIL_BYTES)
        TRY(flush(o, err));
    if (size > (uint64_t)INT64_MAX - output_end(o))
        return error_set(err, TENLODE_ERR_LIMIT, "the file would have more than 2^63 bytes");
    if (size >= UNBUFFERED_BYTES)
        o->tail_address += size;
    else if (!(*place = buffer_extend(&o->tail, size)))
        return error_memory(err);
    return TENLODE_OK;
}

tenlode_status output_append(output *o, const void *bytes, size_t size, tenlode_error *err)
{
    uint8_t *place = NULL;
    TRY(extend(o, size, &place, err));
    if (!place)
        return write_through(o, o->tail_address - size, bytes, size, err);
    if (size)
        memcpy(place, bytes, size);
    return TENLODE_OK;
}

tenlode_status output_append_packed(output *o, const packer *p, tenlode_error *err)
{
    TRY(pack_status(p, err));
    return output_append(o, p->data.bytes, p->data.size, err);
}

tenlode_status output_reserve(output *o, uint64_t size, tenlode_error *err)
{
    uint8_t *place = NULL;
    TRY(extend(o, size, &place, err));
    if (place)
        memset(place, 0, (size_t)size);
    return TENLODE_OK;
}

tenlode_status output_write_at(output *o, uint64_t address, const void *bytes, size_t size,
                               tenlode_error *err)
{
    if (address < o->tail_address)
        return write_through(o, address, bytes, size, err);
    memcpy(o->tail.bytes + (address - o->tail_address), bytes, size);
    return TENLODE_OK;
}

tenlode_status output_read_at(const output *o, uint64_t address, void *bytes, size_t size,
                              tenlode_error *err)
{
    if (address < o->tail_address)
        return io_read(o->fd, address, bytes, size, err);
    memcpy(bytes, o->tail.bytes + (address - o->tail_address), size);
    return TENLODE_OK;
}

tenlode_status output_settle(output *o, uint64_t size, tenlode_error *err)
{
    TRY(flush(o, err));
    o->tail_address = size;
    return io_truncate(o->fd, size, err);
}
