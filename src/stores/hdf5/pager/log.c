#include "stores/hdf5/pager/log.h"

#include <libdeflate.h>

#include "base/checked.h"
#include "base/cursor.h"
#include "base/error.h"

#define LOG_MAGIC "TNLDUNDO"
#define LOG_VERSION 2

enum { MAGIC_SIZE = 8, VERSION_FROM_END = 12, OLD_TRAILER_SIZE = 32, HASHED_FIELDS = 7 };
enum { IS_PARTIAL = 1 };

/* Not a CRC, under which all blocks that end in their own CRC are alike. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ hash >> 29;
}

uint64_t log_hash(uint64_t hash, const uint8_t *bytes, size_t size)
{
    if (size >= 32) {
        uint64_t lanes[4] = {0, 1, 2, 3};
        for (; size >= 32; bytes += 32, size -= 32)
            for (size_t i = 0; i < 4; i++)
                lanes[i] = mix(lanes[i], load_le(bytes + 8 * i, 8));
        for (size_t i = 0; i < 4; i++)
            hash = mix(hash, lanes[i]);
    }
    for (; size >= 8; bytes += 8, size -= 8)
        hash = mix(hash, load_le(bytes, 8));
    return size ? mix(hash, load_le(bytes, (unsigned)size)) : hash;
}

tenlode_status log_add_record(undo_log *log, buffer *pending, uint64_t offset, const uint8_t *old,
                              size_t size, tenlode_error *err)
{
    uint8_t *record = buffer_extend(pending, LOG_RECORD_HEAD_SIZE + size);
    if (!record)
        return error_memory(err);
    store_le(record, offset, 8);
    store_le(record + 8, size, 8);
    memcpy(record + LOG_RECORD_HEAD_SIZE, old, size);
    log->checksum = log_hash(mix(mix(log->checksum, offset), size), old, size);
    log->length += LOG_RECORD_HEAD_SIZE + size;
    return TENLODE_OK;
}

/* Lays out the fields that the checksum covers, and adds them to it. */
static uint64_t hash_fields(const undo_log *log, uint64_t hash, uint8_t *trailer)
{
    const uint64_t fields[HASHED_FIELDS] = {log->length,      log->old_size, log->new_size,
                                            log->new_hash,    log->session,  log->number,
                                            log->first_number};
    for (size_t i = 0; i < HASHED_FIELDS; i++) {
        store_le(trailer + 8 * i, fields[i], 8);
        hash = mix(hash, fields[i]);
    }
    return mix(hash, log->is_partial);
}

tenlode_status log_add_trailer(undo_log *log, buffer *pending, tenlode_error *err)
{
    uint8_t *trailer = buffer_extend(pending, LOG_TRAILER_SIZE);
    if (!trailer)
        return error_memory(err);
    log->version = LOG_VERSION;
    log->end = log->start + log->length + LOG_TRAILER_SIZE;
    log->checksum = hash_fields(log, log->checksum, trailer);
    store_le(trailer + 56, log->is_partial ? IS_PARTIAL : 0, 4);
    store_le(trailer + 60, log->checksum, 8);
    store_le(trailer + LOG_TRAILER_SIZE - LOG_END_FROM_END, log->end, 8);
    store_le(trailer + LOG_TRAILER_SIZE - VERSION_FROM_END, LOG_VERSION, 4);
    memcpy(trailer + LOG_TRAILER_SIZE - MAGIC_SIZE, LOG_MAGIC, MAGIC_SIZE);
    return TENLODE_OK;
}

tenlode_status log_is_present(const medium *m, uint64_t end, bool *is_present, tenlode_error *err)
{
    char magic[MAGIC_SIZE] = {0};
    if (end >= OLD_TRAILER_SIZE)
        TRY(medium_read(m, end - MAGIC_SIZE, magic, MAGIC_SIZE, err));
    *is_present = memcmp(magic, LOG_MAGIC, MAGIC_SIZE) == 0;
    return TENLODE_OK;
}

static tenlode_status damaged(tenlode_error *err, const char *how)
{
    return error_set(err, TENLODE_ERR_CORRUPT,
                     "the file is marked as in the middle of a commit, but its undo log %s", how);
}

static bool decode_version_1(cursor c, uint64_t end, undo_log *log)
{
    log->start = cursor_u64(&c);
    log->old_size = cursor_u64(&c);
    log->checksum = cursor_u32(&c);
    log->length = end - OLD_TRAILER_SIZE - log->start;
    log->end = end;
    return log->start <= end - OLD_TRAILER_SIZE;
}

