/* Writing tensors, attributes and committed types. */
#include "api/change.h"
#include "api/encode.h"
#include "api/last_write.h"
#include "api/references.h"
#include "api/storage.h"
#include "api/write_into.h"
#include "base/cast.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/options.h"
#include "stores/mapping.h"

#define KNOWN_FLAGS (2U * TENLODE_WRITE_FLETCHER32 - 1)

/* The file keeps this much scratch memory from one write to the next. */
#define KEPT_SCRATCH (1 << 20)

static tenlode_status check_request(writing *w, const node *at, const tenlode_write_options *given,
                                    tenlode_error *err)
{
    const tenlode_tensor *tensor = &w->tensor;
    TRY(file_check_writable(w->file, err));
    TRY(options_copy(&w->options, sizeof w->options, given, err));
    TRY(cast_check_rule(w->options.cast, err));
    if (w->options.flags & ~KNOWN_FLAGS)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a flag is set that does not exist");
    if (at->is_attr || at->field)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "the node of an attribute or a field cannot be written through");
    if (w->options.flags & TENLODE_WRITE_NULL)
        w->tensor.rank = 0;
    if (tensor->rank > TENLODE_MAX_RANK)
        return error_set(err, TENLODE_ERR_LIMIT, "%u axes are more than the limit of %d",
                         tensor->rank, TENLODE_MAX_RANK);
    if (tensor->rank && !tensor->shape)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the tensor's shape is NULL");
    if (!checked_count(tensor->rank, tensor->shape, &w->count))
        return error_set(err, TENLODE_ERR_LIMIT, "the shape has more than 2^64 elements");
    if (w->options.flags & TENLODE_WRITE_NULL)
        w->count = 0;
    return TENLODE_OK;
}

static tenlode_status make_virtual(const writing *w, store_definition *definition,
                                   tenlode_error *err)
{
    const tenlode_write_options *options = &w->options;
    store_value *described = &definition->value;

    if (w->file->request.options.format != TENLODE_FORMAT_HDF5)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "only HDF5 has virtual tensors");
    if (described->filter_count || options->chunk || options->layout || described->is_null)
        return error_set(
            err, TENLODE_ERR_ARGUMENT,
            "a virtual tensor has a shape, and no layout, chunks or filters of its own");
    described->layout = TENLODE_LAYOUT_VIRTUAL;
    definition->mappings = w->mappings;
    definition->mapping_count = w->mapping_count;
    return mappings_check(described, w->mappings, w->mapping_count, err);
}

static inline tenlode_status take_new_path(const tenlode_node *at, const char *path,
                                           tenlode_error *err)
{
    tenlode_file *file = at->file;

    TRY(path_absolute(node_of(at), path, &file->changed_path, err));
    if (file->changed_path.size == 1 && file->request.options.format != TENLODE_FORMAT_NPY)
        return error_set(err, TENLODE_ERR_EXISTS, "is the root group: a tensor needs a name");
    return TENLODE_OK;
}

static tenlode_status write_new(writing *w, const tenlode_node *at, const char *path,
                                tenlode_error *err)
{
    TRY(take_new_path(at, path, err));
    tenlode_type plain;
    store_definition definition;
    TRY(writing_describe(w, at, &plain, &definition.value, err));
    const tenlode_type *type = definition.value.type;
    if (w->options.flags & TENLODE_WRITE_APPEND && definition.value.rank == 0 && w->count) {
        definition.value.rank = 1;
        definition.value.shape[0] = 1;
    }
    definition.fill = NULL;
    definition.codec = w->options.codec;
    definition.must_be_new = w->options.flags & (TENLODE_WRITE_NEW | TENLODE_WRITE_APPEND);
    if (w->options.fill)
        TRY(writing_encode_fill(w, type, &definition.fill, err));
    TRY(storage_settle(&definition, &w->options, &w->memory, err));
    if (w->is_virtual)
        TRY(make_virtual(w, &definition, err));
    change c = {
        .kind = CHANGE_DEFINE, .path = (const char *)w->path->bytes, .definition = &definition};
    if (w->has_data)
        TRY(writing_encode(w, type, false, &c.elements, err));
    TRY(file_change(w->file, &c, err));
    last_write_keep(w, &definition);
    return TENLODE_OK;
}

