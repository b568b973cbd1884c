#include "api/copy/value.h"

#include "api/copy/content.h"
#include "api/copy/form.h"
#include "api/value_run.h"

void value_copier_init(value_copier *vc, copier *c)
{
    *vc = (value_copier){.copier = c, .references.copier = c, .types.copier = c};
    vc->reader.map_reference = vc->fill_reader.map_reference = references_map;
    vc->reader.context = vc->fill_reader.context = &vc->references;
}

void value_copier_free(value_copier *vc)
{
    buffer_free(&vc->references.misses);
    scale_batch_free(&vc->references.scales);
    shared_types_free(&vc->types);
    arena_free(&vc->memory);
    elements_free(&vc->reader);
    elements_free(&vc->fill_reader);
    buffer_free(&vc->boxes);
    buffer_free(&vc->chunks);
}

/* ---- Describing ---- */

static bool keep_value(const store_value *stored, arena *memory, store_value *kept)
{
    const size_t axes = stored->rank * sizeof(uint64_t);
    memcpy(kept, stored, offsetof(store_value, shape));
    memcpy(kept->shape, stored->shape, axes);
    if (stored->layout == TENLODE_LAYOUT_CHUNKED)
        memcpy(kept->chunk, stored->chunk, axes);
    if (stored->has_max_shape)
        memcpy(kept->max_shape, stored->max_shape, axes);
    if (stored->member_name &&
        !(kept->member_name = arena_text(memory, stored->member_name, strlen(stored->member_name))))
        return false;
    if (stored->flat_name &&
        !(kept->flat_name = arena_text(memory, stored->flat_name, strlen(stored->flat_name))))
        return false;
    if (stored->local_rows &&
        !(kept->local_rows = arena_copy(memory, stored->local_rows,
                                        (size_t)stored->local_blocks * sizeof(uint64_t))))
        return false;
    return (kept->type = type_clone(stored->type, memory)) &&
           (!stored->filter_count ||
            (kept->filters = filters_clone(stored->filters, stored->filter_count, memory)));
}

static tenlode_status describe(value *v, void *context, tenlode_error *err)
{
    value_copier *vc = context;
    original *o = &vc->original;
    store *s = v->store;
    const bool has_ids = s->capabilities & TENLODE_HAS_LINKS;
    memset(o, 0, offsetof(original, value.shape));
    o->key = (object_key){v->place->file, has_ids ? v->place->ref.id : 0};
    o->kind = v->place->attr ? TENLODE_KIND_ATTR : v->object->kind;
    o->is_shared = v->object->is_shared;
    o->order = v->object->order;
    o->has_stored_chunks = s->ops->chunks != NULL;
    if (o->kind == TENLODE_KIND_TYPE && !(o->value.type = type_clone(v->stored->type, &vc->memory)))
        return error_memory(err);
    if (o->kind == TENLODE_KIND_TENSOR || o->kind == TENLODE_KIND_ATTR) {
        if (!keep_value(v->stored, &vc->memory, &o->value))
            return error_memory(err);
        o->has_references = type_has_class(o->value.type, TENLODE_CLASS_REFERENCE);
    }
    if (o->kind == TENLODE_KIND_TENSOR && s->ops->storage) {
        tenlode_storage storage = {0};
        const tenlode_status status = s->ops->storage(s, false, &storage, err);
        v->wants_hand_over = status == TENLODE_ERR_UNSUPPORTED;
        TRY(status);
        o->has_fill = storage.has_fill;
        o->fill_time = storage.fill_time;
    }
    tenlode_object details = {.kind = o->kind};
    if (o->kind != TENLODE_KIND_ATTR && s->ops->details)
        TRY(s->ops->details(s, &details, err));
    if (details.comment && details.comment[0] &&
        !(o->comment = arena_text(&vc->memory, details.comment, strlen(details.comment))))
        return error_memory(err);
    return TENLODE_OK;
}

tenlode_status describe_original(value_copier *vc, tenlode_error *err)
{
    arena_reset(&vc->memory);
    references_begin(&vc->references);
    return value_run(&vc->copier->source, NULL, &(value_job){.action = describe, .context = vc},
                     err);
}

static tenlode_status choose_type(value_copier *vc, tenlode_error *err)
{
    const store_value *source = &vc->original.value;
    store_value *copy = &vc->definition.value;
    TRY(form_choose_type(vc->copier, source, &vc->memory, &vc->read_type, copy, err));
    if (!source->type_id || !file_is_hdf5(vc->copier->target))
        return TENLODE_OK;
    return shared_types_find(&vc->types, source->type_id, copy->type, &copy->type_path, err);
}

/* ---- Tensors ---- */

