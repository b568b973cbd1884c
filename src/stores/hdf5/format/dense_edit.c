#include "stores/hdf5/format/dense_edit.h"

#include "stores/hdf5/format/attribute.h"
#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/link_message.h"

#define WHAT "B-tree header"
#define LARGEST_RECORD 24

/* pyfive reads this much of any attribute info message, and fails where the header ends sooner. */
#define LONGEST_ATTR_INFO 28

typedef enum { BY_NAME, BY_ORDER } index_kind;

/* Where the fields of a record lie (III.A.2). The key is a hash of the name, or the order. */
typedef struct record_layout {
    uint8_t type, size;
    uint8_t key, key_size;
    uint8_t id, id_size;
} record_layout;

static const record_layout link_records[] = {{HDF5_BTREE2_LINK_NAMES, 11, 0, 4, 4, 7},
                                             {HDF5_BTREE2_LINK_ORDERS, 15, 0, 8, 8, 7}};

/* Both have the flags and the order after the id. */
static const record_layout attr_records[] = {{HDF5_BTREE2_ATTR_NAMES, 17, 13, 4, 0, 8},
                                             {HDF5_BTREE2_ATTR_ORDERS, 13, 9, 4, 0, 8}};
#define ATTR_FLAGS 8
#define ATTR_ORDER 9

typedef struct item_search {
    dense_editor *editor;
    index_kind by;
    uint64_t key;
    tenlode_text name;
    dense_item item; /* the last whose name was compared */
    bool found;
} item_search;

static const record_layout *layout_of(const dense_editor *e, index_kind by)
{
    return &(e->has_attrs ? attr_records : link_records)[by];
}

static btree2 *index_of(dense_editor *e, index_kind by)
{
    return by == BY_NAME ? &e->names : &e->orders;
}

static bool has_order_index(const dense_editor *e)
{
    return e->info.flags & DENSE_ORDER_INDEXED;
}

static tenlode_status open_index(dense_editor *e, index_kind by, uint64_t address,
                                 tenlode_error *err)
{
    const record_layout *layout = layout_of(e, by);
    return btree2_open_to_edit(e->source, address, layout->type, layout->size, index_of(e, by),
                               err);
}

tenlode_status dense_open(dense_editor *e, source *s, bool has_attrs, fractal_heap *heap,
                          object_header *header, tenlode_error *err)
{
    e->source = s;
    e->has_attrs = has_attrs;
    e->heap = (heap_editor){.source = s, .heap = heap};
    TRY(dense_storage_of(header, has_attrs ? HDF5_MESSAGE_ATTR_INFO : HDF5_MESSAGE_LINK_INFO,
                         &s->file, &e->info, err));
    if (!dense_exists(e))
        return TENLODE_OK;
    TRY(heap_edit_open(&e->heap, e->info.heap, layout_of(e, BY_NAME)->id_size, err));
    TRY(open_index(e, BY_NAME, e->info.names, err));
    if (!has_order_index(e))
        return TENLODE_OK;
    TRY(open_index(e, BY_ORDER, e->info.orders, err));
    if (e->orders.records != e->names.records || !(e->info.flags & DENSE_ORDER_TRACKED))
        return error_damaged_at(err, WHAT, e->info.orders, "disagrees with the index of names");
    return TENLODE_OK;
}

tenlode_status dense_finish(dense_editor *e, tenlode_status status, tenlode_error *err)
{
    if (status == TENLODE_OK && dense_exists(e))
        status = heap_edit_flush(&e->heap, err);
    heap_editor_free(&e->heap);
    return status;
}

