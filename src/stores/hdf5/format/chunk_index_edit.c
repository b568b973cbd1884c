#include "stores/hdf5/format/chunk_index_edit.h"

#include "stores/hdf5/format/btree2_edit.h"
#include "stores/hdf5/format/chunk_btree1.h"
#include "stores/hdf5/format/extensible_array.h"
#include "stores/hdf5/format/fixed_array.h"

#define WHAT "chunk index"

/* libhdf5's own choice, which the tree's header states. */
#define BTREE2_NODE_SIZE 2048

/* An address, a size, a skip mask and a cell. */
#define LARGEST_RECORD (8 + 8 + 4 + 8 * TENLODE_MAX_RANK)

typedef struct wanted_cell {
    const uint64_t *cell;
    uint32_t rank;
    uint32_t start; /* of the cell in a record */
} wanted_cell;

static tenlode_status impossible_sizes(const stored_tensor *tensor, tenlode_error *err)
{
    return error_damaged_at(err, WHAT, tensor->layout.address, "impossible sizes");
}

/* libhdf5 works the size of an entry out in the same way, whatever the index says. */
static entry_format new_format(const hdf5_extent *file, const stored_tensor *tensor)
{
    const data_layout *layout = &tensor->layout;
    const bool is_filtered = tensor->value->filter_count > 0;
    const uint32_t width =
        layout->version > 4 ? file->length_size : width_for(layout->chunk_size) + 1;

    return (entry_format){file->offset_size + (is_filtered ? width + 4 : 0), layout->parameters[0],
                          is_filtered};
}

/* Encodes an entry of `size` bytes. */
static tenlode_status encode_place(const hdf5_extent *file, const stored_tensor *tensor,
                                   const chunk_place *place, uint32_t size, uint8_t *entry,
                                   tenlode_error *err)
{
    const uint32_t width = size - file->offset_size - 4;

    store_le(entry, place->address, file->offset_size);
    if (tensor->value->filter_count == 0)
        return size == file->offset_size ? TENLODE_OK : impossible_sizes(tensor, err);
    if (width < 1 || width > 8)
        return impossible_sizes(tensor, err);
    if (width_for(place->size) > width)
        return error_set(err, TENLODE_ERR_LIMIT,
                         "a chunk of %" PRIu64 " bytes is too large for its index", place->size);
    store_le(entry + file->offset_size, place->size, width);
    store_le(entry + file->offset_size + width, place->skip_mask, 4);
    return TENLODE_OK;
}

static tenlode_status set_in_fixed_array(source *s, stored_tensor *tensor, const uint64_t *cell,
                                         const chunk_place *place, tenlode_error *err)
{
    uint64_t *address = &tensor->layout.address;
    entry_format format = new_format(&s->file, tensor);
    uint8_t entry[LARGEST_RECORD];
    chunk_numbers numbers;
    data_block block;

    TRY(chunk_numbers_init(&numbers, tensor, err));
    if (*address == HDF5_UNDEFINED)
        TRY(fixed_array_create(s, &format, numbers.cells, address, err));
    TRY(fixed_array_open(s, *address, &format, &block, err));
    TRY(encode_place(&s->file, tensor, place, format.size, entry, err));
    return fixed_array_set(s, *address, chunk_number(&numbers, cell), entry, err);
}

static tenlode_status set_in_extensible_array(source *s, stored_tensor *tensor,
                                              const uint64_t *cell, const chunk_place *place,
                                              tenlode_error *err)
{
    data_layout *layout = &tensor->layout;
    const entry_format format = new_format(&s->file, tensor);
    uint8_t entry[LARGEST_RECORD];
    chunk_numbers numbers;
    extensible_array array;

    TRY(chunk_numbers_init(&numbers, tensor, err));
    if (layout->address == HDF5_UNDEFINED)
        TRY(extensible_array_create(s, &format, layout->parameters, &layout->address, err));
    TRY(extensible_array_open(s, layout->address, &array, err));
    TRY(encode_place(&s->file, tensor, place, array.format.size, entry, err));
    return extensible_array_set(s, &array, chunk_number(&numbers, cell), entry, err);
}

static tenlode_status compare_record(void *context, const uint8_t *record, int *order,
                                     tenlode_error *err)
{
    const wanted_cell *wanted = context;

    (void)err;
    *order = 0;
    for (size_t axis = 0; axis < wanted->rank && *order == 0; axis++) {
        const uint64_t own = load_le(record + wanted->start + 8 * axis, 8);
        *order = (own > wanted->cell[axis]) - (own < wanted->cell[axis]);
    }
    return TENLODE_OK;
}