static tenlode_status choose_fill(value_copier *vc, tenlode_error *err)
{
    const copier *c = vc->copier;
    if (!file_is_hdf5(c->target) || (file_is_hdf5(c->source.file) && !vc->original.has_fill))
        return TENLODE_OK;
    if (vc->original.has_references)
        TRY(copier_index_all(vc->copier, err));
    TRY(content_read_fill(vc, err));
    bool is_written = true;
    return references_settle(&vc->references, NULL, &vc->memory, &is_written, err);
}

static tenlode_status copy_content(value_copier *vc, tenlode_error *err)
{
    const original *o = &vc->original;
    copier *c = vc->copier;
    const bool is_parallel = c->target->request.options.flags & TENLODE_OPEN_MPI;
    bool keeps_chunks = false;
    TRY(form_choose_storage(c, &o->value, o->has_stored_chunks && !is_parallel, NULL,
                            &vc->definition, &vc->memory, &keeps_chunks, err));
    if (keeps_chunks) {
        const tenlode_status status = content_copy_chunks(vc, err);
        if (status != TENLODE_ERR_UNSUPPORTED || c->is_partial)
            return status;
        TRY(form_choose_storage(c, &o->value, false, NULL, &vc->definition, &vc->memory,
                                &keeps_chunks, err));
    }
    return o->has_references ? TENLODE_OK : content_copy_elements(vc, err);
}

static tenlode_status copy_in_form(value_copier *vc, tenlode_storage **storage, tenlode_error *err)
{
    const store_value *source = &vc->original.value;
    const copier *c = vc->copier;
    const bool is_virtual = source->layout == TENLODE_LAYOUT_VIRTUAL;
    TRY(choose_type(vc, err));
    TRY(choose_fill(vc, err));
    if (is_virtual)
        TRY(form_keep_virtual(c, source, &vc->definition, &vc->memory, storage, err));
    const bool stays_virtual = vc->definition.value.layout == TENLODE_LAYOUT_VIRTUAL;
    if (!stays_virtual)
        TRY(copy_content(vc, err));
    if (!c->is_partial)
        TRY(content_define(vc, source->count || stays_virtual ? NULL : "", err));

    if (is_virtual && !stays_virtual)
        copier_note(c, TENLODE_OK, "it is virtual, and the copy holds its values%s",
                    *storage ? ", since it could not reach all the sources" : "");
    if (source->is_external)
        copier_note(c, TENLODE_OK, "its values lie in external files, and the copy holds them");
    if (vc->original.is_shared && !file_is_hdf5(c->target))
        copier_note(c, TENLODE_OK, "it has several hard links, and each gets a copy of its own");
    form_note_changes(c, source->type);
    return TENLODE_OK;
}

tenlode_status copy_tensor(value_copier *vc, uint8_t order, tenlode_error *err)
{
    store_definition *d = &vc->definition;
    memset(&d->fill, 0, sizeof *d - offsetof(store_definition, fill));
    d->codec = vc->copier->options.codec;
    d->must_be_new = vc->copier->options.scope & TENLODE_COPY_NEW;
    d->order = order;
    d->fill_time = file_is_hdf5(vc->copier->target) ? vc->original.fill_time : 0;
    tenlode_storage *storage = NULL;
    const tenlode_status status = copy_in_form(vc, &storage, err);
    tenlode_free(storage);
    vc->copier->is_partial &= status != TENLODE_OK;
    return status;
}

tenlode_status copy_tensor_references(value_copier *vc, tenlode_error *err)
{
    copier *c = vc->copier;
    tenlode_info copy;
    TRY(tenlode_describe(tenlode_root(c->target), text_of(&c->path), &copy, err));
    if (copy.layout == TENLODE_LAYOUT_VIRTUAL)
        return TENLODE_OK;
    TRY(choose_type(vc, err));
    c->is_partial = true;
    TRY(content_copy_elements(vc, err));
    c->is_partial = false;
    return TENLODE_OK;
}

/* ---- Attributes and types ---- */

tenlode_status copy_attr(value_copier *vc, const char *name, tenlode_error *err)
{
    TRY(choose_type(vc, err));
    const void *elements = NULL;
    TRY(content_read_attr(vc, &elements, err));
    bool is_written = true;
    TRY(references_settle(&vc->references, name, &vc->memory, &is_written, err));
    change set = {.kind = CHANGE_SET_ATTR,
                  .attr = name,
                  .value = &vc->definition.value,
                  .elements = elements};
    if (is_written)
        TRY(copier_change(vc->copier, &set, err));
    form_note_changes(vc->copier, vc->original.value.type);
    return TENLODE_OK;
}

tenlode_status copy_committed_type(value_copier *vc, tenlode_error *err)
{
    const tenlode_type *type = type_for_writing(vc->original.value.type, &vc->memory);
    if (!type)
        return error_memory(err);
    if (type_find_unknown(type))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "its type is not supported: %s",
                         type_name(type_find_unknown(type)));
    return copier_change(vc->copier, &(change){.kind = CHANGE_MAKE_TYPE, .type = type}, err);
}
