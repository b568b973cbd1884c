#include "stores/libhdf5/write.h"

#include "base/checked.h"
#include "base/options.h"
#include "base/slice.h"
#include "stores/hdf5/filters/chunk_encoder.h"
#include "stores/libhdf5/chunks.h"
#include "stores/libhdf5/descriptions.h"
#include "stores/libhdf5/elements.h"
#include "stores/libhdf5/filters.h"
#include "stores/libhdf5/handles.h"
#include "stores/libhdf5/missing_chunks.h"
#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/mpi_write.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/operations.h"
#include "stores/libhdf5/references.h"
#include "stores/libhdf5/types.h"

static tenlode_status transfer_slice(h5_store *s, const h5_target *target,
                                     const tenlode_range *slice, const void *elements,
                                     tenlode_error *err)
{
    static const char nothing;
    hid_t in_file;
    hid_t in_memory;
    TRY(h5_select_slice(s, target->tensor, target->value->rank, slice, &in_file, &in_memory, err));
    H5_TRY(H5Dwrite(target->tensor, target->memory_type, in_memory, in_file, s->transfer,
                    elements ? elements : &nothing));
    return TENLODE_OK;
}

static tenlode_status write_slice(h5_store *s, const h5_target *target, const tenlode_range *slice,
                                  const void *elements, tenlode_error *err)
{
    if (slice_count(target->value->rank, slice) == 0)
        return TENLODE_OK;
    return transfer_slice(s, target, slice, elements, err);
}

typedef struct chunk_writer {
    h5_store *store;
    const h5_target *target;
} chunk_writer;

static tenlode_status put_chunk(void *context, const uint64_t *offset, const uint8_t *stored,
                                size_t size, uint32_t skip_mask, tenlode_error *err)
{
    const chunk_writer *w = context;
    TRY(options_ask_cancel(&w->store->request->options, err));
    return h5_put_chunk(w->store, w->target->tensor,
                        &(store_chunk){offset, skip_mask, size, stored},
                        !w->target->is_new && w->target->value->filter_count, err);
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
    TRY(h5_get_fill(s, target, &slab.fill, err));
    return chunks_encode(&slab, pipeline, s->request->options.threads, put_chunk,
                         &(chunk_writer){s, target}, err);
}

static tenlode_status write_with_ranks(h5_store *s, const h5_target *target,
                                       const tenlode_range *slice, const void *elements,
                                       tenlode_error *err)
{
    bool is_done;
    TRY(h5_mpi_write_slices(s, target, slice, elements, &is_done, err));
    if (is_done)
        return TENLODE_OK;
    TRY(h5_give_chunks_space(s, target, slice, err));
    return transfer_slice(s, target, slice, elements, err);
}

/* Whole chunks are encoded by us, and the rows before and after them by libhdf5. */
static tenlode_status write_chunked(h5_store *s, const h5_target *target,
                                    const tenlode_range *slice, const uint8_t *elements,
                                    tenlode_error *err)
{
    const store_value *value = target->value;
    const tenlode_range rows = rows_of_whole_chunks(value, slice);
    const hdf5_pipeline pipeline = {value->filter_count, value->filters};
    tenlode_error ignored;
    unsigned options;
    H5_TRY(H5Pget_chunk_opts(target->creation, &options));
    TRY(h5_clear_large_chunks(s, target, slice, err));
    if (!rows.count || (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) ||
        h5_check_parameters(value, &ignored) != TENLODE_OK ||
        pipeline_check_encoding(&pipeline, &ignored) != TENLODE_OK)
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
    if (s->is_parallel)
        return write_with_ranks(s, target, slice, elements, err);
    h5_begin_change(s);
    if (value->layout == TENLODE_LAYOUT_CHUNKED && !type_has_handles(value->type))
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
    if (tensor->about.value.layout == TENLODE_LAYOUT_VIRTUAL || tensor->about.value.is_external)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "its elements lie in virtual sources or external storage, "
                         "which are never written");
    return TENLODE_OK;
}

bool h5_is_left_unfilled(hid_t creation)
{
    H5D_fill_value_t kind;
    H5D_fill_time_t when;
    return H5Pfill_value_defined(creation, &kind) >= 0 && H5Pget_fill_time(creation, &when) >= 0 &&
           (kind != H5D_FILL_VALUE_USER_DEFINED || when == H5D_FILL_TIME_NEVER);
}

