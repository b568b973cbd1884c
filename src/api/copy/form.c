#include "api/copy/form.h"

#include <stdlib.h>

#include "api/externals.h"
#include "api/storage.h"
#include "base/checked.h"
#include "base/glob.h"

/* ---- Types ---- */

/* The first part of a type, at any depth, that passes the test; or NULL. */
static const tenlode_type *find_part(const tenlode_type *type, bool (*test)(const tenlode_type *))
{
    type = type_item(type);
    if (test(type))
        return type;
    const tenlode_type *found = NULL;
    for (uint32_t i = 0; !found && i < type->field_count; i++)
        found = find_part(type->fields[i].type, test);
    return found;
}

static bool is_odd(const tenlode_type *type)
{
    return type->is_odd;
}

static bool has_labels(const tenlode_type *type)
{
    return type->type_class == TENLODE_CLASS_ENUM && type->dtype != TENLODE_BOOL;
}

static bool has_tag(const tenlode_type *type)
{
    return type->type_class == TENLODE_CLASS_OPAQUE && type->tag && type->tag[0];
}

static bool is_bitfield(const tenlode_type *type)
{
    return type->flavor == TENLODE_FLAVOR_BITFIELD;
}

static bool is_time(const tenlode_type *type)
{
    return type->type_class == TENLODE_CLASS_TIME;
}

static bool is_time_without_unit(const tenlode_type *type)
{
    return is_time(type) && !type->unit;
}

/* Only HDF5 has array types. For the others their axes become the tensor's own. */
static tenlode_status flatten(store_value *copy, tenlode_error *err)
{
    const tenlode_type *type = copy->type;
    if (type->rank == 0 || copy->is_null)
        return TENLODE_OK;
    if (type->rank > TENLODE_MAX_RANK - copy->rank)
        return error_set(err, TENLODE_ERR_LIMIT, "with its array type it has more than %d axes",
                         TENLODE_MAX_RANK);
    memcpy(copy->shape + copy->rank, type->shape, type->rank * sizeof *type->shape);
    copy->rank += type->rank;
    copy->count *= type->items;
    type = type_item(type);
    copy->type = type->type_class == TENLODE_CLASS_OPAQUE ? tenlode_type_of(TENLODE_U8) : type;
    return TENLODE_OK;
}

tenlode_status form_choose_type(const copier *c, const store_value *source, arena *memory,
                                const tenlode_type **read, store_value *copy, tenlode_error *err)
{
    const bool is_hdf5 = file_is_hdf5(c->target);
    const tenlode_type *type = source->type;
    const tenlode_type *other = is_hdf5 ? type_find_unknown(type) : type_find_other(type);
    if (other)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "its type is not supported%s: %s",
                         is_hdf5 || type_find_unknown(type) ? "" : " outside HDF5",
                         type_name(other));
    if (!is_hdf5 && find_part(type, is_odd))
        TRY(type_for_memory(type, memory, &type, err));
    if (!(*read = type_for_writing(type, memory)))
        return error_memory(err);

    memset(copy, 0, offsetof(store_value, shape));
    copy->type = *read;
    copy->rank = source->rank;
    copy->is_null = source->is_null;
    copy->count = source->count;
    copy->member_name = source->member_name;
    copy->member_number = source->member_number;
    copy->flat_name = source->flat_name;
    copy->local_rows = source->local_rows;
    copy->local_blocks = source->local_blocks;
    copy->is_char = source->is_char;
    memcpy(copy->shape, source->shape, source->rank * sizeof *source->shape);
    return is_hdf5 ? TENLODE_OK : flatten(copy, err);
}

