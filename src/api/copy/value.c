#include "api/copy/value.h"

#include "api/blocks/grain.h"
#include "api/blocks/regroup.h"
#include "api/copy/form.h"
#include "base/checked.h"
#include "base/column.h"
#include "base/slice.h"

/* A block whose strings and sequences are longer than this together is copied in smaller ones. */
#define BLOCK_HEAP_BYTES (16 << 20)

/* The most that a block grows to, so that it holds whole chunks of both the source and the copy. */
#define MOST_BLOCK_BYTES (64 << 20)

/* Within one file, stored chunks wait in memory. More of them are decoded and encoded again. */
#define MOST_HELD_CHUNK_BYTES (64 << 20)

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

static tenlode_status run_on_source(const value_copier *vc, value_action *action, void *context,
                                    bool reads, tenlode_error *err)
{
    const value_job job = {.action = action, .context = context, .reads = reads};
    return value_run(&vc->copier->source, NULL, &job, err);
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
    return run_on_source(vc, describe, vc, false, err);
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

/* ---- Elements ---- */

typedef struct block_read {
    value_copier *vc;
    const tenlode_range *slice;
    uint64_t count;
    uint64_t heap_room;
    const void *elements;
} block_read;

static tenlode_status read_block(value *v, void *context, tenlode_error *err)
{
    block_read *r = context;
    value_copier *vc = r->vc;
    vc->references.misses.size = 0;
    TRY(elements_begin_as(&vc->reader, v, vc->read_type, err));
    return elements_read(&vc->reader, r->slice, r->count, r->heap_room, &r->elements, err);
}

/* Defining only after the first read leaves nothing behind if the source is unreadable. */
static tenlode_status define(value_copier *vc, const void *elements, tenlode_error *err)
{
    change c = {.kind = CHANGE_DEFINE, .definition = &vc->definition, .elements = elements};
    TRY(copier_change(vc->copier, &c, err));
    vc->copier->is_partial = true;
    return TENLODE_OK;
}

static tenlode_status write_block(value_copier *vc, const tenlode_range *block, uint64_t count,
                                  const void *elements, tenlode_error *err)
{
    copier *c = vc->copier;
    const store_value *source = &vc->original.value;
    bool is_written = true;
    TRY(references_settle(&vc->references, NULL, &vc->memory, &is_written, err));
    const bool is_all = !c->is_partial && count == source->count;
    if (!c->is_partial)
        TRY(define(vc, is_all ? elements : NULL, err));
    change write = {.kind = CHANGE_WRITE,
                    .type = vc->definition.value.type,
                    .slice = block,
                    .elements = elements};
    if (!is_all)
        TRY(copier_change(c, &write, err));
    c->bytes += count * source->type->size;
    return copier_report_progress(c, err);
}

static tenlode_status copy_block(value_copier *vc, const tenlode_range *block, uint64_t count,
                                 tenlode_error *err)
{
    block_read r = {vc, block, count, count > 1 ? BLOCK_HEAP_BYTES : UINT64_MAX, NULL};
    TRY(run_on_source(vc, read_block, &r, true, err));
    if (r.elements)
        return write_block(vc, block, count, r.elements, err);
    blocks smaller;
    tenlode_range part[TENLODE_MAX_RANK];
    blocks_in_order(&smaller, vc->original.value.rank, block, NULL, ceil_div(count, 8));
    while ((count = blocks_next(&smaller, part)))
        TRY(copy_block(vc, part, count, err));
    return TENLODE_OK;
}

static tenlode_status read_piece(void *vc, const tenlode_range *box, uint64_t count,
                                 const void **elements, tenlode_error *err)
{
    block_read r = {vc, box, count, UINT64_MAX, NULL};
    TRY(run_on_source(vc, read_block, &r, true, err));
    *elements = r.elements;
    return TENLODE_OK;
}

static tenlode_status copy_blocks(value_copier *vc, regrouper *order, tenlode_error *err)
{
    tenlode_range block[TENLODE_MAX_RANK];
    for (uint64_t count; (count = regroup_next(order, block));) {
        const void *elements;
        if (!order->uses_spool) {
            TRY(copy_block(vc, block, count, err));
            continue;
        }
        TRY(regroup_read(order, block, element_form_of(vc->read_type), read_piece, vc, &elements,
                         err));
        TRY(write_block(vc, block, count, elements, err));
    }
    return TENLODE_OK;
}

typedef struct box_read {
    value_copier *vc;
    uint64_t count;
    uint64_t per_block;
    grain grain; /* if it is more than one block */
} box_read;

/* Only HDF5 can leave parts unwritten. */
static tenlode_status read_boxes(value *v, void *context, tenlode_error *err)
{
    box_read *r = context;
    buffer *boxes = &r->vc->boxes;
    const store_value *source = v->stored;
    TRY(elements_begin_as(&r->vc->reader, v, r->vc->read_type, err));
    r->per_block = elements_per_block(&r->vc->reader);
    if (source->count > r->per_block)
        TRY(value_grain(v, &r->grain, err));
    boxes->size = 0;
    if (file_is_hdf5(r->vc->copier->target)) {
        TRY(value_stored_boxes(v, boxes, &r->count, err));
        uint64_t stored = 0;
        for (uint64_t i = 0; i < r->count; i++)
            stored += slice_count(source->rank, (tenlode_range *)boxes->bytes + i * source->rank);
        if (stored < source->count)
            return TENLODE_OK;
    }
    tenlode_range *all = buffer_reuse(boxes, source->rank * sizeof *all);
    if (!all)
        return error_memory(err);
    slice_of_all(source->rank, source->shape, all);
    r->count = 1;
    return TENLODE_OK;
}

static tenlode_status copy_elements(value_copier *vc, tenlode_error *err)
{
    const store_value *source = &vc->original.value;
    const store_value *copy = &vc->definition.value;
    box_read r;
    r.vc = vc;
    r.count = 0;
    if (source->count)
        TRY(run_on_source(vc, read_boxes, &r, true, err));
    const bool is_chunked =
        copy->layout == TENLODE_LAYOUT_CHUNKED && file_is_hdf5(vc->copier->target);
    regrouper order;
    memset(&order, 0, offsetof(regrouper, bands));
    tenlode_status status = TENLODE_OK;
    for (uint64_t i = 0; status == TENLODE_OK && i < r.count; i++) {
        /* A reference is settled with the block that it is read in, so it cannot wait. */
        const bool follows_source = source->count > r.per_block && !vc->original.has_references;
        regroup_plan(&order, &(block_demands){
                                 .rank = source->rank,
                                 .slice = (const tenlode_range *)vc->boxes.bytes + i * source->rank,
                                 .source = follows_source ? r.grain.extent : NULL,
                                 .taker = is_chunked ? copy->chunk : NULL,
                                 .is_taker_strict = true,
                                 .is_row_major = !is_chunked,
                                 .usual = r.per_block,
                                 .most = MOST_BLOCK_BYTES / type_usual_bytes(vc->read_type),
                                 .least = r.per_block,
                                 .part = r.per_block,
                             });
        status = copy_blocks(vc, &order, err);
    }
    regroup_free(&order);
    return status;
}

/* ---- Stored chunks ---- */

static tenlode_status put_chunk(void *context, const store_chunk *chunk, tenlode_error *err)
{
    value_copier *vc = context;
    copier *c = vc->copier;
    const store_value *source = &vc->original.value;
    if (!c->is_partial)
        TRY(define(vc, NULL, err));
    TRY(copier_change(c, &(change){.kind = CHANGE_WRITE_CHUNK, .chunk = chunk}, err));
    uint64_t bytes = source->type->size;
    for (uint32_t axis = 0; axis < source->rank; axis++)
        bytes *= min_u64(source->chunk[axis], source->shape[axis] - chunk->offset[axis]);
    c->bytes += bytes;
    return copier_report_progress(c, err);
}

static tenlode_status hold_chunk(void *context, const store_chunk *chunk, tenlode_error *err)
{
    value_copier *vc = context;
    if (vc->chunks.size + chunk->size > MOST_HELD_CHUNK_BYTES)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "its chunks do not fit in memory");
    store_chunk held = *chunk;
    held.offset =
        arena_copy(&vc->memory, chunk->offset, vc->original.value.rank * sizeof(uint64_t));
    return held.offset && buffer_append(&vc->chunks, &held, sizeof held) &&
                   buffer_append(&vc->chunks, chunk->bytes, (size_t)chunk->size)
               ? TENLODE_OK
               : error_memory(err);
}