static tenlode_status set_in_btree2(source *s, stored_tensor *tensor, const uint64_t *cell,
                                    const chunk_place *place, tenlode_error *err)
{
    const uint32_t rank = tensor->value->rank;
    const entry_format format = new_format(&s->file, tensor);
    uint8_t record[LARGEST_RECORD];
    uint32_t size_width = 0;
    btree2 tree;

    if (tensor->layout.address == HDF5_UNDEFINED) {
        TRY(btree2_create(s, format.is_filtered ? HDF5_BTREE2_FILTERED_CHUNKS : HDF5_BTREE2_CHUNKS,
                          BTREE2_NODE_SIZE, format.size + 8 * rank, NULL, 0, &tree, err));
        tensor->layout.address = tree.address;
    }
    TRY(chunk_btree2_open(s, tensor, &tree, &size_width, err));
    TRY(btree2_open_to_edit(s, tree.address, tree.type, tree.record_size, &tree, err));

    wanted_cell wanted = {cell, rank, tree.record_size - 8 * rank};
    TRY(encode_place(&s->file, tensor, place, wanted.start, record, err));
    for (size_t axis = 0; axis < rank; axis++)
        store_le(record + wanted.start + 8 * axis, cell[axis], 8);
    return btree2_change(s, &tree, (btree2_key){compare_record, &wanted},
                         place->address == HDF5_UNDEFINED ? NULL : record, NULL, NULL, err);
}

static tenlode_status set_single(stored_tensor *tensor, const chunk_place *place,
                                 tenlode_error *err)
{
    data_layout *layout = &tensor->layout;

    if (tensor->value->filter_count && !(layout->chunk_flags & HDF5_CHUNKS_SINGLE_FILTERED))
        return error_damaged(err, "damaged layout message");
    layout->address = place->address;
    layout->single_size = place->size;
    layout->single_skip_mask = place->skip_mask;
    return TENLODE_OK;
}

tenlode_status chunk_index_set(source *s, stored_tensor *tensor, const uint64_t *cell,
                               const chunk_place *place, tenlode_error *err)
{
    switch (tensor->layout.index_type) {
    case HDF5_INDEX_BTREE1:
        return chunk_btree1_set(s, tensor, cell, place, err);
    case HDF5_INDEX_SINGLE:
        return set_single(tensor, place, err);
    case HDF5_INDEX_FIXED_ARRAY:
        return set_in_fixed_array(s, tensor, cell, place, err);
    case HDF5_INDEX_EXTENSIBLE_ARRAY:
        return set_in_extensible_array(s, tensor, cell, place, err);
    case HDF5_INDEX_BTREE2:
        return set_in_btree2(s, tensor, cell, place, err);
    default:
        return impossible_sizes(tensor, err);
    }
}

static tenlode_status release_chunk(void *context, const uint64_t *cell, const chunk_place *place,
                                    tenlode_error *err)
{
    source *s = context;

    (void)cell;
    TRY(extent_check(&s->file, place->address, place->size, "chunk", err));
    return source_release(s, place->address, place->size, err);
}

static tenlode_status implicit_size(const stored_tensor *tensor, uint64_t *size, tenlode_error *err)
{
    chunk_numbers numbers;

    TRY(chunk_numbers_init(&numbers, tensor, err));
    return checked_mul(numbers.cells, tensor->layout.chunk_size, size)
               ? TENLODE_OK
               : impossible_sizes(tensor, err);
}

tenlode_status chunk_index_reserve(source *s, stored_tensor *tensor, tenlode_error *err)
{
    data_layout *layout = &tensor->layout;
    uint64_t size = 0;

    if (layout->index_type != HDF5_INDEX_IMPLICIT || layout->address != HDF5_UNDEFINED)
        return TENLODE_OK;
    TRY(implicit_size(tensor, &size, err));
    TRY(source_allocate(s, size, &layout->address, err));
    return source_zero(s, layout->address, size, err);
}

static tenlode_status release_implicit(source *s, const stored_tensor *tensor, tenlode_error *err)
{
    chunk_place all = {tensor->layout.address, 0, 0};

    TRY(implicit_size(tensor, &all.size, err));
    return release_chunk(s, NULL, &all, err);
}

tenlode_status chunk_index_release(source *s, const stored_tensor *tensor, tenlode_error *err)
{
    const data_layout *layout = &tensor->layout;
    extensible_array array;
    uint32_t size_width = 0;
    btree2 tree;

    if (layout->address == HDF5_UNDEFINED)
        return TENLODE_OK;
    if (layout->index_type == HDF5_INDEX_IMPLICIT)
        return release_implicit(s, tensor, err);
    TRY(chunk_index_visit(s, tensor, release_chunk, s, err));
    switch (layout->index_type) {
    case HDF5_INDEX_BTREE1:
        return chunk_btree1_release(s, tensor, err);
    case HDF5_INDEX_FIXED_ARRAY:
        return fixed_array_release(s, layout->address, err);
    case HDF5_INDEX_EXTENSIBLE_ARRAY:
        TRY(extensible_array_open(s, layout->address, &array, err));
        return extensible_array_release(s, &array, err);
    case HDF5_INDEX_BTREE2:
        TRY(chunk_btree2_open(s, tensor, &tree, &size_width, err));
        return btree2_release(s, &tree, err);
    default:
        return TENLODE_OK;
    }
}