void form_note_changes(const copier *c, const tenlode_type *source)
{
    const tenlode_type *part = NULL;
    if (source->dtype == TENLODE_RECORD && source->note)
        copier_note(c, TENLODE_OK, "it is copied %s", source->note);
    if (file_is_hdf5(c->target) || !c->options.note)
        return;
    const tenlode_format format = c->target->request.options.format;
    const bool has_units = format == TENLODE_FORMAT_NPY || format == TENLODE_FORMAT_NPZ;
    if (find_part(source, is_bitfield))
        copier_note(c, TENLODE_OK, "the copy has plain integers, not bitfields");
    if (find_part(source, has_labels))
        copier_note(c, TENLODE_OK, "the copy has the enum's integers, without their labels");
    if ((part = find_part(source, has_tag)))
        copier_note(c, TENLODE_OK, "the copy has the bytes, without their tag '%s'", part->tag);
    else if (type_item(source)->type_class == TENLODE_CLASS_OPAQUE)
        copier_note(c, TENLODE_OK, "the copy has its opaque bytes as uint8, on one more axis");
    if ((part = find_part(source, has_units ? is_time_without_unit : is_time)))
        copier_note(c, TENLODE_OK, "the copy has plain integers, not times in %s",
                    part->unit ? part->unit : "seconds");
    if ((part = find_part(source, is_odd)))
        copier_note(c, TENLODE_OK, "its numbers of %u bits became %s",
                    part->bits ? part->bits->precision : 8 * part->size,
                    tenlode_dtype_name(part->dtype));
}

/* ---- Chunks and filters ---- */

static bool chooses_filters(const copier *c)
{
    return c->options.deflate || c->options.filter;
}

static bool chooses_chunk(const copier *c, uint32_t rank)
{
    return c->options.chunk && rank && rank == c->options.chunk_rank;
}

bool form_is_chosen(const copier *c, uint32_t rank)
{
    return chooses_filters(c) || chooses_chunk(c, rank) ||
           c->options.flags & TENLODE_WRITE_FLETCHER32;
}

static bool same_filters(const store_value *a, const store_value *b)
{
    bool are_same = a->filter_count == b->filter_count;
    for (uint32_t i = 0; are_same && i < a->filter_count; i++) {
        const tenlode_filter *f = &a->filters[i];
        const tenlode_filter *g = &b->filters[i];
        are_same = f->id == g->id && f->parameter_count == g->parameter_count &&
                   (!f->parameter_count ||
                    !memcmp(f->parameters, g->parameters, f->parameter_count * sizeof(uint32_t)));
    }
    return are_same;
}

/* The source's filters, for chunks that are encoded again. */
static tenlode_status carry_filters(const copier *c, const store_value *source,
                                    tenlode_write_options *wish, arena *memory, tenlode_error *err)
{
    tenlode_filter *kept = arena_alloc(memory, (source->filter_count + 1) * sizeof *kept);
    if (!kept)
        return error_memory(err);
    for (uint32_t i = 0; i < source->filter_count; i++) {
        const tenlode_filter *filter = &source->filters[i];
        if (filters_are_lossy(filter, 1))
            copier_note(c, TENLODE_OK,
                        "the copy lacks its filter %u, which could change the values again",
                        filter->id);
        else
            kept[wish->filter_count++] = *filter;
    }
    if (wish->flags & TENLODE_WRITE_FLETCHER32 && !type_has_handles(source->type) &&
        !filters_find(kept, wish->filter_count, TENLODE_FILTER_ID_FLETCHER32))
        kept[wish->filter_count++] = (tenlode_filter){.id = TENLODE_FILTER_ID_FLETCHER32};
    wish->filters = kept;
    return TENLODE_OK;
}

static tenlode_status wish_as_stored(const copier *c, const store_value *source,
                                     tenlode_write_options *wish, arena *memory, tenlode_error *err)
{
    const bool is_chunked = source->layout == TENLODE_LAYOUT_CHUNKED;
    if (is_chunked && !wish->chunk)
        wish->chunk = source->chunk;
    if (source->has_max_shape && !source->is_external)
        wish->max_shape = source->max_shape;
    if (!chooses_filters(c))
        return source->filter_count ? carry_filters(c, source, wish, memory, err) : TENLODE_OK;
    uint32_t parameters[FILTER_PARSED_PARAMETERS];
    tenlode_filter chosen = {.id = TENLODE_FILTER_ID_DEFLATE};
    if (wish->filter)
        TRY(filter_parse(wish->filter, &chosen, parameters, err));
    if (chosen.id &&
        filters_find(source->filters, source->filter_count, TENLODE_FILTER_ID_FLETCHER32))
        wish->flags |= TENLODE_WRITE_FLETCHER32;
    return TENLODE_OK;
}

