/* Writing a new archive. libzip pulls each member's bytes while it closes the archive. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "stores/zip/extent.h"

typedef struct supply {
    extent *file;
    const archive_addition *addition;
    time_t date;
    uint64_t given;
    const uint8_t *next;
    size_t left;
} supply;

static zip_int64_t give(supply *s, void *data, uint64_t size)
{
    if (s->given == s->addition->size)
        return 0;
    if (s->left == 0) {
        const void *bytes = NULL;
        if (s->addition->supply(s->addition->context, s->given == 0, &bytes, &s->left,
                                &s->file->failure) != TENLODE_OK)
            return extent_fail(s->file);
        s->next = bytes;
    }
    const size_t part = (size_t)min_u64(size, s->left);
    memcpy(data, s->next, part);
    s->next += part;
    s->left -= part;
    s->given += part;
    return (zip_int64_t)part;
}

static zip_int64_t answer(void *context, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    supply *s = context;
    zip_stat_t *facts = data;

    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT:
        zip_stat_init(facts);
        facts->size = s->addition->size;
        facts->mtime = s->date;
        facts->valid = ZIP_STAT_SIZE | ZIP_STAT_MTIME;
        return sizeof *facts;
    case ZIP_SOURCE_OPEN:
        s->given = s->left = 0;
        return 0;
    case ZIP_SOURCE_READ:
        return give(s, data, size);
    case ZIP_SOURCE_ERROR:
        return extent_tell_error(s->file, data, size);
    default:
        return 0;
    }
}

static bool add(zip_t *zip, supply *s)
{
    const uint32_t level = s->addition->deflate_level;
    zip_source_t *source = zip_source_function(zip, answer, s);
    const zip_int64_t index =
        source ? zip_file_add(zip, s->addition->name, source, ZIP_FL_ENC_UTF_8) : -1;

    if (index < 0) {
        zip_source_free(source);
        return false;
    }
    return zip_set_file_compression(zip, (zip_uint64_t)index, level ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                    level) == 0 &&
           zip_file_set_external_attributes(zip, (zip_uint64_t)index, 0, ZIP_OPSYS_UNIX,
                                            (zip_uint32_t)(S_IFREG | 0644) << 16) == 0;
}

tenlode_status archive_write(int fd, const archive_addition *additions, size_t count,
                             tenlode_error *err)
{
    /* libzip deletes an archive that has no members. It is an end record that counts nothing. */
    static const char empty[22] = "PK\5\6";
    if (count == 0)
        return io_write(fd, 0, empty, sizeof empty, err);

    supply *supplies = calloc(count, sizeof *supplies);
    if (!supplies)
        return error_memory(err);

    /* One fixed local date, as ZIP has no time zones: equal tensors give equal files. */
    const time_t date = mktime(&(struct tm){.tm_year = 80, .tm_mday = 1, .tm_isdst = -1});
    extent file = {.fd = fd};
    zip_t *zip = NULL;
    tenlode_status status = extent_open(&file, ZIP_CREATE | ZIP_TRUNCATE, &zip, err);
    bool is_well = status == TENLODE_OK;
    for (size_t i = 0; is_well && i < count; i++) {
        supplies[i] = (supply){.file = &file, .addition = &additions[i], .date = date};
        is_well = add(zip, &supplies[i]);
    }
    if (zip && (!is_well || zip_close(zip) != 0)) {
        status = extent_explain(&file, zip_get_error(zip), err);
        zip_discard(zip);
    }
    free(supplies);
    return status;
}
