#include "stores/hdf5/format/chunk_index.h"

#include "base/slice.h"
#include "stores/hdf5/format/btree1.h"
#include "stores/hdf5/format/extensible_array.h"
#include "stores/hdf5/format/fixed_array.h"

#define WHAT "chunk index"

typedef struct index_pass {
    source *source;
    chunk_scan *scan;
    const data_layout *layout;
    uint64_t budget;
    uint32_t size_width; /* of a chunk's size in an entry; 0 if chunks are not filtered */

    /* B-trees name the cell of each chunk. */
    bool has_previous;
    uint64_t previous[TENLODE_MAX_RANK];

    chunk_numbers numbers;
    entry_format format;
    data_block fixed;
    extensible_array extensible;
} index_pass;

static chunk_place decode_place(const index_pass *pass, cursor *entry)
{
    chunk_place place = {cursor_address(entry, &pass->source->file), pass->layout->chunk_size, 0};

    if (pass->size_width) {
        place.size = cursor_wide(entry, pass->size_width);
        place.skip_mask = cursor_u32(entry);
    }
    return place;
}

static tenlode_status offer_in_order(index_pass *pass, const uint64_t *cell,
                                     const chunk_place *place, tenlode_error *err)
{
    if (pass->has_previous && chunk_scan_compare(pass->scan, pass->previous, cell) >= 0)
        return error_damaged_at(err, WHAT, pass->layout->address, "its chunks are out of order");
    if (place->address == HDF5_UNDEFINED)
        return error_damaged_at(err, WHAT, pass->layout->address, "a chunk has no address");
    memcpy(pass->previous, cell, pass->scan->rank * sizeof *cell);
    pass->has_previous = true;
    return chunk_scan_offer(pass->scan, cell, place, err);
}

/* A key counts in elements, with one more axis that is 0. *is_exact: it is the start of `cell`. */
static tenlode_status read_key(index_pass *pass, const btree1_node *node, uint32_t index,
                               uint64_t *cell, chunk_place *place, bool *is_exact,
                               tenlode_error *err)
{
    const uint64_t *extents = pass->scan->tensor->value->chunk;
    cursor c;

    TRY(source_view(pass->source, btree1_key_address(node, index), node->stride, BTREE1_WHAT, &c,
                    err));
    place->size = cursor_u32(&c);
    place->skip_mask = cursor_u32(&c);
    *is_exact = true;
    for (uint32_t axis = 0; axis < pass->scan->rank; axis++) {
        const uint64_t element = cursor_u64(&c);
        cell[axis] = element / extents[axis];
        *is_exact &= element % extents[axis] == 0;
    }
    *is_exact &= cursor_u64(&c) == 0;
    place->address = cursor_address(&c, &pass->source->file);
    return TENLODE_OK;
}

/* The last child from number `first` on whose key is not past the wanted cell, or else `first`. */
static tenlode_status search_node(index_pass *pass, const btree1_node *node, uint32_t first,
                                  uint32_t *found, tenlode_error *err)
{
    *found = first;
    for (uint32_t end = node->children; *found + 1 < end;) {
        const uint32_t middle = *found + (end - *found) / 2;
        uint64_t cell[TENLODE_MAX_RANK];
        chunk_place unused;
        bool is_exact = false;
        TRY(read_key(pass, node, middle, cell, &unused, &is_exact, err));
        if (is_exact && chunk_scan_compare(pass->scan, cell, pass->scan->wanted) <= 0)
            *found = middle;
        else
            end = middle;
    }
    return TENLODE_OK;
}

/* It has no checksum, so at first all its keys are checked, even those that are not wanted. */
static tenlode_status scan_btree1_leaf(index_pass *pass, const btree1_node *node,
                                       tenlode_error *err)
{
    const bool is_sound = source_is_verified(pass->source, node->first_key, node->size);

    for (uint32_t i = 0; i < node->children && !(is_sound && pass->scan->is_done); i++) {
        uint64_t cell[TENLODE_MAX_RANK];
        chunk_place place;
        bool is_exact = false;
        if (is_sound && i == 1)
            TRY(search_node(pass, node, 1, &i, err));
        TRY(read_key(pass, node, i, cell, &place, &is_exact, err));
        if (!is_exact)
            return error_damaged_at(err, WHAT, pass->layout->address, "a chunk is off the grid");
        TRY(offer_in_order(pass, cell, &place, err));
    }
    return is_sound ? TENLODE_OK
                    : source_note_verified(pass->source, node->first_key, node->size, err);
}

