#include "stores/hdf5/format/dense_links.h"

#include <stdlib.h>

#include "base/keyed_sort.h"
#include "stores/hdf5/format/btree2.h"
#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/link_message.h"
#include "stores/hdf5/format/symbol_table.h"

/* A record is the hash of the name, and a heap id. */
#define LINK_ID_SIZE 7
#define RECORD_SIZE (4 + LINK_ID_SIZE)

/* How many times larger than the file the links in a filtered heap may be: deflate's best. */
#define MOST_INFLATION 1032

/* A search of the B-tree costs as much as copying about this many records. */
#define RECORDS_PER_LOOKUP 256
#define FEWEST_INDEXED 256
#define MOST_INDEXED (4 << 20)

/* A table of all links is made once one in this many has been searched for. */
#define LINKS_PER_SEARCH 16
#define LONGEST_SHORT_MESSAGE 64

/* For guesses at the next link in the heap. */
#define IN_A_ROW_FOR_GUESSES 64
#define MOST_HEAP_PER_LINK 128

typedef struct link_search {
    source *source;
    fractal_heap *heap;
    tenlode_text name;
    uint32_t hash;
    store_link *link;
    bool found;
    uint64_t id; /* of the last link that was tried */
} link_search;

static tenlode_status read_link(source *s, fractal_heap *heap, uint64_t id, store_link *link,
                                tenlode_error *err)
{
    cursor message;
    link_extras extras;

    TRY(fractal_heap_view(s, heap, id, UINT64_MAX, &message, err));
    return link_message_decode(message, &s->file, link, &extras, err);
}

/* The id is the last 7 of the record's last 8 bytes. */
static uint64_t id_in_record(cursor record)
{
    cursor_skip(&record, RECORD_SIZE - 8);
    return cursor_u64(&record) >> 8;
}

static bool is_hash_passed(void *context, cursor record)
{
    return cursor_u32(&record) < ((const link_search *)context)->hash;
}

static tenlode_status try_record(void *context, cursor record, bool *is_done, tenlode_error *err)
{
    link_search *search = context;
    const uint64_t id = id_in_record(record);

    *is_done = cursor_u32(&record) != search->hash;
    if (*is_done)
        return TENLODE_OK;
    search->id = id;
    TRY(read_link(search->source, search->heap, id, search->link, err));
    *is_done = search->found = text_equal(search->link->name, search->name);
    return TENLODE_OK;
}

void name_index_free(name_index *index)
{
    buffer_free(&index->records);
    buffer_free(&index->starts);
    buffer_free(&index->is_link);
    short_links_free(&index->links);
    *index = (name_index){0};
}

static tenlode_status copy_record(void *context, cursor record, bool *is_done, tenlode_error *err)
{
    *is_done = false;
    return buffer_append(context, record.next, RECORD_SIZE) ? TENLODE_OK : error_memory(err);
}

/* If this fails, searches of the B-tree go on, and each meets only the damage on its own way. */
static bool fill_index(source *s, const btree2 *names, name_index *index)
{
    const unsigned bits = floor_log2(names->records) - 1;
    const size_t buckets = (size_t)1 << bits;
    uint32_t last = 0, count = 0;
    tenlode_error unused;

    uint32_t *starts = buffer_reuse(&index->starts, (buckets + 1) * sizeof *starts);
    if (!starts || !buffer_reserve(&index->records, names->records * RECORD_SIZE) ||
        btree2_scan(s, names, &(btree2_search){&index->records, NULL, copy_record, true},
                    &unused) ||
        index->records.size != names->records * RECORD_SIZE)
        return false;
    index->shift = 32 - bits;
    for (size_t bucket = 0; bucket <= buckets; bucket++) {
        for (; count < names->records; count++) {
            const uint32_t hash =
                (uint32_t)load_le(index->records.bytes + (size_t)count * RECORD_SIZE, 4);
            if (hash < last)
                return false;
            if ((last = hash) >> index->shift >= bucket)
                break;
        }
        starts[bucket] = count;
    }
    return true;
}

static void count_lookup(source *s, const btree2 *names, name_index *index)
{
    if (++index->lookups <= names->records / RECORDS_PER_LOOKUP ||
        names->records < FEWEST_INDEXED || names->records > MOST_INDEXED || index->has_failed ||
        fill_index(s, names, index))
        return;
    name_index_free(index);
    index->has_failed = true;
}

