#include "conventions/calib/list.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/host.h"
#include "base/io.h"

#define UTF8_BOM "\xEF\xBB\xBF"

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static size_t file_count(const file_list *list)
{
    return list->files.size / sizeof(listed_file);
}

static tenlode_status add_file(file_list *list, const char *name, size_t size, uint64_t line,
                               tenlode_error *err)
{
    if (size == 0 || size >= PATH_MAX)
        return error_set(err, TENLODE_ERR_FORMAT, "a file's name is %s",
                         size ? "too long" : "empty");
    const listed_file file = {arena_text(&list->names, name, size), line};
    return file.name && buffer_append(&list->files, &file, sizeof file) ? TENLODE_OK
                                                                        : error_memory(err);
}

/* The line has no blanks at its ends. */
static tenlode_status split_line(file_list *list, const char *at, const char *end, uint64_t line,
                                 tenlode_error *err)
{
    while (at < end) {
        const bool is_quoted = *at == '"';
        const char *start = at + is_quoted;
        for (at = start; at < end && (is_quoted ? *at != '"' : !is_blank(*at));)
            at++;
        if (is_quoted && (at == end || (at + 1 < end && !is_blank(at[1]))))
            return error_set(err, TENLODE_ERR_FORMAT, "a name in quotes does not end in one");
        TRY(add_file(list, start, (size_t)(at - start), line, err));
        for (at += is_quoted; at < end && is_blank(*at);)
            at++;
    }
    return TENLODE_OK;
}

static tenlode_status parse_line(file_list *list, const char *start, const char *end, uint64_t line,
                                 bool (*is_file)(const char *name), tenlode_error *err)
{
    const size_t before = file_count(list);

    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    if (start == end)
        return TENLODE_OK;
    const size_t size = (size_t)(end - start);
    if (memchr(start, 0, size))
        return error_set(err, TENLODE_ERR_FORMAT, "this is not text: a list names files, in UTF-8");
    TRY(split_line(list, start, end, line, err));

    size_t count = file_count(list) - before;
    listed_file *first = (listed_file *)list->files.bytes + before;
    if (count > 1 && !is_file(first->name)) {
        const char *whole = arena_text(&list->names, start, size);
        if (!whole)
            return error_memory(err);
        if (is_file(whole)) {
            first->name = whole;
            count = 1;
            list->files.size = (before + 1) * sizeof *first;
        }
    }
    if (list->record_count++ == 0)
        list->input_count = (uint32_t)count;
    if (count == list->input_count)
        return TENLODE_OK;

    /* A title above the list is what is wrong, not the first line that differs from it. */
    const listed_file *top = list_record(list, 0);
    if (!is_file(top->name))
        return error_set(err, TENLODE_ERR_FORMAT,
                         "has %zu name%s, but line %" PRIu64 " has %" PRIu32
                         ", and its '%s' is no file",
                         count, count == 1 ? "" : "s", top->line, list->input_count, top->name);
    return error_set(err, TENLODE_ERR_FORMAT, "has %zu name%s, but line %" PRIu64 " has %" PRIu32,
                     count, count == 1 ? "" : "s", top->line, list->input_count);
}

tenlode_status list_parse(file_list *list, const char *text, size_t size,
                          bool (*is_file)(const char *name), tenlode_error *err)
{
    const char *const end = text + size;

    if (size >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0))
        return error_set(err, TENLODE_ERR_FORMAT, "the list is in UTF-16: save it as UTF-8");
    for (uint64_t line = 1; text < end; line++) {
        /* On any line, as lists are joined with cat. */
        if (end - text >= 3 && memcmp(text, UTF8_BOM, 3) == 0)
            text += 3;
        const char *stop = text;
        while (stop < end && *stop != '\n' && *stop != '\r')
            stop++;
        const tenlode_status status = parse_line(list, text, stop, line, is_file, err);
        TRY(error_wrap(err, status, "line %" PRIu64, line));
        stop += end - stop >= 2 && stop[0] == '\r' && stop[1] == '\n';
        text = stop + (stop < end);
    }
    return list->record_count ? TENLODE_OK
                              : error_set(err, TENLODE_ERR_FORMAT, "the list names no files");
}

static bool is_folder(const char *name)
{
    struct stat facts;
    return stat(name, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static bool is_regular_file(const char *name)
{
    struct stat facts;
    return stat(name, &facts) == 0 && S_ISREG(facts.st_mode);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const listed_file *)a)->name, ((const listed_file *)b)->name);
}

static tenlode_status take_entries(file_list *list, DIR *entries, const char *folder,
                                   const char *suffix, buffer *path, tenlode_error *err)
{
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    const size_t suffix_size = strlen(suffix);

    for (const struct dirent *entry; errno = 0, entry = readdir(entries);) {
        if (entry->d_name[0] == '.')
            continue;
        path->size = 0;
        if (!buffer_printf(path, "%s%s%s", folder, separator, entry->d_name))
            return error_memory(err);
        const char *name = (const char *)path->bytes;
        if (path->size > suffix_size && ascii_equal(name + path->size - suffix_size, suffix) &&
            !is_folder(name))
            TRY(add_file(list, name, path->size, 0, err));
        else if (list->left_out++ == 0 &&
                 !(list->first_left_out = arena_text(&list->names, name, path->size)))
            return error_memory(err);
    }
    if (errno)
        return error_system(err, errno, "cannot list");
    list->record_count = file_count(list);
    list->input_count = 1;
    if (list->record_count == 0)
        return error_set(err, TENLODE_ERR_FORMAT, "the folder has no %s%sfiles", suffix,
                         suffix_size ? " " : "");
    qsort(list->files.bytes, file_count(list), sizeof(listed_file), compare_names);
    return TENLODE_OK;
}

tenlode_status list_read(file_list *list, const char *source, const char *suffix,
                         tenlode_error *err)
{
    buffer text = {0};
    tenlode_status status;

    if (is_folder(source)) {
        DIR *entries = opendir(source);
        status = entries ? take_entries(list, entries, source, suffix, &text, err)
                         : error_system(err, errno, "cannot list");
        if (entries)
            closedir(entries);
    } else {
        status = io_load(source, TENLODE_MAX_CALIB_LIST, &text, err);
        if (status == TENLODE_OK)
            status = list_parse(list, (const char *)text.bytes, text.size, is_regular_file, err);
    }
    buffer_free(&text);
    return error_place(err, status, source, NULL);
}

void list_free(file_list *list)
{
    buffer_free(&list->files);
    arena_free(&list->names);
}
