#include "stores/hdf5/format/pipeline_message.h"

/* libhdf5's own filters need not store their names. */
static const char *const built_in_names[] = {
    [HDF5_FILTER_SZIP] = "szip",
    [HDF5_FILTER_NBIT] = "nbit",
    [HDF5_FILTER_SCALE_OFFSET] = "scaleoffset",
};

/* A plugin's name often goes on with "; see" and an address, which is left out. */
static void note_foreign(stored_pipeline *pipeline, uint32_t id, cursor stored_name)
{
    const char *name = (const char *)stored_name.next;
    size_t most = min_u64(stored_name.left, sizeof pipeline->foreign_name - 1), size = 0;

    if (id < COUNT_OF(built_in_names) && built_in_names[id]) {
        name = built_in_names[id];
        most = strlen(name);
    }
    for (; size < most && name[size] && name[size] != ';'; size++)
        pipeline->foreign_name[size] = name[size];
    pipeline->foreign_name[size] = '\0';
    pipeline->foreign = pipeline->steps.count;
}

/* Returns whether it is sound. */
static bool decode_filter(cursor *c, unsigned version, stored_pipeline *pipeline)
{
    const uint32_t id = cursor_u16(c);
    const uint32_t name_size = version == 1 || id >= HDF5_FILTER_FIRST_NAMED ? cursor_u16(c) : 0;
    cursor_skip(c, 2);
    const uint32_t value_count = cursor_u16(c);
    const cursor name = cursor_part(c, name_size);
    cursor values = cursor_part(c, 4 * value_count);
    cursor_skip(c, version == 1 && value_count % 2 ? 4 : 0);

    /* For variable-length types, libhdf5 may give a shuffle no size. Each chunk then skips it. */
    const uint32_t parameter = cursor_u32(&values);
    if (c->overrun || id == 0)
        return false;
    hdf5_filter *step = &pipeline->steps.filters[pipeline->steps.count];
    *step = (hdf5_filter){id, parameter};
    pipeline->filters[pipeline->steps.count++] =
        (tenlode_filter){id, true, value_count > 0, &step->parameter, NULL};
    if (!pipeline->foreign && !pipeline_can_decode(id))
        note_foreign(pipeline, id, name);
    return true;
}

tenlode_status pipeline_message_decode(cursor c, stored_pipeline *pipeline, tenlode_error *err)
{
    const unsigned version = cursor_u8(&c);
    const unsigned count = cursor_u8(&c);
    bool is_sound = !c.overrun && version >= 1 && version <= 2 && count <= HDF5_MAX_FILTERS;

    stored_pipeline_clear(pipeline);
    cursor_skip(&c, version == 1 ? 6 : 0);
    for (unsigned i = 0; is_sound && i < count; i++)
        is_sound = decode_filter(&c, version, pipeline);
    return is_sound ? TENLODE_OK : error_damaged(err, "damaged filter pipeline message");
}

tenlode_status stored_pipeline_check(const stored_pipeline *pipeline, tenlode_error *err)
{
    if (!pipeline->foreign)
        return TENLODE_OK;
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "filter %" PRIu32 " (%s)",
                     pipeline->steps.filters[pipeline->foreign - 1].id,
                     pipeline->foreign_name[0] ? pipeline->foreign_name : "unnamed");
}
