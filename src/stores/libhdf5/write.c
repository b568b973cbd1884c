#include "stores/libhdf5/write.h"

#include "base/checked.h"
#include "base/slice.h"
#include "stores/hdf5/filters/chunk_encoder.h"
#include "stores/libhdf5/elements.h"
#include "stores/libhdf5/filters.h"
#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/operations.h"
#include "stores/libhdf5/sources.h"
#include "stores/libhdf5/types.h"

static tenlode_status write_slice(h5_store *s, const h5_target *target, const tenlode_range *slice,
                                  const void *elements, tenlode_error *err)
{
    static const char nothing;
    hid_t in_file;
    hid_t in_memory;
    if (!s->is_parallel && slice_count(target->value->rank, slice) == 0)
        return TENLODE_OK;
    TRY(h5_select_slice(s, target->tensor, target->value->rank, slice, &in_file, &in_memory, err));
    H5_TRY(H5Dwrite(target->tensor, target->memory_type, in_memory, in_file, s->transfer,
                    elements ? elements : &nothing));
    return TENLODE_OK;
}

typedef struct chunk_writer {
    h5_store *store;
    const h5_target *target;
} chunk_writer;

static tenlode_status put_chunk(void *context, const uint64_t *start, const uint8_t *stored,
                                size_t size, uint32_t skip_mask, tenlode_error *err)
{
    const h5_target *target = ((chunk_writer *)context)->target;
    h5_store *s = ((chunk_writer *)context)->store;
    hsize_t offset[H5S_MAX_RANK];
    for (uint32_t axis = 0; axis < target->value->rank; axis++)
        offset[axis] = start[axis];

    /* A chunk that is rewritten at its old size would keep its old filter mask. */
    hsize_t old_size = 0;
    if (!target->is_new && target->value->filter_count &&
        H5Dget_chunk_storage_size(target->tensor, offset, &old_size) >= 0 && old_size == size)
        H5_TRY(H5Dwrite_chunk(target->tensor, H5P_DEFAULT, 0, offset, size == 1 ? 2 : 1, "?"));
    H5_TRY(H5Dwrite_chunk(target->tensor, H5P_DEFAULT, skip_mask, offset, size, stored));
    return transaction_status(&s->files.main.view, err);
}

/* The rows of a slice that cover whole chunks, or none. */
static tenlode_range rows_of_whole_chunks(const store_value *value, const tenlode_range *slice)
{
    tenlode_range rows = {0};
    for (uint32_t axis = value->rank; axis-- > 0;) {
        const uint64_t chunk = value->chunk[axis];
        const uint64_t end = slice[axis].start + slice[axis].count;
        const uint64_t first = ceil_div(slice[axis].start, chunk) * chunk;
        const uint64_t last = end == value->shape[axis] ? end : end - end % chunk;
        if ((slice[axis].step != 1 && slice[axis].count > 1) || first >= last ||
            (axis > 0 && last - first != slice[axis].count))
            return (tenlode_range){0};
        rows = (tenlode_range){first, last - first, 1};
    }
    return rows;
}

static tenlode_status encode_chunks(h5_store *s, const h5_target *target,
                                    const hdf5_pipeline *pipeline, const tenlode_range *slice,
                                    const void *elements, tenlode_error *err)
{
    const store_value *value = target->value;
    uint64_t start[TENLODE_MAX_RANK];
    uint64_t count[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        start[axis] = slice[axis].start;
        count[axis] = slice[axis].count;
    }
    chunk_slab slab = {value->rank, value->type->size, value->chunk, start, count, elements, NULL};

    /* The padding of a chunk at the edge shows when the tensor grows. */
    H5D_fill_value_t kind;
    H5_TRY(H5Pfill_value_defined(target->creation, &kind));
    if (kind == H5D_FILL_VALUE_USER_DEFINED) {
        void *fill = arena_alloc(&s->strings, value->type->size);
        if (!fill)
            return error_memory(err);
        H5_TRY(H5Pget_fill_value(target->creation, target->memory_type, fill));
        slab.fill = fill;
    }
    return chunks_encode(&slab, pipeline, s->request->options.threads, put_chunk,
                         &(chunk_writer){s, target}, err);
}

/* Whole chunks are encoded by us, and the rows before and after them by libhdf5. */
static tenlode_status write_chunked(h5_store *s, const h5_target *target,
                                    const tenlode_range *slice, const uint8_t *elements,
                                    tenlode_error *err)
{
    const store_value *value = target->value;
    const tenlode_range rows = rows_of_whole_chunks(value, slice);
    const hdf5_pipeline pipeline = {value->filter_count, value->filters};
    bool is_ours = false;
    if (rows.count)
        TRY(h5_own_pipeline(s, target->creation, value->type->size, &pipeline, &is_ours, err));
    if (!is_ours)
        return write_slice(s, target, slice, elements, err);

    const uint64_t row_size = slice_count(value->rank - 1, slice + 1) * value->type->size;
    const uint64_t before = rows.start - slice[0].start;
    tenlode_range part[TENLODE_MAX_RANK];
    memcpy(part, slice, value->rank * sizeof *part);
    part[0].count = before;
    TRY(write_slice(s, target, part, elements, err));
    part[0] = rows;
    TRY(encode_chunks(s, target, &pipeline, part, elements + before * row_size, err));
    part[0] = (tenlode_range){rows.start + rows.count, slice[0].count - before - rows.count, 1};
    return write_slice(s, target, part, elements + (before + rows.count) * row_size, err);
}

