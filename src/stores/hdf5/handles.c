#include "stores/hdf5/handles.h"

#include "stores/hdf5/format/reference.h"

/* Past this many, released objects are taken out before the commit. */
#define MOST_RELEASED (1 << 16)

tenlode_status hdf5_text(store *s, const void *handle, tenlode_text *text, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    tenlode_sequence bytes;

    TRY(global_heap_items(&h->source, &h->strings, handle, 1, "a string", &bytes, err));
    *text = (tenlode_text){bytes.items, strnlen(bytes.items, (size_t)bytes.count)};
    return TENLODE_OK;
}

tenlode_status hdf5_sequence(store *s, const void *handle, uint32_t item_size,
                             tenlode_sequence *items, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    return global_heap_items(&h->source, &h->strings, handle, item_size, "a sequence", items, err);
}

tenlode_status hdf5_reference(store *s, const void *handle, const tenlode_type *type,
                              store_reference *reference, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    return reference_decode(&h->source, &h->strings, handle, type, reference, err);
}

static tenlode_status store_items(hdf5_store *h, const void *items, uint64_t count,
                                  uint32_t item_size, uint8_t *handle, tenlode_error *err)
{
    heap_id id;

    TRY(global_heap_add(&h->source, &h->heap, &h->strings, items, (size_t)(count * item_size), &id,
                        err));
    store_le(handle, count, 4);
    store_heap_id(handle + 4, id, &h->source.file);
    return TENLODE_OK;
}

static tenlode_status store_elements(hdf5_store *h, const tenlode_type *given, const uint8_t *src,
                                     const tenlode_type *stored, uint8_t *dst, uint64_t count,
                                     tenlode_error *err);

static tenlode_status store_sequence(hdf5_store *h, const tenlode_type *given, const uint8_t *src,
                                     const tenlode_type *stored, uint8_t *handle,
                                     tenlode_error *err)
{
    tenlode_sequence sequence;

    memcpy(&sequence, src, sizeof sequence);
    if (sequence.count == 0)
        return TENLODE_OK;
    if (!type_has_handles(stored))
        return store_items(h, sequence.items, sequence.count, stored->size, handle, err);

    buffer items = {0};
    if (!buffer_reuse(&items, sequence.count * stored->size))
        return error_memory(err);
    memset(items.bytes, 0, items.size);
    tenlode_status status =
        store_elements(h, given, sequence.items, stored, items.bytes, sequence.count, err);
    if (status == TENLODE_OK)
        status = store_items(h, items.bytes, sequence.count, stored->size, handle, err);
    buffer_free(&items);
    return status;
}

static tenlode_status store_target(hdf5_store *h, const uint8_t *src, const tenlode_type *stored,
                                   uint8_t *handle, tenlode_error *err)
{
    const store_reference *given = NULL;

    memcpy((void *)&given, src, sizeof(void *));
    if (!given || (given->file ? !given->id : !given->path))
        return TENLODE_OK;
    store_reference reference = *given;
    if (!given->file)
        TRY(h->address_of(h, given->path, &reference.id, err));
    return reference_encode(&h->source, &h->heap, &h->strings, &reference, stored, handle, err);
}

static tenlode_status store_item(hdf5_store *h, const tenlode_type *given, const uint8_t *src,
                                 const tenlode_type *stored, uint8_t *dst, tenlode_error *err)
{
    tenlode_text text;

    switch (stored->type_class) {
    case TENLODE_CLASS_STRING:
        memcpy(&text, src, sizeof text);
        return store_items(h, text.bytes, text.size, 1, dst, err);
    case TENLODE_CLASS_SEQUENCE:
        return store_sequence(h, given->base, src, stored->base, dst, err);
    case TENLODE_CLASS_REFERENCE:
        return store_target(h, src, stored, dst, err);
    default:
        for (uint32_t i = 0; i < stored->field_count; i++) {
            const tenlode_field *from = &given->fields[i], *to = &stored->fields[i];
            TRY(store_elements(h, from->type, src + from->offset, to->type, dst + to->offset, 1,
                               err));
        }
        return TENLODE_OK;
    }
}

/* `dst` holds zeros. */
static tenlode_status store_elements(hdf5_store *h, const tenlode_type *given, const uint8_t *src,
                                     const tenlode_type *stored, uint8_t *dst, uint64_t count,
                                     tenlode_error *err)
{
    if (!type_has_handles(stored)) {
        memcpy(dst, src, (size_t)count * stored->size);
        return TENLODE_OK;
    }
    count *= stored->items;
    given = type_item(given);
    stored = type_item(stored);
    for (uint64_t i = 0; i < count; i++)
        TRY(store_item(h, given, src + i * given->size, stored, dst + i * stored->size, err));
    return TENLODE_OK;
}