static tenlode_status search_index(const name_index *index, link_search *search, tenlode_error *err)
{
    const uint32_t *starts = (const uint32_t *)index->starts.bytes + (search->hash >> index->shift);
    size_t low = starts[0], high = starts[1];
    bool is_done = false;

    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (load_le(index->records.bytes + middle * RECORD_SIZE, 4) < search->hash)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < starts[1] && !is_done; low++)
        TRY(try_record(search, cursor_over(index->records.bytes + low * RECORD_SIZE, RECORD_SIZE),
                       &is_done, err));
    return TENLODE_OK;
}

/* Whether the object lies in the heap's own blocks. */
static bool is_managed(uint64_t id)
{
    return !(id & 0xff);
}

/* 0, which no object has, unless the record is for a managed one. */
static uint64_t offset_in_heap(const name_index *index, size_t at, const fractal_heap *heap)
{
    const uint64_t id = id_in_record(cursor_over(index->records.bytes + at, RECORD_SIZE));
    return is_managed(id) ? fractal_id_offset(heap, id) : 0;
}

/* Links past the bits, or all if memory runs out, are searched for as before. */
static void mark_links(name_index *index, const fractal_heap *heap)
{
    uint64_t last = 0;

    for (size_t at = 0; at < index->records.size; at += RECORD_SIZE)
        last = max_u64(last, offset_in_heap(index, at, heap));
    last = min_u64(last, index->records.size / RECORD_SIZE * MOST_HEAP_PER_LINK);
    uint8_t *bits = buffer_reuse(&index->is_link, last / 8 + 1);
    if (!bits)
        return;
    memset(bits, 0, index->is_link.size);
    for (size_t at = 0; at < index->records.size; at += RECORD_SIZE) {
        const uint64_t offset = offset_in_heap(index, at, heap);
        if (offset && offset <= last)
            bits[offset / 8] |= (uint8_t)(1U << offset % 8);
    }
}

static void note_found(name_index *index, const link_search *search)
{
    const uint64_t offset = fractal_id_offset(search->heap, search->id);
    const uint64_t size = fractal_id_size(search->heap, search->id);

    index->in_a_row = offset == index->next_offset ? index->in_a_row + 1 : 0;
    index->next_offset = offset + size;
    index->overhead = size - search->name.size;
    if (index->in_a_row == IN_A_ROW_FOR_GUESSES && !index->is_link.size)
        mark_links(index, search->heap);
}

/* The index's records lie at random in memory, and this spares the wait for one. */
static bool guess_next(source *s, fractal_heap *heap, name_index *index, tenlode_text name,
                       store_link *link)
{
    const uint64_t offset = index->next_offset, size = index->overhead + name.size;
    tenlode_error unused;
    link_extras extras;
    cursor message;

    if (!index->in_a_row || offset / 8 >= index->is_link.size ||
        !(index->is_link.bytes[offset / 8] >> offset % 8 & 1) ||
        fractal_heap_view_managed(s, heap, offset, size, &message, &unused) != TENLODE_OK ||
        link_message_decode(message, &s->file, link, &extras, &unused) != TENLODE_OK ||
        !text_equal(link->name, name))
        return false;
    index->next_offset += size;
    return true;
}

/* From the highest offset, an id's second to fifth bytes, down; to within 256 bytes. */
static void sort_by_offset(uint64_t *ids, size_t count)
{
    sort_falling_in_place(ids, count, 4, 2);
}

typedef struct heap_pass {
    const link_search *search;
    uint64_t *ids;
    size_t left;
} heap_pass;

static bool next_short_link(void *context, store_link *link)
{
    heap_pass *pass = context;
    fractal_heap *heap = pass->search->heap;
    tenlode_error unused;

    while (pass->left) {
        const uint64_t id = pass->ids[--pass->left];
        if (is_managed(id) && fractal_id_size(heap, id) <= LONGEST_SHORT_MESSAGE)
            return read_link(pass->search->source, heap, id, link, &unused) == TENLODE_OK;
    }
    return false;
}

/* It reads the heap in order. Links that it leaves out are searched for as before. */
static void fill_table(name_index *index, const link_search *search)
{
    const size_t count = index->records.size / RECORD_SIZE;
    heap_pass pass = {search, malloc(count * sizeof(uint64_t)), count};

    if (!pass.ids)
        return;
    for (size_t i = 0; i < count; i++)
        pass.ids[i] =
            id_in_record(cursor_over(index->records.bytes + i * RECORD_SIZE, RECORD_SIZE));
    sort_by_offset(pass.ids, count);
    short_links_fill(&index->links, (uint32_t)count, search->source->cache.budget, next_short_link,
                     &pass);
    free(pass.ids);
}