/* A search is misled by one wrong key, so it needs a node whose keys rise. */
static tenlode_status check_rising(index_pass *pass, const btree1_node *node, bool *rises,
                                   tenlode_error *err)
{
    uint64_t cells[2][TENLODE_MAX_RANK];
    chunk_place unused;
    bool is_exact = false;

    if ((*rises = source_is_verified(pass->source, node->first_key, node->size)))
        return TENLODE_OK;
    for (uint32_t i = 0; i < node->children; i++) {
        TRY(read_key(pass, node, i, cells[i % 2], &unused, &is_exact, err));
        if (i && chunk_scan_compare(pass->scan, cells[i % 2], cells[1 - i % 2]) < 0)
            return TENLODE_OK;
    }
    *rises = true;
    return source_note_verified(pass->source, node->first_key, node->size, err);
}

static tenlode_status scan_btree1(index_pass *pass, uint64_t address, uint32_t parent_level,
                                  tenlode_error *err)
{
    chunk_scan *scan = pass->scan;
    btree1_node node;

    TRY(btree1_open_node(pass->source, address, HDF5_BTREE1_CHUNKS, 8 + 8 * (scan->rank + 1),
                         parent_level, &node, err));
    TRY(budget_spend(&pass->budget, node.size, BTREE1_WHAT, address, err));
    if (node.level == 0)
        return scan_btree1_leaf(pass, &node, err);

    uint32_t first = 0;
    bool rises = false;
    TRY(check_rising(pass, &node, &rises, err));
    if (rises)
        TRY(search_node(pass, &node, 0, &first, err));
    for (uint32_t i = first; i < node.children && !scan->is_done; i++) {
        if (i + 1 < node.children) {
            uint64_t bound[TENLODE_MAX_RANK];
            chunk_place unused;
            bool is_exact = false;
            TRY(read_key(pass, &node, i + 1, bound, &unused, &is_exact, err));
            if (is_exact && chunk_scan_compare(scan, bound, scan->wanted) <= 0)
                continue;
        }
        uint64_t child = 0;
        TRY(btree1_child(pass->source, &node, i, &child, err));
        TRY(scan_btree1(pass, child, node.level, err));
    }
    return TENLODE_OK;
}

static chunk_place decode_record(const index_pass *pass, cursor record, uint64_t *cell)
{
    const chunk_place place = decode_place(pass, &record);
    for (uint32_t axis = 0; axis < pass->scan->rank; axis++)
        cell[axis] = cursor_u64(&record);
    return place;
}

static bool is_record_passed(void *context, cursor record)
{
    const index_pass *pass = context;
    uint64_t cell[TENLODE_MAX_RANK];

    (void)decode_record(pass, record, cell);
    return chunk_scan_compare(pass->scan, cell, pass->scan->wanted) < 0;
}

static tenlode_status offer_record(void *context, cursor record, bool *is_done, tenlode_error *err)
{
    index_pass *pass = context;
    uint64_t cell[TENLODE_MAX_RANK];
    const chunk_place place = decode_record(pass, record, cell);

    TRY(offer_in_order(pass, cell, &place, err));
    *is_done = pass->scan->is_done;
    return TENLODE_OK;
}

tenlode_status chunk_btree2_open(source *s, const stored_tensor *tensor, btree2 *tree,
                                 uint32_t *size_width, tenlode_error *err)
{
    const bool is_filtered = tensor->value->filter_count > 0;
    const uint32_t known = s->file.offset_size + 8 * tensor->value->rank + (is_filtered ? 4 : 0);

    TRY(btree2_open(s, tensor->layout.address,
                    is_filtered ? HDF5_BTREE2_FILTERED_CHUNKS : HDF5_BTREE2_CHUNKS,
                    known + is_filtered, tree, err));
    *size_width = is_filtered ? tree->record_size - known : 0;
    return TENLODE_OK;
}

