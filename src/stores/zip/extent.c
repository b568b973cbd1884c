#include "stores/zip/extent.h"

#include <errno.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"

zip_int64_t extent_fail(extent *file)
{
    zip_error_set(&file->error, ZIP_ER_READ, EIO);
    return -1;
}

zip_int64_t extent_tell_error(extent *file, void *data, zip_uint64_t size)
{
    return zip_error_to_data(&file->error, data, size);
}

static zip_int64_t read_part(extent *file, void *data, uint64_t size)
{
    size = min_u64(size, file->size - file->position);
    if (io_read(file->fd, file->offset + file->position, data, (size_t)size, &file->failure) !=
        TENLODE_OK)
        return extent_fail(file);
    file->last_read = file->position;
    file->position += size;
    return (zip_int64_t)size;
}

static zip_int64_t write_part(extent *file, const void *data, uint64_t size)
{
    if (io_write(file->fd, file->position, data, (size_t)size, &file->failure) != TENLODE_OK)
        return extent_fail(file);
    file->position += size;
    file->size = max_u64(file->size, file->position);
    return (zip_int64_t)size;
}

static zip_int64_t seek(extent *file, void *data, uint64_t size)
{
    const zip_int64_t target =
        zip_source_seek_compute_offset(file->position, file->size, data, size, &file->error);
    if (target < 0)
        return -1;
    file->position = (uint64_t)target;
    return 0;
}

static zip_int64_t answer(void *context, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    extent *file = context;
    zip_stat_t *facts = data;

    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT:
        zip_stat_init(facts);
        facts->size = file->size;
        facts->valid = ZIP_STAT_SIZE;
        return sizeof *facts;
    case ZIP_SOURCE_OPEN:
    case ZIP_SOURCE_BEGIN_WRITE:
        file->position = 0;
        return 0;
    case ZIP_SOURCE_READ:
        return read_part(file, data, size);
    case ZIP_SOURCE_WRITE:
        return write_part(file, data, size);
    case ZIP_SOURCE_SEEK:
    case ZIP_SOURCE_SEEK_WRITE:
        return seek(file, data, size);
    case ZIP_SOURCE_TELL:
    case ZIP_SOURCE_TELL_WRITE:
        return (zip_int64_t)file->position;
    case ZIP_SOURCE_ERROR:
        return extent_tell_error(file, data, size);
    default: /* The descriptor's owner publishes, drops and closes the file. */
        return 0;
    }
}

tenlode_status extent_explain(extent *file, zip_error_t *error, tenlode_error *err)
{
    const tenlode_status own = file->failure.status;

    file->failure.status = TENLODE_OK;
    if (own != TENLODE_OK)
        return error_set(err, own, "%s", file->failure.message);
    switch (zip_error_code_zip(error)) {
    case ZIP_ER_MEMORY:
        return error_memory(err);
#ifdef ZIP_ER_TRUNCATED_ZIP
    case ZIP_ER_TRUNCATED_ZIP:
#endif
    case ZIP_ER_NOZIP:
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "the ZIP archive has no directory at its end: it may be cut short");
    case ZIP_ER_MULTIDISK:
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "the ZIP archive is split into parts");
    default:
        return error_set(err, TENLODE_ERR_CORRUPT, "damaged ZIP archive: %s",
                         zip_error_strerror(error));
    }
}

tenlode_status extent_open(extent *file, int flags, zip_t **out, tenlode_error *err)
{
    zip_error_t error;
    tenlode_status status = TENLODE_OK;

    zip_error_init(&file->error);
    zip_error_init(&error);
    zip_source_t *source = zip_source_function_create(answer, file, &error);
    *out = source ? zip_open_from_source(source, flags, &error) : NULL;
    if (!*out) {
        zip_source_free(source);
        status = extent_explain(file, &error, err);
    }
    zip_error_fini(&error);
    return status;
}
