#include "api/elements.h"

#include "base/checked.h"
#include "base/error.h"

#define BLOCK_BYTES (16 << 20)

/* Fewer, because what the handles lead to comes on top. */
#define BLOCK_HANDLE_BYTES (64 << 10)

static tenlode_status begin(element_reader *r, value *v, const tenlode_type *type,
                            tenlode_error *err)
{
    r->value = v;
    r->type = type;
    r->converter.purpose = CONVERT_COPY;
    r->converter.store = v->store;
    r->converter.nesting_room = value_nesting_room(v);
    return type ? convert_plan(&r->converter, v->stored->type, type, err) : error_memory(err);
}

tenlode_status elements_begin(element_reader *r, value *v, tenlode_error *err)
{
    arena_reset(&r->types);
    return begin(r, v, type_for_writing(v->stored->type, &r->types), err);
}

tenlode_status elements_begin_as(element_reader *r, value *v, const tenlode_type *type,
                                 tenlode_error *err)
{
    return begin(r, v, type, err);
}

static tenlode_status resolve(element_reader *r, const void **elements, uint64_t count,
                              uint64_t room, tenlode_error *err)
{
    converter *c = &r->converter;
    size_t misfit = 0;

    if (c->is_copy)
        return TENLODE_OK;
    if (count > SIZE_MAX / r->type->size || !buffer_reuse(&r->resolved, count * r->type->size))
        return error_memory(err);
    memset(r->resolved.bytes, 0, r->resolved.size);
    convert_reset(c);
    c->room = room;
    c->map_reference = r->map_reference;
    c->context = r->context;
    const tenlode_status status =
        convert_run(c, *elements, r->resolved.bytes, (size_t)count, 0, &misfit, err);
    *elements = c->is_full ? NULL : r->resolved.bytes;
    return c->is_full ? TENLODE_OK : status;
}

tenlode_status elements_read(element_reader *r, const tenlode_range *slice, uint64_t count,
                             uint64_t text_room, const void **elements, tenlode_error *err)
{
    const store_value *stored = r->value->stored;
    store_sink sink = {.element_size = stored->type->size,
                       .direct = buffer_reuse(&r->stored, count * stored->type->size)};

    if (!sink.direct)
        return error_memory(err);
    if (count)
        TRY(value_read_stored(r->value, count == stored->count ? NULL : slice, &sink, err));
    *elements = r->stored.bytes;
    return resolve(r, elements, count, text_room, err);
}

tenlode_status elements_fill(element_reader *r, const void **element, tenlode_error *err)
{
    TRY(value_stored_fill(r->value, element, err));
    return *element ? resolve(r, element, 1, UINT64_MAX, err) : TENLODE_OK;
}

uint64_t elements_per_block(const element_reader *r)
{
    return max_u64((r->converter.has_handles ? BLOCK_HANDLE_BYTES : BLOCK_BYTES) / r->type->size,
                   1);
}

void elements_free(element_reader *r)
{
    buffer_free(&r->stored);
    buffer_free(&r->resolved);
    arena_free(&r->types);
    convert_free(&r->converter);
}