static tenlode_status write_like_last(const tenlode_node *at, const char *path, const void *data,
                                      tenlode_error *err)
{
    tenlode_file *file = at->file;
    const last_write *last = file->last_write;
    const void *elements = NULL;

    TRY(take_new_path(at, path, err));
    if (last->has_data)
        TRY(encode_items(last->dtype, data, last->definition.value.count, &last->type,
                         last->options.cast, &file->encoded, &elements, err));
    const change c = {.kind = CHANGE_DEFINE,
                      .path = (const char *)file->changed_path.bytes,
                      .definition = &last->definition,
                      .elements = elements};
    TRY(file_change(file, &c, err));
    if (!last->has_data)
        last_write_note_defined(file);
    return TENLODE_OK;
}

static tenlode_status write_slice_of_last(tenlode_file *file, const settled_slice *slice,
                                          const void *data, tenlode_cast_rule rule,
                                          tenlode_error *err)
{
    const last_write *last = file->last_write;
    change c = {.kind = CHANGE_WRITE,
                .path = (const char *)file->defined_path.bytes,
                .type = &last->type,
                .slice = slice->ranges};

    TRY(encode_items(last->dtype, data, slice->count, &last->type, rule, &file->encoded,
                     &c.elements, err));
    const tenlode_status status = file_change(file, &c, err);
    if (file->encoded.capacity > KEPT_SCRATCH)
        buffer_free(&file->encoded);
    return status;
}

static tenlode_status write_tensor(writing *w, const tenlode_node *at, const char *path,
                                   tenlode_error *err)
{
    const uint32_t flags = w->options.flags;
    const bool appends = flags & TENLODE_WRITE_APPEND;
    const bool is_in_place =
        flags & TENLODE_WRITE_IN_PLACE || w->options.slice || w->options.slice_rank;
    if (is_in_place &&
        (appends || flags & (TENLODE_WRITE_NEW | TENLODE_WRITE_NULL) || !w->has_data))
        return error_set(err, TENLODE_ERR_ARGUMENT, "a slice needs values and an existing tensor");

    if (appends && flags & TENLODE_WRITE_NULL)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a null dataspace has no rows to append");

    if (is_in_place || (appends && w->has_data && !(flags & TENLODE_WRITE_NEW))) {
        bool is_missing = false;
        const tenlode_status status = write_into(w, at, path, &is_missing, err);
        if (!is_missing || !appends)
            return status;
    }
    return write_new(w, at, path, err);
}

static tenlode_status write_attr(writing *w, const tenlode_node *at, const char *path,
                                 const char *name, tenlode_error *err)
{
    if (!name[0])
        return error_set(err, TENLODE_ERR_ARGUMENT, "an attribute needs a name");
    if (w->options.flags & (TENLODE_WRITE_APPEND | TENLODE_WRITE_IN_PLACE) || w->options.slice)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an attribute can only be written whole");
    if (w->options.flags & TENLODE_WRITE_NEW) {
        tenlode_node existing;
        const tenlode_status status = tenlode_find_attr(*at, path, name, &existing, err);
        if (status != TENLODE_ERR_NOT_FOUND)
            return status ? status : error_set(err, TENLODE_ERR_EXISTS, "already exists");
    }

    tenlode_type plain;
    store_value described;
    TRY(writing_describe(w, at, &plain, &described, err));
    TRY(path_absolute(node_of(at), path, w->path, err));
    change c = {.kind = CHANGE_SET_ATTR,
                .path = (const char *)w->path->bytes,
                .attr = name,
                .value = &described};
    TRY(writing_encode(w, described.type, false, &c.elements, err));
    return file_change(w->file, &c, err);
}

