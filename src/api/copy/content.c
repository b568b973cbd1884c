#include "api/copy/content.h"

#include "api/blocks/grain.h"
#include "api/blocks/regroup.h"
#include "api/copy/form.h"
#include "api/copy/gaps.h"
#include "api/value_run.h"
#include "base/checked.h"
#include "base/column.h"
#include "base/slice.h"

/* A block whose strings and sequences are longer than this together is copied in smaller ones. */
#define BLOCK_HEAP_BYTES (16 << 20)

/* The most that a block grows to, so that it holds whole chunks of both the source and the copy. */
#define MOST_BLOCK_BYTES (64 << 20)

/* Within one file, stored chunks wait in memory. More of them are decoded and encoded again. */
#define MOST_HELD_CHUNK_BYTES (64 << 20)

/* ADIOS2 goes through all blocks for each read, so from here on neighbours are read together. */
#define MANY_BOXES 256

static tenlode_status run_on_source(const value_copier *vc, value_action *action, void *context,
                                    bool reads, tenlode_error *err)
{
    const value_job job = {.action = action, .context = context, .reads = reads};
    return value_run(&vc->copier->source, NULL, &job, err);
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
tenlode_status content_define(value_copier *vc, const void *elements, tenlode_error *err)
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
        TRY(content_define(vc, is_all ? elements : NULL, err));
    if (!is_all) {
        /* The axes of an array type may have become the copy's own. */
        const store_value *copy = &vc->definition.value;
        tenlode_range slice[TENLODE_MAX_RANK];
        slice_of_all(copy->rank, copy->shape, slice);
        memcpy(slice, block, source->rank * sizeof *block);
        change write = {
            .kind = CHANGE_WRITE, .type = copy->type, .slice = slice, .elements = elements};
        TRY(copier_change(c, &write, err));
    }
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

tenlode_status content_read_fill(value_copier *vc, tenlode_error *err)
{
    return run_on_source(vc, read_fill, vc, false, err);
}

typedef struct box_read {
    value_copier *vc;
    stored_parts parts;
    uint64_t per_block;
    grain grain; /* if it is more than one block */
} box_read;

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
    TRY(value_stored_boxes(v, boxes, &r->parts.box_count, err));
    r->parts.boxes = (tenlode_range *)boxes->bytes;
    r->parts.elements = 0;
    for (uint64_t i = 0; i < r->parts.box_count; i++)
        r->parts.elements += slice_count(source->rank, r->parts.boxes + i * source->rank);
    return TENLODE_OK;
}

/* Makes the copy one that leaves the source's gaps open, if the target can. */
static tenlode_status prepare_gaps(value_copier *vc, stored_parts *parts, bool *stay,
                                   tenlode_error *err)
{
    const copier *c = vc->copier;
    const store_value *source = &vc->original.value;
    store_definition *copy = &vc->definition;
    const uint64_t missing = source->count - parts->elements;
    const bool is_from_hdf5 = file_is_hdf5(c->source.file);
    *stay = true;
    if (is_from_hdf5 && file_is_hdf5(c->target))
        return TENLODE_OK;
    if (is_from_hdf5 || parts->box_count > MANY_BOXES)
        gaps_merge_boxes(parts, source->rank);
    *stay = gaps_can_stay(c, source, parts, copy);
    if (file_is_hdf5(c->target)) {
        uint64_t chunk[TENLODE_MAX_RANK];
        bool keeps_chunks = false;
        gaps_choose_chunk(source, parts, chunk);
        if (c->options.scope & TENLODE_COPY_NAN_GAPS)
            TRY(gaps_fill_with_nan(copy, &vc->memory, err));
        TRY(form_choose_storage(c, source, false, chunk, copy, &vc->memory, &keeps_chunks, err));
    } else {
        TRY(content_read_fill(vc, err));
    }
    gaps_note(c, missing, source->count, *stay, copy);
    if (!*stay)
        copy->fill = NULL;
    else if (!file_is_hdf5(c->target))
        copy->fill_time = TENLODE_FILL_NEVER;
    return TENLODE_OK;
}

/* Finds the boxes to copy: those with storage, or one for all. */
static tenlode_status choose_boxes(value_copier *vc, box_read *r, tenlode_error *err)
{
    const store_value *source = &vc->original.value;
    bool has_gaps = false;
    TRY(run_on_source(vc, read_boxes, r, true, err));
    if (r->parts.elements < source->count)
        TRY(prepare_gaps(vc, &r->parts, &has_gaps, err));
    if (has_gaps)
        return TENLODE_OK;
    if (!(r->parts.boxes = buffer_reuse(&vc->boxes, source->rank * sizeof(tenlode_range))))
        return error_memory(err);
    slice_of_all(source->rank, source->shape, r->parts.boxes);
    r->parts.box_count = 1;
    return TENLODE_OK;
}

tenlode_status content_copy_elements(value_copier *vc, tenlode_error *err)
{
    const store_value *source = &vc->original.value;
    const store_value *copy = &vc->definition.value;
    box_read r;
    r.vc = vc;
    r.parts.box_count = 0;
    if (source->count)
        TRY(choose_boxes(vc, &r, err));
    const bool is_chunked =
        copy->layout == TENLODE_LAYOUT_CHUNKED && file_is_hdf5(vc->copier->target);
    regrouper order;
    memset(&order, 0, offsetof(regrouper, bands));
    tenlode_status status = TENLODE_OK;
    for (uint64_t i = 0; status == TENLODE_OK && i < r.parts.box_count; i++) {
        /* A reference is settled with the block that it is read in, so it cannot wait. */
        const bool follows_source = source->count > r.per_block && !vc->original.has_references;
        regroup_plan(&order, &(block_demands){
                                 .rank = source->rank,
                                 .slice = r.parts.boxes + i * source->rank,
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
        TRY(content_define(vc, NULL, err));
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

tenlode_status content_copy_chunks(value_copier *vc, tenlode_error *err)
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

/* ---- Attributes ---- */

tenlode_status content_read_attr(value_copier *vc, const void **elements, tenlode_error *err)
{
    block_read r = {vc, NULL, vc->original.value.count, TENLODE_MAX_TEXTS, NULL};
    TRY(run_on_source(vc, read_block, &r, true, err));
    if (!(*elements = r.elements))
        return error_set(err, TENLODE_ERR_LIMIT, "has more than %" PRIu64 " bytes of strings",
                         TENLODE_MAX_TEXTS);
    return TENLODE_OK;
}
