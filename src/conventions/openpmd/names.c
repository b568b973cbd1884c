#include "conventions/openpmd/names.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/host.h"
#include "base/io.h"
#include "base/map.h"
#include "base/options.h"
#include "tenlode/openpmd.h"

#define BLANKS " \t\r\n"
#define UTF8_BOM "\xEF\xBB\xBF"

static const char *text_in(const buffer *name)
{
    return (const char *)name->bytes;
}

/* A shell completes the name of a BP folder with a slash. */
static bool append_name(buffer *to, const char *name, size_t size)
{
    while (size > 1 && name[size - 1] == '/')
        size--;
    return buffer_append_text(to, name, size);
}

/* The last `size` bytes, or all of a shorter name. */
static const char *end_of(const buffer *name, size_t size)
{
    return text_in(name) + name->size - min_u64(size, name->size);
}

/* ---- .pmd files ---- */

/* Finds the one line of `text`, less the blanks around it. */
static tenlode_status find_line(const char *text, size_t size, tenlode_text *line,
                                tenlode_error *err)
{
    if (memchr(text, 0, size))
        return error_set(err, TENLODE_ERR_FORMAT,
                         "it has a NUL byte, as UTF-16 does: a .pmd file is UTF-8 text");
    text += strncmp(text, UTF8_BOM, strlen(UTF8_BOM)) == 0 ? strlen(UTF8_BOM) : 0;
    text += strspn(text, BLANKS);
    size = strcspn(text, "\r\n");
    if (size == 0 || text[size + strspn(text + size, BLANKS)])
        return error_set(err, TENLODE_ERR_FORMAT, "it %s: a .pmd file holds the name of one series",
                         size ? "has several lines" : "is empty");
    while (strchr(BLANKS, text[size - 1]))
        size--;
    *line = (tenlode_text){text, size};
    return TENLODE_OK;
}

static tenlode_status load_text(const char *name, char text[PATH_MAX + 1], size_t *size,
                                tenlode_error *err)
{
    uint64_t file_size = 0;
    int fd = -1;

    TRY(io_open(name, O_RDONLY, &fd, &file_size, err));
    *size = (size_t)min_u64(file_size, PATH_MAX);
    const tenlode_status status =
        file_size > PATH_MAX ? error_set(err, TENLODE_ERR_FORMAT,
                                         "it is too long: a .pmd file holds the name of one series")
                             : io_read(fd, 0, text, *size, err);
    close(fd);
    text[*size] = 0;
    return status;
}

/* Replaces the name of a .pmd file with the one that it holds, which starts at its folder. */
static tenlode_status follow_pointer(buffer *name, tenlode_error *err)
{
    char text[PATH_MAX + 1];
    tenlode_format format;
    tenlode_text line;
    size_t size = 0;

    /* A series may itself have such a name. */
    if (tenlode_detect(text_in(name), &format, NULL) == TENLODE_OK)
        return TENLODE_OK;
    TRY(load_text(text_in(name), text, &size, err));
    TRY(find_line(text, size, &line, err));
    const char *slash = strrchr(text_in(name), '/');
    name->size = slash && line.bytes[0] != '/' ? (size_t)(slash + 1 - text_in(name)) : 0;
    return append_name(name, line.bytes, (size_t)line.size) ? TENLODE_OK : error_memory(err);
}

/* ---- The files of a name ---- */

/* Appends the names of those that exist, each with its NUL. */
static tenlode_status gather_files(const char *name, buffer *files, uint64_t *count,
                                   tenlode_error *err)
{
    pmd_pattern pattern;
    pmd_places places = {0};
    buffer file = {0};

    TRY(pmd_pattern_parse(name, &pattern, err));
    if (!pattern.mark) {
        *count = access(name, F_OK) == 0;
        return !*count || buffer_append(files, name, strlen(name) + 1) ? TENLODE_OK
                                                                       : error_memory(err);
    }
    tenlode_status status = pmd_pattern_match(&pattern, &places, err);
    *count = pmd_place_count(&places);
    for (size_t i = 0; i < *count && status == TENLODE_OK; i++)
        if (!pmd_pattern_expand(&pattern, pmd_place_at(&places, i), &file) ||
            !buffer_append(files, file.bytes, file.size + 1))
            status = error_memory(err);
    pmd_places_free(&places);
    buffer_free(&file);
    return status;
}

/* ---- %E ---- */

/* openPMD-api's. From "json" on they are not read, but the error should name the format. */
static const char *const extensions[] = {"h5",  "hdf5", "bp",   "bp4", "bp5",
                                         "sst", "json", "toml", "bp3", "ssc"};
#define READABLE_EXTENSIONS 6

static bool set_extension(buffer *name, size_t stem, const char *extension)
{
    name->size = stem;
    return buffer_append_text(name, extension, strlen(extension));
}

/* *found stays NULL if no extension has files. */
static tenlode_status find_extension(buffer *name, size_t stem, const char **found,
                                     tenlode_error *err)
{
    for (size_t i = 0; i < COUNT_OF(extensions) && !(*found && i >= READABLE_EXTENSIONS); i++) {
        buffer files = {0};
        uint64_t count = 0;
        const tenlode_status status = set_extension(name, stem, extensions[i])
                                          ? gather_files(text_in(name), &files, &count, err)
                                          : error_memory(err);
        buffer_free(&files);
        TRY(status);
        if (count && *found)
            return error_set(err, TENLODE_ERR_ARGUMENT,
                             "%%E matches both .%s and .%s: name one of them", *found,
                             extensions[i]);
        if (count)
            *found = extensions[i];
    }
    return TENLODE_OK;
}

