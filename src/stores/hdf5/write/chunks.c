/* The chunks of a new tensor, which reach the file in row-major order and only once. */
#include "base/checked.h"
#include "stores/hdf5/filters/chunk_encoder.h"
#include "stores/hdf5/write/btree.h"
#include "stores/hdf5/write/tensor.h"

/* Rows wait for the rest of their chunks only while a layer of chunks is at most this large. */
#define LARGEST_LAYER (64 << 20)

/* A key holds the chunk's stored size and filter mask, then its offset, with one more axis. */
#define KEY_HEAD 8

typedef struct chunk_target {
    output *out;
    packer *records;
    uint32_t rank;
} chunk_target;

static size_t key_size(const open_tensor *t)
{
    return KEY_HEAD + ((size_t)t->value.rank + 1) * WORD;
}

static uint64_t last_offset(const open_tensor *t, const packer *records, uint32_t axis)
{
    const uint8_t *key = records->data.bytes + records->data.size - WORD - key_size(t);
    return load_le(key + KEY_HEAD + (size_t)axis * WORD, WORD);
}

static uint64_t row_bytes(const open_tensor *t)
{
    return t->value.count / t->value.shape[0] * t->value.type->size;
}

static bool follows_last_chunk(const open_tensor *t, const tenlode_range *box)
{
    for (uint32_t axis = 0; t->chunks.data.size && axis < t->value.rank; axis++)
        if (box[axis].start != last_offset(t, &t->chunks, axis))
            return box[axis].start > last_offset(t, &t->chunks, axis);
    return t->chunks.data.size == 0;
}

static bool ends_chunks(const open_tensor *t, const tenlode_range *range, uint32_t axis)
{
    const uint64_t end = range->start + range->count;
    return end % t->value.chunk[axis] == 0 || end == t->value.shape[axis];
}

static bool can_wait(const open_tensor *t, const tenlode_range *box)
{
    for (uint32_t axis = 1; axis < t->value.rank; axis++)
        if (box[axis].count != t->value.shape[axis])
            return false;
    return row_bytes(t) <= LARGEST_LAYER / t->value.chunk[0];
}

bool chunks_can_take(const open_tensor *t, const tenlode_range *box)
{
    for (uint32_t axis = 0; axis < t->value.rank; axis++) {
        const bool is_aligned =
            box[axis].start % t->value.chunk[axis] == 0 && ends_chunks(t, &box[axis], axis);
        if ((box[axis].step != 1 && box[axis].count > 1) || (axis > 0 && !is_aligned))
            return false;
    }
    if (t->rows.size)
        return can_wait(t, box) && box[0].start == t->first_row + t->rows.size / row_bytes(t);
    return box[0].start % t->value.chunk[0] == 0 && follows_last_chunk(t, box) &&
           (ends_chunks(t, &box[0], 0) || can_wait(t, box));
}

static tenlode_status take_chunk(void *context, const uint64_t *offset, const uint8_t *stored,
                                 size_t stored_size, uint32_t skip_mask, tenlode_error *err)
{
    const chunk_target *target = context;
    if (stored_size > TENLODE_MAX_CHUNK)
        return error_set(err, TENLODE_ERR_IO, "a chunk has grown past 4 GiB in its filters");
    pack_uint(target->records, stored_size | (uint64_t)skip_mask << 32, KEY_HEAD);
    for (uint32_t axis = 0; axis < target->rank; axis++)
        pack_uint(target->records, offset[axis], WORD);
    pack_uint(target->records, 0, WORD);
    pack_uint(target->records, output_end(target->out), WORD);
    TRY(pack_status(target->records, err));
    return output_append(target->out, stored, stored_size, err);
}

/* Encodes `rows` from `first_row` on. A NULL `box` is whole on the other axes. */
static tenlode_status encode(writer *w, const open_tensor *t, packer *records,
                             const tenlode_range *box, uint64_t first_row, uint64_t rows,
                             const void *elements, tenlode_error *err)
{
    const store_value *described = &t->value;
    uint64_t start[TENLODE_MAX_RANK] = {first_row};
    uint64_t count[TENLODE_MAX_RANK] = {rows};
    for (uint32_t axis = 1; axis < described->rank; axis++) {
        start[axis] = box ? box[axis].start : 0;
        count[axis] = box ? box[axis].count : described->shape[axis];
    }
    const hdf5_pipeline pipeline = {described->filter_count, described->filters};
    const chunk_slab slab = {.rank = described->rank,
                             .element_size = described->type->size,
                             .chunk = described->chunk,
                             .start = start,
                             .count = count,
                             .elements = elements,
                             .fill = t->fill};
    chunk_target target = {&w->out, records, described->rank};
    return chunks_encode(&slab, &pipeline, w->request->options.threads, take_chunk, &target, err);
}

tenlode_status held_chunks_write(writer *w, open_tensor *t, const tenlode_range *box,
                                 const uint8_t *elements, tenlode_error *err)
{
    const uint64_t end = box[0].start + box[0].count;
    if (!can_wait(t, box))
        return encode(w, t, &t->chunks, box, box[0].start, box[0].count, elements, err);

    const uint64_t layer = t->value.chunk[0];
    const size_t row_size = (size_t)row_bytes(t);
    const bool is_final = end == t->value.shape[0] && !t->value.has_max_shape;
    const uint64_t whole_end = is_final ? end : end - end % layer;
    uint64_t row = box[0].start;
    if (t->rows.size && whole_end > row) {
        const uint64_t taken = min_u64(t->first_row + layer, end) - row;
        if (!buffer_append(&t->rows, elements, (size_t)taken * row_size))
            return error_memory(err);
        row += taken;
        t->rows.size = 0;
        TRY(encode(w, t, &t->chunks, NULL, t->first_row, row - t->first_row, t->rows.bytes, err));
    }
    if (whole_end > row) {
        TRY(encode(w, t, &t->chunks, NULL, row, whole_end - row,
                   elements + (row - box[0].start) * row_size, err));
        row = whole_end;
    }
    if (t->rows.size == 0)
        t->first_row = row;
    return row == end || buffer_append(&t->rows, elements + (row - box[0].start) * row_size,
                                       (size_t)(end - row) * row_size)
               ? TENLODE_OK
               : error_memory(err);
}

tenlode_status chunks_write_index(writer *w, open_tensor *t, uint64_t *root, tenlode_error *err)
{
    packer *records = &w->records;
    pack_reset(records);
    pack_bytes(records, t->chunks.data.bytes, t->chunks.data.size);
    if (t->rows.size)
        TRY(encode(w, t, records, NULL, t->first_row, t->rows.size / row_bytes(t), t->rows.bytes,
                   err));
    TRY(pack_status(records, err));
    if (records->data.size == 0)
        return TENLODE_OK;

    /* Like libhdf5's own, the last key lies one chunk past the last on every axis. */
    uint64_t past[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < t->value.rank; axis++)
        past[axis] = last_offset(t, records, axis) + t->value.chunk[axis];
    pack_uint(records, 0, KEY_HEAD);
    for (uint32_t axis = 0; axis < t->value.rank; axis++)
        pack_uint(records, past[axis], WORD);
    pack_uint(records, t->value.type->size, WORD);
    return btree_write(&w->out, HDF5_BTREE1_CHUNKS, key_size(t), records, &w->scratch, root, err);
}
