/* Tensors of other files: the names that they stand for, and their way into a dump. */
#include <stdlib.h>

#include "base/arena.h"
#include "base/reference_text.h"
#include "conventions/loaded.h"
#include "tenlode/archive.h"
#include "tenlode/dumps.h"

#define NPY_SUFFIX ".npy"

/* Where the suffix starts, or NULL. */
static char *suffix_of(char *name)
{
    const size_t size = strlen(name);
    char *suffix = size > strlen(NPY_SUFFIX) ? name + size - strlen(NPY_SUFFIX) : NULL;
    return suffix && strcmp(suffix, NPY_SUFFIX) == 0 ? suffix : NULL;
}

/* A copy of an .npz file has the tensor a at /a.npy, if there is a group /a too. */
static tenlode_status name_by_path(tenlode_node tensor, char **out, tenlode_error *err)
{
    buffer text = {0};
    if (!append_node_path(&text, tensor))
        return error_memory(err);
    char *path = (char *)text.bytes;
    char *suffix = suffix_of(path);
    if (suffix) {
        tenlode_info info;
        *suffix = '\0';
        if (tenlode_describe(tenlode_root(tensor.file), path, &info, NULL) != TENLODE_OK ||
            info.kind != TENLODE_KIND_GROUP)
            *suffix = NPY_SUFFIX[0];
    }
    *out = memmove(path, path + 1, text.size);
    return TENLODE_OK;
}

tenlode_status tenlode_dumps_name_of(tenlode_node tensor, char **out, tenlode_error *err)
{
    TRY(tenlode_archive_member(tensor, out, err));
    if (!*out)
        return name_by_path(tensor, out, err);
    char *suffix = suffix_of(*out);
    if (suffix)
        *suffix = '\0';
    return TENLODE_OK;
}

typedef struct listed {
    const char *path;
    tenlode_node node;
    bool is_link;
} listed;

typedef struct importer {
    tenlode_file *dump;
    tenlode_dtype dtype;
    const tenlode_write_options *options;
    buffer list; /* listed */
    arena paths;
    loaded tensor;
} importer;

/* ONE loads by number, so arr_2 must come before arr_10. */
static int by_path(const void *a, const void *b)
{
    return strverscmp(((const listed *)a)->path, ((const listed *)b)->path);
}

static tenlode_status list_tensors(importer *im, tenlode_file *source, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    tenlode_status status =
        tenlode_walk_open(tenlode_root(source), NULL, TENLODE_WALK_RECURSIVE, &walk, err);

    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK &&
           entry) {
        if (entry->info.kind == TENLODE_KIND_GROUP)
            continue;
        const listed item = {arena_text(&im->paths, entry->path, strlen(entry->path)), entry->node,
                             entry->info.kind == TENLODE_KIND_LINK};
        if (!item.path || !buffer_append(&im->list, &item, sizeof item))
            status = error_memory(err);
    }
    tenlode_walk_close(walk);
    if (im->list.size)
        qsort(im->list.bytes, im->list.size / sizeof(listed), sizeof(listed), by_path);
    return status;
}

static tenlode_status add_tensor(importer *im, uint64_t index, tenlode_node node, const char *name,
                                 tenlode_error *err)
{
    TRY(loaded_read(&im->tensor, node, NULL, im->dtype, err));
    return tenlode_dumps_write(im->dump, index, name, &im->tensor.tensor, im->options, err);
}

static tenlode_status add_named(importer *im, uint64_t index, const listed *item,
                                tenlode_error *err)
{
    char *name = NULL;
    if (!item->is_link)
        TRY(tenlode_dumps_name_of(item->node, &name, err));
    const tenlode_status status =
        add_tensor(im, index, item->node, name ? name : item->path + 1, err);
    tenlode_free(name);
    return status;
}

tenlode_status tenlode_dumps_import(tenlode_file *file, uint64_t *index, tenlode_file *source,
                                    const char *name, tenlode_dtype dtype,
                                    const tenlode_write_options *options, tenlode_error *err)
{
    if (!file || !index || !source)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    tenlode_file_info info;
    tenlode_describe_file(source, &info);
    const bool is_npy = info.format == TENLODE_FORMAT_NPY;
    if (name && !is_npy)
        return error_set(err, TENLODE_ERR_ARGUMENT, "%s: only a .npy file can be given a name",
                         info.name);

    importer im = {.dump = file, .dtype = dtype, .options = options};
    tenlode_status status = list_tensors(&im, source, err);
    const listed *items = (const listed *)im.list.bytes;
    for (size_t i = 0; status == TENLODE_OK && i < im.list.size / sizeof *items; i++) {
        status = is_npy ? add_tensor(&im, *index, items[i].node, name, err)
                        : add_named(&im, *index, &items[i], err);
        *index += status == TENLODE_OK;
    }
    loaded_free(&im.tensor);
    buffer_free(&im.list);
    arena_free(&im.paths);
    return status;
}