static tenlode_status choose_extension(buffer *name, tenlode_mode mode, tenlode_format format,
                                       tenlode_error *err)
{
    const size_t stem = name->size - strlen("%E");
    const char *extension = format == TENLODE_FORMAT_HDF5  ? "h5"
                            : format == TENLODE_FORMAT_BP4 ? "bp4"
                            : format == TENLODE_FORMAT_BP5 ? "bp5"
                            : format == TENLODE_FORMAT_SST ? "sst"
                                                           : NULL;
    const char *found = NULL;

    if (!mode_makes_new(mode))
        TRY(find_extension(name, stem, &found, err));
    if (!found && format != TENLODE_FORMAT_SST && (mode == TENLODE_READ || mode == TENLODE_UPDATE))
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no file matches");
    if (!found && !extension)
        return error_set(
            err, TENLODE_ERR_ARGUMENT,
            "%%E does not tell the format of a new series: write .h5, .bp4, .bp5 or .sst");
    return set_extension(name, stem, found ? found : extension) ? TENLODE_OK : error_memory(err);
}

static tenlode_status resolve(buffer *name, tenlode_mode mode, tenlode_format format,
                              tenlode_error *err)
{
    if (ascii_equal(end_of(name, 4), ".pmd")) {
        if (mode_makes_new(mode))
            return error_set(
                err, TENLODE_ERR_ARGUMENT,
                "a .pmd file only holds the name of a series: write .h5, .bp4, .bp5 or .sst");
        TRY(follow_pointer(name, err));
    }
    return strcmp(end_of(name, 3), ".%E") == 0 ? choose_extension(name, mode, format, err)
                                               : TENLODE_OK;
}

tenlode_status pmd_resolve_name(const char *name, tenlode_mode mode, tenlode_format format,
                                char **resolved, tenlode_error *err)
{
    buffer text = {0};
    const tenlode_status status = append_name(&text, name, strlen(name))
                                      ? resolve(&text, mode, format, err)
                                      : error_memory(err);

    if (status != TENLODE_OK)
        buffer_free(&text);
    *resolved = (char *)text.bytes;
    return status;
}

/* ---- The public calls ---- */

tenlode_texts *pmd_pack_names(const buffer *names, uint64_t count)
{
    tenlode_texts *texts = malloc(sizeof *texts + count * sizeof(tenlode_text) + names->size);

    if (!texts)
        return NULL;
    tenlode_text *items = (tenlode_text *)(texts + 1);
    char *next = (char *)(items + count);
    if (names->size)
        memcpy(next, names->bytes, names->size);
    for (uint64_t i = 0; i < count; i++) {
        items[i] = (tenlode_text){next, strlen(next)};
        next += items[i].size + 1;
    }
    *texts = (tenlode_texts){count, items};
    return texts;
}

tenlode_status tenlode_pmd_files(const char *name, tenlode_texts **out, tenlode_error *err)
{
    char *resolved = NULL;
    buffer files = {0};
    uint64_t count = 0;

    if (!name || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the name or the result is NULL");
    *out = NULL;
    tenlode_status status =
        pmd_resolve_name(name, TENLODE_READ, TENLODE_FORMAT_AUTO, &resolved, err);
    if (status == TENLODE_OK)
        status = gather_files(resolved, &files, &count, err);
    if (status == TENLODE_OK || status == TENLODE_ERR_NOT_FOUND)
        status = (*out = pmd_pack_names(&files, count)) ? TENLODE_OK : error_memory(err);
    free(resolved);
    buffer_free(&files);
    return error_place(err, status, name, NULL);
}

/* Adds the files of a series to `seen`, or tells whether it has one of them. */
static tenlode_status meet_files(const char *name, map *seen, bool *is_shared, tenlode_error *err)
{
    tenlode_texts *files = NULL;
    struct stat facts;

    /* A name that is faulty is left for the opening to report. */
    bool has_memory = tenlode_pmd_files(name, &files, NULL) != TENLODE_ERR_MEMORY;
    for (uint64_t i = 0; files && i < files->count && has_memory; i++) {
        if (stat(files->items[i].bytes, &facts) != 0)
            continue;
        const uint64_t identity[] = {facts.st_dev, facts.st_ino};
        if (is_shared)
            *is_shared |= map_find(seen, identity, sizeof identity) != NULL;
        else
            has_memory = map_insert(seen, identity, sizeof identity) != NULL;
    }
    tenlode_free(files);
    return has_memory ? TENLODE_OK : error_memory(err);
}

tenlode_status tenlode_pmd_check_apart(const char *from, const char *to, tenlode_error *err)
{
    map seen = {0};

    if (!from || !to)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a name is NULL");
    bool is_shared = strcmp(from, to) == 0;
    tenlode_status status = meet_files(from, &seen, NULL, err);
    if (status == TENLODE_OK)
        status = meet_files(to, &seen, &is_shared, err);
    map_free(&seen);
    if (status == TENLODE_OK && is_shared)
        status = error_set(err, TENLODE_ERR_ARGUMENT,
                           "a series cannot be converted onto itself, or onto one of its files");
    return error_place(err, status, to, NULL);
}