static tenlode_status visit_chunks(value *v, void *context, tenlode_error *err)
{
    value_copier *vc = context;
    const bool is_one_file = v->place->file == vc->copier->target;
    return v->store->ops->chunks(v->store, is_one_file ? hold_chunk : put_chunk, vc, err);
}

static tenlode_status copy_chunks(value_copier *vc, tenlode_error *err)
{
    vc->chunks.size = 0;
    TRY(run_on_source(vc, visit_chunks, vc, true, err));
    for (size_t at = 0; at < vc->chunks.size;) {
        store_chunk chunk;
        memcpy(&chunk, vc->chunks.bytes + at, sizeof chunk);
        chunk.bytes = vc->chunks.bytes + at + sizeof chunk;
        at += sizeof chunk + (size_t)chunk.size;
        TRY(put_chunk(vc, &chunk, err));
    }
    return TENLODE_OK;
}

/* ---- Tensors ---- */

static tenlode_status read_fill(value *v, void *context, tenlode_error *err)
{
    value_copier *vc = context;
    const size_t size = vc->read_type->size;
    const void *fill = NULL;
    vc->references.misses.size = 0;
    TRY(elements_begin_as(&vc->fill_reader, v, vc->read_type, err));
    TRY(elements_fill(&vc->fill_reader, &fill, err));
    if (!fill && !vc->original.has_fill)
        return TENLODE_OK;
    vc->definition.fill =
        fill ? arena_copy(&vc->memory, fill, size) : arena_alloc(&vc->memory, size);
    return vc->definition.fill ? TENLODE_OK : error_memory(err);
}