static void take_stored_form(const store_value *source, store_value *copy)
{
    copy->layout = TENLODE_LAYOUT_CHUNKED;
    copy->filter_count = source->filter_count;
    copy->filters = source->filters;
    copy->has_max_shape = source->has_max_shape;
    memcpy(copy->chunk, source->chunk, source->rank * sizeof *source->chunk);
    if (source->has_max_shape)
        memcpy(copy->max_shape, source->max_shape, source->rank * sizeof *source->max_shape);
}

tenlode_status form_choose_storage(const copier *c, const store_value *source, bool may_keep_chunks,
                                   const uint64_t *chunk, store_definition *copy, arena *memory,
                                   bool *keeps_chunks, tenlode_error *err)
{
    store_value *value = &copy->value;
    const tenlode_copy_options *options = &c->options;
    const bool is_hdf5 = file_is_hdf5(c->target) && file_is_hdf5(c->source.file);
    may_keep_chunks &= is_hdf5 && source->layout == TENLODE_LAYOUT_CHUNKED && source->rank &&
                       !type_has_handles(source->type);
    *keeps_chunks = may_keep_chunks && !form_is_chosen(c, source->rank);
    if (*keeps_chunks) {
        take_stored_form(source, value);
        return TENLODE_OK;
    }

    tenlode_write_options wish = {.flags = options->flags,
                                  .deflate = options->deflate,
                                  .filter = options->filter,
                                  .chunk = chooses_chunk(c, value->rank) ? options->chunk : chunk,
                                  .order = copy->order,
                                  .fill_time = copy->fill_time};
    const tenlode_format format = c->target->request.options.format;
    if (is_hdf5) {
        TRY(wish_as_stored(c, source, &wish, memory, err));
    } else if (!chooses_filters(c) && !file_is_hdf5(c->source.file) &&
               (format == TENLODE_FORMAT_HDF5 || format == TENLODE_FORMAT_NPZ) &&
               filters_find(source->filters, source->filter_count, TENLODE_FILTER_ID_DEFLATE)) {
        const uint32_t level = filters_deflate_level(source->filters, source->filter_count);
        wish.deflate = level ? level : 6;
        wish.flags |= TENLODE_WRITE_NO_SHUFFLE;
    }
    TRY(storage_settle(copy, &wish, memory, err));

    if (is_hdf5 && value->layout == TENLODE_LAYOUT_AUTO) {
        const bool stays_compact = source->layout == TENLODE_LAYOUT_COMPACT &&
                                   value->count * value->type->size <= LARGEST_COMPACT;
        value->layout = stays_compact ? TENLODE_LAYOUT_COMPACT : TENLODE_LAYOUT_CONTIGUOUS;
    }
    const bool has_own_chunk =
        value->layout == TENLODE_LAYOUT_CHUNKED &&
        !memcmp(value->chunk, source->chunk, source->rank * sizeof(uint64_t));
    *keeps_chunks = may_keep_chunks && has_own_chunk && same_filters(source, value);
    return TENLODE_OK;
}

/* ---- Virtual tensors ---- */

static bool is_target(const copier *c, const char *real)
{
    const char *folder = c->target->request.folder;
    const char *name = strrchr(c->target->request.name, '/');
    const size_t size = strlen(folder) - (folder[1] == 0);
    return strncmp(real, folder, size) == 0 && real[size] == '/' &&
           strcmp(real + size + 1, name ? name + 1 : c->target->request.name) == 0;
}

