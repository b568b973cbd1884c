#include "base/checked.h"
#include "stores/libhdf5/elements.h"
#include "stores/libhdf5/filters.h"
#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/operations.h"
#include "stores/libhdf5/tree.h"
#include "stores/libhdf5/types.h"
#include "stores/libhdf5/write.h"

/* A tensor up to this size lies in its header, unless the caller has chosen. */
#define AUTO_COMPACT_BYTES 256

/* With MPI, filling a tensor this large is worth avoiding. */
#define LARGE_TENSOR_BYTES (UINT64_C(1) << 20)

typedef struct plan {
    store_value value;
    hid_t stored_type;
    hid_t memory_type;
    hid_t space;
    hid_t creation;
} plan;

static void settle_layout(const h5_store *s, store_value *value)
{
    const uint64_t size = value->count * value->type->size;
    if (value->layout == TENLODE_LAYOUT_CHUNKED && value->rank && !value->is_null) {
        /* A chunk may only be longer than an axis that can grow past it, or that is empty. */
        for (uint32_t axis = 0; axis < value->rank; axis++) {
            const uint64_t most = value_max_extent(value, axis);
            value->chunk[axis] = most ? min_u64(value->chunk[axis], most) : value->chunk[axis];
        }
        return;
    }
    const bool wants_compact =
        value->layout == TENLODE_LAYOUT_COMPACT ||
        (value->layout != TENLODE_LAYOUT_CONTIGUOUS && size <= AUTO_COMPACT_BYTES);
    /* Each rank would have its own copy of compact elements. */
    const bool is_compact = wants_compact && size > 0 && !s->is_parallel;
    value->layout = is_compact ? TENLODE_LAYOUT_COMPACT : TENLODE_LAYOUT_CONTIGUOUS;
    value->filter_count = 0;
}

static tenlode_status set_layout(h5_store *s, const plan *p, tenlode_error *err)
{
    if (p->value.layout == TENLODE_LAYOUT_COMPACT)
        H5_TRY(H5Pset_layout(p->creation, H5D_COMPACT));
    if (p->value.layout != TENLODE_LAYOUT_CHUNKED)
        return TENLODE_OK;
    hsize_t chunk[H5S_MAX_RANK];
    for (uint32_t axis = 0; axis < p->value.rank; axis++)
        chunk[axis] = p->value.chunk[axis];
    H5_TRY(H5Pset_chunk(p->creation, (int)p->value.rank, chunk));
    return h5_set_filters(s, p->creation, &p->value, err);
}

/* Whether libhdf5 must write zeros itself. For contiguous storage, write.c does it more cheaply. */
static bool needs_filling(const h5_store *s, const store_value *value, const void *elements)
{
    if (!s->is_parallel)
        return value->layout == TENLODE_LAYOUT_CHUNKED;
    const bool is_fresh = !s->has_freed && value->count * value->type->size >= LARGE_TENSOR_BYTES;
    return value->has_max_shape || (!elements && !is_fresh);
}

static tenlode_status make_plan(h5_store *s, const void *fill, const void *elements, plan *p,
                                tenlode_error *err)
{
    const tenlode_type *type = p->value.type;
    settle_layout(s, &p->value);
    TRY(h5_new_type(s, type, &p->stored_type, err));
    p->memory_type = p->stored_type;
    if (type_has_handles(type))
        TRY(h5_memory_type(s, type, 0, &p->memory_type, err));
    TRY(h5_new_space(s, &p->value, &p->space, err));

    p->creation = h5_temporary(s, H5Pcopy(s->tensor_creation));
    H5_TRY(p->creation);
    TRY(set_layout(s, p, err));
    if (fill) {
        TRY(h5_pack(s, type, fill, 1, &fill, err));
        H5_TRY(H5Pset_fill_value(p->creation, p->memory_type, fill));
    }
    if (needs_filling(s, &p->value, elements))
        H5_TRY(H5Pset_fill_time(p->creation, H5D_FILL_TIME_ALLOC));
    return TENLODE_OK;
}

/* A tensor with no link, which vanishes when it is closed. */
static tenlode_status create(h5_store *s, const plan *p, hid_t *out, tenlode_error *err)
{
    *out = h5_temporary(
        s, H5Dcreate_anon(s->file, p->stored_type, p->space, p->creation, s->object_access));
    if (*out >= 0)
        return TENLODE_OK;
    const tenlode_status status = h5_failure(s, err);
    if (status != TENLODE_ERR_CORRUPT)
        return status;
    error_prefix(err, "HDF5 cannot hold such a tensor");
    return err->status = TENLODE_ERR_UNSUPPORTED;
}

/* The old one goes only once the new one is known to work, but first, to leave it its space. */
static tenlode_status clear_place(h5_store *s, const h5_place *place, const plan *p,
                                  tenlode_error *err)
{
    const size_t mark = s->temporary_count;
    const size_t parent_size = (size_t)(place->name - place->path);
    const char *parent = arena_text(&s->strings, place->path, max_u64(parent_size - 1, 1));
    if (!parent)
        return error_memory(err);
    store_link link;
    bool found;
    TRY(h5_lookup(s, parent, place->name, strlen(place->name), &link, &found, err));
    if (found && link.kind == TENLODE_LINK_HARD) {
        h5_object *old;
        TRY(h5_open(s, place->path, &old, err));
        if (old->id_type == H5I_GROUP)
            return error_set(err, TENLODE_ERR_EXISTS, "already exists as a group");
    }
    hid_t trial;
    TRY(create(s, p, &trial, err));
    h5_release(s, mark);
    return h5_unlink_at(s, place, err);
}

tenlode_status h5_define(h5_store *s, const char *path, const store_definition *definition,
                         const void *elements, tenlode_error *err)
{
    plan p = {.value = definition->value};
    const void *fill = definition->fill;
    arena_reset(&s->strings);
    if (s->is_parallel && type_has_handles(p.value.type)) {
        TRY(h5_mpi_fix_strings(s, &p.value, &elements, err));
        fill = NULL;
    }
    h5_place place;
    TRY(h5_find_place(s, path, &place, err));
    if (place.is_taken && definition->must_be_new)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists");
    TRY(make_plan(s, fill, elements, &p, err));
    TRY(h5_pack(s, p.value.type, elements, p.value.count, &elements, err));
    if (place.is_taken)
        TRY(clear_place(s, &place, &p, err));

    h5_target target = {.memory_type = p.memory_type, .value = &p.value, .is_new = true};
    TRY(create(s, &p, &target.tensor, err));
    TRY(h5_link_at(s, &place, target.tensor, err));
    if (elements && p.value.count) {
        if (p.value.layout == TENLODE_LAYOUT_CHUNKED)
            target.creation = h5_temporary(s, H5Dget_create_plist(target.tensor));
        H5_TRY(target.creation);
        TRY(h5_write_elements(s, &target, NULL, elements, err));
    }
    /* Attributes or slices tend to follow, and a failure to close it must not pass unseen. */
    h5_object *kept;
    H5_TRY(H5Iinc_ref(target.tensor));
    return h5_keep_open(s, path, strlen(path), target.tensor, &kept, err);
}