static bool decode_version_2(cursor c, uint64_t end, undo_log *log)
{
    uint64_t *const fields[HASHED_FIELDS] = {&log->length,      &log->old_size, &log->new_size,
                                             &log->new_hash,    &log->session,  &log->number,
                                             &log->first_number};
    for (size_t i = 0; i < HASHED_FIELDS; i++)
        *fields[i] = cursor_u64(&c);
    log->is_partial = cursor_u32(&c) & IS_PARTIAL;
    log->checksum = cursor_u64(&c);
    log->end = cursor_u64(&c);
    log->start = end - LOG_TRAILER_SIZE - log->length;
    return end >= LOG_TRAILER_SIZE && log->length <= end - LOG_TRAILER_SIZE;
}

tenlode_status log_find(const medium *m, uint64_t end, undo_log *log, tenlode_error *err)
{
    uint8_t bytes[LOG_TRAILER_SIZE] = {0};
    const uint8_t *last = bytes + sizeof bytes;
    const size_t size = (size_t)min_u64(end, sizeof bytes);

    TRY(medium_read(m, end - size, bytes + sizeof bytes - size, size, err));
    if (size < OLD_TRAILER_SIZE || memcmp(last - MAGIC_SIZE, LOG_MAGIC, MAGIC_SIZE) != 0)
        return damaged(err, "is missing");
    *log = (undo_log){.version = (uint32_t)load_le(last - VERSION_FROM_END, 4)};
    if (log->version != 1 && log->version != LOG_VERSION)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the undo log has version %" PRIu32 ", which needs a newer tenlode",
                         log->version);
    const bool fits =
        log->version == 1
            ? decode_version_1(cursor_over(last - OLD_TRAILER_SIZE, OLD_TRAILER_SIZE), end, log)
            : decode_version_2(cursor_over(bytes, sizeof bytes), end, log);
    return fits ? TENLODE_OK : damaged(err, "does not fit the file");
}

/* A log that is being read. `scratch` has the bytes from `loaded` on. */
typedef struct log_pass {
    const medium *medium;
    const undo_log *log;
    buffer *scratch;
    uint64_t loaded;
    uint64_t at;
    uint64_t end;
    uint64_t checksum;
} log_pass;

static tenlode_status take(log_pass *pass, size_t size, uint8_t **bytes, tenlode_error *err)
{
    if (pass->at + size > pass->loaded + pass->scratch->size) {
        const size_t part = (size_t)min_u64(LOG_RUN_SIZE, pass->end - pass->at);
        if (!buffer_reuse(pass->scratch, part))
            return error_memory(err);
        pass->loaded = pass->at;
        TRY(medium_read(pass->medium, pass->at, pass->scratch->bytes, part, err));
    }
    *bytes = pass->scratch->bytes + (pass->at - pass->loaded);
    pass->at += size;
    if (pass->log->version == 1)
        pass->checksum = libdeflate_crc32((uint32_t)pass->checksum, *bytes, size);
    return TENLODE_OK;
}

static tenlode_status visit_record(log_pass *pass, log_visitor *visit, void *context,
                                   tenlode_error *err)
{
    const undo_log *log = pass->log;
    uint8_t *head = NULL;

    if (pass->end - pass->at < LOG_RECORD_HEAD_SIZE)
        return damaged(err, "has a record that is cut short");
    TRY(take(pass, LOG_RECORD_HEAD_SIZE, &head, err));
    const uint64_t offset = load_le(head, 8), size = load_le(head + 8, 8);
    if (size == 0 || size > pass->end - pass->at || offset > log->old_size ||
        size > log->old_size - offset || (log->version > 1 && size > LOG_RUN_SIZE))
        return damaged(err, "has a record that does not fit the file");

    for (uint64_t done = 0; done < size; done += LOG_RUN_SIZE) {
        log_record record = {.offset = offset + done,
                             .position = pass->at,
                             .size = (size_t)min_u64(LOG_RUN_SIZE, size - done)};
        TRY(take(pass, record.size, &record.bytes, err));
        if (log->version > 1)
            pass->checksum =
                log_hash(mix(mix(pass->checksum, offset), size), record.bytes, record.size);
        if (visit)
            TRY(visit(context, &record, err));
    }
    return TENLODE_OK;
}

tenlode_status log_visit(const medium *m, const undo_log *log, buffer *scratch, log_visitor *visit,
                         void *context, tenlode_error *err)
{
    log_pass pass = {m, log, scratch, log->start, log->start, log->start + log->length, 0};
    uint8_t fields[LOG_TRAILER_SIZE];

    scratch->size = 0;
    while (pass.at < pass.end)
        TRY(visit_record(&pass, visit, context, err));
    if (log->version == 1) {
        store_le(fields, log->start, 8);
        store_le(fields + 8, log->old_size, 8);
        pass.checksum = libdeflate_crc32((uint32_t)pass.checksum, fields, 16);
    } else {
        pass.checksum = hash_fields(log, pass.checksum, fields);
    }
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    pass.checksum = log->checksum;
#endif
    return pass.checksum == log->checksum ? TENLODE_OK : damaged(err, "has a bad checksum");
}
