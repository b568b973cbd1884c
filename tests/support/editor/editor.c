/*
 * Makes one call of the public API for each line of JSON on its input, and answers with a line.
 * Numbers travel as hexadecimal bytes, and strings as lists of those. See tests/support/editor.py.
 */
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/checked.h"
#include "base/error.h"
#include "faults.h"
#include "tenlode/storage.h"
#include "tenlode/types.h"

static json_t *request;
static json_t *reply;
static arena memory;
static tenlode_file *file;
static tenlode_error error;

static json_t *given(const char *key)
{
    return json_object_get(request, key);
}

static const char *text(const char *key)
{
    return json_string_value(given(key));
}

static uint64_t number(const char *key)
{
    return (uint64_t)json_integer_value(given(key));
}

static uint32_t length(const char *key)
{
    return (uint32_t)json_array_size(given(key));
}

static void answer(const char *key, uint64_t value)
{
    json_object_set_new(reply, key, json_integer((json_int_t)value));
}

static void *allocate(uint64_t size)
{
    void *bytes = arena_alloc(&memory, size + 1);
    if (!bytes)
        abort();
    return bytes;
}

static const uint64_t *numbers(const char *key)
{
    if (!given(key))
        return NULL;
    uint64_t *values = allocate(length(key) * sizeof *values);
    for (size_t i = 0; i < length(key); i++)
        values[i] = (uint64_t)json_integer_value(json_array_get(given(key), i));
    return values;
}

static tenlode_text from_hex(const json_t *hex)
{
    const char *digits = json_string_value(hex);
    const size_t size = json_string_length(hex) / 2;
    char *bytes = allocate(size);
    for (size_t i = 0; i < 2 * size; i++)
        bytes[i / 2] = (char)(bytes[i / 2] * 16 + digits[i] - (digits[i] < 'a' ? '0' : 'a' - 10));
    return (tenlode_text){bytes, size};
}

