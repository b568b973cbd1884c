#include "stores/numpy/encoder.h"

#include "base/bytes.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "stores/numpy/header.h"
#include "stores/numpy/unicode.h"

#define BLOCK_BYTES (256 << 10)

#define cannot_hold(err, ...)                                                                      \
    error_set(err, TENLODE_ERR_UNSUPPORTED, "a NumPy file cannot hold " __VA_ARGS__)

static tenlode_status check_type(const tenlode_type *type, tenlode_error *err)
{
    if (type->dtype == TENLODE_BF16)
        return cannot_hold(err, "bfloat16");
    if (type->dtype == TENLODE_OTHER || type->is_odd)
        return cannot_hold(err, "this type (%s)", type->note ? type->note : type_name(type));
    for (uint32_t i = 0; i < type->field_count; i++) {
        const char *name = type->fields[i].name;
        if (!name[0] || utf8_to_codes((tenlode_text){name, strlen(name)}, NULL) == SIZE_MAX)
            return cannot_hold(err, "a field whose name is empty or not UTF-8");
        TRY(check_type(type->fields[i].type, err));
    }
    return TENLODE_OK;
}

tenlode_status encoder_check(const store_value *value, tenlode_error *err)
{
    if (value->is_null)
        return cannot_hold(err, "a null dataspace");
    return check_type(value->type, err);
}

bool encoder_keeps_bytes(const tenlode_type *type)
{
    return type->dtype != TENLODE_STRING && type->dtype != TENLODE_RECORD;
}

static tenlode_text text_of(encoder *e, const tenlode_type *type, const uint8_t *item)
{
    return type->padding == TENLODE_VARIABLE_LENGTH
               ? text_heap_get(&e->texts, item)
               : text_without_padding(type, (const char *)item);
}

/* A type of the NumPy file while it is being settled. It mirrors the given type's fields. */
typedef struct draft {
    tenlode_type type;
    tenlode_field *fields;
    struct draft *parts;
    uint64_t most_bytes;
    uint64_t most_characters; /* SIZE_MAX once a string is not UTF-8 */
} draft;

/* Counts in *measured the strings whose size in the file depends on what they hold. */
static bool start_draft(arena *memory, const tenlode_type *given, draft *d, uint32_t *measured)
{
    d->type = *given;
    if (given->dtype == TENLODE_STRING) {
        const bool is_fixed = given->padding != TENLODE_VARIABLE_LENGTH;
        d->most_characters = given->charset == TENLODE_UTF8 ? 1 : SIZE_MAX;
        d->most_bytes = is_fixed ? given->item_size : 1;
        *measured += !is_fixed || given->charset == TENLODE_UTF8;
    }
    if (given->field_count == 0)
        return true;
    d->type.fields = d->fields = arena_alloc(memory, given->field_count * sizeof *d->fields);
    d->parts = arena_alloc(memory, given->field_count * sizeof *d->parts);
    if (!d->fields || !d->parts)
        return false;
    for (uint32_t i = 0; i < given->field_count; i++) {
        d->fields[i] = (tenlode_field){.name = given->fields[i].name, .type = &d->parts[i].type};
        if (!start_draft(memory, given->fields[i].type, &d->parts[i], measured))
            return false;
    }
    return true;
}

static void measure(encoder *e, const tenlode_type *given, const uint8_t *element, draft *d)
{
    for (size_t i = 0; i < given->items && !encoder_keeps_bytes(given); i++) {
        const uint8_t *item = element + i * given->item_size;
        for (uint32_t f = 0; f < given->field_count; f++)
            measure(e, given->fields[f].type, item + given->fields[f].offset, &d->parts[f]);
        if (given->dtype == TENLODE_STRING) {
            const tenlode_text text = text_of(e, given, item);
            d->most_bytes = max_u64(d->most_bytes, text.size);
            d->most_characters = max_u64(d->most_characters, utf8_to_codes(text, NULL));
        }
    }
}

static tenlode_status finish_draft(draft *d, tenlode_error *err)
{
    tenlode_type *type = &d->type;
    uint64_t item_size = type->field_count ? 0 : type->item_size;

    if (type->dtype == TENLODE_STRING) {
        const bool is_unicode = d->most_characters != SIZE_MAX;
        type->padding = TENLODE_NULL_PADDED;
        type->charset = is_unicode ? TENLODE_UTF8 : TENLODE_ASCII;
        type->big_endian = HOST_IS_BIG_ENDIAN;
        item_size = is_unicode ? 4 * d->most_characters : d->most_bytes;
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        TRY(finish_draft(&d->parts[i], err));
        d->fields[i].offset = (uint32_t)item_size;
        item_size += d->parts[i].type.size;
    }
    if (item_size > TENLODE_MAX_STRING / type->items)
        return error_set(err, TENLODE_ERR_LIMIT, "one element has more than %" PRIu64 " bytes",
                         TENLODE_MAX_STRING);
    type->item_size = (uint32_t)item_size;
    type->size = type->item_size * type->items;
    return TENLODE_OK;
}

