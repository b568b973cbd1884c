#include "stores/hdf5/format/attribute_edit.h"

#include "stores/hdf5/format/dataspace.h"
#include "stores/hdf5/format/datatype.h"
#include "stores/hdf5/format/dense_edit.h"

/* Any change to a header rewrites it, so none keeps more than this, whatever its version. */
#define MOST_COMPACT 256

/* With this many bytes, those that wait in a header move on. */
#define MOST_WAITING (16 << 20)

/* Orders have 16 bits, and libhdf5 gives this one to attributes that have none. */
#define NO_ORDER UINT16_MAX

/* Version, flags, three sizes and a character set stand before the name. */
#define MESSAGE_PREFIX 9

/* The version and the kind of a shared message (IV.A.2) that an address follows. */
#define POINTER_TO_COMMITTED (2 | 2 << 8)

typedef struct attribute_edit {
    attribute_reader *attrs;
    object_header *header;
    dense_editor dense;
    buffer items;
    arena memory;
} attribute_edit;

static bool is_tracked(const attribute_edit *edit)
{
    return edit->dense.info.flags & DENSE_ORDER_TRACKED;
}

static size_t compact_count(const object_header *header)
{
    return header_list_count(&header->attrs);
}

static size_t most_compact(const object_header *header)
{
    return header->version == 1 ? MOST_COMPACT
                                : (size_t)min_u64(header_most_compact_attrs(header), MOST_COMPACT);
}

static tenlode_status begin(attribute_edit *edit, attribute_reader *attrs, object_header *header,
                            tenlode_error *err)
{
    edit->attrs = attrs;
    edit->header = header;
    edit->items = (buffer){0};
    edit->memory = (arena){0};
    TRY(dense_open(&edit->dense, attrs->shared->source, true, &attrs->heap, header, err));
    if (!header_has(header, HDF5_MESSAGE_ATTR_INFO))
        edit->dense.info.flags =
            (header->flags & HDF5_HEADER_ORDER_TRACKED ? DENSE_ORDER_TRACKED : 0U) |
            (header->flags & HDF5_HEADER_ORDER_INDEXED ? DENSE_ORDER_INDEXED : 0U);
    if (dense_exists(&edit->dense) &&
        (header->version == 1 || (compact_count(header) && !header->is_changed)))
        return error_damaged(err, "it has attributes both in its header and in dense storage");
    return TENLODE_OK;
}

static tenlode_status finish(attribute_edit *edit, tenlode_status status, tenlode_error *err)
{
    buffer_free(&edit->items);
    arena_free(&edit->memory);
    return dense_finish(&edit->dense, status, err);
}

/* Without this message, libhdf5 finds no attributes in a version 2 header. */
static tenlode_status save_info(attribute_edit *edit, tenlode_error *err)
{
    return edit->header->version == 1
               ? TENLODE_OK
               : dense_save_info(edit->header, HDF5_MESSAGE_ATTR_INFO, &edit->dense.source->file,
                                 &edit->dense.info, err);
}

/* The message goes with the last attribute, as in libhdf5. */
static void drop_info(object_header *header)
{
    header_remove_all(header, 1U << HDF5_MESSAGE_ATTR_INFO);
}

static tenlode_status get_item(const void *context, size_t index, dense_item *item,
                               tenlode_error *err)
{
    (void)err;
    *item = ((const dense_item *)context)[index];
    return TENLODE_OK;
}

static tenlode_text item_name(const void *context, uint64_t index)
{
    return ((const dense_item *)context)[index].name;
}

static tenlode_status create_from_items(attribute_edit *edit, tenlode_error *err)
{
    const dense_batch batch = {
        edit->items.size / sizeof(dense_item), get_item, {item_name, edit->items.bytes}};
    return dense_create(&edit->dense, &batch, err);
}

static tenlode_status item_of(attribute_edit *edit, header_message message, dense_item *item,
                              tenlode_error *err)
{
    *item = (dense_item){.message = header_message_body(edit->header, message),
                         .order = is_tracked(edit) ? header_message_order(edit->header, message)
                                                   : NO_ORDER};
    if (message.flags & HDF5_MESSAGE_IS_SHARED)
        return error_damaged(err, "a message is shared, but the file has no table of those");
    return attribute_name(item->message, &item->name, err);
}