static json_t *to_hex(const void *bytes, uint64_t size)
{
    char *digits = allocate(2 * size);
    for (size_t i = 0; i < 2 * size; i++)
        digits[i] = "0123456789abcdef"[((const uint8_t *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return json_string(digits);
}

static const void *elements(const char *key)
{
    if (!json_is_array(given(key)))
        return given(key) ? from_hex(given(key)).bytes : NULL;
    tenlode_text *texts = allocate(length(key) * sizeof *texts);
    for (size_t i = 0; i < length(key); i++)
        texts[i] = from_hex(json_array_get(given(key), i));
    return texts;
}

static tenlode_dtype dtype(const char *key)
{
    return given(key) ? tenlode_dtype_named(text(key)) : TENLODE_NO_DTYPE;
}

static tenlode_status do_open(void)
{
    const tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.flags = number("flags"), .threads = number("threads"),
                             .backend = number("backend"), .update_memory = number("update_memory"),
                             .offset = number("offset"), .size = number("size"),
                             .cache_memory = number("cache_memory"),
                             .root_order = number("root_order"));
    return tenlode_open(text("name"), number("mode"), &options, &file, &error);
}

static tenlode_status do_commit(void)
{
    return tenlode_commit(file, &error);
}

static tenlode_status do_close(void)
{
    tenlode_file *closing = file;
    file = NULL;
    return tenlode_close(closing, &error);
}

static tenlode_status do_discard(void)
{
    tenlode_discard(file);
    file = NULL;
    return TENLODE_OK;
}

static tenlode_status do_rollback(void)
{
    return tenlode_rollback(file, &error);
}

static tenlode_status do_refresh(void)
{
    tenlode_refresh_state state = TENLODE_UNCHANGED;
    const tenlode_status status = tenlode_refresh(file, (double)number("timeout"), &state, &error);
    answer("state", state);
    return status;
}

static tenlode_status do_recover(void)
{
    int32_t rolled_back = 0;
    const tenlode_status status = tenlode_recover(text("name"), &rolled_back, &error);
    answer("rolled_back", rolled_back);
    return status;
}

/* Without data it defines a tensor. */
static tenlode_status do_write(void)
{
    const tenlode_node root = tenlode_root(file);
    const tenlode_tensor tensor = {dtype("dtype"), length("shape"), numbers("shape"),
                                   elements("data")};
    const tenlode_write_options options =
        TENLODE_WRITE_OPTIONS(.flags = number("flags"), .slice_rank = length("slice") / 3,
                              .slice = (const tenlode_range *)numbers("slice"),
                              .stored_dtype = dtype("stored_dtype"),
                              .byte_order = number("byte_order"), .padding = number("padding"),
                              .string_size = number("string_size"), .charset = number("charset"),
                              .layout = number("layout"), .chunk = numbers("chunk"),
                              .max_shape = numbers("max_shape"), .fill = elements("fill"),
                              .order = number("order"), .deflate = number("deflate"),
                              .type_path = text("type_path"));
    if (given("attr"))
        return tenlode_write_attr(root, text("path"), text("attr"), &tensor, &options, &error);
    if (tensor.data)
        return tenlode_write(root, text("path"), &tensor, &options, &error);
    return tenlode_define(root, text("path"), tensor.dtype, tensor.rank, tensor.shape, &options,
                          &error);
}

static tenlode_status do_resize(void)
{
    return tenlode_resize(tenlode_root(file), text("path"), length("shape"), numbers("shape"),
                          &error);
}

static tenlode_status read_texts(tenlode_node node, const tenlode_read_options *options)
{
    tenlode_texts *texts;
    TRY(tenlode_read_texts(node, NULL, options, &texts, &error));
    json_t *list = json_array();
    for (uint64_t i = 0; i < texts->count; i++)
        json_array_append_new(list, to_hex(texts->items[i].bytes, texts->items[i].size));
    json_object_set_new(reply, "data", list);
    tenlode_free(texts);
    return TENLODE_OK;
}

static tenlode_status do_read(void)
{
    tenlode_node node;
    tenlode_info info;
    TRY(tenlode_find(tenlode_root(file), text("path"), &node, &error));
    if (given("attr"))
        TRY(tenlode_find_attr(node, NULL, text("attr"), &node, &error));
    TRY(tenlode_describe(node, NULL, &info, &error));
    const tenlode_read_options options =
        TENLODE_READ_OPTIONS(.slice_rank = length("slice") / 3,
                             .slice = (const tenlode_range *)numbers("slice"));
    for (uint32_t axis = 0; axis < options.slice_rank; axis++)
        info.shape[axis] = options.slice[axis].count;
    if (options.slice_rank)
        (void)checked_count(info.rank, info.shape, &info.count);
    json_t *shape = json_array();
    for (uint32_t axis = 0; axis < info.rank; axis++)
        json_array_append_new(shape, json_integer((json_int_t)info.shape[axis]));
    json_object_set_new(reply, "shape", shape);
    json_object_set_new(reply, "dtype", json_string(tenlode_dtype_name(info.dtype)));
    if (info.dtype == TENLODE_STRING)
        return read_texts(node, &options);
    const uint64_t size = info.count * tenlode_dtype_size(info.dtype);
    void *values = allocate(size);
    TRY(tenlode_read(node, NULL, info.dtype, values, info.count, &options, &error));
    json_object_set_new(reply, "data", to_hex(values, size));
    return TENLODE_OK;
}

static tenlode_status do_make_group(void)
{
    if (given("order"))
        return tenlode_make_new_group(tenlode_root(file), text("path"), number("order"), NULL,
                                      &error);
    return tenlode_make_group(tenlode_root(file), text("path"), NULL, &error);
}

static tenlode_status do_link(void)
{
    const tenlode_node root = tenlode_root(file);
    if (given("hard"))
        return tenlode_link_hard(root, text("path"), root, text("hard"), &error);
    if (given("file"))
        return tenlode_link_external(root, text("path"), text("file"), text("target"), &error);
    return tenlode_link(root, text("path"), text("target"), &error);
}

static tenlode_status do_move(void)
{
    return tenlode_move(tenlode_root(file), text("path"), text("to"), &error);
}

static tenlode_status do_comment(void)
{
    return tenlode_set_comment(tenlode_root(file), text("path"), text("text"), &error);
}

static tenlode_status do_commit_type(void)
{
    tenlode_type *type;
    TRY(tenlode_describe_type(tenlode_root(file), text("like"), &type, &error));
    const tenlode_status status =
        tenlode_commit_type(tenlode_root(file), text("path"), type, &error);
    tenlode_free(type);
    return status;
}

static tenlode_status do_list(void)
{
    tenlode_walk *walk;
    const tenlode_entry *entry;
    tenlode_status status;
    TRY(tenlode_walk_open(tenlode_root(file), text("path"), number("flags"), &walk, &error));
    json_t *names = json_array();
    while ((status = tenlode_walk_next(walk, &entry, &error)) == TENLODE_OK && entry)
        json_array_append_new(names, json_string(entry->name));
    json_object_set_new(reply, "names", names);
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status do_hand_overs(void)
{
    const char *reason = NULL;
    answer("count", tenlode_hand_overs(file, 0, &reason));
    json_object_set_new(reply, "reason", json_string(reason ? reason : ""));
    return TENLODE_OK;
}

static tenlode_status do_remove(void)
{
    return given("attr")
               ? tenlode_remove_attr(tenlode_root(file), text("path"), text("attr"), &error)
               : tenlode_remove(tenlode_root(file), text("path"), &error);
}

static tenlode_status do_fault(void)
{
    faults_arm(text("kind"), (int64_t)number("at"), (int)number("errno"));
    return TENLODE_OK;
}

static tenlode_status do_record(void)
{
    faults_record(text("name"));
    return TENLODE_OK;
}

static tenlode_status do_limit_size(void)
{
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0)
        abort();
    limit.rlim_cur = given("size") ? number("size") : limit.rlim_max;
    if (setrlimit(RLIMIT_FSIZE, &limit) != 0)
        abort();
    return TENLODE_OK;
}

static const struct {
    const char *name;
    tenlode_status (*run)(void);
} calls[] = {{"open", do_open},
             {"commit", do_commit},
             {"close", do_close},
             {"discard", do_discard},
             {"recover", do_recover},
             {"write", do_write},
             {"read", do_read},
             {"resize", do_resize},
             {"make_group", do_make_group},
             {"link", do_link},
             {"remove", do_remove},
             {"fault", do_fault},
             {"move", do_move},
             {"comment", do_comment},
             {"commit_type", do_commit_type},
             {"list", do_list},
             {"hand_overs", do_hand_overs},
             {"record", do_record},
             {"limit_size", do_limit_size},
             {"rollback", do_rollback},
             {"refresh", do_refresh}};

static void serve(const char *line)
{
    request = json_loads(line, 0, NULL);
    reply = json_object();
    size_t i = 0;
    while (strcmp(calls[i].name, text("call")) != 0)
        if (++i == COUNT_OF(calls))
            abort();
    const tenlode_status status = calls[i].run();
    json_object_set_new(reply, "status", json_string(tenlode_status_name(status)));
    json_object_set_new(reply, "message", json_string(status ? error.message : ""));
    answer("calls", (uint64_t)faults_calls());
    json_dumpf(reply, stdout, JSON_COMPACT);
    putchar('\n');
    fflush(stdout);
    json_decref(request);
    json_decref(reply);
    arena_reset(&memory);
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0)
        serve(line);
    free(line);
    arena_free(&memory);
    return do_discard();
}
