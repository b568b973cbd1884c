/* Reading an archive, and the module's entry point. */
#include <libdeflate.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "stores/module.h"
#include "stores/zip/extent.h"

#define NO_MEMBER UINT64_MAX

/* Deflate's best is a match of 258 bytes in two bits. */
#define BEST_DEFLATE_RATIO 1032

struct archive {
    extent file;
    zip_t *zip;
    zip_file_t *stream;
    uint64_t streamed; /* the member that `stream` is in */
    uint64_t position;
    uint8_t window[256 << 10];
};

static void end_stream(archive *a)
{
    if (a->stream)
        (void)zip_fclose(a->stream);
    a->stream = NULL;
    a->streamed = NO_MEMBER;
}

static void archive_close(archive *a)
{
    if (!a)
        return;
    end_stream(a);
    zip_discard(a->zip);
    free(a);
}

static tenlode_status archive_open(int fd, uint64_t offset, uint64_t size, archive **out,
                                   tenlode_error *err)
{
    archive *a = calloc(1, sizeof *a);

    *out = NULL;
    if (!a)
        return error_memory(err);
    a->file = (extent){.fd = fd, .offset = offset, .size = size};
    a->streamed = NO_MEMBER;
    const tenlode_status status = extent_open(&a->file, ZIP_RDONLY, &a->zip, err);
    if (status != TENLODE_OK) {
        free(a);
        return status;
    }
    *out = a;
    return TENLODE_OK;
}

static uint64_t archive_count(archive *a)
{
    return (uint64_t)zip_get_num_entries(a->zip, 0);
}

static const char *archive_name(archive *a, uint64_t index)
{
    return zip_get_name(a->zip, index, ZIP_FL_ENC_RAW);
}

static tenlode_status archive_failed(archive *a, tenlode_error *err)
{
    return extent_explain(&a->file, zip_get_error(a->zip), err);
}

static tenlode_status stat_member(archive *a, uint64_t index, zip_stat_t *facts, tenlode_error *err)
{
    if (zip_stat_index(a->zip, index, 0, facts) != 0)
        return archive_failed(a, err);
    if (facts->encryption_method != ZIP_EM_NONE)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "the ZIP member is encrypted");
    const bool is_stored = facts->comp_method == ZIP_CM_STORE;
    if (!is_stored && facts->comp_method != ZIP_CM_DEFLATE)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the ZIP member is neither stored nor deflated (method %u)",
                         facts->comp_method);
    if (facts->comp_size > a->file.size ||
        (is_stored ? facts->size != facts->comp_size
                   : facts->size / BEST_DEFLATE_RATIO > facts->comp_size))
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "the ZIP member claims %" PRIu64 " bytes, more than the archive can hold",
                         max_u64(facts->size, facts->comp_size));
    return TENLODE_OK;
}

static tenlode_status archive_describe(archive *a, uint64_t index, archive_member *member,
                                       tenlode_error *err)
{
    zip_stat_t facts;

    TRY(stat_member(a, index, &facts, err));
    *member = (archive_member){facts.size, facts.comp_method == ZIP_CM_STORE};
    return TENLODE_OK;
}

static tenlode_status start_stream(archive *a, uint64_t index, tenlode_error *err)
{
    end_stream(a);
    a->stream = zip_fopen_index(a->zip, index, 0);
    if (!a->stream)
        return archive_failed(a, err);
    a->streamed = index;
    a->position = 0;
    return TENLODE_OK;
}

/* Asks for `size` bytes, and ends the stream unless exactly `expected` come. */
static tenlode_status pull(archive *a, void *dst, size_t size, size_t expected, tenlode_error *err)
{
    const zip_int64_t got = zip_fread(a->stream, dst, size);
    tenlode_status status = TENLODE_OK;

    /* libzip holds back an error that comes after some bytes until the next call. */
    if (got < 0 || ((size_t)got < expected && zip_fread(a->stream, a->window, 1) < 0))
        status = extent_explain(&a->file, zip_file_get_error(a->stream), err);
    else if ((size_t)got != expected)
        status = error_set(err, TENLODE_ERR_CORRUPT,
                           "the ZIP member does not have the size that the archive gives");
    if (status != TENLODE_OK)
        end_stream(a);
    a->position += expected;
    return status;
}

static tenlode_status archive_read(archive *a, uint64_t index, uint64_t position, void *dst,
                                   size_t size, tenlode_error *err)
{
    zip_stat_t facts;

    TRY(stat_member(a, index, &facts, err));
    if (a->streamed != index || position < a->position)
        TRY(start_stream(a, index, err));
    while (a->position < position) {
        const size_t part = (size_t)min_u64(position - a->position, sizeof a->window);
        TRY(pull(a, a->window, part, part, err));
    }
    TRY(pull(a, dst, size, size, err));
    /* libzip compares the checksum when it meets the end. */
    return a->position == facts.size ? pull(a, a->window, 1, 0, err) : TENLODE_OK;
}

/*
 * libzip does not say where a member lies, but it reads a stored one straight from our extent. The
 * checksum then proves the place.
 */
static tenlode_status verify_stored(archive *a, const zip_stat_t *facts, uint64_t *offset,
                                    tenlode_error *err)
{
    TRY(start_stream(a, facts->index, err));
    TRY(pull(a, a->window, 1, 1, err));
    if (facts->size > a->file.size - a->file.last_read)
        return error_set(err, TENLODE_ERR_CORRUPT, "the ZIP member runs past the archive's end");
    *offset = a->file.offset + a->file.last_read;

    uint32_t checksum = 0;
    for (uint64_t done = 0; done < facts->size; done += sizeof a->window) {
        const size_t part = (size_t)min_u64(facts->size - done, sizeof a->window);
        TRY(io_read(a->file.fd, *offset + done, a->window, part, err));
        checksum = libdeflate_crc32(checksum, a->window, part);
    }
    if (checksum != facts->crc)
        return error_set(err, TENLODE_ERR_CORRUPT, "damaged ZIP archive: CRC error");
    return TENLODE_OK;
}

static tenlode_status archive_verify(archive *a, uint64_t index, uint64_t *offset,
                                     tenlode_error *err)
{
    zip_stat_t facts;

    *offset = 0;
    TRY(stat_member(a, index, &facts, err));
    if (facts.comp_method == ZIP_CM_STORE && facts.size > 0)
        return verify_stored(a, &facts, offset, err);
    return archive_read(a, index, facts.size, a->window, 0, err);
}

static const archive_services services = {
    .open = archive_open,
    .close = archive_close,
    .count = archive_count,
    .name = archive_name,
    .describe = archive_describe,
    .read = archive_read,
    .verify = archive_verify,
    .write = archive_write,
};

TENLODE_MODULE(zip) = {.interface = MODULE_INTERFACE, .services = &services};
