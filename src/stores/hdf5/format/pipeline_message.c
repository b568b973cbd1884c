#include "stores/hdf5/format/pipeline_message.h"

static tenlode_status damaged(tenlode_error *err)
{
    return error_damaged(err, "damaged filter pipeline message");
}

static tenlode_status decode_filter(cursor *c, unsigned version, arena *memory,
                                    tenlode_filter *filter, tenlode_error *err)
{
    const uint32_t id = cursor_u16(c);
    const uint32_t name_size = version == 1 || id >= HDF5_FILTER_FIRST_NAMED ? cursor_u16(c) : 0;
    const uint32_t flags = cursor_u16(c);
    const uint32_t count = cursor_u16(c);
    const char *name = (const char *)cursor_take(c, name_size);
    cursor values = cursor_part(c, 4 * count);
    cursor_skip(c, version == 1 && count % 2 ? 4 : 0);
    if (c->overrun || id == 0)
        return damaged(err);

    uint32_t *parameters = arena_alloc(memory, count * sizeof *parameters);
    *filter = (tenlode_filter){id, flags & HDF5_FILTER_IS_OPTIONAL, count, parameters, NULL};
    if (!parameters ||
        (name_size && !(filter->name = arena_text(memory, name, strnlen(name, name_size)))))
        return error_memory(err);
    for (uint32_t i = 0; i < count; i++)
        parameters[i] = cursor_u32(&values);
    return TENLODE_OK;
}

tenlode_status pipeline_message_decode(cursor c, stored_pipeline *pipeline, tenlode_error *err)
{
    const unsigned version = cursor_u8(&c);
    const unsigned count = cursor_u8(&c);

    stored_pipeline_clear(pipeline);
    if (c.overrun || version < 1 || version > 2 || count > HDF5_MAX_FILTERS)
        return damaged(err);
    cursor_skip(&c, version == 1 ? 6 : 0);
    arena_reset(&pipeline->memory);
    tenlode_filter *filters = arena_alloc(&pipeline->memory, count * sizeof *filters);
    if (!filters)
        return error_memory(err);
    for (unsigned i = 0; i < count; i++)
        TRY(decode_filter(&c, version, &pipeline->memory, &filters[i], err));
    pipeline->steps = (hdf5_pipeline){count, filters};
    return TENLODE_OK;
}

void pipeline_message_encode(packer *p, const hdf5_pipeline *pipeline)
{
    pack_uint(p, 2, 1);
    pack_uint(p, pipeline->count, 1);
    for (uint32_t i = 0; i < pipeline->count; i++) {
        const tenlode_filter *filter = &pipeline->filters[i];
        const char *name = filter->name ? filter->name : tenlode_filter_name(filter->id);
        const bool is_named = filter->id >= HDF5_FILTER_FIRST_NAMED;
        pack_uint(p, filter->id, 2);
        if (is_named)
            pack_uint(p, name ? strlen(name) + 1 : 0, 2);
        pack_uint(p, filter->is_optional ? HDF5_FILTER_IS_OPTIONAL : 0, 2);
        pack_uint(p, filter->parameter_count, 2);
        if (is_named && name)
            pack_string(p, name);
        for (uint32_t k = 0; k < filter->parameter_count; k++)
            pack_uint(p, filter->parameters[k], 4);
    }
}
