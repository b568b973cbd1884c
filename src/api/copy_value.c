#include "api/copy_value.h"

#include "api/storage.h"
#include "base/blocks.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/slice.h"

/* A block whose strings are longer than this together is copied in smaller ones. */
#define BLOCK_TEXT_BYTES (16 << 20)

tenlode_status copy_change(copier *c, change *what, tenlode_error *err)
{
    what->path = (const char *)c->path.bytes;
    const tenlode_status status = file_change(c->target, what, err);
    if (status != TENLODE_OK) {
        const tenlode_node root = tenlode_root(c->target);
        node_place_error(node_of(&root), what->path, what->attr, err);
    }
    return status;
}

tenlode_status copy_report_progress(const copier *c, tenlode_error *err)
{
    if (c->options.progress && c->options.progress(c->options.context, c->objects, c->bytes))
        return error_set(err, TENLODE_ERR_CANCELLED, "the copy was cancelled");
    return TENLODE_OK;
}

static bool targets_hdf5(const copier *c)
{
    return c->target->request.options.format == TENLODE_FORMAT_HDF5;
}

/* Only HDF5 has array types. For the others their axes become the tensor's own. */
static void describe_copy(const copier *c, const value *v, tenlode_type *type, store_value *copy)
{
    *type = *c->reader.type;
    *copy = (store_value){.type = type,
                          .rank = v->stored->rank,
                          .is_null = v->stored->is_null,
                          .count = v->stored->count};
    if (type->flavor == TENLODE_FLAVOR_NATIVE_COMPLEX)
        type->flavor = TENLODE_FLAVOR_PLAIN;
    if (type->rank && !targets_hdf5(c) && !copy->is_null) {
        type->flavor = type->flavor == TENLODE_FLAVOR_OPAQUE ? TENLODE_FLAVOR_PLAIN : type->flavor;
        type->rank = 0;
        type->items = 1;
        type->size = type->item_size;
        copy->rank = v->rank;
        copy->count = v->count;
    }
    memcpy(copy->shape, v->shape, copy->rank * sizeof *v->shape);
}

static tenlode_status settle_storage(const copier *c, const store_value *source,
                                     store_definition *copy, arena *memory, tenlode_error *err)
{
    tenlode_write_options wish = {.flags = c->options.flags, .deflate = c->options.deflate};
    const uint32_t flags = filters_flags(source->filters, source->filter_count);
    if (!wish.deflate && targets_hdf5(c)) {
        if (flags & TENLODE_FILTER_DEFLATE)
            wish.deflate =
                (uint32_t)max_u64(filters_deflate_level(source->filters, source->filter_count), 1);
        wish.flags |=
            flags & TENLODE_FILTER_SHUFFLE ? TENLODE_WRITE_SHUFFLE : TENLODE_WRITE_NO_SHUFFLE;
    }
    if (targets_hdf5(c)) {
        if (flags & TENLODE_FILTER_FLETCHER32)
            wish.flags |= TENLODE_WRITE_FLETCHER32;
        if (source->layout == TENLODE_LAYOUT_CHUNKED) {
            wish.chunk = source->chunk;
            if (value_takes_rows(source))
                wish.flags |= TENLODE_WRITE_GROWABLE;
        }
    }
    return storage_settle(copy, &wish, memory, err);
}

static tenlode_status copy_blocks(copier *c, const store_value *source, change *define, blocks *b,
                                  tenlode_error *err)
{
    const store_value *copy = &define->definition->value;
    tenlode_range block[TENLODE_MAX_RANK];
    slice_of_all(copy->rank, copy->shape, block);
    for (uint64_t count; (count = blocks_next(b, block));) {
        change write = {.kind = CHANGE_WRITE, .type = copy->type, .slice = block};
        TRY(elements_read(&c->reader, block, count, count > 1 ? BLOCK_TEXT_BYTES : UINT64_MAX,
                          &write.elements, err));
        if (!write.elements) {
            blocks smaller;
            blocks_in_order(&smaller, source->rank, block, NULL, ceil_div(count, 8));
            TRY(copy_blocks(c, source, define, &smaller, err));
            continue;
        }
        /* Defining only after the first read leaves nothing behind if the source is unreadable. */
        if (!c->is_partial) {
            define->elements = count == source->count ? write.elements : NULL;
            TRY(copy_change(c, define, err));
            c->is_partial = true;
        }
        if (!define->elements)
            TRY(copy_change(c, &write, err));
        c->bytes += count * source->type->size;
        TRY(copy_report_progress(c, err));
    }
    return TENLODE_OK;
}

static tenlode_status copy_box(copier *c, const value *v, change *define, const tenlode_range *box,
                               tenlode_error *err)
{
    const store_value *source = v->stored;
    const store_value *copy = &define->definition->value;
    const uint64_t limit = elements_per_block(&c->reader);
    blocks b;
    if (copy->layout == TENLODE_LAYOUT_CHUNKED && targets_hdf5(c))
        blocks_by_chunk(&b, source->rank, box, copy->chunk, limit);
    else
        blocks_in_order(&b, source->rank, box,
                        source->layout == TENLODE_LAYOUT_CHUNKED ? source->chunk : NULL, limit);
    return copy_blocks(c, source, define, &b, err);
}