tenlode_status h5_write_elements(h5_store *s, const h5_target *target, const tenlode_range *slice,
                                 const void *elements, tenlode_error *err)
{
    const store_value *value = target->value;
    tenlode_range all[TENLODE_MAX_RANK];
    if (!slice) {
        slice_of_all(value->rank, value->shape, all);
        if (!h5_mpi_is_first(s))
            all[0].count = 0;
        slice = all;
    }
    h5_begin_change(s);
    if (value->layout == TENLODE_LAYOUT_CHUNKED && !s->is_parallel &&
        !type_has_handles(value->type))
        return write_chunked(s, target, slice, elements, err);
    return write_slice(s, target, slice, elements, err);
}

static tenlode_status open_tensor(h5_store *s, const char *path, h5_object **out,
                                  tenlode_error *err)
{
    TRY(h5_open_described(s, path, out, err));
    const h5_object *tensor = *out;
    if (tensor->id_type != H5I_DATASET)
        return error_set(err, TENLODE_ERR_TYPE, "it is not a tensor");
    if (h5_has_sources(tensor))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "its elements lie in virtual sources or external storage, "
                         "which are never written");
    if (tensor->is_widened || type_find_other(tensor->about.value.type))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "its stored type cannot be written: replace the tensor");
    if (s->is_parallel && type_has_handles(tensor->about.value.type))
        return h5_mpi_refuse_strings(err);
    if (tensor->about.value.filter_count)
        return h5_check_filters_for_writing(s, tensor->creation, err);
    return TENLODE_OK;
}

/* Whether libhdf5 is about to give it storage that it does not fill. */
static bool needs_clearing(const h5_object *tensor)
{
    H5D_space_status_t storage;
    H5D_fill_value_t kind;
    return tensor->about.value.layout == TENLODE_LAYOUT_CONTIGUOUS &&
           H5Dget_space_status(tensor->id, &storage) >= 0 &&
           storage == H5D_SPACE_STATUS_NOT_ALLOCATED &&
           H5Pfill_value_defined(tensor->creation, &kind) >= 0 &&
           kind != H5D_FILL_VALUE_USER_DEFINED && !type_has_handles(tensor->about.value.type);
}

/*
 * Allocates the storage by writing one element. Space that was used before still holds its old
 * bytes, where the tensor should read as zeros. *was_cleared means that the tensor is now closed.
 */
static tenlode_status allocate_clean(h5_store *s, const h5_target *target,
                                     const tenlode_range *slice, const void *elements,
                                     bool *was_cleared, tenlode_error *err)
{
    transaction *view = &s->files.main.view;
    const uint64_t used = max_u64(view->size, view->disk_size);
    const uint64_t size = target->value->count * target->value->type->size;
    tenlode_range first[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < target->value->rank; axis++)
        first[axis] = (tenlode_range){slice[axis].start, 1, 1};
    TRY(h5_write_elements(s, target, first, elements, err));
    const haddr_t offset = H5Dget_offset(target->tensor);
    *was_cleared = offset < used;
    if (*was_cleared) {
        TRY(h5_close_objects(s, err));
        transaction_clear(view, offset, min_u64(size, used - offset));
    }
    return TENLODE_OK;
}

tenlode_status h5_write(h5_store *s, const char *path, const tenlode_type *type,
                        const tenlode_range *slice, const void *elements, tenlode_error *err)
{
    h5_object *tensor;
    TRY(open_tensor(s, path, &tensor, err));
    const store_value *value = &tensor->about.value;
    h5_target target = {tensor->id, tensor->memory_type, value, tensor->creation, false};
    const uint64_t count = slice ? slice_count(value->rank, slice) : value->count;
    arena_reset(&s->strings);
    if (type_has_handles(type)) {
        H5_TEMPORARY(stored, H5Dget_type(tensor->id));
        TRY(h5_memory_type(s, type, stored, &target.memory_type, err));
        TRY(h5_pack(s, type, elements, count, &elements, err));
    }

    bool was_cleared = false;
    if (!s->is_parallel && slice && count < value->count && needs_clearing(tensor))
        TRY(allocate_clean(s, &target, slice, elements, &was_cleared, err));
    if (was_cleared)
        return h5_write(s, path, type, slice, elements, err);
    TRY(h5_write_elements(s, &target, slice, elements, err));
    tensor->described_at = s->changes;
    return TENLODE_OK;
}

tenlode_status h5_resize(h5_store *s, const char *path, const uint64_t *wanted, tenlode_error *err)
{
    h5_object *tensor;
    TRY(open_tensor(s, path, &tensor, err));
    hsize_t shape[H5S_MAX_RANK];
    for (uint32_t axis = 0; axis < tensor->about.value.rank; axis++)
        shape[axis] = wanted[axis];
    h5_begin_change(s);
    H5_TRY(H5Dset_extent(tensor->id, shape));
    return TENLODE_OK;
}