static bool reaches_file(const copier *c, const char *name)
{
    const tenlode_file *source = c->source.file;
    if (source == c->target)
        return true;
    if (!source->request.folder || !c->target->request.folder)
        return false;
    char *real[2] = {NULL, NULL};
    tenlode_error ignored;
    bool is_same = copier_keeps_folder(c);
    if (external_locate(source, name, &real[0], &ignored) == TENLODE_OK) {
        is_same = external_locate(c->target, name, &real[1], &ignored) == TENLODE_OK &&
                  strcmp(real[0], real[1]) == 0 && !is_target(c, real[0]);
    }
    free(real[0]);
    free(real[1]);
    return is_same;
}

/* Whether a source at `path` comes along, if that path does. A link or a series may not. */
static bool comes_with_path(const copier *c, const char *path)
{
    tenlode_node found;
    if (strchr(path, '%'))
        return !c->options.exclude || !c->options.exclude[0];
    if (tenlode_find(tenlode_root(c->source.file), path, &found, NULL) != TENLODE_OK)
        return true;
    if (found.file != c->source.file)
        return copier_takes_all(c) && copier_keeps_folder(c);
    buffer real = {0};
    const bool does =
        copier_takes_all(c) || (node_text(node_of(&found), &real) && !strcmp(text_of(&real), path));
    buffer_free(&real);
    return does;
}

/* Where the copy has what the tensor's own file has at `path`; NULL if nowhere. */
static tenlode_status move_along(const copier *c, const char *path, arena *memory,
                                 const char **moved, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(c->source.file);
    const size_t base = c->source_base.size == 1 ? 0 : c->source_base.size;
    buffer absolute = {0};
    buffer result = {0};
    tenlode_status status = path_absolute(node_of(&root), path, &absolute, err);
    const char *old = text_of(&absolute);
    const bool is_copied = status == TENLODE_OK && !(c->options.scope & TENLODE_COPY_SHALLOW) &&
                           strncmp(old, text_of(&c->source_base), base) == 0 && old[base] == '/' &&
                           !globs_match_path(c->options.exclude, old) && comes_with_path(c, old);
    *moved = c->source.file == c->target ? path : NULL;
    if (is_copied && strcmp(text_of(&c->source_base), text_of(&c->target_base)) == 0) {
        *moved = path;
    } else if (is_copied && !strchr(text_of(&c->target_base), '%')) {
        const char *group = c->target_base.size == 1 ? "" : text_of(&c->target_base);
        if (!buffer_printf(&result, "%s%s", group, old + base) ||
            !(*moved = arena_text(memory, text_of(&result), result.size)))
            status = error_memory(err);
    }
    buffer_free(&absolute);
    buffer_free(&result);
    return status;
}

tenlode_status form_keep_virtual(const copier *c, const store_value *source, store_definition *copy,
                                 arena *memory, tenlode_storage **storage, tenlode_error *err)
{
    if (!file_is_hdf5(c->target) || form_is_chosen(c, source->rank))
        return TENLODE_OK;
    TRY(tenlode_describe_storage(c->source, NULL, 0, storage, err));
    const size_t count = (size_t)(*storage)->mapping_count;
    tenlode_mapping *mappings = arena_copy(memory, (*storage)->mappings, count * sizeof *mappings);
    if (!mappings)
        return error_memory(err);
    for (size_t i = 0; i < count; i++) {
        tenlode_mapping *m = &mappings[i];
        if (strcmp(m->file, ".") == 0)
            TRY(move_along(c, m->path, memory, &m->path, err));
        else if (!(i && strcmp(m->file, m[-1].file) == 0) && !reaches_file(c, m->file))
            m->path = NULL;
        if (!m->path)
            return TENLODE_OK;
    }
    copy->mappings = mappings;
    copy->mapping_count = count;
    copy->value.layout = TENLODE_LAYOUT_VIRTUAL;
    copy->value.has_max_shape = source->has_max_shape;
    if (source->has_max_shape)
        memcpy(copy->value.max_shape, source->max_shape, source->rank * sizeof(uint64_t));
    return TENLODE_OK;
}