static tenlode_status choose_fill(value_copier *vc, tenlode_error *err)
{
    const copier *c = vc->copier;
    if (!file_is_hdf5(c->target) || (file_is_hdf5(c->source.file) && !vc->original.has_fill))
        return TENLODE_OK;
    if (vc->original.has_references)
        TRY(copier_index_all(vc->copier, err));
    TRY(run_on_source(vc, read_fill, vc, false, err));
    bool is_written = true;
    return references_settle(&vc->references, NULL, &vc->memory, &is_written, err);
}

static tenlode_status copy_content(value_copier *vc, tenlode_error *err)
{
    const original *o = &vc->original;
    copier *c = vc->copier;
    const bool is_parallel = c->target->request.options.flags & TENLODE_OPEN_MPI;
    bool keeps_chunks = false;
    TRY(form_choose_storage(c, &o->value, o->has_stored_chunks && !is_parallel, &vc->definition,
                            &vc->memory, &keeps_chunks, err));
    if (keeps_chunks) {
        const tenlode_status status = copy_chunks(vc, err);
        if (status != TENLODE_ERR_UNSUPPORTED || c->is_partial)
            return status;
        TRY(form_choose_storage(c, &o->value, false, &vc->definition, &vc->memory, &keeps_chunks,
                                err));
    }
    return o->has_references ? TENLODE_OK : copy_elements(vc, err);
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
        TRY(define(vc, source->count || stays_virtual ? NULL : "", err));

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
    d->fill_time = vc->original.fill_time;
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
    TRY(copy_elements(vc, err));
    c->is_partial = false;
    return TENLODE_OK;
}

/* ---- Attributes and types ---- */

tenlode_status copy_attr(value_copier *vc, const char *name, tenlode_error *err)
{
    TRY(choose_type(vc, err));
    block_read r = {vc, NULL, vc->original.value.count, TENLODE_MAX_TEXTS, NULL};
    TRY(run_on_source(vc, read_block, &r, true, err));
    if (!r.elements)
        return error_set(err, TENLODE_ERR_LIMIT, "has more than %" PRIu64 " bytes of strings",
                         TENLODE_MAX_TEXTS);
    bool is_written = true;
    TRY(references_settle(&vc->references, name, &vc->memory, &is_written, err));
    change set = {.kind = CHANGE_SET_ATTR,
                  .attr = name,
                  .value = &vc->definition.value,
                  .elements = r.elements};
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