static tenlode_status scan_btree2(index_pass *pass, tenlode_error *err)
{
    btree2 tree;

    TRY(chunk_btree2_open(pass->source, pass->scan->tensor, &tree, &pass->size_width, err));
    return btree2_scan(pass->source, &tree,
                       &(btree2_search){pass, is_record_passed, offer_record, false}, err);
}

tenlode_status chunk_numbers_init(chunk_numbers *numbers, const stored_tensor *tensor,
                                  tenlode_error *err)
{
    const store_value *value = tensor->value;
    const bool is_extensible = tensor->layout.index_type == HDF5_INDEX_EXTENSIBLE_ARRAY;
    const uint32_t leading = chunk_leading_axis(tensor);

    numbers->rank = value->rank;
    numbers->cells = 1;
    for (uint32_t i = value->rank; i-- > 0;) {
        const uint32_t axis = chunk_axis_at(i, leading);
        const uint64_t maximum = value->max_shape[axis];
        numbers->strides[axis] = numbers->cells;
        if (i == 0 && is_extensible)
            numbers->cells = UINT64_MAX;
        else if (maximum == HDF5_UNDEFINED ||
                 !checked_mul(numbers->cells, ceil_div(maximum, value->chunk[axis]),
                              &numbers->cells))
            return error_damaged_at(err, WHAT, tensor->layout.address, "does not suit the shape");
    }
    return TENLODE_OK;
}

uint64_t chunk_number(const chunk_numbers *numbers, const uint64_t *cell)
{
    uint64_t number = 0;

    for (uint32_t axis = 0; axis < numbers->rank; axis++) {
        uint64_t part = 0;
        if (!checked_mul(cell[axis], numbers->strides[axis], &part) ||
            !checked_add(number, part, &number))
            return UINT64_MAX;
    }
    return number;
}

static uint64_t wanted_number(const index_pass *pass)
{
    return chunk_number(&pass->numbers, pass->scan->wanted);
}

static tenlode_status skip_to_number(index_pass *pass, uint64_t number, tenlode_error *err)
{
    chunk_scan *scan = pass->scan;
    uint64_t cell[TENLODE_MAX_RANK];

    if (number >= pass->numbers.cells)
        return chunk_scan_skip(scan, NULL, err);
    for (uint32_t i = 0; i < scan->rank; i++) {
        const uint32_t axis = scan->axes[i];
        cell[axis] = number / pass->numbers.strides[axis];
        number %= pass->numbers.strides[axis];
    }
    return chunk_scan_skip(scan, cell, err);
}

/* Offers the wanted chunks among the entries of a run, which starts with number `first`. */
static tenlode_status offer_run(index_pass *pass, uint64_t first, const entry_run *run,
                                tenlode_error *err)
{
    const uint32_t size = pass->format.size;

    for (uint64_t i = 0; !pass->scan->is_done && i < run->count; i = wanted_number(pass) - first) {
        cursor entry;
        TRY(budget_spend(&pass->budget, size, WHAT, run->address, err));
        TRY(source_view(pass->source, run->address + i * size, size, WHAT, &entry, err));
        const chunk_place place = decode_place(pass, &entry);
        TRY(chunk_scan_offer(pass->scan, pass->scan->wanted, &place, err));
    }
    return TENLODE_OK;
}

static tenlode_status scan_array(index_pass *pass, tenlode_error *err)
{
    source *s = pass->source;
    const uint64_t address = pass->layout->address;
    const bool is_fixed = pass->layout->index_type == HDF5_INDEX_FIXED_ARRAY;

    TRY(chunk_numbers_init(&pass->numbers, pass->scan->tensor, err));
    if (is_fixed) {
        TRY(fixed_array_open(s, address, &pass->format, &pass->fixed, err));
        if (pass->fixed.entries < pass->numbers.cells)
            return error_damaged_at(err, WHAT, address, "does not suit the shape");
    } else {
        TRY(extensible_array_open(s, address, &pass->extensible, err));
        pass->format = pass->extensible.format;
    }
    pass->size_width = pass->format.is_filtered ? pass->format.size - s->file.offset_size - 4 : 0;

    while (!pass->scan->is_done) {
        const uint64_t first = wanted_number(pass);
        uint64_t end = 0;
        entry_run run;
        TRY(is_fixed ? data_block_locate(s, &pass->format, &pass->fixed, first, &run, err)
                     : extensible_array_locate(s, &pass->extensible, first, &run, err));
        TRY(budget_spend(&pass->budget, run.address == HDF5_UNDEFINED, WHAT, address, err));
        if (run.address != HDF5_UNDEFINED)
            TRY(offer_run(pass, first, &run, err));
        else
            TRY(skip_to_number(pass, checked_add(first, run.count, &end) ? end : UINT64_MAX, err));
    }
    return TENLODE_OK;
}