/* Reads the next elements into `dst`, no more than fill a block when `size` bytes each. */
static tenlode_status load_block(encoder *e, const spooled *tensor, uint64_t size, buffer *dst,
                                 uint64_t *count, tenlode_error *err)
{
    *count = min_u64(ceil_div(BLOCK_BYTES, size), tensor->count - e->done);
    if (!buffer_reuse(dst, *count * tensor->type->size))
        return error_memory(err);
    const uint64_t offset = tensor->offset + e->done * tensor->type->size;
    e->done += *count;
    return io_read(tensor->fd, offset, dst->bytes, dst->size, err);
}

static tenlode_status settle_type(encoder *e, spooled *tensor, tenlode_error *err)
{
    const tenlode_type *given = tensor->npy_type = tensor->type;
    uint32_t measured = 0;

    if (encoder_keeps_bytes(given))
        return TENLODE_OK;
    draft *d = arena_alloc(&e->types, sizeof *d);
    if (!d || !start_draft(&e->types, given, d, &measured))
        return error_memory(err);
    for (e->done = 0; measured && e->done < tensor->count;) {
        uint64_t count = 0;
        TRY(load_block(e, tensor, given->size, &e->in, &count, err));
        for (uint64_t i = 0; i < count; i++)
            measure(e, given, e->in.bytes + i * given->size, d);
    }
    TRY(text_heap_check(&e->texts, err));
    tensor->npy_type = &d->type;
    return finish_draft(d, err);
}

tenlode_status encoder_plan(encoder *e, spooled *tensor, uint64_t *size, tenlode_error *err)
{
    TRY(settle_type(e, tensor, err));
    TRY(encoder_next(e, tensor, true, err));
    if (!checked_mul(tensor->count, tensor->npy_type->size, size) ||
        !checked_add(*size, e->out.size, size))
        return error_set(err, TENLODE_ERR_LIMIT, "the tensor is too large for any file");
    return TENLODE_OK;
}

/* `dst` is zeroed. */
static void encode(encoder *e, const tenlode_type *given, const uint8_t *src,
                   const tenlode_type *type, uint8_t *dst)
{
    if (encoder_keeps_bytes(given)) {
        memcpy(dst, src, given->size);
        return;
    }
    for (uint32_t i = 0; i < given->items; i++, src += given->item_size, dst += type->item_size) {
        for (uint32_t f = 0; f < given->field_count; f++)
            encode(e, given->fields[f].type, src + given->fields[f].offset, type->fields[f].type,
                   dst + type->fields[f].offset);
        if (given->dtype != TENLODE_STRING)
            continue;
        const tenlode_text text = text_of(e, given, src);
        if (npy_is_unicode(type))
            (void)utf8_to_codes(text, dst);
        else if (text.size)
            memcpy(dst, text.bytes, (size_t)text.size);
    }
}

tenlode_status encoder_next(encoder *e, const spooled *tensor, bool is_first, tenlode_error *err)
{
    const tenlode_type *given = tensor->type;
    const tenlode_type *type = tensor->npy_type;
    uint64_t count = 0;

    if (is_first) {
        store_value value = {.type = type, .rank = tensor->rank};
        memcpy(value.shape, tensor->shape, tensor->rank * sizeof *value.shape);
        e->done = 0;
        return npy_header_format(&value, &e->out, err);
    }
    if (type == given)
        return load_block(e, tensor, type->size, &e->out, &count, err);
    TRY(load_block(e, tensor, max_u64(given->size, type->size), &e->in, &count, err));
    if (!buffer_reuse(&e->out, count * type->size))
        return error_memory(err);
    memset(e->out.bytes, 0, e->out.size);
    for (uint64_t i = 0; i < count; i++)
        encode(e, given, e->in.bytes + i * given->size, type, e->out.bytes + i * type->size);
    return text_heap_check(&e->texts, err);
}

void encoder_free(encoder *e)
{
    text_heap_free(&e->texts);
    arena_free(&e->types);
    buffer_free(&e->in);
    buffer_free(&e->out);
}
