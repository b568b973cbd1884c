#include "tenlode/dumps.h"

#include "base/error.h"
#include "base/options.h"
#include "conventions/layout.h"
#include "conventions/numbered.h"

#define VALUES "/value"
#define NAMES "/name"

typedef struct tensor_path {
    char text[sizeof VALUES + NUMBER_NAME_SIZE];
} tensor_path;

static tensor_path path_of(uint64_t index)
{
    tensor_path path = {VALUES "/"};
    (void)number_name(index, path.text + sizeof VALUES);
    return path;
}

static tenlode_status list(tenlode_file *file, numbered_links *links, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(file);
    tenlode_info info = {.kind = TENLODE_KIND_UNKNOWN};

    const tenlode_status status = tenlode_describe(root, VALUES, &info, err);
    if (status != TENLODE_OK && status != TENLODE_ERR_NOT_FOUND)
        return status;
    if (status != TENLODE_OK || info.kind != TENLODE_KIND_GROUP)
        return layout_error(err, file, LAYOUT_DUMP, "it has no group " VALUES);
    TRY(numbered_list(root, VALUES, links, err));
    if (links->stray_count)
        return layout_error(err, file, LAYOUT_DUMP, VALUES " holds a name that is not a number");
    if (links->count == 0)
        return TENLODE_OK;
    TRY(tenlode_describe(root, path_of(numbered_at(links, 0)).text, &info, err));
    if (info.kind != TENLODE_KIND_TENSOR)
        return layout_error(err, file, LAYOUT_DUMP, VALUES " holds something other than tensors");
    return TENLODE_OK;
}

tenlode_status tenlode_dumps_list(tenlode_file *file, uint64_t **indices, uint64_t *count,
                                  tenlode_error *err)
{
    numbered_links links = {0};

    if (!file || !indices || !count)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    *indices = NULL;
    *count = 0;
    const tenlode_status status = list(file, &links, err);
    if (status == TENLODE_OK) {
        *indices = (uint64_t *)links.numbers.bytes;
        *count = links.count;
        links.numbers = (buffer){0};
    }
    numbered_free(&links);
    return status;
}

tenlode_status tenlode_dumps_find(tenlode_file *file, uint64_t index, tenlode_node *out,
                                  tenlode_error *err)
{
    return tenlode_find(tenlode_root(file), path_of(index).text, out, err);
}

/* A tensor that has no name is no error. */
static tenlode_status find_name(tenlode_node root, const char *key, tenlode_node *name,
                                bool *has_name, tenlode_error *err)
{
    tenlode_error why;
    const tenlode_status status = tenlode_find_attr(root, NAMES, key, name, &why);

    *has_name = status == TENLODE_OK;
    if (*has_name || status == TENLODE_ERR_NOT_FOUND)
        return TENLODE_OK;
    if (err)
        *err = why;
    return status;
}

tenlode_status tenlode_dumps_name(tenlode_file *file, uint64_t index, char **out,
                                  tenlode_error *err)
{
    char key[NUMBER_NAME_SIZE];
    tenlode_node name;
    bool has_name = false;

    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    *out = NULL;
    (void)number_name(index, key);
    TRY(find_name(tenlode_root(file), key, &name, &has_name, err));
    return has_name ? tenlode_read_text(name, NULL, out, err) : TENLODE_OK;
}

static tenlode_status write_name(tenlode_node root, uint64_t index, const char *name,
                                 tenlode_error *err)
{
    char key[NUMBER_NAME_SIZE];

    (void)number_name(index, key);
    if (!name || !name[0]) {
        tenlode_node old;
        bool had_name = false;
        TRY(find_name(root, key, &old, &had_name, err));
        return had_name ? tenlode_remove_attr(root, NAMES, key, err) : TENLODE_OK;
    }
    /* ONE declares a terminator, and leaves no room for it. */
    const tenlode_write_options exact =
        TENLODE_WRITE_OPTIONS(.padding = TENLODE_NULL_TERMINATED, .charset = TENLODE_ASCII,
                              .string_size = (uint32_t)strnlen(name, UINT32_MAX));
    TRY(tenlode_make_group(root, NAMES, NULL, err));
    return tenlode_write_attr_text(root, NAMES, key, name, &exact, err);
}

tenlode_status tenlode_dumps_write(tenlode_file *file, uint64_t index, const char *name,
                                   const tenlode_tensor *tensor,
                                   const tenlode_write_options *options, tenlode_error *err)
{
    tenlode_write_options own;

    if (!file || !tensor)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    TRY(options_copy(&own, sizeof own, options, err));
    own.struct_size = sizeof own;
    if (!own.stored_dtype)
        own.stored_dtype = tensor->dtype == TENLODE_BOOL ? TENLODE_U8 : tensor->dtype;
    if (own.stored_dtype == TENLODE_F32 && own.byte_order == TENLODE_HOST_ORDER)
        own.byte_order = TENLODE_BIG_ENDIAN;
    TRY(tenlode_write(tenlode_root(file), path_of(index).text, tensor, &own, err));
    return write_name(tenlode_root(file), index, name, err);
}