static tenlode_status run_writing(writing *w, const tenlode_node *at, const char *path,
                                  const char *attr, const tenlode_write_options *options,
                                  tenlode_error *err)
{
    tenlode_error own;

    w->file = at->file;
    w->path = &at->file->changed_path;
    w->items = &at->file->encoded;
    tenlode_status status = check_request(w, node_of(at), options, &own);
    if (status == TENLODE_OK) {
        if (w->converter)
            w->converter->rule = w->options.cast;
        status = attr ? write_attr(w, at, path, attr, &own) : write_tensor(w, at, path, &own);
        if (w->items->capacity > KEPT_SCRATCH)
            buffer_free(w->items);
        buffer_free(&w->fill);
        arena_free(&w->memory);
    }
    if (status != TENLODE_OK)
        node_place_error(node_of(at), path, attr, &own);
    return error_deliver(err, status, &own);
}

static tenlode_status write_value(const tenlode_node *at, const char *path, const char *attr,
                                  const tenlode_tensor *tensor, bool has_data,
                                  const tenlode_write_options *options, tenlode_error *err)
{
    if (!at->file || !tensor)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the node has no file, or `tensor` is NULL");
    /* Clearing it whole, options and all, takes as long as appending a row. */
    writing w;
    memset(&w, 0, offsetof(writing, options));
    w.tensor = *tensor;
    w.has_data = has_data;
    return run_writing(&w, at, path, attr, options, err);
}

static tenlode_status write_elements(writing *w, const tenlode_node *at, const char *path,
                                     const char *attr, const tenlode_elements *elements,
                                     const tenlode_write_options *options, tenlode_error *err)
{
    if (!at->file || !elements || !elements->type)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "the node has no file, or `elements` or their type is NULL");
    converter c = {.purpose = CONVERT_WRITE,
                   .file = at->file,
                   .make_reference = reference_from_node,
                   .room = UINT64_MAX};
    uint64_t count = 1;
    if (elements->rank <= TENLODE_MAX_RANK && elements->shape)
        (void)checked_count(elements->rank, elements->shape, &count);
    w->tensor =
        (tenlode_tensor){.rank = elements->rank, .shape = elements->shape, .data = elements->data};
    w->has_data = !w->is_virtual && (attr || elements->data || count == 0);
    w->type = elements->type;
    w->converter = &c;
    const tenlode_status status = run_writing(w, at, path, attr, options, err);
    w->converter = NULL;
    convert_free(&c);
    return status;
}

tenlode_status tenlode_write_typed(tenlode_node at, const char *path,
                                   const tenlode_elements *elements,
                                   const tenlode_write_options *options, tenlode_error *err)
{
    return write_elements(&(writing){0}, &at, path, NULL, elements, options, err);
}

tenlode_status tenlode_write_attr_typed(tenlode_node at, const char *path, const char *name,
                                        const tenlode_elements *elements,
                                        const tenlode_write_options *options, tenlode_error *err)
{
    return write_elements(&(writing){0}, &at, path, name ? name : "", elements, options, err);
}

tenlode_status tenlode_define_virtual(tenlode_node at, const char *path,
                                      const tenlode_elements *elements,
                                      const tenlode_mapping *mappings, uint64_t mapping_count,
                                      const tenlode_write_options *options, tenlode_error *err)
{
    if ((elements && elements->data) || (mapping_count && !mappings))
        return error_set(err, TENLODE_ERR_ARGUMENT, "a virtual tensor takes mappings, and no data");
    writing w = {.mappings = mappings, .mapping_count = mapping_count, .is_virtual = true};
    return write_elements(&w, &at, path, NULL, elements, options, err);
}

