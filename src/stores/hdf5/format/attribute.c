#include "stores/hdf5/format/attribute.h"

#include "stores/hdf5/format/btree2.h"
#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/dataspace.h"
#include "stores/hdf5/format/dense_storage.h"

/* A record is a heap id, message flags, a creation order and the hash of the name. */
#define ORDER_POSITION (FRACTAL_ID_SIZE + 1)
#define HASH_POSITION (ORDER_POSITION + 4)
#define RECORD_SIZE (HASH_POSITION + 4)

typedef struct attribute_start {
    unsigned version;
    unsigned flags;
    uint32_t type_size;
    uint32_t space_size;
    tenlode_text name;
} attribute_start;

/* A pass over the attributes of one object, for a listing or for one name. */
typedef struct attribute_pass {
    attribute_reader *attrs;
    const object_header *header;
    store_listing *listing;
    uint64_t budget; /* for the messages of a listing, which many records could share */
    tenlode_text name;
    uint32_t hash;
    bool found;
    cursor message;
} attribute_pass;

void attribute_reader_free(attribute_reader *attrs)
{
    fractal_heap_free(&attrs->heap);
    buffer_free(&attrs->message);
    buffer_free(&attrs->draft.data);
}

static cursor take_padded(cursor *c, unsigned version, uint32_t size)
{
    const cursor part = cursor_part(c, size);
    cursor_skip(c, version == 1 ? padding_to_8(size) : 0);
    return part;
}

static tenlode_status decode_start(cursor *c, attribute_start *start, tenlode_error *err)
{
    start->version = cursor_u8(c);
    const unsigned flags = cursor_u8(c);
    const uint32_t name_size = cursor_u16(c);
    start->flags = start->version == 1 ? 0 : flags;
    start->type_size = cursor_u16(c);
    start->space_size = cursor_u16(c);
    cursor_skip(c, start->version == 3 ? 1 : 0);

    const cursor name = take_padded(c, start->version, name_size);
    if (c->overrun || start->version < 1 || start->version > 3 || name_size < 2 || !name.next[0])
        return error_damaged(err, "damaged attribute message");
    start->name.bytes = (const char *)name.next;
    start->name.size = strnlen(start->name.bytes, name_size - 1);
    return TENLODE_OK;
}

tenlode_status attribute_name(cursor message, tenlode_text *name, tenlode_error *err)
{
    attribute_start start;
    TRY(decode_start(&message, &start, err));
    *name = start.name;
    return TENLODE_OK;
}

/* Leaves a view of the message in the pass. */
static tenlode_status view_compact(void *context, size_t index, tenlode_text *name,
                                   tenlode_error *err)
{
    attribute_pass *pass = context;
    const header_message message = header_list_get(&pass->header->attrs, index);

    pass->message = header_message_body(pass->header, message);
    if (message.flags & HDF5_MESSAGE_IS_SHARED)
        TRY(shared_message_resolve(pass->attrs->shared, HDF5_MESSAGE_ATTRIBUTE, pass->message,
                                   &pass->message, err));
    return attribute_name(pass->message, name, err);
}

static tenlode_status view_dense(attribute_pass *pass, cursor record, uint64_t most,
                                 tenlode_text *name, tenlode_error *err)
{
    attribute_reader *attrs = pass->attrs;
    const uint64_t id = cursor_u64(&record);

    if (cursor_u8(&record) & HDF5_MESSAGE_IS_SHARED)
        TRY(shared_message_in_heap(attrs->shared, HDF5_MESSAGE_ATTRIBUTE, id, &pass->message, err));
    else
        TRY(fractal_heap_view(attrs->shared->source, &attrs->heap, id, most, &pass->message, err));
    return attribute_name(pass->message, name, err);
}

static tenlode_status scan_dense(attribute_pass *pass, const dense_storage *dense,
                                 const btree2_search *search, tenlode_error *err)
{
    source *s = pass->attrs->shared->source;
    btree2 names;

    TRY(fractal_heap_open(s, dense->heap, &pass->attrs->heap, err));
    TRY(btree2_open(s, dense->names, HDF5_BTREE2_ATTR_NAMES, RECORD_SIZE, &names, err));
    return btree2_scan(s, &names, search, err);
}

/* Beside dense storage, messages in the header count only while they wait to be moved there. */
static size_t compact_count(const object_header *header, const dense_storage *dense)
{
    return dense->heap == HDF5_UNDEFINED || header->is_changed ? header_list_count(&header->attrs)
                                                               : 0;
}

tenlode_status attributes_count(source *s, const object_header *header, uint64_t *count,
                                tenlode_error *err)
{
    dense_storage dense;
    btree2 names;

    TRY(dense_storage_of(header, HDF5_MESSAGE_ATTR_INFO, &s->file, &dense, err));
    *count = compact_count(header, &dense);
    if (dense.heap == HDF5_UNDEFINED)
        return TENLODE_OK;
    TRY(btree2_open(s, dense.names, HDF5_BTREE2_ATTR_NAMES, RECORD_SIZE, &names, err));
    *count += names.records;
    return TENLODE_OK;
}

static tenlode_status list_name(attribute_pass *pass, tenlode_text name, uint32_t order,
                                tenlode_error *err)
{
    TRY(budget_spend(&pass->budget, pass->message.left, "attribute list", pass->header->address,
                     err));
    TRY(listing_add_name(pass->listing, name.bytes, (size_t)name.size, 0, err));
    return pass->listing->wants_order && pass->header->flags & HDF5_HEADER_ORDER_TRACKED
               ? listing_set_order(pass->listing, order, err)
               : TENLODE_OK;
}

