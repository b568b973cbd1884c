#include "api/elements.h"

#include "base/checked.h"
#include "base/error.h"

#define BLOCK_BYTES (16 << 20)

/* Fewer, because the strings behind the handles come on top. */
#define BLOCK_HANDLE_BYTES (64 << 10)

static tenlode_status with_texts(const tenlode_type *type, arena *memory, const tenlode_type **out,
                                 tenlode_error *err)
{
    *out = type;
    if (!type_has_handles(type))
        return TENLODE_OK;
    tenlode_type *copy = arena_copy(memory, type, sizeof *type);
    tenlode_field *fields = arena_copy(memory, type->fields, type->field_count * sizeof *fields);
    if (!copy || !fields)
        return error_memory(err);

    uint64_t item_size = type->field_count ? 0 : sizeof(tenlode_text);
    for (uint32_t i = 0; i < type->field_count; i++) {
        TRY(with_texts(fields[i].type, memory, &fields[i].type, err));
        fields[i].offset = (uint32_t)item_size;
        item_size += fields[i].type->size;
    }
    if (item_size > TENLODE_MAX_STRING / type->items)
        return error_set(err, TENLODE_ERR_LIMIT, "one element is larger than %" PRIu64 " bytes",
                         TENLODE_MAX_STRING);
    copy->fields = fields;
    copy->item_size = (uint32_t)item_size;
    copy->size = copy->item_size * copy->items;
    *out = copy;
    return TENLODE_OK;
}

tenlode_status elements_begin(element_reader *r, value *v, tenlode_error *err)
{
    r->value = v;
    arena_reset(&r->types);
    return with_texts(v->stored->type, &r->types, &r->type, err);
}

typedef struct resolver {
    element_reader *reader;
    uint64_t text_room; /* strings past it are read, but not kept */
    bool is_full;
    tenlode_error *err;
} resolver;

static tenlode_status resolve_handle(resolver *r, const uint8_t *handle, uint8_t *dst)
{
    store *s = r->reader->value->store;
    tenlode_text text = {"", 0};
    TRY(s->ops->text(s, handle, &text, r->err));
    r->is_full |= text.size > r->text_room;
    if (r->is_full)
        return TENLODE_OK;
    r->text_room -= text.size;
    text.bytes = arena_text(&r->reader->strings, text.bytes, (size_t)text.size);
    if (!text.bytes)
        return error_memory(r->err);
    memcpy(dst, &text, sizeof text);
    return TENLODE_OK;
}

static tenlode_status resolve(resolver *r, const tenlode_type *from, const uint8_t *src,
                              const tenlode_type *to, uint8_t *dst)
{
    if (from == to) {
        memcpy(dst, src, from->size);
        return TENLODE_OK;
    }
    for (uint32_t item = 0; item < from->items; item++) {
        if (from->dtype == TENLODE_STRING)
            TRY(resolve_handle(r, src, dst));
        for (uint32_t i = 0; i < from->field_count; i++)
            TRY(resolve(r, from->fields[i].type, src + from->fields[i].offset, to->fields[i].type,
                        dst + to->fields[i].offset));
        src += from->item_size;
        dst += to->item_size;
    }
    return TENLODE_OK;
}

static tenlode_status resolve_all(element_reader *r, const void **elements, uint64_t count,
                                  uint64_t text_room, tenlode_error *err)
{
    const tenlode_type *from = r->value->stored->type;
    if (from == r->type)
        return TENLODE_OK;
    const uint8_t *src = *elements;
    uint8_t *dst = buffer_reuse(&r->resolved, count * r->type->size);
    if (!dst)
        return error_memory(err);
    arena_reset(&r->strings);
    resolver state = {.reader = r, .text_room = text_room, .err = err};
    for (uint64_t i = 0; i < count && !state.is_full; i++)
        TRY(resolve(&state, from, src + i * from->size, r->type, dst + i * r->type->size));
    *elements = state.is_full ? NULL : dst;
    return TENLODE_OK;
}

static tenlode_status read_stored(element_reader *r, const tenlode_range *slice, uint64_t count,
                                  tenlode_error *err)
{
    const store_value *stored = r->value->stored;
    store_sink sink = {.element_size = stored->type->size,
                       .direct = buffer_reuse(&r->stored, count * stored->type->size)};
    if (!sink.direct)
        return error_memory(err);
    return count ? value_read_stored(r->value, count == stored->count ? NULL : slice, &sink, err)
                 : TENLODE_OK;
}

tenlode_status elements_verify(element_reader *r, const tenlode_range *slice, uint64_t count,
                               tenlode_error *err)
{
    TRY(read_stored(r, slice, count, err));
    const tenlode_type *from = r->value->stored->type;
    uint8_t *dropped = buffer_reuse(&r->resolved, r->type->size);
    if (!dropped)
        return error_memory(err);
    resolver state = {.reader = r, .is_full = true, .err = err};
    for (uint64_t i = 0; i < count; i++)
        TRY(resolve(&state, from, r->stored.bytes + i * from->size, r->type, dropped));
    return TENLODE_OK;
}

tenlode_status elements_read(element_reader *r, const tenlode_range *slice, uint64_t count,
                             uint64_t text_room, const void **elements, tenlode_error *err)
{
    TRY(read_stored(r, slice, count, err));
    *elements = r->stored.bytes;
    return resolve_all(r, elements, count, text_room, err);
}

tenlode_status elements_fill(element_reader *r, const void **element, tenlode_error *err)
{
    store *s = r->value->store;
    *element = NULL;
    const tenlode_status status = s->ops->fill ? s->ops->fill(s, element, err) : TENLODE_OK;
    r->value->wants_hand_over = status == TENLODE_ERR_UNSUPPORTED;
    TRY(status);
    return *element ? resolve_all(r, element, 1, UINT64_MAX, err) : TENLODE_OK;
}

uint64_t elements_per_block(const element_reader *r)
{
    const bool has_handles = r->type != r->value->stored->type;
    return max_u64((has_handles ? BLOCK_HANDLE_BYTES : BLOCK_BYTES) / r->type->size, 1);
}

void elements_free(element_reader *r)
{
    buffer_free(&r->stored);
    buffer_free(&r->resolved);
    arena_free(&r->types);
    arena_free(&r->strings);
}
