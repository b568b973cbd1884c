#include "stores/hdf5/pager/log.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/io.h"
#include "stores/hdf5/pager/signature.h"

#define LOG_MAGIC "TNLDUNDO"
#define LOG_VERSION 1

enum { MAGIC_SIZE = 8, RECORD_HEAD_SIZE = 16, TRAILER_SIZE = 32, TRAILER_CHECKED_SIZE = 16 };

tenlode_status undo_fence_find(int fd, uint64_t file_size, undo_fence *fence, tenlode_error *err)
{
    uint64_t superblock;
    uint8_t version;
    TRY(hdf5_find_superblock(fd, 0, file_size, &superblock, err));
    TRY(io_read(fd, superblock + HDF5_SIGNATURE_SIZE, &version, 1, err));
    *fence = (undo_fence){.offset = superblock + HDF5_SIGNATURE_SIZE,
                          .version = (uint8_t)(version & ~HDF5_FENCE_BIT),
                          .was_raised = (version & HDF5_FENCE_BIT) != 0};
    return TENLODE_OK;
}

tenlode_status undo_fence_set(int fd, const undo_fence *fence, bool raised, tenlode_error *err)
{
    const uint8_t byte = raised ? fence->version | HDF5_FENCE_BIT : fence->version;
    return io_write(fd, fence->offset, &byte, 1, err);
}

tenlode_status undo_fence_overwrite(int fd, const undo_fence *fence, uint64_t offset,
                                    uint8_t *bytes, size_t size, tenlode_error *err)
{
    if (fence->offset >= offset && fence->offset - offset < size)
        bytes[fence->offset - offset] = fence->version | HDF5_FENCE_BIT;
    return io_write(fd, offset, bytes, size, err);
}

static tenlode_status write_pending(undo_log *log, tenlode_error *err)
{
    TRY(io_write(log->fd, log->start + log->written, log->pending.bytes, log->pending.size, err));
    log->written += log->pending.size;
    log->pending.size = 0;
    return TENLODE_OK;
}

tenlode_status undo_log_save(undo_log *log, uint64_t offset, size_t size, tenlode_error *err)
{
    uint8_t *record = buffer_extend(&log->pending, RECORD_HEAD_SIZE + size);
    if (!record)
        return error_memory(err);
    store_le(record, offset, 8);
    store_le(record + 8, size, 8);
    TRY(io_read(log->fd, offset, record + RECORD_HEAD_SIZE, size, err));
    log->checksum = libdeflate_crc32(log->checksum, record, RECORD_HEAD_SIZE + size);
    return log->pending.size < UNDO_RUN_SIZE ? TENLODE_OK : write_pending(log, err);
}

tenlode_status undo_log_finish(undo_log *log, tenlode_error *err)
{
    uint8_t *trailer = buffer_extend(&log->pending, TRAILER_SIZE);
    if (!trailer)
        return error_memory(err);
    store_le(trailer, log->start, 8);
    store_le(trailer + 8, log->old_size, 8);
    store_le(trailer + 16, libdeflate_crc32(log->checksum, trailer, TRAILER_CHECKED_SIZE), 4);
    store_le(trailer + 20, LOG_VERSION, 4);
    memcpy(trailer + 24, LOG_MAGIC, MAGIC_SIZE);
    return write_pending(log, err);
}

tenlode_status undo_log_is_present(int fd, uint64_t file_size, bool *is_present, tenlode_error *err)
{
    char magic[MAGIC_SIZE] = {0};
    if (file_size >= TRAILER_SIZE)
        TRY(io_read(fd, file_size - MAGIC_SIZE, magic, MAGIC_SIZE, err));
    *is_present = memcmp(magic, LOG_MAGIC, MAGIC_SIZE) == 0;
    return TENLODE_OK;
}

