#include "stores/libhdf5/chunks.h"

#include "base/checked.h"
#include "stores/libhdf5/objects.h"

/* Asking for one chunk by its place costs about as much as passing this many in the index. */
#define PROBE_COST 64
#define MOST_PROBES (UINT64_C(1) << 24)

typedef struct chunk_search {
    h5_store *store;
    hid_t tensor;
    const store_value *value;
    buffer *offsets;
    bool ran_out;
} chunk_search;

uint64_t h5_chunk_places(const store_value *value)
{
    uint64_t places = 1;
    for (uint32_t axis = 0; axis < value->rank; axis++)
        places *= ceil_div(value->shape[axis], value->chunk[axis]);
    return places;
}

tenlode_status h5_count_chunks(h5_store *s, const h5_object *tensor, uint64_t *count,
                               tenlode_error *err)
{
    hsize_t stored;
    H5_TEMPORARY(space, H5Dget_space(tensor->id));
    H5_TRY(H5Dget_num_chunks(tensor->id, space, &stored));
    *count = stored;
    return TENLODE_OK;
}

uint64_t h5_chunk_size(hid_t tensor, const uint64_t *offset)
{
    hsize_t size = 0;
    return H5Dget_chunk_storage_size(tensor, (const void *)offset, &size) >= 0 ? size : 0;
}

static bool chunk_exists(const chunk_search *c, const uint64_t *offset)
{
    for (uint32_t axis = 0; axis < c->value->rank; axis++)
        if (offset[axis] >= c->value->shape[axis] || offset[axis] % c->value->chunk[axis])
            return false;
    return h5_chunk_size(c->tensor, offset) > 0;
}

static int add_chunk(const hsize_t *offset, unsigned mask, haddr_t address, hsize_t size,
                     void *context)
{
    (void)mask;
    (void)address;
    (void)size;
    chunk_search *c = context;
    c->ran_out |= !buffer_append(c->offsets, offset, c->value->rank * sizeof *offset);
    return c->ran_out ? H5_ITER_STOP : H5_ITER_CONT;
}

/* Some releases misplace the chunks of an extensible array, so each is asked for again. */
static uint64_t count_confirmed(const chunk_search *c)
{
    const size_t step = c->value->rank * sizeof(uint64_t);
    uint64_t count = 0;
    for (size_t at = 0; at < c->offsets->size; at += step)
        count += chunk_exists(c, (const uint64_t *)(c->offsets->bytes + at));
    return count;
}

static tenlode_status search_index(chunk_search *c, uint64_t stored, uint64_t places,
                                   tenlode_error *err)
{
    h5_store *s = c->store;
#if H5_VERSION_GE(1, 14, 1)
    (void)stored;
    (void)places;
    H5_TRY(H5Dchunk_iter(c->tensor, H5P_DEFAULT, add_chunk, c));
#else
    /* Each of these calls walks the index from its start. */
    if (places / stored < stored / PROBE_COST)
        return TENLODE_OK;
    H5_TEMPORARY(space, H5Dget_space(c->tensor));
    for (hsize_t i = 0; i < stored && !c->ran_out; i++) {
        hsize_t offset[H5S_MAX_RANK];
        H5_TRY(H5Dget_chunk_info(c->tensor, space, i, offset, NULL, NULL, NULL));
        (void)add_chunk(offset, 0, 0, 0, c);
    }
#endif
    return TENLODE_OK;
}

static void search_places(chunk_search *c, uint64_t places)
{
    uint64_t offset[H5S_MAX_RANK] = {0};
    c->offsets->size = 0;
    for (uint64_t i = 0; i < places && !c->ran_out; i++) {
        if (chunk_exists(c, offset))
            (void)add_chunk((const void *)offset, 0, 0, 0, c);
        for (uint32_t axis = c->value->rank;
             axis-- > 0 && (offset[axis] += c->value->chunk[axis]) >= c->value->shape[axis];)
            offset[axis] = 0;
    }
}

