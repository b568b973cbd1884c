#include "stores/libhdf5/filters.h"

#include "base/checked.h"
#include "stores/libhdf5/extra_filters.h"

typedef struct filter_list {
    unsigned count;
    struct filter {
        H5Z_filter_t id;
        size_t value_count;
        unsigned values[2];
        char name[64];
    } filters[H5Z_MAX_NFILTERS];
} filter_list;

static tenlode_status list_filters(h5_store *s, hid_t creation, filter_list *list,
                                   tenlode_error *err)
{
    const int count = H5Pget_nfilters(creation);
    H5_TRY(count);
    list->count = (unsigned)min_u64((uint64_t)count, H5Z_MAX_NFILTERS);
    for (unsigned i = 0; i < list->count; i++) {
        struct filter *f = &list->filters[i];
        unsigned flags;
        *f = (struct filter){.value_count = COUNT_OF(f->values)};
        f->id = H5Pget_filter2(creation, i, &flags, &f->value_count, f->values, sizeof f->name - 1,
                               f->name, NULL);
        H5_TRY(f->id);
        h5_supply_filter(f->id);
    }
    return TENLODE_OK;
}

tenlode_status h5_describe_filters(h5_store *s, hid_t creation, arena *memory, store_value *value,
                                   tenlode_error *err)
{
    filter_list list;
    TRY(list_filters(s, creation, &list, err));
    tenlode_filter filters[H5Z_MAX_NFILTERS];
    for (unsigned i = 0; i < list.count; i++) {
        const struct filter *f = &list.filters[i];
        filters[i] = (tenlode_filter){(uint32_t)f->id, true, (uint32_t)min_u64(f->value_count, 2),
                                      f->values, f->name};
    }
    value->filter_count = list.count;
    value->filters = filters_clone(filters, list.count, memory);
    return value->filters ? TENLODE_OK : error_memory(err);
}

static tenlode_status check_available(const filter_list *list, tenlode_error *err)
{
    for (const struct filter *f = list->filters; f < list->filters + list->count; f++)
        if (H5Zfilter_avail(f->id) <= 0)
            return error_set(err, TENLODE_ERR_UNSUPPORTED,
                             "filter %d (%s) is missing: HDF5_PLUGIN_PATH has no plugin for it",
                             f->id, f->name[0] ? f->name : "unnamed");
    return TENLODE_OK;
}

tenlode_status h5_check_filters(h5_store *s, hid_t creation, tenlode_error *err)
{
    filter_list list;
    TRY(list_filters(s, creation, &list, err));
    return check_available(&list, err);
}

tenlode_status h5_check_filters_for_writing(h5_store *s, hid_t creation, tenlode_error *err)
{
    filter_list list;
    TRY(list_filters(s, creation, &list, err));
    for (const struct filter *f = list.filters; f < list.filters + list.count; f++)
        if (f->id == H5Z_FILTER_SCALEOFFSET &&
            (f->values[0] != H5Z_SO_INT || f->values[1] != H5Z_SO_INT_MINBITS_DEFAULT))
            return error_set(err, TENLODE_ERR_UNSUPPORTED,
                             "its scale-offset filter would change the values: replace the tensor");
    return check_available(&list, err);
}

tenlode_status h5_own_pipeline(h5_store *s, hid_t creation, uint32_t element_size,
                               const hdf5_pipeline *pipeline, bool *is_ours, tenlode_error *err)
{
    filter_list list;
    unsigned options;
    TRY(list_filters(s, creation, &list, err));
    H5_TRY(H5Pget_chunk_opts(creation, &options));
    *is_ours = !(options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
    *is_ours &= pipeline->count == list.count;
    for (unsigned i = 0; i < list.count; i++) {
        const struct filter *f = &list.filters[i];
        *is_ours &= f->id <= H5Z_FILTER_FLETCHER32;
        if (f->id == H5Z_FILTER_SHUFFLE)
            *is_ours &= f->values[0] == element_size;
        if (f->id == H5Z_FILTER_DEFLATE)
            *is_ours &= f->values[0] >= 1 && f->values[0] <= 9;
    }
    return TENLODE_OK;
}

tenlode_status h5_set_filters(h5_store *s, hid_t creation, const store_value *value,
                              tenlode_error *err)
{
    /* libhdf5 neither sizes a shuffle for variable-length strings, nor lets them need a filter. */
    const bool has_handles = type_has_handles(value->type);
    const uint32_t flags = filters_flags(value->filters, value->filter_count);
    if ((flags & TENLODE_FILTER_SHUFFLE) && !has_handles)
        H5_TRY(H5Pset_shuffle(creation));
    if (flags & TENLODE_FILTER_DEFLATE)
        H5_TRY(
            H5Pset_deflate(creation, filters_deflate_level(value->filters, value->filter_count)));
    if (flags & TENLODE_FILTER_FLETCHER32)
        H5_TRY(H5Pset_filter(creation, H5Z_FILTER_FLETCHER32,
                             has_handles ? H5Z_FLAG_OPTIONAL : H5Z_FLAG_MANDATORY, 0, NULL));
    return TENLODE_OK;
}