/* Only HDF5 can leave parts unwritten. */
static tenlode_status choose_boxes(copier *c, value *v, uint64_t *count, tenlode_error *err)
{
    const store_value *source = v->stored;
    c->boxes.size = 0;
    if (source->count == 0)
        return TENLODE_OK;
    if (targets_hdf5(c)) {
        TRY(value_stored_boxes(v, &c->boxes, count, err));
        uint64_t stored = 0;
        for (uint64_t i = 0; i < *count; i++)
            stored += slice_count(source->rank, (tenlode_range *)c->boxes.bytes + i * source->rank);
        if (stored < source->count)
            return TENLODE_OK;
    }
    tenlode_range *all = buffer_reuse(&c->boxes, source->rank * sizeof *all);
    if (!all)
        return error_memory(err);
    slice_of_all(source->rank, source->shape, all);
    *count = 1;
    return TENLODE_OK;
}

static tenlode_status copy_tensor(copier *c, value *v, element_reader *fill_reader,
                                  tenlode_error *err)
{
    tenlode_type type;
    store_definition definition = {.codec = c->options.codec};
    describe_copy(c, v, &type, &definition.value);
    TRY(settle_storage(c, v->stored, &definition, &c->shared_paths, err));
    uint64_t box_count = 0;
    TRY(choose_boxes(c, v, &box_count, err));
    if (targets_hdf5(c)) {
        TRY(elements_begin(fill_reader, v, err));
        TRY(elements_fill(fill_reader, &definition.fill, err));
        /* What the store lent would lapse at the first read. */
        if (definition.fill &&
            !(definition.fill = arena_copy(&fill_reader->types, definition.fill, type.size)))
            return error_memory(err);
    }

    change define = {.kind = CHANGE_DEFINE, .definition = &definition};
    for (uint64_t i = 0; i < box_count; i++)
        TRY(copy_box(c, v, &define, (tenlode_range *)c->boxes.bytes + i * v->stored->rank, err));
    if (c->is_partial)
        return TENLODE_OK;
    define.elements = v->stored->count ? NULL : "";
    return copy_change(c, &define, err);
}

static tenlode_status copy_attr(copier *c, const value *v, tenlode_error *err)
{
    tenlode_type type;
    store_value copy;
    describe_copy(c, v, &type, &copy);
    change set = {.kind = CHANGE_SET_ATTR, .attr = v->place->attr, .value = &copy};
    TRY(elements_read(&c->reader, NULL, v->stored->count, TENLODE_MAX_TEXTS, &set.elements, err));
    if (!set.elements)
        return error_set(err, TENLODE_ERR_LIMIT, "has more than %" PRIu64 " bytes of strings",
                         TENLODE_MAX_TEXTS);
    return copy_change(c, &set, err);
}

/* Where the target has links, a second link to an object stays one. */
static tenlode_status link_to_earlier(copier *c, const value *v, map_entry **known, bool *is_done,
                                      tenlode_error *err)
{
    const uint64_t id = v->place->ref.id;
    if (!v->object->is_shared || !id || !(c->target->store->capabilities & TENLODE_HAS_LINKS))
        return TENLODE_OK;
    if (!(*known = map_insert(&c->shared, &id, sizeof id)))
        return error_memory(err);
    const char *earlier = (*known)->value.pointer;
    if (!earlier)
        return TENLODE_OK;
    const store_link link = {.kind = TENLODE_LINK_HARD, .target = {earlier, strlen(earlier)}};
    const tenlode_status status =
        copy_change(c, &(change){.kind = CHANGE_MAKE_LINK, .link = &link}, err);
    *is_done = status == TENLODE_OK;
    return status == TENLODE_ERR_UNSUPPORTED ? TENLODE_OK : status;
}

static tenlode_status copy_object(copier *c, value *v, tenlode_error *err)
{
    map_entry *known = NULL;
    bool is_done = false;
    TRY(link_to_earlier(c, v, &known, &is_done, err));
    if (is_done)
        return TENLODE_OK;
    if (v->object->kind == TENLODE_KIND_TYPE) {
        TRY(copy_change(c, &(change){.kind = CHANGE_MAKE_TYPE, .type = c->reader.type}, err));
    } else {
        element_reader fill_reader = {0};
        const tenlode_status status = copy_tensor(c, v, &fill_reader, err);
        elements_free(&fill_reader);
        TRY(status);
    }
    if (known && !(known->value.pointer =
                       arena_text(&c->shared_paths, (const char *)c->path.bytes, c->path.size)))
        return error_memory(err);
    return TENLODE_OK;
}

tenlode_status copy_value(value *v, void *context, tenlode_error *err)
{
    copier *c = context;
    const tenlode_type *other = type_find_other(v->stored->type);
    if (other) {
        v->wants_hand_over = other->is_odd;
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "its type is not supported: %s",
                         other->note ? other->note : "unknown");
    }
    TRY(elements_begin(&c->reader, v, err));
    const tenlode_status status = v->place->attr ? copy_attr(c, v, err) : copy_object(c, v, err);
    c->is_partial &= status != TENLODE_OK;
    v->wants_hand_over &= !c->is_partial;
    return status;
}
