#include "base/checked.h"
#include "stores/libhdf5/elements.h"
#include "stores/libhdf5/filters.h"
#include "stores/libhdf5/handles.h"
#include "stores/libhdf5/mpi_define.h"
#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/mpi_pending.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/operations.h"
#include "stores/libhdf5/order.h"
#include "stores/libhdf5/references.h"
#include "stores/libhdf5/regions.h"
#include "stores/libhdf5/tree.h"
#include "stores/libhdf5/types.h"
#include "stores/libhdf5/write.h"
#include "stores/region.h"

/* A tensor up to this size lies in its header, unless the caller has chosen. */
#define AUTO_COMPACT_BYTES 256

/* With MPI, filling a tensor this large is worth avoiding. */
#define LARGE_TENSOR_BYTES (UINT64_C(1) << 20)

typedef struct plan {
    store_value value;
    h5_type type;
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
    if (value->layout == TENLODE_LAYOUT_VIRTUAL)
        return;
    const bool wants_compact =
        value->layout == TENLODE_LAYOUT_COMPACT ||
        (value->layout != TENLODE_LAYOUT_CONTIGUOUS && size <= AUTO_COMPACT_BYTES);
    /* Each rank would have its own copy of compact elements. */
    const bool is_compact = wants_compact && size > 0 && !s->is_parallel;
    value->layout = is_compact ? TENLODE_LAYOUT_COMPACT : TENLODE_LAYOUT_CONTIGUOUS;
    value->filter_count = 0;
}

/* A source's own shape is not kept, so any that holds the region will do. */
static tenlode_status source_space(h5_store *s, const tenlode_region *region, hid_t target,
                                   hid_t *out, tenlode_error *err)
{
    const hssize_t count = region->kind == TENLODE_REGION_SLABS ? 0 : H5Sget_select_npoints(target);
    H5_TRY(count);
    hsize_t shape[H5S_MAX_RANK] = {(hsize_t)count};
    hsize_t most[H5S_MAX_RANK];
    const uint32_t rank = region->rank ? region->rank : 1;
    for (uint64_t i = 0; region->kind == TENLODE_REGION_SLABS && i < region->count * rank; i++)
        if (!span_is_unlimited(&region->spans[i]))
            shape[i % rank] = max_u64(shape[i % rank], span_end(&region->spans[i]));
    for (uint32_t axis = 0; axis < rank; axis++)
        most[axis] = H5S_UNLIMITED;
    H5_TRY(*out = h5_temporary(s, H5Screate_simple((int)rank, shape, most)));
    return h5_select_region(s, *out, region, err);
}

static tenlode_status add_mapping(h5_store *s, const plan *p, const tenlode_mapping *mapping,
                                  tenlode_error *err)
{
    const size_t mark = s->temporary_count;
    H5_TEMPORARY(target, H5Scopy(p->space));
    /* Each numbered source fills one block of a target that has no end. */
    tenlode_region one = mapping->target;
    tenlode_span spans[TENLODE_MAX_RANK];
    const int endless = region_unlimited_axis(&one);
    if (endless >= 0) {
        one.spans = memcpy(spans, one.spans, one.rank * sizeof *spans);
        spans[endless].count = 1;
    }
    hid_t origin = H5I_INVALID_HID;
    TRY(h5_select_region(s, target, &one, err));
    TRY(source_space(s, &mapping->source, target, &origin, err));
    TRY(h5_select_region(s, target, &mapping->target, err));
    if (H5Pset_virtual(p->creation, target, mapping->file, mapping->path, origin) < 0) {
        const tenlode_status status = h5_failure(s, err);
        return err->status = status == TENLODE_ERR_CORRUPT ? TENLODE_ERR_ARGUMENT : status;
    }
    h5_release(s, mark);
    return TENLODE_OK;
}

static tenlode_status set_layout(h5_store *s, const store_definition *definition, const plan *p,
                                 tenlode_error *err)
{
    if (p->value.layout == TENLODE_LAYOUT_VIRTUAL)
        H5_TRY(H5Pset_layout(p->creation, H5D_VIRTUAL));
    for (uint64_t i = 0; i < definition->mapping_count; i++)
        TRY(add_mapping(s, p, &definition->mappings[i], err));
    if (p->value.layout == TENLODE_LAYOUT_COMPACT)
        H5_TRY(H5Pset_layout(p->creation, H5D_COMPACT));
    if (p->value.layout != TENLODE_LAYOUT_CHUNKED)
        return TENLODE_OK;
    hsize_t chunk[H5S_MAX_RANK];
    for (uint32_t axis = 0; axis < p->value.rank; axis++)
        chunk[axis] = p->value.chunk[axis];
    H5_TRY(H5Pset_chunk(p->creation, (int)p->value.rank, chunk));
    /* Parallel HDF5 does so anyway, but would say so only to a rank that opens it again. */
    if (s->is_parallel && !p->value.filter_count)
        H5_TRY(H5Pset_alloc_time(p->creation, H5D_ALLOC_TIME_EARLY));
    return h5_set_filters(s, p->creation, &p->value, err);
}

