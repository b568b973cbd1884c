#include "stores/hdf5/field_cache.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/pages.h"
#include "base/slice.h"

/* A pass keeps this many times the fields that were used of the last one. */
#define GROWTH 16

/* After so many passes, keeping all fields costs no more than was spent, whatever their order. */
#define PASSES_FOR_ALL 4

/* Records are taken apart this many bytes at a time, which stay in the L2 cache. */
#define PIECE_BYTES (256 << 10)

typedef struct cached_field {
    uint32_t offset;
    uint32_t size;
    uint8_t *column; /* or NULL */
    bool is_unread;
} cached_field;

typedef struct splitting_sink {
    store_sink sink;
    const cached_field *fields;
    size_t total;
    size_t first; /* of those that are kept, which may go on from the last to number 0 */
    size_t count;
} splitting_sink;

static cached_field *fields_of(const field_cache *cache, size_t *count)
{
    *count = cache->fields.size / sizeof(cached_field);
    return (cached_field *)cache->fields.bytes;
}

static void drop_columns(field_cache *cache, cache_budget *budget)
{
    size_t count = 0;
    cached_field *fields = fields_of(cache, &count);

    for (size_t i = 0; cache->columns && i < count; i++)
        fields[i].column = NULL;
    free(cache->columns);
    cache_budget_give_back(budget, cache->size);
    cache->columns = NULL;
    cache->size = cache->unread = 0;
}

void field_cache_free(field_cache *cache, cache_budget *budget)
{
    drop_columns(cache, budget);
    buffer_free(&cache->fields);
}

static bool list_fields(buffer *list, const tenlode_type *type, uint32_t offset)
{
    if (type->field_count == 0 || type->rank)
        return buffer_append(list, &(cached_field){offset, type->size, NULL, false},
                             sizeof(cached_field));
    for (uint32_t i = 0; i < type->field_count; i++)
        if (!list_fields(list, type->fields[i].type, offset + type->fields[i].offset))
            return false;
    return true;
}

static void put_split(store_sink *sink, uint64_t index, const void *elements, size_t count)
{
    const splitting_sink *s = (const splitting_sink *)sink;
    const size_t pitch = sink->element_size, most = (size_t)ceil_div(PIECE_BYTES, pitch);

    for (size_t done = 0; done < count; done += most) {
        const uint8_t *records = (const uint8_t *)elements + done * pitch;
        for (size_t i = 0, at = s->first; i < s->count; i++, at = at + 1 < s->total ? at + 1 : 0) {
            const cached_field *field = &s->fields[at];
            store_sink column = {.element_size = field->size, .direct = field->column};
            sink_put_strided(&column, index + done, records + field->offset, pitch,
                             min_u64(most, count - done));
        }
    }
}

/* Page faults would cost as much as the pass. */
static uint8_t *allocate_columns(size_t size)
{
    void *bytes = NULL;

    if (size < HUGE_PAGE)
        return malloc(size);
    if (posix_memalign(&bytes, HUGE_PAGE, size) != 0)
        return NULL;
    pages_make_huge(bytes, size);
    return bytes;
}

/* Gives columns to the fields from `s->first` on: `most` of them, or as many as fit. */
static void make_columns(field_cache *cache, cache_budget *budget, uint64_t records, size_t most,
                         splitting_sink *s)
{
    cached_field *fields = fields_of(cache, &s->total);
    uint64_t size = 0;

    for (s->count = 0; s->count < most; s->count++) {
        size = records * fields[(s->first + s->count) % s->total].size;
        if (!cache_budget_take(budget, size))
            break;
        cache->size += size;
    }
    if (s->count < 2 || !(cache->columns = allocate_columns((size_t)cache->size))) {
        s->count = 0;
        drop_columns(cache, budget);
    }
    size = 0;
    for (size_t i = 0; i < s->count; i++) {
        cached_field *field = &fields[(s->first + i) % s->total];
        field->column = cache->columns + size;
        field->is_unread = true;
        size += records * field->size;
    }
    cache->unread = (uint32_t)s->count;
}

static tenlode_status read_ahead(field_cache *cache, const field_request *r, size_t first,
                                 uint64_t records, tenlode_error *err)
{
    splitting_sink s = {{.element_size = r->value->type->size, .put = put_split}, .first = first};

    s.fields = fields_of(cache, &s.total);
    drop_columns(cache, r->budget);
    const bool takes_all =
        ++cache->passes > PASSES_FOR_ALL && records * s.sink.element_size <= r->budget->limit / 2;
    make_columns(cache, r->budget, records,
                 takes_all ? s.total : (size_t)min_u64(s.total, (uint64_t)GROWTH * cache->used),
                 &s);
    cache->used = 0;
    const tenlode_status status = s.count ? r->read(r->store, r->slice, &s.sink, err) : TENLODE_OK;
    if (status != TENLODE_OK)
        drop_columns(cache, r->budget);
    return status;
}

/* Whether the read takes the same records as the last one did. If not, it starts afresh. */
static bool goes_on(field_cache *cache, const field_request *r)
{
    const size_t size = r->value->rank * sizeof *r->slice;
    tenlode_range all[TENLODE_MAX_RANK];

    slice_of_all(r->value->rank, r->value->shape, all);
    const tenlode_range *slice = r->slice ? r->slice : all;
    if (cache->id == r->id && memcmp(cache->slice, slice, size) == 0)
        return true;
    drop_columns(cache, r->budget);
    memcpy(cache->slice, slice, size);
    cache->id = r->id;
    cache->fields.size = 0;
    cache->passes = cache->used = 1;
    return false;
}

tenlode_status field_cache_read(field_cache *cache, const field_request *r, store_sink *sink,
                                tenlode_error *err)
{
    const uint64_t records = r->slice ? slice_count(r->value->rank, r->slice) : r->value->count;
    const bool is_same_field = sink->field_offset == cache->last_offset;
    size_t count = 0, at = 0;

    cache->last_offset = sink->field_offset;
    if (!goes_on(cache, r) || (is_same_field && !cache->columns))
        return r->read(r->store, r->slice, sink, err);
    if (cache->fields.size == 0 && !list_fields(&cache->fields, r->value->type, 0))
        return error_memory(err);
    cached_field *fields = fields_of(cache, &count);
    while (at < count && (fields[at].offset != sink->field_offset ||
                          fields[at].size != sink->field->element_size))
        at++;
    if (at < count && !fields[at].column)
        TRY(read_ahead(cache, r, at, records, err));
    cache->used++;
    if (at == count || !fields[at].column)
        return r->read(r->store, r->slice, sink, err);

    if (sink->field->direct)
        pages_populate(sink->field->direct, (size_t)records * fields[at].size);
    sink_put(sink->field, 0, fields[at].column, (size_t)records);
    cache->unread -= fields[at].is_unread;
    fields[at].is_unread = false;
    if (cache->unread == 0)
        drop_columns(cache, r->budget);
    return TENLODE_OK;
}