tenlode_status dense_save_info(object_header *header, unsigned type, const hdf5_extent *file,
                               const dense_storage *info, tenlode_error *err)
{
    const bool is_of_links = type == HDF5_MESSAGE_LINK_INFO;
    const uint64_t addresses[] = {info->heap, info->names, info->orders};
    uint8_t body[2 + 4 * 8] = {0, (uint8_t)info->flags};
    size_t size = 2;

    store_le(body + size, info->next_order, 8);
    size += info->flags & DENSE_ORDER_TRACKED ? (is_of_links ? 8 : 2) : 0;
    for (size_t i = 0; i < (info->flags & DENSE_ORDER_INDEXED ? 3 : 2); i++) {
        store_le(body + size, addresses[i], 8);
        size += file->offset_size;
    }
    if (!is_of_links && info->heap != HDF5_UNDEFINED)
        size = LONGEST_ATTR_INFO;
    if (!header_has(header, type) || header->first[type].size < size)
        return header_set(header, type, is_of_links ? 0 : HDF5_MESSAGE_NEVER_SHARED, body, size,
                          err);
    if (memcmp(header_body(header, type).next, body, size) != 0)
        memcpy(header_edit(header, header->first[type]), body, size);
    return TENLODE_OK;
}

static uint64_t key_in(const record_layout *layout, const uint8_t *record)
{
    return layout->key_size == 4 ? load_le(record + layout->key, 4) : load_le(record, 8);
}

static uint64_t key_of(index_kind by, const dense_item *item)
{
    return by == BY_NAME ? hdf5_lookup3(item->name.bytes, (size_t)item->name.size) : item->order;
}

static void encode_record(const dense_editor *e, index_kind by, uint64_t key,
                          const dense_item *item, uint8_t record[LARGEST_RECORD])
{
    const record_layout *layout = layout_of(e, by);

    if (e->has_attrs) {
        record[ATTR_FLAGS] = item->flags;
        store_le(record + ATTR_ORDER, item->order, 4);
    }
    store_le(record + layout->key, key, 8);
    store_le(record + layout->id, item->id, 8);
}

/* What a record of the index of names says. */
static void decode_record(const dense_editor *e, const uint8_t *record, dense_item *item)
{
    *item = e->has_attrs ? (dense_item){.id = load_le(record, 8),
                                        .flags = record[ATTR_FLAGS],
                                        .order = load_le(record + ATTR_ORDER, 4)}
                         : (dense_item){.id = load_le(record + 3, 8) >> 8};
}

/* Takes the name, and a link's order, from the message. */
static tenlode_status decode_message(const dense_editor *e, dense_item *item, tenlode_error *err)
{
    store_link link;
    link_extras extras;

    if (e->has_attrs)
        return attribute_name(item->message, &item->name, err);
    TRY(link_message_decode(item->message, &e->source->file, &link, &extras, err));
    item->name = link.name;
    item->order = extras.order;
    item->is_ascii = extras.is_ascii;
    return TENLODE_OK;
}

static tenlode_status view_message(dense_editor *e, dense_item *item, uint64_t most,
                                   tenlode_error *err)
{
    if (item->flags & HDF5_MESSAGE_IS_SHARED)
        return error_damaged(err, "a message is shared, but the file has no table of those");
    return heap_edit_view(&e->heap, item->id, most, &item->message, err);
}

static tenlode_status compare_record(void *context, const uint8_t *record, int *order,
                                     tenlode_error *err)
{
    item_search *search = context;
    dense_editor *e = search->editor;
    const uint64_t key = key_in(layout_of(e, search->by), record);

    *order = (key > search->key) - (key < search->key);
    if (*order || search->by == BY_ORDER)
        return TENLODE_OK;
    decode_record(e, record, &search->item);
    TRY(view_message(e, &search->item, e->has_attrs ? ATTRIBUTE_LONGEST_START : UINT64_MAX, err));
    TRY(decode_message(e, &search->item, err));
    *order = compare_names(search->item.name, search->name);
    return TENLODE_OK;
}

static bool is_hash_passed(void *context, cursor record)
{
    const item_search *search = context;
    return key_in(layout_of(search->editor, BY_NAME), record.next) < search->key;
}

static tenlode_status try_record(void *context, cursor record, bool *is_done, tenlode_error *err)
{
    item_search *search = context;
    int order = 0;

    TRY(compare_record(search, record.next, &order, err));
    search->found = order == 0;
    *is_done = order >= 0;
    return TENLODE_OK;
}