static tenlode_status list_record(void *context, cursor record, bool *is_done, tenlode_error *err)
{
    attribute_pass *pass = context;
    tenlode_text name;

    *is_done = false;
    TRY(view_dense(pass, record, ATTRIBUTE_LONGEST_START, &name, err));
    return list_name(pass, name, (uint32_t)load_le(record.next + ORDER_POSITION, 4), err);
}

tenlode_status attributes_list(attribute_reader *attrs, const object_header *header,
                               store_listing *listing, tenlode_error *err)
{
    attribute_pass pass = {attrs, header, listing,
                           .budget = attrs->shared->source->file.size + header->end};
    dense_storage dense;

    listing->is_sorted = false;
    TRY(dense_storage_of(header, HDF5_MESSAGE_ATTR_INFO, &attrs->shared->source->file, &dense,
                         err));
    if (dense.heap != HDF5_UNDEFINED)
        TRY(scan_dense(&pass, &dense, &(btree2_search){&pass, NULL, list_record, false}, err));
    for (size_t i = 0; i < compact_count(header, &dense); i++) {
        tenlode_text name;
        TRY(view_compact(&pass, i, &name, err));
        TRY(list_name(&pass, name, header_message_order(header, header_list_get(&header->attrs, i)),
                      err));
    }
    return TENLODE_OK;
}

static uint32_t hash_in_record(cursor record)
{
    cursor_skip(&record, HASH_POSITION);
    return cursor_u32(&record);
}

static bool is_hash_passed(void *context, cursor record)
{
    return hash_in_record(record) < ((const attribute_pass *)context)->hash;
}

static tenlode_status try_record(void *context, cursor record, bool *is_done, tenlode_error *err)
{
    attribute_pass *pass = context;
    tenlode_text name;

    *is_done = hash_in_record(record) != pass->hash;
    if (*is_done)
        return TENLODE_OK;
    TRY(view_dense(pass, record, UINT64_MAX, &name, err));
    *is_done = pass->found = text_equal(name, pass->name);
    return TENLODE_OK;
}

tenlode_status attribute_find_compact(attribute_reader *attrs, object_header *header,
                                      tenlode_text name, size_t *index, tenlode_error *err)
{
    attribute_pass pass = {attrs, header, .name = name};
    return header_list_find(&header->attrs, name, view_compact, &pass, index, err);
}

/* Leaves in the pass a message that does not depend on the source. */
static tenlode_status find_message(attribute_pass *pass, object_header *header, tenlode_error *err)
{
    attribute_reader *attrs = pass->attrs;
    size_t index = SIZE_MAX;
    dense_storage dense;

    TRY(dense_storage_of(header, HDF5_MESSAGE_ATTR_INFO, &attrs->shared->source->file, &dense,
                         err));
    if (compact_count(header, &dense))
        TRY(header_list_find(&header->attrs, pass->name, view_compact, pass, &index, err));
    pass->found = index != SIZE_MAX;
    if (pass->found) {
        tenlode_text name;
        TRY(view_compact(pass, index, &name, err));
        if (!(header_list_get(&header->attrs, index).flags & HDF5_MESSAGE_IS_SHARED))
            return TENLODE_OK;
    } else if (dense.heap != HDF5_UNDEFINED) {
        if (++attrs->dense_lookups > MANY_LOOKUPS)
            attrs->shared->source->cache.is_random_access = true;
        pass->hash = hdf5_lookup3(pass->name.bytes, (size_t)pass->name.size);
        TRY(scan_dense(pass, &dense, &(btree2_search){pass, is_hash_passed, try_record, false},
                       err));
    }
    if (!pass->found)
        return TENLODE_OK;
    attrs->message.size = 0;
    if (!buffer_append(&attrs->message, pass->message.next, pass->message.left))
        return error_memory(err);
    pass->message.next = attrs->message.bytes;
    return TENLODE_OK;
}

tenlode_status attribute_open(attribute_reader *attrs, object_header *header, tenlode_text name,
                              store_value *value, const uint8_t **elements, tenlode_error *err)
{
    attribute_pass pass = {attrs, header, .name = name};
    uint64_t maximum[TENLODE_MAX_RANK];
    attribute_start start;

    *elements = NULL;
    TRY(find_message(&pass, header, err));
    if (!pass.found)
        return TENLODE_OK;

    cursor c = pass.message;
    TRY(decode_start(&c, &start, err));
    const cursor type = take_padded(&c, start.version, start.type_size);
    cursor space = take_padded(&c, start.version, start.space_size);
    if (c.overrun)
        return error_damaged(err, "damaged attribute message");
    TRY(type_cache_get(attrs->types, attrs->shared, type, start.flags & HDF5_ATTR_TYPE_SHARED,
                       &value->type, err));
    value->type_id = start.flags & HDF5_ATTR_TYPE_SHARED
                         ? shared_message_address(type, &attrs->shared->source->file)
                         : 0;
    if (start.flags & HDF5_ATTR_SPACE_SHARED)
        TRY(shared_message_resolve(attrs->shared, HDF5_MESSAGE_DATASPACE, space, &space, err));
    TRY(dataspace_decode(space, &attrs->shared->source->file, value, maximum, err));
    *elements = cursor_take(&c, value->count * value->type->size);
    if (!*elements)
        return error_damaged(err, "its type and shape need more bytes than it has");
    value->layout = TENLODE_LAYOUT_COMPACT;
    return TENLODE_OK;
}