static tenlode_status commit_type(writing *w, const tenlode_node *at, const char *path,
                                  tenlode_error *err)
{
    TRY(check_request(w, node_of(at), NULL, err));
    if (w->file->request.options.format != TENLODE_FORMAT_HDF5)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "only HDF5 has committed types");
    TRY(writing_check_type(w->file, w->type, err));
    TRY(path_absolute(node_of(at), path, w->path, err));
    const change c = {.kind = CHANGE_MAKE_TYPE,
                      .path = (const char *)w->path->bytes,
                      .type = type_for_writing(w->type, &w->memory)};
    if (!c.type)
        return error_memory(err);
    TRY(file_check_free(w->file, c.path, err));
    return file_change(w->file, &c, err);
}

tenlode_status tenlode_commit_type(tenlode_node at, const char *path, const tenlode_type *type,
                                   tenlode_error *err)
{
    if (!at.file || !type)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the node has no file, or `type` is NULL");
    tenlode_error own;
    writing w = {.file = at.file, .type = type, .path = &at.file->changed_path};
    const tenlode_status status = commit_type(&w, &at, path, &own);
    arena_free(&w.memory);
    if (status != TENLODE_OK)
        node_place_error(node_of(&at), path, NULL, &own);
    return error_deliver(err, status, &own);
}

/* As write_value(), by a short way if the last write has done the checks. */
static inline tenlode_status write_or_repeat(const tenlode_node *at, const char *path,
                                             const tenlode_tensor *tensor, bool has_data,
                                             const tenlode_write_options *options,
                                             tenlode_error *err)
{
    tenlode_file *file = at->file;
    const bool has_last = file && tensor && file->last_write && !file->is_broken &&
                          !node_of(at)->is_attr && !node_of(at)->field;
    settled_slice slice;
    const bool is_slice = has_last && has_data && file->defined_path.size &&
                          last_write_takes_slice(at, path, tensor, options, &slice);
    tenlode_error own;

    if (!is_slice && !(has_last && last_write_matches(file->last_write, tensor, has_data, options)))
        return write_value(at, path, NULL, tensor, has_data, options, err);
    const tenlode_status status =
        is_slice ? write_slice_of_last(file, &slice, tensor->data, options->cast, &own)
                 : write_like_last(at, path, tensor->data, &own);
    if (status != TENLODE_OK)
        node_place_error(node_of(at), path, NULL, &own);
    return error_deliver(err, status, &own);
}

tenlode_status tenlode_write(tenlode_node at, const char *path, const tenlode_tensor *tensor,
                             const tenlode_write_options *options, tenlode_error *err)
{
    return write_or_repeat(&at, path, tensor, true, options, err);
}

tenlode_status tenlode_define(tenlode_node at, const char *path, tenlode_dtype dtype, uint32_t rank,
                              const uint64_t *shape, const tenlode_write_options *options,
                              tenlode_error *err)
{
    return write_or_repeat(&at, path, &(tenlode_tensor){dtype, rank, shape, NULL}, false, options,
                           err);
}

tenlode_status tenlode_write_attr(tenlode_node at, const char *path, const char *name,
                                  const tenlode_tensor *tensor,
                                  const tenlode_write_options *options, tenlode_error *err)
{
    return write_value(&at, path, name ? name : "", tensor, true, options, err);
}

static tenlode_status write_one_text(const tenlode_node *at, const char *path, const char *attr,
                                     const char *text, const tenlode_write_options *options,
                                     tenlode_error *err)
{
    const tenlode_text only = {text, text ? strlen(text) : 0};
    const tenlode_tensor tensor = {.dtype = TENLODE_STRING, .data = text ? &only : NULL};
    return write_value(at, path, attr, &tensor, true, options, err);
}

tenlode_status tenlode_write_text(tenlode_node at, const char *path, const char *text,
                                  const tenlode_write_options *options, tenlode_error *err)
{
    return write_one_text(&at, path, NULL, text, options, err);
}

tenlode_status tenlode_write_attr_text(tenlode_node at, const char *path, const char *name,
                                       const char *text, const tenlode_write_options *options,
                                       tenlode_error *err)
{
    return write_one_text(&at, path, name ? name : "", text, options, err);
}
