/* Going over what is stored of a value, and no more. */
#include "api/references.h"
#include "api/value_run.h"
#include "base/blocks.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/slice.h"

#define BLOCK_BYTES (1 << 20)

typedef struct verifier {
    store *store;
    tenlode_file *file;
    buffer boxes;
    buffer block;
    uint64_t nesting_left;
    map targets; /* of references, each once: its id, then its attribute, file and path */
    buffer key;
    buffer entries; /* those of `targets`, in the order in which they were met */
    tenlode_error *err;
} verifier;

static bool add_name(buffer *key, const char *name)
{
    return buffer_append(key, name ? name : "", name ? strlen(name) + 1 : 1);
}

static const char *take_name(const char **next)
{
    const char *name = *next;
    *next += strlen(name) + 1;
    return name[0] ? name : NULL;
}

static tenlode_status note_target(verifier *f, const store_reference *reference)
{
    f->key.size = 0;
    const bool has_key = buffer_append(&f->key, &reference->id, sizeof reference->id) &&
                         add_name(&f->key, reference->attr) && add_name(&f->key, reference->file) &&
                         add_name(&f->key, reference->path);
    map_entry *entry = has_key ? map_insert(&f->targets, f->key.bytes, f->key.size) : NULL;
    if (!entry ||
        (!entry->value.number++ && !buffer_append(&f->entries, (void *)&entry, sizeof(void *))))
        return error_memory(f->err);
    return TENLODE_OK;
}

static tenlode_status find_targets(const verifier *f, tenlode_error *err)
{
    for (size_t i = 0; i < f->entries.size / sizeof(void *); i++) {
        const map_entry *entry = ((const map_entry *const *)f->entries.bytes)[i];
        const char *next = entry->key + sizeof(uint64_t);
        store_reference reference = {0};
        tenlode_node found;
        memcpy(&reference.id, entry->key, sizeof reference.id);
        reference.attr = take_name(&next);
        reference.file = take_name(&next);
        reference.path = take_name(&next);
        const tenlode_status status = reference_to_node(f->file, &reference, &found, err);
        TRY(status == TENLODE_ERR_NOT_FOUND &&!reference.file ? err->status = TENLODE_ERR_CORRUPT
                                                              : status);
    }
    return TENLODE_OK;
}

static handle_visitor follow;

static tenlode_status follow_sequence(verifier *f, const tenlode_type *base, const uint8_t *handle)
{
    tenlode_sequence items;

    TRY(f->store->ops->sequence(f->store, handle, base->size, &items, f->err));
    if (items.count == 0 || !type_has_handles(base))
        return TENLODE_OK;
    TRY(nesting_spend(&f->nesting_left, items.count * base->size, f->err));
    buffer kept = {0};
    const tenlode_status status =
        buffer_append(&kept, items.items, (size_t)items.count * base->size)
            ? type_visit_handles(base, kept.bytes, items.count, follow, f)
            : error_memory(f->err);
    buffer_free(&kept);
    return status;
}

static tenlode_status follow(void *context, const tenlode_type *type, uint8_t *item)
{
    verifier *f = context;
    tenlode_text text;
    store_reference reference = {0};

    switch (type->type_class) {
    case TENLODE_CLASS_STRING:
        return f->store->ops->text(f->store, item, &text, f->err);
    case TENLODE_CLASS_SEQUENCE:
        return follow_sequence(f, type->base, item);
    default:
        TRY(f->store->ops->reference(f->store, item, type, &reference, f->err));
        return reference.id || reference.path ? note_target(f, &reference) : TENLODE_OK;
    }
}

static tenlode_status verify_block(verifier *f, value *v, const tenlode_range *block,
                                   uint64_t count)
{
    const uint32_t size = v->stored->type->size;
    const uint64_t nesting_room = value_nesting_room(v);
    store_sink sink = {.element_size = size, .direct = buffer_reuse(&f->block, count * size)};

    if (!sink.direct)
        return error_memory(f->err);
    TRY(value_read_stored(v, count == v->stored->count ? NULL : block, &sink, f->err));
    for (uint64_t i = 0; i < count; i++) {
        f->nesting_left = nesting_room;
        TRY(type_visit_handles(v->stored->type, sink.direct + i * size, 1, follow, f));
    }
    return TENLODE_OK;
}

static tenlode_status verify(value *v, void *context, tenlode_error *err)
{
    const store_value *stored = v->stored;
    verifier *f = context;

    TRY(value_check_known(v, err));
    if (stored->count == 0)
        return TENLODE_OK;
    if (!type_has_handles(stored->type))
        return value_read_stored(v, NULL, &(store_sink){.element_size = stored->type->size}, err);

    const uint64_t *chunk = stored->layout == TENLODE_LAYOUT_CHUNKED ? stored->chunk : NULL;
    uint64_t box_count = 0;
    f->store = v->store;
    f->file = v->place->file;
    f->err = err;
    f->boxes.size = 0;
    TRY(value_stored_boxes(v, &f->boxes, &box_count, err));
    for (uint64_t i = 0; i < box_count; i++) {
        blocks b;
        blocks_by_chunk(&b, stored->rank, (const tenlode_range *)f->boxes.bytes + i * stored->rank,
                        chunk, max_u64(BLOCK_BYTES / stored->type->size, 1));
        tenlode_range block[TENLODE_MAX_RANK];
        for (uint64_t count; (count = blocks_next(&b, block));)
            TRY(verify_block(f, v, block, count));
    }
    return TENLODE_OK;
}

tenlode_status tenlode_verify(tenlode_node at, const char *path, tenlode_error *err)
{
    verifier f = {0};
    tenlode_status status =
        value_run(&at, path, &(value_job){.action = verify, .context = &f, .reads = true}, err);
    if (!f.store)
        return status;
    if (status == TENLODE_OK) {
        tenlode_error own;
        status = find_targets(&f, &own);
        if (status != TENLODE_OK)
            node_place_error(node_of(&at), path, NULL, &own);
        (void)error_deliver(err, status, &own);
    }
    buffer_free(&f.boxes);
    buffer_free(&f.block);
    buffer_free(&f.key);
    buffer_free(&f.entries);
    map_free(&f.targets);
    return status;
}

typedef struct boxes_request {
    buffer stored;
    buffer boxes;
    uint64_t count;
} boxes_request;

static tenlode_status list_boxes(value *v, void *context, tenlode_error *err)
{
    boxes_request *r = context;
    TRY(value_check_known(v, err));
    r->stored.size = 0;
    TRY(value_stored_boxes(v, &r->stored, &r->count, err));
    tenlode_range *box = buffer_reuse(&r->boxes, r->count * v->rank * sizeof *box);
    if (!box)
        return error_memory(err);
    const size_t stored_size = v->stored->rank * sizeof *box;
    for (size_t i = 0; i < r->count; i++, box += v->rank) {
        slice_of_all(v->rank, v->shape, box);
        memcpy(box, r->stored.bytes + i * stored_size, stored_size);
    }
    return TENLODE_OK;
}

tenlode_status tenlode_stored_boxes(tenlode_node at, const char *path, tenlode_range **boxes,
                                    uint64_t *count, tenlode_error *err)
{
    if (!boxes || !count)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_stored_boxes: an argument is NULL");
    boxes_request r = {0};
    const tenlode_status status =
        value_run(&at, path, &(value_job){.action = list_boxes, .context = &r}, err);
    buffer_free(&r.stored);
    if (status != TENLODE_OK)
        buffer_free(&r.boxes);
    *boxes = (tenlode_range *)r.boxes.bytes;
    *count = status == TENLODE_OK ? r.count : 0;
    return status;
}