/* Whether libhdf5 is about to give it storage that it does not fill. */
static bool needs_clearing(const h5_object *tensor)
{
    H5D_space_status_t storage;
    return tensor->about.value.layout == TENLODE_LAYOUT_CONTIGUOUS &&
           H5Dget_space_status(tensor->id, &storage) >= 0 &&
           storage == H5D_SPACE_STATUS_NOT_ALLOCATED && h5_is_left_unfilled(tensor->creation) &&
           !h5_uses_heap(tensor->about.value.type);
}

/*
 * Allocates the storage by writing one element. Space that was used before still holds its old
 * bytes, where the tensor should read as zeros. *was_cleared means that the tensor is now closed.
 */
static tenlode_status allocate_clean(h5_store *s, const h5_target *target,
                                     const tenlode_range *slice, const void *elements,
                                     bool *was_cleared, tenlode_error *err)
{
    pager *bytes = s->files.pager;
    const uint64_t used = bytes ? max_u64(pager_size(bytes), pager_blank_from(bytes)) : 0;
    const uint64_t size = target->value->count * target->value->type->size;
    tenlode_range first[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < target->value->rank; axis++)
        first[axis] = (tenlode_range){slice[axis].start, 1, 1};
    TRY(h5_write_elements(s, target, first, elements, err));
    const haddr_t offset = H5Dget_offset(target->tensor);
    *was_cleared = offset < used;
    if (*was_cleared) {
        TRY(h5_close_objects(s, err));
        TRY(pager_zero(bytes, offset, min_u64(size, used - offset), err));
    }
    return TENLODE_OK;
}

/*
 * With MPI, two kinds of tensors are closed after a change, under all their paths. What ranks write
 * to filtered chunks goes past the cache, which would keep the old values. And closing puts compact
 * elements into the header, which all ranks must change at the same time.
 */
static tenlode_status end_change(h5_store *s, const store_value *value, tenlode_error *err)
{
    const bool must_close =
        s->is_parallel && (value->filter_count || value->layout == TENLODE_LAYOUT_COMPACT);
    return must_close ? h5_close_objects(s, err) : TENLODE_OK;
}

tenlode_status h5_write(h5_store *s, const char *path, const tenlode_range *slice,
                        const void *elements, tenlode_error *err)
{
    h5_object *tensor;
    TRY(open_tensor(s, path, &tensor, err));
    const store_value *value = &tensor->about.value;
    if (s->is_parallel && type_has_handles(value->type))
        return h5_mpi_refuse_strings(err);
    TRY(h5_check_filters_for_writing(value, err));
    h5_target target = {tensor->id, tensor->type.id, value, tensor->creation, false};
    const uint64_t count = slice ? slice_count(value->rank, slice) : value->count;
    const void *held;
    TRY(h5_export(s, &tensor->type, elements, count, &held, err));

    bool was_cleared = false;
    if (!s->is_parallel && slice && count < value->count && needs_clearing(tensor))
        TRY(allocate_clean(s, &target, slice, held, &was_cleared, err));
    if (was_cleared)
        return h5_write(s, path, slice, elements, err);
    TRY(h5_write_elements(s, &target, slice, held, err));
    /* It is whole, so it is the first to be closed: libhdf5 does that faster while it is fresh. */
    if (s->has_agreed)
        tensor->used_at = 0;
    tensor->described_at = s->changes;
    return end_change(s, value, err);
}

tenlode_status h5_write_chunk(h5_store *s, const char *path, const store_chunk *chunk,
                              tenlode_error *err)
{
    h5_object *tensor;
    if (s->is_parallel)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "parallel HDF5 takes no chunk as it is stored");
    TRY(open_tensor(s, path, &tensor, err));
    h5_begin_change(s);
    tensor->described_at = s->changes;
    return h5_put_chunk(s, tensor->id, chunk, tensor->about.value.filter_count, err);
}

tenlode_status h5_resize(h5_store *s, const char *path, const uint64_t *wanted, tenlode_error *err)
{
    h5_object *tensor;
    TRY(open_tensor(s, path, &tensor, err));
    hsize_t shape[H5S_MAX_RANK];
    const store_value *value = &tensor->about.value;
    bool shrinks = false;
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        shape[axis] = wanted[axis];
        shrinks |= wanted[axis] < value->shape[axis];
    }
    if (s->is_parallel && type_has_handles(value->type))
        return h5_mpi_refuse_strings(err);
    TRY(h5_check_filters_for_writing(value, err));
    h5_mpi_note(s, wanted, value->rank * sizeof *wanted);
    TRY(h5_mpi_agree(s, TENLODE_OK, err));
    h5_begin_change(s);
    s->has_freed |= shrinks;
    H5_TRY(H5Dset_extent(tensor->id, shape));
    return end_change(s, value, err);
}
