#include "base/glob.h"
#include "base/node_error.h"
#include "base/options.h"
#include "tenlode/convert.h"
#include "tenlode/guard.h"
#include "tenlode/storage.h"

tenlode_status tenlode_convert_prepare(tenlode_file *source, const char *name,
                                       tenlode_open_options *options, void **memory,
                                       tenlode_error *err)
{
    if (!source || !name || !options || !memory ||
        options->struct_size < offsetof(tenlode_open_options, reserved))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "an argument is NULL, or the options too small");
    *memory = NULL;
    if ((options->format ? options->format : tenlode_format_for_name(name)) > TENLODE_FORMAT_HDF5)
        return TENLODE_OK;
    tenlode_object *root = NULL;
    TRY(tenlode_describe_object(tenlode_root(source), NULL, &root, err));
    options->root_order = root->order;
    tenlode_free(root);
    TRY(tenlode_read_user_block(source, memory, &options->user_block_size, err));
    options->user_block = *memory;
    return TENLODE_OK;
}

/* What is at and below a node. */
typedef struct survey {
    uint64_t bytes;
    uint64_t tensors;
    bool has_more; /* than tensors with their attributes, and bare groups */
    tenlode_node last_tensor;
} survey;

static tenlode_status keeps_attrs(const tenlode_copy_options *options, tenlode_node group,
                                  bool *answer, tenlode_error *err)
{
    tenlode_walk *walk;
    TRY(tenlode_walk_open(group, NULL, TENLODE_WALK_ATTRS, &walk, err));
    tenlode_status status;
    const tenlode_entry *attr;
    while ((status = tenlode_walk_next(walk, &attr, err)) == TENLODE_OK && attr)
        *answer |= !globs_match_name(options->exclude_attrs, attr->name);
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status take_survey(const tenlode_copy_options *options, tenlode_node top, survey *s,
                                  tenlode_error *err)
{
    *s = (survey){0};
    tenlode_walk *walk;
    TRY(tenlode_walk_open(top, NULL,
                          TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE | TENLODE_WALK_ANY_ORDER,
                          &walk, err));
    tenlode_status status = TENLODE_OK;
    const tenlode_entry *entry;
    while (!status && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK && entry) {
        const tenlode_info *info = &entry->info;
        if (globs_match_path(options->exclude, entry->path)) {
            tenlode_walk_skip(walk);
        } else if (info->kind == TENLODE_KIND_TENSOR) {
            s->tensors++;
            s->last_tensor = entry->node;
            s->bytes += info->count * tenlode_dtype_size(info->dtype);
        } else if (info->kind != TENLODE_KIND_GROUP) {
            s->has_more = true;
        } else if (info->attr_count && !s->has_more) {
            status = keeps_attrs(options, entry->node, &s->has_more, err);
        }
    }
    tenlode_walk_close(walk);
    return status;
}

tenlode_status tenlode_convert_size(tenlode_node from, const char *path,
                                    const tenlode_copy_options *given, uint64_t *bytes,
                                    tenlode_error *err)
{
    tenlode_copy_options options;
    survey s;
    if (!bytes)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    TRY(options_copy(&options, sizeof options, given, err));
    TRY(tenlode_find(from, path, &from, err));
    TRY(take_survey(&options, from, &s, err));
    *bytes = s.bytes;
    return TENLODE_OK;
}

/* A .npy file is one tensor without a name, wherever the input has it. */
static tenlode_status copy_to_npy(tenlode_node top, tenlode_file *to,
                                  const tenlode_copy_options *options, tenlode_error *err)
{
    survey s;
    TRY(take_survey(options, top, &s, err));
    if (s.tensors != 1)
        return error_set_at(top, err, TENLODE_ERR_UNSUPPORTED,
                            "a .npy file holds one tensor, not %" PRIu64
                            ": name one, or convert to .npz",
                            s.tensors);
    if (s.has_more) {
        tenlode_error why;
        const tenlode_status status = error_set_at(top, &why, TENLODE_ERR_UNSUPPORTED,
                                                   "a .npy file holds no attributes or links");
        if (!options->skip || !options->skip(options->context, &why))
            return error_deliver(err, status, &why);
    }
    return tenlode_copy(s.last_tensor, NULL, tenlode_root(to), TENLODE_NPY_PATH, options, err);
}

tenlode_status tenlode_convert_object(tenlode_node from, const char *from_path, tenlode_file *to,
                                      const char *to_path, const tenlode_copy_options *given,
                                      tenlode_error *err)
{
    if (!to)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    tenlode_file_info target;
    tenlode_describe_file(to, &target);
    if (target.format != TENLODE_FORMAT_NPY)
        return tenlode_copy_guarded(from, from_path, tenlode_root(to), to_path, given, err);
    tenlode_copy_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    TRY(tenlode_find(from, from_path, &from, err));
    return copy_to_npy(from, to, &options, err);
}
