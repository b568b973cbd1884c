/*
 * Makes one library call for each line of its input, and answers with two lines: the result, then
 * "ok" or "error STATUS: TEXT".
 * Words are separated by tabs, and "-" is none. Lists are separated by commas. Numbers of a value
 * travel as hex bytes, and so does each of its strings, after an "s".
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "tenlode/tenlode.h"

static tenlode_file *file;
static tenlode_error err;
static char *rest;

static char *word(void)
{
    char *next = strsep(&rest, "\t");
    return next && strcmp(next, "-") != 0 ? next : NULL;
}

static double number(void)
{
    const char *text = word();
    return text ? strtod(text, NULL) : 0;
}

static uint32_t numbers(uint64_t *out)
{
    uint32_t count = 0;
    for (char *list = word(); list;)
        out[count++] = strtoull(strsep(&list, ","), NULL, 10);
    return count;
}

static uint32_t ranges(tenlode_range *out)
{
    uint64_t flat[3 * TENLODE_MAX_RANK];
    const uint32_t count = numbers(flat);
    memcpy(out, flat, count * sizeof *flat);
    return count / 3;
}

static size_t unhex(const char *hex, char *bytes)
{
    size_t size = 0;
    for (; hex[0] && hex[1]; hex += 2) {
        const int high = hex[0] % 16 + hex[0] / 64 * 9;
        bytes[size++] = (char)(high * 16 + hex[1] % 16 + hex[1] / 64 * 9);
    }
    return size;
}

static void print_hex(const void *bytes, uint64_t size)
{
    for (uint64_t i = 0; i < size; i++) {
        putchar("0123456789abcdef"[((const uint8_t *)bytes)[i] / 16]);
        putchar("0123456789abcdef"[((const uint8_t *)bytes)[i] % 16]);
    }
}

/* Release the result with free(). */
static void *elements(tenlode_dtype dtype)
{
    char *list = word();
    if (!list)
        return NULL;
    void *memory = calloc(strlen(list) + 1, dtype == TENLODE_STRING ? sizeof(tenlode_text) : 1);
    if (!memory)
        abort();
    if (dtype != TENLODE_STRING)
        unhex(list, memory);
    for (tenlode_text *text = memory; dtype == TENLODE_STRING && list && *list; text++) {
        char *item = strsep(&list, ",");
        *text = (tenlode_text){item, unhex(item + 1, item)};
    }
    return memory;
}

static tenlode_status do_open(void)
{
    const char *name = word();
    const tenlode_mode mode = (tenlode_mode)number();
    tenlode_open_options options = TENLODE_OPEN_OPTIONS(.flags = (uint32_t)number());
    options.attr_layout = (tenlode_attr_layout)number();
    options.timeout = number();
    options.parameters = word();
    return tenlode_open(name, mode, &options, &file, &err);
}

static tenlode_status do_write(void)
{
    const tenlode_node root = tenlode_root(file);
    const char *path = word();
    const char *attr = word();
    const tenlode_dtype dtype = tenlode_dtype_named(word());
    uint64_t shape[TENLODE_MAX_RANK];
    tenlode_range slice[TENLODE_MAX_RANK];
    const uint32_t rank = numbers(shape);
    void *data = elements(dtype);
    void *fill = elements(dtype);
    tenlode_write_options options =
        TENLODE_WRITE_OPTIONS(.slice_rank = ranges(slice), .fill = fill);
    options.slice = options.slice_rank ? slice : NULL;
    options.flags = (uint32_t)number();
    options.codec = word();
    const tenlode_tensor tensor = {dtype, rank, shape, data};
    const tenlode_status status =
        attr   ? tenlode_write_attr(root, path, attr, &tensor, &options, &err)
        : data ? tenlode_write(root, path, &tensor, &options, &err)
               : tenlode_define(root, path, dtype, rank, shape, &options, &err);
    free(data);
    free(fill);
    return status;
}