tenlode_status dense_find(dense_editor *e, tenlode_text name, dense_item *item, bool *found,
                          tenlode_error *err)
{
    item_search search = {e, BY_NAME, hdf5_lookup3(name.bytes, (size_t)name.size), .name = name};

    TRY(btree2_scan(e->source, &e->names,
                    &(btree2_search){&search, is_hash_passed, try_record, false}, err));
    *item = search.item;
    *found = search.found;
    return TENLODE_OK;
}

/* Puts the record of `item` in an index, or takes it out unless it `stays`. */
static tenlode_status change_index(dense_editor *e, index_kind by, const dense_item *item,
                                   bool stays, bool was_there, tenlode_error *err)
{
    item_search search = {e, by, key_of(by, item), .name = item->name};
    uint8_t record[LARGEST_RECORD];

    if (by == BY_ORDER && !has_order_index(e))
        return TENLODE_OK;
    encode_record(e, by, search.key, item, record);
    TRY(btree2_change(e->source, index_of(e, by), (btree2_key){compare_record, &search},
                      stays ? record : NULL, NULL, &search.found, err));
    if (search.found != was_there)
        return error_damaged_at(err, WHAT, index_of(e, by)->address,
                                "its records are out of order");
    return TENLODE_OK;
}

tenlode_status dense_put(dense_editor *e, dense_item *item, const dense_item *old,
                         tenlode_error *err)
{
    if (old && heap_edit_fits(&e->heap, old->id, item->message.left))
        return heap_edit_overwrite(&e->heap, old->id, item->message, err);
    TRY(heap_edit_add(&e->heap, item->message, &item->id, err));
    TRY(change_index(e, BY_NAME, item, true, old != NULL, err));
    TRY(change_index(e, BY_ORDER, item, true, old != NULL, err));
    return old ? heap_edit_remove(&e->heap, old->id, err) : TENLODE_OK;
}

tenlode_status dense_remove(dense_editor *e, tenlode_text name, bool *found, tenlode_error *err)
{
    item_search search = {e, BY_NAME, hdf5_lookup3(name.bytes, (size_t)name.size), .name = name};

    TRY(btree2_change(e->source, &e->names, (btree2_key){compare_record, &search}, NULL, NULL,
                      found, err));
    if (!*found)
        return TENLODE_OK;
    TRY(change_index(e, BY_ORDER, &search.item, false, true, err));
    return heap_edit_remove(&e->heap, search.item.id, err);
}

/* What the records need of an item. */
typedef struct placed_item {
    uint64_t id;
    uint64_t order;
} placed_item;

/* `keys` goes by the items' numbers. Its second half then serves for the records. */
static tenlode_status build_index(dense_editor *e, index_kind by, keyed *keys,
                                  const placed_item *placed, const dense_batch *batch,
                                  tenlode_error *err)
{
    const record_layout *layout = layout_of(e, by);
    uint8_t *records = (uint8_t *)(keys + batch->count);

    keyed_sort(keys, batch->count, by == BY_NAME ? &batch->namer : NULL);
    for (size_t i = 0; i < batch->count; i++) {
        const placed_item *at = &placed[keys[i].value];
        if (by == BY_ORDER && i && keys[i].key == keys[i - 1].key)
            return error_damaged(err, "two names have the same place in the order of creation");
        encode_record(e, by, keys[i].key, &(dense_item){.id = at->id, .order = at->order},
                      records + i * layout->size);
    }
    return btree2_create(e->source, layout->type, BTREE2_USUAL_NODE, layout->size, records,
                         batch->count, index_of(e, by), err);
}