/* A log that is being read. */
typedef struct found_log {
    int fd;
    uint64_t start;
    uint64_t end; /* of the records */
    uint64_t old_size;
    uint32_t checksum;
    uint8_t *scratch; /* UNDO_RUN_SIZE bytes */
} found_log;

static tenlode_status damaged(tenlode_error *err, const char *how)
{
    return error_set(err, TENLODE_ERR_CORRUPT,
                     "the file is marked as in the middle of a commit, but its undo log %s", how);
}

static tenlode_status read_trailer(found_log *log, uint64_t file_size, const undo_fence *fence,
                                   tenlode_error *err)
{
    bool is_present;
    TRY(undo_log_is_present(log->fd, file_size, &is_present, err));
    if (!is_present)
        return damaged(err, "is missing");

    uint8_t trailer[TRAILER_SIZE];
    log->end = file_size - TRAILER_SIZE;
    TRY(io_read(log->fd, log->end, trailer, sizeof trailer, err));
    cursor c = cursor_over(trailer, sizeof trailer);
    log->start = cursor_u64(&c);
    log->old_size = cursor_u64(&c);
    log->checksum = cursor_u32(&c);
    const uint32_t version = cursor_u32(&c);
    if (version != LOG_VERSION)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the undo log has version %" PRIu32 ", which needs a newer tenlode",
                         version);
    if (log->start > log->end || log->old_size > log->start || log->old_size <= fence->offset)
        return damaged(err, "does not fit the file");
    return TENLODE_OK;
}

static tenlode_status verify_checksum(const found_log *log, tenlode_error *err)
{
    const uint64_t end = log->end + TRAILER_CHECKED_SIZE;
    uint32_t checksum = 0;
    for (uint64_t at = log->start; at < end; at += UNDO_RUN_SIZE) {
        const size_t size = (size_t)min_u64(UNDO_RUN_SIZE, end - at);
        TRY(io_read(log->fd, at, log->scratch, size, err));
        checksum = libdeflate_crc32(checksum, log->scratch, size);
    }
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    checksum = log->checksum;
#endif
    return checksum == log->checksum ? TENLODE_OK : damaged(err, "has a bad checksum");
}

/* Checks the bounds of each record and, given the fence, puts its bytes back. */
static tenlode_status visit_records(const found_log *log, const undo_fence *fence,
                                    tenlode_error *err)
{
    for (uint64_t at = log->start; at < log->end;) {
        uint8_t head[RECORD_HEAD_SIZE];
        if (log->end - at < sizeof head)
            return damaged(err, "has a record that is cut short");
        TRY(io_read(log->fd, at, head, sizeof head, err));
        at += sizeof head;
        const uint64_t offset = load_le(head, 8);
        const uint64_t size = load_le(head + 8, 8);
        if (size == 0 || size > log->end - at || offset > log->old_size ||
            size > log->old_size - offset)
            return damaged(err, "has a record that does not fit the file");

        for (uint64_t done = 0; fence && done < size; done += UNDO_RUN_SIZE) {
            const size_t part = (size_t)min_u64(UNDO_RUN_SIZE, size - done);
            TRY(io_read(log->fd, at + done, log->scratch, part, err));
            TRY(undo_fence_overwrite(log->fd, fence, offset + done, log->scratch, part, err));
        }
        at += size;
    }
    return TENLODE_OK;
}

tenlode_status undo_log_replay(int fd, uint64_t file_size, const undo_fence *fence,
                               uint64_t *old_size, tenlode_error *err)
{
    found_log log = {.fd = fd};
    TRY(read_trailer(&log, file_size, fence, err));
    *old_size = log.old_size;
    log.scratch = malloc(UNDO_RUN_SIZE);
    if (!log.scratch)
        return error_memory(err);
    tenlode_status status = verify_checksum(&log, err);
    if (status == TENLODE_OK)
        status = visit_records(&log, NULL, err);
    if (status == TENLODE_OK)
        status = visit_records(&log, fence, err);
    free(log.scratch);
    return status;
}