static tenlode_status find_indexed(name_index *index, link_search *search, tenlode_error *err)
{
    const uint64_t object = short_links_find(&index->links, search->hash, search->name);

    if (object) {
        *search->link = (store_link){.kind = TENLODE_LINK_HARD, .id = object, .name = search->name};
        search->found = true;
        index->in_a_row = 0;
        return TENLODE_OK;
    }
    if (++index->searches == index->records.size / RECORD_SIZE / LINKS_PER_SEARCH)
        fill_table(index, search);
    TRY(search_index(index, search, err));
    if (search->found)
        note_found(index, search);
    return TENLODE_OK;
}

tenlode_status dense_links_find(source *s, const dense_storage *dense, fractal_heap *heap,
                                name_index *index, tenlode_text name, store_link *link, bool *found,
                                tenlode_error *err)
{
    btree2 names;

    TRY(fractal_heap_open(s, dense->heap, heap, err));
    *found = index && guess_next(s, heap, index, name, link);
    if (*found)
        return TENLODE_OK;
    link_search search = {s,    heap,  name, hdf5_lookup3(name.bytes, (size_t)name.size),
                          link, false, 0};
    if (index && index->starts.size) {
        TRY(find_indexed(index, &search, err));
    } else {
        TRY(btree2_open(s, dense->names, HDF5_BTREE2_LINK_NAMES, RECORD_SIZE, &names, err));
        if (index)
            count_lookup(s, &names, index);
        const bool is_rare = index ? !index->has_failed && names.records <= MOST_INDEXED
                                   : !s->cache.is_random_access;
        TRY(btree2_scan(s, &names, &(btree2_search){&search, is_hash_passed, try_record, is_rare},
                        err));
    }
    *found = search.found;
    return TENLODE_OK;
}

static tenlode_status gather_id(void *context, cursor record, bool *is_done, tenlode_error *err)
{
    const uint64_t id = id_in_record(record);

    *is_done = false;
    return buffer_append(context, &id, sizeof id) ? TENLODE_OK : error_memory(err);
}

/*
 * The heap has the links about in the order they were made, and so are their objects in the file.
 * Going by that rather than by hash reads both from start to end.
 */
static tenlode_status gather_ids(source *s, const dense_storage *dense, uint64_t budget,
                                 buffer *ids, tenlode_error *err)
{
    btree2 names;

    TRY(btree2_open(s, dense->names, HDF5_BTREE2_LINK_NAMES, RECORD_SIZE, &names, err));
    const uint64_t size = (1 + names.records) * sizeof(uint64_t);
    if (!buffer_reserve(ids, size) || !buffer_append(ids, &budget, sizeof budget))
        return error_memory(err);
    TRY(btree2_scan(s, &names, &(btree2_search){ids, NULL, gather_id, true}, err));
    if (ids->size != size)
        return error_damaged_at(err, "B-tree header", dense->names, "miscounts its links");
    if (names.records > 32)
        sort_by_offset((uint64_t *)ids->bytes + 1, (size_t)names.records);
    return TENLODE_OK;
}

/* `resume` holds a budget for the messages, then the ids that are left. The next one is the last.
 */
tenlode_status dense_links_list(source *s, const dense_storage *dense, fractal_heap *heap,
                                store_listing *listing, tenlode_error *err)
{
    buffer *ids = &listing->resume;

    listing->is_sorted = false;
    TRY(fractal_heap_open(s, dense->heap, heap, err));
    if (ids->size == 0)
        TRY(gather_ids(s, dense, s->file.size * (heap->pipeline.steps.count ? MOST_INFLATION : 1),
                       ids, err));
    uint64_t *budget = (uint64_t *)ids->bytes;
    for (size_t added = 0; ids->size > sizeof *budget && added < LINKS_PER_BATCH; added++) {
        store_link link;
        link_extras extras;
        ids->size -= sizeof(uint64_t);
        cursor message;
        TRY(fractal_heap_view(s, heap, *(const uint64_t *)(ids->bytes + ids->size), UINT64_MAX,
                              &message, err));
        TRY(budget_spend(budget, message.left, "link list", dense->heap, err));
        TRY(link_message_decode(message, &s->file, &link, &extras, err));
        TRY(link_list(listing, &link, extras, err));
    }
    if (ids->size == sizeof *budget)
        ids->size = 0;
    return TENLODE_OK;
}