static tenlode_status create_with(dense_editor *e, const dense_batch *batch, placed_item *placed,
                                  keyed *keys, tenlode_error *err)
{
    TRY(heap_edit_create(&e->heap, layout_of(e, BY_NAME)->id_size, err));
    for (size_t i = 0; i < batch->count; i++) {
        dense_item item = {0};
        TRY(batch->get(batch->namer.context, i, &item, err));
        TRY(heap_edit_add(&e->heap, item.message, &item.id, err));
        placed[i] = (placed_item){item.id, item.order};
        keys[i] = (keyed){key_of(BY_NAME, &item), i};
    }
    TRY(build_index(e, BY_NAME, keys, placed, batch, err));
    e->info.heap = e->heap.heap->address;
    e->info.names = e->names.address;
    if (!has_order_index(e))
        return TENLODE_OK;
    for (size_t i = 0; i < batch->count; i++)
        keys[i] = (keyed){placed[i].order, i};
    TRY(build_index(e, BY_ORDER, keys, placed, batch, err));
    e->info.orders = e->orders.address;
    return TENLODE_OK;
}

tenlode_status dense_create(dense_editor *e, const dense_batch *batch, tenlode_error *err)
{
    const size_t count = batch->count;
    buffer memory = {0};
    placed_item *placed =
        buffer_extend(&memory, (count + 1) * (sizeof *placed + sizeof(keyed) + LARGEST_RECORD));

    const tenlode_status status =
        placed ? create_with(e, batch, placed, (keyed *)(placed + count), err) : error_memory(err);
    buffer_free(&memory);
    return status;
}

static tenlode_status gather_record(void *context, cursor record, bool *is_done, tenlode_error *err)
{
    *is_done = false;
    return buffer_append(context, record.next, record.left) ? TENLODE_OK : error_memory(err);
}

static tenlode_status copy_item(dense_editor *e, dense_item *item, uint64_t *budget, arena *memory,
                                tenlode_error *err)
{
    TRY(view_message(e, item, UINT64_MAX, err));
    TRY(budget_spend(budget, item->message.left, WHAT, e->info.names, err));
    item->message.next =
        (const uint8_t *)arena_text(memory, (const char *)item->message.next, item->message.left);
    return item->message.next ? decode_message(e, item, err) : error_memory(err);
}

static tenlode_status gather_with(dense_editor *e, buffer *records, buffer *keys, buffer *items,
                                  arena *memory, tenlode_error *err)
{
    const size_t size = e->names.record_size, count = (size_t)e->names.records;
    const bool goes_by_order = e->has_attrs && e->info.flags & DENSE_ORDER_TRACKED;
    uint64_t budget = e->source->file.size;

    TRY(btree2_scan(e->source, &e->names, &(btree2_search){records, NULL, gather_record, true},
                    err));
    if (records->size != count * size)
        return error_damaged_at(err, WHAT, e->info.names,
                                e->has_attrs ? "miscounts its attributes" : "miscounts its links");
    keyed *sorted = buffer_extend(keys, 2 * count * sizeof *sorted);
    dense_item *item = buffer_reuse(items, count * sizeof *item);
    if (!sorted || !item)
        return error_memory(err);
    for (size_t i = 0; i < count; i++) {
        decode_record(e, records->bytes + i * size, item);
        sorted[i] =
            (keyed){goes_by_order ? item->order : fractal_id_offset(e->heap.heap, item->id), i};
    }
    keyed_sort(sorted, count, NULL);
    for (size_t i = 0; i < count; i++, item++) {
        decode_record(e, records->bytes + sorted[i].value * size, item);
        TRY(copy_item(e, item, &budget, memory, err));
    }
    return TENLODE_OK;
}

tenlode_status dense_gather(dense_editor *e, buffer *items, arena *memory, tenlode_error *err)
{
    buffer records = {0}, keys = {0};
    const tenlode_status status = gather_with(e, &records, &keys, items, memory, err);

    buffer_free(&records);
    buffer_free(&keys);
    return status;
}

tenlode_status dense_release(dense_editor *e, tenlode_error *err)
{
    TRY(heap_edit_flush(&e->heap, err));
    TRY(heap_edit_release(&e->heap, err));
    TRY(btree2_release(e->source, &e->names, err));
    if (has_order_index(e))
        TRY(btree2_release(e->source, &e->orders, err));
    e->info.heap = e->info.names = e->info.orders = HDF5_UNDEFINED;
    return TENLODE_OK;
}