/* Moves the header's attributes to dense storage, which exists afterwards. */
static tenlode_status move_out(attribute_edit *edit, tenlode_error *err)
{
    object_header *header = edit->header;
    const size_t count = compact_count(header);

    if (count == 0 && dense_exists(&edit->dense))
        return TENLODE_OK;
    header_upgrade(header);
    dense_item *items = buffer_reuse(&edit->items, count * sizeof *items);
    if (!items)
        return error_memory(err);
    for (size_t i = 0; i < count; i++) {
        TRY(item_of(edit, header_list_get(&header->attrs, i), &items[i], err));
        if (dense_exists(&edit->dense))
            TRY(dense_put(&edit->dense, &items[i], NULL, err));
    }
    if (!dense_exists(&edit->dense))
        TRY(create_from_items(edit, err));
    header_remove_all(header, 1U << HDF5_MESSAGE_ATTRIBUTE);
    return save_info(edit, err);
}

/* Builds dense storage again without waste, and closes the gaps in the order of creation. */
static tenlode_status rebuild(attribute_edit *edit, tenlode_error *err)
{
    TRY(move_out(edit, err));
    TRY(dense_gather(&edit->dense, &edit->items, &edit->memory, err));
    const size_t count = edit->items.size / sizeof(dense_item);
    for (size_t i = 0; i < count && is_tracked(edit); i++)
        ((dense_item *)edit->items.bytes)[i].order = i;
    edit->dense.info.next_order = count;
    TRY(dense_release(&edit->dense, err));
    if (count == 0) {
        drop_info(edit->header);
        return TENLODE_OK;
    }
    TRY(create_from_items(edit, err));
    return save_info(edit, err);
}

static tenlode_status rebuild_if_wasteful(attribute_edit *edit, tenlode_error *err)
{
    const bool is_empty = edit->dense.names.records == 0 && compact_count(edit->header) == 0;
    return is_empty || heap_edit_is_wasteful(&edit->dense.heap) ? rebuild(edit, err) : TENLODE_OK;
}

static tenlode_status take_order(attribute_edit *edit, uint64_t *order, tenlode_error *err)
{
    dense_storage *info = &edit->dense.info;

    *order = NO_ORDER;
    if (!is_tracked(edit))
        return TENLODE_OK;
    if (info->next_order == NO_ORDER) {
        const uint64_t stored = dense_exists(&edit->dense) ? edit->dense.names.records : 0;
        if (stored + compact_count(edit->header) >= NO_ORDER)
            return error_set(err, TENLODE_ERR_LIMIT,
                             "an object that keeps the order of its attributes holds %d of them",
                             NO_ORDER);
        TRY(rebuild(edit, err));
    }
    *order = info->next_order++;
    return TENLODE_OK;
}

/* Stores the size of what was packed since `start`, in the prefix's field number `field`. */
static tenlode_status note_size(packer *p, size_t start, unsigned field, const char *what,
                                tenlode_error *err)
{
    const size_t size = p->data.size - start;

    TRY(pack_status(p, err));
    if (size > UINT16_MAX)
        return error_set(err, TENLODE_ERR_LIMIT,
                         "the %s of an attribute takes %zu bytes, and HDF5 allows %d", what, size,
                         UINT16_MAX);
    store_le(p->data.bytes + 2 * (size_t)field, size, 2);
    return TENLODE_OK;
}

static tenlode_status encode(packer *p, const hdf5_extent *file, tenlode_text name,
                             const store_value *value, const void *elements, tenlode_error *err)
{
    const uint64_t size = value->count * value->type->size;

    TRY(dataspace_check(file, value, err));
    pack_reset(p);
    pack_uint(p, 3 | (value->type_id ? HDF5_ATTR_TYPE_SHARED : 0U) << 8, 8);
    pack_uint(p, HDF5_CHARSET_UTF8, 1);
    pack_bytes(p, name.bytes, (size_t)name.size);
    pack_uint(p, 0, 1);
    TRY(note_size(p, MESSAGE_PREFIX, 1, "name", err));

    size_t start = p->data.size;
    if (value->type_id) {
        pack_uint(p, POINTER_TO_COMMITTED, 2);
        pack_uint(p, value->type_id, file->offset_size);
    } else {
        pack_datatype(p, value->type);
    }
    TRY(note_size(p, start, 2, "type", err));
    start = p->data.size;
    dataspace_encode(p, file, value);
    TRY(note_size(p, start, 3, "shape", err));
    if (size > TENLODE_MAX_CHUNK - p->data.size)
        return error_set(err, TENLODE_ERR_LIMIT, "an attribute of %" PRIu64 " bytes is too large",
                         size);
    pack_bytes(p, elements, (size_t)size);
    return pack_status(p, err);
}

/* A change to one of many messages moves all the others. */
static bool is_crowded(const object_header *header)
{
    return compact_count(header) > MOST_COMPACT;
}

static tenlode_status replace_compact(object_header *header, header_message old, cursor message,
                                      tenlode_error *err)
{
    if (old.size == message.left && !(old.flags & HDF5_MESSAGE_IS_SHARED)) {
        memcpy(header_edit(header, old), message.next, message.left);
        return TENLODE_OK;
    }
    pack_bytes(header_begin(header, HDF5_MESSAGE_ATTRIBUTE, 0, header_message_order(header, old)),
               message.next, message.left);
    return header_end_as(header, old, err);
}