static tenlode_status scan_implicit(index_pass *pass, tenlode_error *err)
{
    const data_layout *layout = pass->layout;
    uint64_t size = 0;

    TRY(chunk_numbers_init(&pass->numbers, pass->scan->tensor, err));
    if (!checked_mul(pass->numbers.cells, layout->chunk_size, &size))
        size = UINT64_MAX;
    TRY(extent_check(&pass->source->file, layout->address, size, "data", err));
    while (!pass->scan->is_done) {
        const chunk_place place = {layout->address + wanted_number(pass) * layout->chunk_size,
                                   layout->chunk_size, 0};
        TRY(chunk_scan_offer(pass->scan, pass->scan->wanted, &place, err));
    }
    return TENLODE_OK;
}

static tenlode_status scan_single(index_pass *pass, tenlode_error *err)
{
    const data_layout *layout = pass->layout;
    const store_value *value = pass->scan->tensor->value;
    const chunk_place place = {layout->address, layout->single_size, layout->single_skip_mask};

    for (uint32_t axis = 0; axis < value->rank; axis++)
        if (value->shape[axis] > value->chunk[axis])
            return error_damaged_at(err, WHAT, layout->address, "does not suit the shape");
    return chunk_scan_offer(pass->scan, pass->scan->wanted, &place, err);
}

static tenlode_status scan_stored(index_pass *pass, tenlode_error *err)
{
    switch (pass->layout->index_type) {
    case HDF5_INDEX_BTREE1:
        return scan_btree1(pass, pass->layout->address, BTREE1_NO_PARENT, err);
    case HDF5_INDEX_SINGLE:
        return scan_single(pass, err);
    case HDF5_INDEX_IMPLICIT:
        return scan_implicit(pass, err);
    case HDF5_INDEX_BTREE2:
        return scan_btree2(pass, err);
    default:
        return scan_array(pass, err);
    }
}

tenlode_status chunk_index_scan(source *s, chunk_scan *scan, tenlode_error *err)
{
    TRY(chunk_scan_start(scan, err));
    if (!scan->is_done && scan->tensor->layout.address != HDF5_UNDEFINED) {
        index_pass pass = {s, scan, &scan->tensor->layout, .budget = s->file.size};
        TRY(scan_stored(&pass, err));
    }
    return chunk_scan_skip(scan, NULL, err);
}

tenlode_status chunk_index_visit(source *s, const stored_tensor *tensor, chunk_visitor *visit,
                                 void *context, tenlode_error *err)
{
    tenlode_range all[TENLODE_MAX_RANK];
    chunk_scan scan = {tensor, all, visit, context, .wants_unwritten = false};

    slice_of_all(tensor->value->rank, tensor->value->shape, all);
    return tensor->value->count ? chunk_index_scan(s, &scan, err) : TENLODE_OK;
}

static tenlode_status note_place(void *context, const uint64_t *cell, const chunk_place *place,
                                 tenlode_error *err)
{
    (void)cell, (void)err;
    *(chunk_place *)context = *place;
    return TENLODE_OK;
}

tenlode_status chunk_index_find(source *s, const stored_tensor *tensor, const uint64_t *cell,
                                chunk_place *place, tenlode_error *err)
{
    tenlode_range corner[TENLODE_MAX_RANK];
    chunk_scan scan = {tensor, corner, note_place, place, .wants_unwritten = false};

    for (uint32_t axis = 0; axis < tensor->value->rank; axis++)
        corner[axis] = (tenlode_range){cell[axis] * tensor->value->chunk[axis], 1, 1};
    *place = CHUNK_NOWHERE;
    return chunk_index_scan(s, &scan, err);
}