static tenlode_status print_elements(tenlode_node node, tenlode_dtype dtype, uint64_t count,
                                     const tenlode_read_options *options)
{
    if (dtype == TENLODE_STRING) {
        tenlode_texts *texts = NULL;
        TRY(tenlode_read_texts(node, NULL, options, &texts, &err));
        for (uint64_t i = 0; i < texts->count; i++) {
            printf(i ? ",s" : "s");
            print_hex(texts->items[i].bytes, texts->items[i].size);
        }
        tenlode_free(texts);
        return TENLODE_OK;
    }
    const size_t size = count * tenlode_dtype_size(dtype);
    void *bytes = malloc(size + 1);
    if (!bytes)
        abort();
    memset(bytes, 0xA5, size);
    const tenlode_status status = tenlode_read(node, NULL, dtype, bytes, count, options, &err);
    if (status == TENLODE_OK)
        print_hex(bytes, size);
    free(bytes);
    return status;
}

static tenlode_status do_read(void)
{
    const char *path = word();
    const char *attr = word();
    const char *as = word();
    tenlode_range slice[TENLODE_MAX_RANK];
    tenlode_read_options options = TENLODE_READ_OPTIONS(.slice_rank = ranges(slice));
    options.slice = options.slice_rank ? slice : NULL;
    tenlode_node node;
    tenlode_info info;
    TRY(attr ? tenlode_find_attr(tenlode_root(file), path, attr, &node, &err)
             : tenlode_find(tenlode_root(file), path, &node, &err));
    TRY(tenlode_describe(node, NULL, &info, &err));
    const tenlode_dtype dtype = as ? tenlode_dtype_named(as) : info.dtype;
    printf("%s\t", tenlode_dtype_name(dtype));
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < info.rank; axis++) {
        const uint64_t extent = axis < options.slice_rank ? slice[axis].count : info.shape[axis];
        printf("%" PRIu64 " ", extent);
        count *= extent;
    }
    putchar('\t');
    return print_elements(node, dtype, count, &options);
}

static tenlode_status print_walk(const char *path, uint32_t flags)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    tenlode_status status = tenlode_walk_open(tenlode_root(file), path, flags, &walk, &err);
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &entry, &err)) == TENLODE_OK &&
           entry)
        printf("%d%s\t", entry->info.kind, flags & TENLODE_WALK_ATTRS ? entry->name : entry->path);
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status do_step(const char *command)
{
    tenlode_step_state state = TENLODE_STEP_READY;
    uint64_t count = 0;
    if (strcmp(command, "end") == 0)
        return tenlode_step_end(file, &err);
    if (strcmp(command, "seek") == 0)
        return tenlode_step_seek(file, (uint64_t)number(), &err);
    if (strcmp(command, "count") == 0)
        TRY(tenlode_step_count(file, &count, &err));
    else if (strcmp(command, "begin") == 0)
        TRY(tenlode_step_begin(file, number(), &state, &err));
    else
        return error_set(&err, TENLODE_ERR_ARGUMENT, "no command %s", command);
    printf("%" PRIu64, count + state);
    return TENLODE_OK;
}

static tenlode_status obey(const char *command)
{
    const tenlode_node root = tenlode_root(file);
    if (strcmp(command, "open") == 0)
        return do_open();
    if (strcmp(command, "write") == 0)
        return do_write();
    if (strcmp(command, "read") == 0)
        return do_read();
    if (strcmp(command, "objects") == 0)
        return print_walk("/", TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE);
    if (strcmp(command, "attrs") == 0)
        return print_walk(word(), TENLODE_WALK_ATTRS);
    if (strcmp(command, "group") == 0)
        return tenlode_make_group(root, word(), NULL, &err);
    if (strcmp(command, "remove") == 0) {
        const char *path = word();
        const char *attr = word();
        return attr ? tenlode_remove_attr(root, path, attr, &err)
                    : tenlode_remove(root, path, &err);
    }
    if (strcmp(command, "commit") == 0)
        return tenlode_commit(file, &err);
    if (strcmp(command, "close") != 0 && strcmp(command, "discard") != 0)
        return do_step(command);
    tenlode_file *closing = file;
    file = NULL;
    if (strcmp(command, "close") == 0)
        return tenlode_close(closing, &err);
    tenlode_discard(closing);
    return TENLODE_OK;
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stdin)) > 0; fflush(stdout)) {
        line[size - 1] = 0;
        rest = line;
        const tenlode_status status = obey(word());
        if (status == TENLODE_OK)
            puts("\nok");
        else
            printf("\nerror %s: %s\n", tenlode_status_name(status), err.message);
    }
    free(line);
    tenlode_discard(file);
    return 0;
}