tenlode_status h5_list_chunks(h5_store *s, const h5_object *tensor, buffer *offsets,
                              tenlode_error *err)
{
    chunk_search c = {s, tensor->id, &tensor->about.value, offsets, false};
    const uint64_t places = h5_chunk_places(c.value);
    uint64_t stored;
    TRY(h5_count_chunks(s, tensor, &stored, err));
    if (stored == 0)
        return TENLODE_OK;
    TRY(search_index(&c, stored, places, err));
    bool is_complete = count_confirmed(&c) == stored;
    if (!is_complete && (places <= MOST_PROBES || places / stored < stored / PROBE_COST)) {
        search_places(&c, places);
        is_complete = offsets->size == stored * c.value->rank * sizeof(uint64_t);
    }
    if (c.ran_out)
        return error_memory(err);
    if (!is_complete)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "this libhdf5 cannot list the chunks");
    return TENLODE_OK;
}

/* A tensor may keep the chunks at its edge unfiltered, and their masks do not say so. */
static tenlode_status mark_plain_edge(h5_store *s, h5_object *tensor, store_chunk *chunk,
                                      tenlode_error *err)
{
    unsigned options;
    TRY(h5_need_creation(s, tensor, err));
    H5_TRY(H5Pget_chunk_opts(tensor->creation, &options));
    if (!(options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS))
        return TENLODE_OK;
    hsize_t shape[H5S_MAX_RANK], extents[H5S_MAX_RANK];
    H5_TEMPORARY(space, H5Dget_space(tensor->id));
    const int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    const int filters = H5Pget_nfilters(tensor->creation);
    H5_TRY(rank < filters ? rank : filters);
    H5_TRY(H5Pget_chunk(tensor->creation, rank, extents));
    for (int axis = 0; axis < rank; axis++)
        if (shape[axis] - chunk->offset[axis] < extents[axis])
            chunk->skip_mask = (uint32_t)((UINT64_C(1) << filters) - 1);
    return TENLODE_OK;
}

tenlode_status h5_read_chunk(h5_store *s, const char *path, store_chunk *chunk, buffer *bytes,
                             tenlode_error *err)
{
    h5_object *tensor;
    hsize_t file_size;
    TRY(h5_open(s, path, &tensor, err));
    H5_TRY(H5Fget_filesize(s->file, &file_size));
    size_t size = (size_t)h5_chunk_size(tensor->id, chunk->offset);
    if (size > file_size)
        return error_set(err, TENLODE_ERR_CORRUPT, "a chunk is larger than the file");
    if (!buffer_reuse(bytes, size))
        return error_memory(err);
    const void *offset = chunk->offset;
#if H5_VERSION_GE(2, 0, 0)
    H5_TRY(H5Dread_chunk2(tensor->id, H5P_DEFAULT, offset, &chunk->skip_mask, bytes->bytes, &size));
#else
    H5_TRY(H5Dread_chunk(tensor->id, H5P_DEFAULT, offset, &chunk->skip_mask, bytes->bytes));
#endif
    chunk->bytes = bytes->bytes;
    chunk->size = size;
    return mark_plain_edge(s, tensor, chunk, err);
}

tenlode_status h5_put_chunk(h5_store *s, hid_t tensor, const store_chunk *chunk, bool may_exist,
                            tenlode_error *err)
{
    const void *offset = chunk->offset;
    /* A chunk that is rewritten at its old size would keep its old filter mask. */
    if (may_exist && h5_chunk_size(tensor, chunk->offset) == chunk->size)
        H5_TRY(H5Dwrite_chunk(tensor, H5P_DEFAULT, 0, offset, chunk->size == 1 ? 2 : 1, "?"));
    H5_TRY(H5Dwrite_chunk(tensor, H5P_DEFAULT, chunk->skip_mask, offset, (size_t)chunk->size,
                          chunk->bytes));
    return driver_status(&s->files, err);
}