/* Whether the space of a tensor that comes without elements may hold old bytes, with MPI. */
static bool may_be_dirty(const h5_store *s, const store_value *value, const void *elements)
{
    const bool is_fresh = !s->has_freed && value->count * value->type->size >= LARGE_TENSOR_BYTES;
    return s->is_parallel && !elements && !is_fresh;
}

/* Whether mpi_pending.c sees to those. */
static bool is_left_blank(const h5_store *s, const store_definition *definition,
                          const store_value *value, const void *elements)
{
    return may_be_dirty(s, value, elements) && value->layout == TENLODE_LAYOUT_CONTIGUOUS &&
           value->count && !definition->fill && definition->fill_time != TENLODE_FILL_ALWAYS;
}

static tenlode_status note_if_blank(h5_store *s, const store_definition *definition,
                                    const store_value *value, const void *elements, hid_t tensor,
                                    tenlode_error *err)
{
    if (!is_left_blank(s, definition, value, elements))
        return TENLODE_OK;
    return h5_mpi_note_blank(s, tensor, value->count * value->type->size, err);
}

/* Where libhdf5 would leave old bytes, write.c clears them; but with MPI it cannot. */
static H5D_fill_time_t fill_time_for(const h5_store *s, const store_definition *definition,
                                     const store_value *value, const void *elements)
{
    if (definition->fill_time == TENLODE_FILL_ALWAYS || (s->is_parallel && value->has_max_shape) ||
        (may_be_dirty(s, value, elements) && !is_left_blank(s, definition, value, elements)))
        return H5D_FILL_TIME_ALLOC;
    return definition->fill_time == TENLODE_FILL_NEVER && !h5_uses_heap(value->type)
               ? H5D_FILL_TIME_NEVER
               : H5D_FILL_TIME_IFSET;
}

static tenlode_status make_plan(h5_store *s, const store_definition *definition,
                                const h5_place *place, const void *elements, plan *p,
                                tenlode_error *err)
{
    uint8_t order;
    settle_layout(s, &p->value);
    TRY(h5_new_type(s, p->value.type, p->value.type_path, &p->type, err));
    TRY(h5_new_space(s, &p->value, &p->space, err));
    TRY(h5_order_at(s, place, definition->order, &order, err));

    p->creation = h5_temporary(s, H5Pcopy(s->tensor_creation));
    H5_TRY(p->creation);
    TRY(h5_set_order(s, p->creation, order & TENLODE_ORDER_ATTRS, err));
    TRY(set_layout(s, definition, p, err));
    /* Strings that were given a fixed length are all written at once. */
    if (definition->fill && p->value.type == definition->value.type) {
        const void *fill;
        TRY(h5_export(s, &p->type, definition->fill, 1, &fill, err));
        H5_TRY(H5Pset_fill_value(p->creation, p->type.id, fill));
    }
    H5_TRY(H5Pset_fill_time(p->creation, fill_time_for(s, definition, &p->value, elements)));
    return TENLODE_OK;
}

/* A tensor with no link, which vanishes when it is closed. */
static tenlode_status create(h5_store *s, const plan *p, hid_t *out, tenlode_error *err)
{
    *out = h5_temporary(
        s, H5Dcreate_anon(s->file, p->type.id, p->space, p->creation, s->object_access));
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
    const char *parent = arena_text(&s->scratch, place->path, max_u64(parent_size - 1, 1));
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
    h5_object *kept = NULL;
    if (s->is_parallel && !elements)
        TRY(h5_mpi_define_plain(s, path, definition, &kept, err));
    if (kept)
        return note_if_blank(s, definition, &kept->about.value, elements, kept->id, err);

    plan p = {.value = definition->value};
    if (s->is_parallel && type_has_handles(p.value.type))
        TRY(h5_mpi_fix_strings(s, &p.value, &elements, err));
    h5_place place;
    TRY(h5_find_place(s, path, &place, err));
    if (place.is_taken && definition->must_be_new)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists");
    TRY(make_plan(s, definition, &place, elements, &p, err));
    TRY(h5_export(s, &p.type, elements, p.value.count, &elements, err));
    if (elements && p.value.count)
        TRY(h5_check_filters(&p.value, err));
    if (place.is_taken)
        TRY(clear_place(s, &place, &p, err));

    h5_target target = {.memory_type = p.type.id, .value = &p.value, .is_new = true};
    TRY(create(s, &p, &target.tensor, err));
    TRY(h5_link_at(s, &place, target.tensor, err));
    if (elements && p.value.count) {
        if (p.value.layout == TENLODE_LAYOUT_CHUNKED) {
            H5_TRY(target.creation = h5_temporary(s, H5Dget_create_plist(target.tensor)));
            TRY(h5_describe_filters(s, target.creation, &s->scratch, &p.value, err));
        }
        TRY(h5_write_elements(s, &target, NULL, elements, err));
    }
    TRY(note_if_blank(s, definition, &p.value, elements, target.tensor, err));
    /* Attributes or slices tend to follow, and a failure to close it must not pass unseen. */
    H5_TRY(H5Iinc_ref(target.tensor));
    return h5_keep_open(s, path, strlen(path), target.tensor, &kept, err);
}
