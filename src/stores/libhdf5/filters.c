#include "stores/libhdf5/filters.h"

#include "base/checked.h"
#include "stores/libhdf5/extra_filters.h"
#include "stores/libhdf5/types.h"

/* H5Pget_filter2() takes a larger count for a caller's mistake. */
#define MOST_PARAMETERS_AT_ONCE 256

/* Bitshuffle's plugin puts these before the parameters that it is given. */
#define BITSHUFFLE_OWN_PARAMETERS 3

static tenlode_status describe_filter(h5_store *s, hid_t creation, unsigned index, arena *memory,
                                      tenlode_filter *filter, tenlode_error *err)
{
    unsigned parameters[MOST_PARAMETERS_AT_ONCE];
    size_t count = COUNT_OF(parameters);
    char name[256] = {0};
    unsigned flags;
    const H5Z_filter_t id =
        H5Pget_filter2(creation, index, &flags, &count, parameters, sizeof name - 1, name, NULL);
    H5_TRY(id);
    h5_supply_filter(id);
    count = (size_t)min_u64(count, COUNT_OF(parameters));
    *filter =
        (tenlode_filter){.id = (uint32_t)id,
                         .is_optional = flags & H5Z_FLAG_OPTIONAL,
                         .parameter_count = (uint32_t)count,
                         .parameters = arena_copy(memory, parameters, count * sizeof(unsigned)),
                         .name = name[0] ? arena_text(memory, name, strlen(name)) : NULL};
    return filter->parameters && (filter->name || !name[0]) ? TENLODE_OK : error_memory(err);
}

tenlode_status h5_describe_filters(h5_store *s, hid_t creation, arena *memory, store_value *value,
                                   tenlode_error *err)
{
    const int count = H5Pget_nfilters(creation);
    H5_TRY(count);
    tenlode_filter *filters = arena_alloc(memory, (uint64_t)count * sizeof *filters);
    if (!filters)
        return error_memory(err);
    for (unsigned i = 0; i < (unsigned)count; i++)
        TRY(describe_filter(s, creation, i, memory, &filters[i], err));
    value->filter_count = (uint32_t)count;
    value->filters = filters;
    return TENLODE_OK;
}

tenlode_status h5_check_parameters(const store_value *value, tenlode_error *err)
{
    for (uint32_t i = 0; i < value->filter_count; i++)
        if (value->filters[i].parameter_count == MOST_PARAMETERS_AT_ONCE)
            return error_set(err, TENLODE_ERR_UNSUPPORTED,
                             "filter %u has more parameters than libhdf5 tells",
                             value->filters[i].id);
    return TENLODE_OK;
}

tenlode_status h5_check_filters(const store_value *value, tenlode_error *err)
{
    for (uint32_t i = 0; i < value->filter_count; i++) {
        const tenlode_filter *f = &value->filters[i];
        h5_supply_filter((H5Z_filter_t)f->id);
        if (H5Zfilter_avail((H5Z_filter_t)f->id) <= 0)
            return error_set(err, TENLODE_ERR_UNSUPPORTED,
                             "filter %u (%s) is missing: HDF5_PLUGIN_PATH has no plugin for it",
                             f->id, f->name ? f->name : "unnamed");
    }
    return TENLODE_OK;
}

tenlode_status h5_check_filters_for_writing(const store_value *value, tenlode_error *err)
{
    if (filters_are_lossy(value->filters, value->filter_count))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "its scale-offset filter would change the values: replace the tensor");
    return h5_check_filters(value, err);
}

tenlode_status h5_set_filters(h5_store *s, hid_t creation, const store_value *value,
                              tenlode_error *err)
{
    for (uint32_t i = 0; i < value->filter_count; i++) {
        const tenlode_filter *f = &value->filters[i];
        const H5Z_filter_t id = (H5Z_filter_t)f->id;
        h5_supply_filter(id);
        const bool is_there = H5Zfilter_avail(id) > 0;
        /* libhdf5 makes no tensor that needs a filter which it lacks, or would not apply. */
        const bool is_optional = f->is_optional || !is_there || h5_uses_heap(value->type);
        uint32_t skipped = 0;
        if (f->id == TENLODE_FILTER_ID_BITSHUFFLE && is_there && !h5_filter_is_supplied(id))
            skipped = (uint32_t)min_u64(f->parameter_count, BITSHUFFLE_OWN_PARAMETERS);
        H5_TRY(H5Pset_filter(creation, id, is_optional ? H5Z_FLAG_OPTIONAL : H5Z_FLAG_MANDATORY,
                             f->parameter_count - skipped,
                             f->parameters ? f->parameters + skipped : NULL));
    }
    return TENLODE_OK;
}