static tenlode_status set_item(attribute_edit *edit, dense_item *item, tenlode_error *err)
{
    object_header *header = edit->header;
    const bool fits = item->message.left <= HEADER_LARGEST_MESSAGE;
    size_t index = SIZE_MAX;
    bool found = false;
    dense_item old;

    TRY(attribute_find_compact(edit->attrs, header, item->name, &index, err));
    if (index != SIZE_MAX) {
        const header_message message = header_list_get(&header->attrs, index);
        if (fits && (message.size == item->message.left || !is_crowded(header)))
            return replace_compact(header, message, item->message, err);
        TRY(move_out(edit, err));
    }
    if (dense_exists(&edit->dense))
        TRY(dense_find(&edit->dense, item->name, &old, &found, err));
    if (found) {
        item->order = old.order;
        TRY(dense_put(&edit->dense, item, &old, err));
        return rebuild_if_wasteful(edit, err);
    }

    TRY(take_order(edit, &item->order, err));
    if (!fits || header->end > MOST_WAITING) {
        TRY(move_out(edit, err));
        TRY(dense_put(&edit->dense, item, NULL, err));
        return save_info(edit, err);
    }
    TRY(save_info(edit, err));
    pack_bytes(header_begin(header, HDF5_MESSAGE_ATTRIBUTE, 0, (uint16_t)item->order),
               item->message.next, item->message.left);
    return header_end(header, err);
}

tenlode_status attribute_set(attribute_reader *attrs, object_header *header, tenlode_text name,
                             const store_value *value, const void *elements, tenlode_error *err)
{
    packer *draft = &attrs->draft;
    attribute_edit edit;

    TRY(encode(draft, &attrs->shared->source->file, name, value, elements, err));
    dense_item item = {.name = name, .message = cursor_over(draft->data.bytes, draft->data.size)};
    tenlode_status status = begin(&edit, attrs, header, err);
    if (status == TENLODE_OK)
        status = set_item(&edit, &item, err);
    if (draft->data.size > MOST_WAITING)
        buffer_free(&draft->data);
    return finish(&edit, status, err);
}

static tenlode_status remove_item(attribute_edit *edit, tenlode_text name, bool *found,
                                  tenlode_error *err)
{
    object_header *header = edit->header;
    size_t index = SIZE_MAX;

    TRY(attribute_find_compact(edit->attrs, header, name, &index, err));
    *found = index != SIZE_MAX;
    if (*found && !is_crowded(header)) {
        header_remove(header, header_list_get(&header->attrs, index));
        if (compact_count(header) == 0 && !dense_exists(&edit->dense))
            drop_info(header);
        return TENLODE_OK;
    }
    if (*found)
        TRY(move_out(edit, err));
    if (dense_exists(&edit->dense))
        TRY(dense_remove(&edit->dense, name, found, err));
    return *found ? rebuild_if_wasteful(edit, err) : TENLODE_OK;
}

tenlode_status attribute_remove(attribute_reader *attrs, object_header *header, tenlode_text name,
                                bool *found, tenlode_error *err)
{
    attribute_edit edit;
    const tenlode_status status = begin(&edit, attrs, header, err);

    *found = false;
    return finish(&edit, status == TENLODE_OK ? remove_item(&edit, name, found, err) : status, err);
}

tenlode_status attributes_settle(attribute_reader *attrs, object_header *header, tenlode_error *err)
{
    attribute_edit edit;
    dense_storage info;

    if (compact_count(header) == 0)
        return TENLODE_OK;
    TRY(dense_storage_of(header, HDF5_MESSAGE_ATTR_INFO, &attrs->shared->source->file, &info, err));
    if (info.heap == HDF5_UNDEFINED && compact_count(header) <= most_compact(header))
        return TENLODE_OK;
    const tenlode_status status = begin(&edit, attrs, header, err);
    return finish(&edit, status == TENLODE_OK ? move_out(&edit, err) : status, err);
}

tenlode_status attributes_check(attribute_reader *attrs, object_header *header, tenlode_error *err)
{
    attribute_edit edit;
    return finish(&edit, begin(&edit, attrs, header, err), err);
}

tenlode_status attributes_release(attribute_reader *attrs, object_header *header,
                                  tenlode_error *err)
{
    attribute_edit edit;
    tenlode_status status = begin(&edit, attrs, header, err);

    if (status == TENLODE_OK && dense_exists(&edit.dense))
        status = dense_release(&edit.dense, err);
    return finish(&edit, status, err);
}