tenlode_status handles_store(hdf5_store *h, const tenlode_type *given, const void *elements,
                             const tenlode_type *stored, void *out, uint64_t count,
                             tenlode_error *err)
{
    if (count == 0)
        return TENLODE_OK;
    memset(out, 0, (size_t)count * stored->size);
    TRY(store_elements(h, given, elements, stored, out, count, err));
    return global_heap_settle(&h->source, &h->heap, &h->strings, err);
}

/* Goes over the handles of what stored elements have to themselves in the heap. */
typedef struct owner_walk owner_walk;
struct owner_walk {
    hdf5_store *h;
    /* `item` is NULL for bytes. */
    tenlode_status (*visit)(owner_walk *walk, uint8_t *handle, const tenlode_type *item);
    uint64_t budget; /* see budget_spend() */
    tenlode_error *err;
};

static tenlode_status walk_handle(void *context, const tenlode_type *type, uint8_t *item)
{
    owner_walk *walk = context;
    const uint8_t *own =
        type->type_class == TENLODE_CLASS_REFERENCE ? reference_own_handle(item, type) : item;
    return own ? walk->visit(walk, item + (own - item), type->base) : TENLODE_OK;
}

static tenlode_status walk_elements(owner_walk *walk, const tenlode_type *type, uint8_t *elements,
                                    uint64_t count)
{
    return type_visit_handles(type, elements, count, walk_handle, walk);
}

static heap_id id_in(const hdf5_store *h, const uint8_t *handle)
{
    return heap_id_in(handle, &h->source.file);
}

/* Takes a copy of the items, and walks the handles in it. */
static tenlode_status walk_items(owner_walk *walk, const tenlode_type *item, tenlode_sequence items,
                                 buffer *copy)
{
    if (!buffer_append(copy, items.items, (size_t)items.count * (item ? item->size : 1)))
        return error_memory(walk->err);
    return item ? walk_elements(walk, item, copy->bytes, items.count) : TENLODE_OK;
}

static tenlode_status view_items(owner_walk *walk, const uint8_t *handle, const tenlode_type *item,
                                 tenlode_sequence *items, tenlode_error *err)
{
    hdf5_store *h = walk->h;

    TRY(global_heap_items(&h->source, &h->strings, handle, item ? item->size : 1,
                          item ? "a sequence" : "a string", items, err));
    if (!item || !type_has_handles(item))
        return TENLODE_OK;
    return budget_spend(&walk->budget, items->count * item->size, "a sequence",
                        id_in(h, handle).address, err);
}

static tenlode_status release_one(owner_walk *walk, uint8_t *handle, const tenlode_type *item)
{
    tenlode_error why;
    tenlode_sequence items;
    tenlode_status status = view_items(walk, handle, item, &items, &why);

    if (status == TENLODE_ERR_CORRUPT || status == TENLODE_ERR_LIMIT)
        return TENLODE_OK;
    TRY(error_deliver(walk->err, status, &why));
    if (item && type_has_handles(item)) {
        buffer copy = {0};
        status = walk_items(walk, item, items, &copy);
        buffer_free(&copy);
    }
    return status ? status : global_heap_release(&walk->h->heap, id_in(walk->h, handle), walk->err);
}

tenlode_status handles_release(hdf5_store *h, const tenlode_type *stored, const void *elements,
                               uint64_t count, tenlode_error *err)
{
    owner_walk walk = {h, release_one, h->source.file.size, err};

    TRY(walk_elements(&walk, stored, (uint8_t *)elements, count));
    if (h->heap.released.size < MOST_RELEASED * sizeof(heap_id))
        return TENLODE_OK;
    return global_heap_flush(&h->source, &h->heap, &h->strings, err);
}

static tenlode_status duplicate_one(owner_walk *walk, uint8_t *handle, const tenlode_type *item)
{
    tenlode_sequence items;
    buffer copy = {0};

    if (heap_id_is_null(id_in(walk->h, handle)))
        return TENLODE_OK;
    TRY(view_items(walk, handle, item, &items, walk->err));
    tenlode_status status = walk_items(walk, item, items, &copy);
    if (status == TENLODE_OK)
        status =
            store_items(walk->h, copy.bytes, items.count, item ? item->size : 1, handle, walk->err);
    buffer_free(&copy);
    return status;
}

tenlode_status handles_duplicate(hdf5_store *h, const tenlode_type *stored, void *elements,
                                 uint64_t count, tenlode_error *err)
{
    const uint64_t file_size = h->source.file.size;

    for (uint64_t i = 0; i < count; i++)
        TRY(walk_elements(&(owner_walk){h, duplicate_one, file_size, err}, stored,
                          (uint8_t *)elements + i * stored->size, 1));
    return global_heap_settle(&h->source, &h->heap, &h->strings, err);
}
