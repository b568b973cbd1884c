#include "base/column.h"

static uint64_t count_handles(const tenlode_type *type)
{
    const tenlode_type *item = type_item(type);
    uint64_t count = item->type_class == TENLODE_CLASS_SEQUENCE ||
                     (item->dtype == TENLODE_STRING && item->padding == TENLODE_VARIABLE_LENGTH);
    for (uint32_t i = 0; i < item->field_count; i++)
        count += count_handles(item->fields[i].type);
    return count * (type->size / item->size);
}

uint64_t type_usual_bytes(const tenlode_type *type)
{
    return type->size + count_handles(type) * USUAL_HANDLE_BYTES;
}

tenlode_text text_of_item(const tenlode_type *type, const void *item)
{
    tenlode_text text;
    if (type->padding != TENLODE_VARIABLE_LENGTH)
        return text_without_padding(type, item);
    memcpy(&text, item, sizeof text);
    return text;
}

uint64_t type_label_number(const tenlode_type *type, uint32_t index)
{
    const uint32_t offset = type->bits ? type->bits->offset : 0;
    const uint32_t precision = type->bits ? type->bits->precision : 8 * type->item_size;
    if (offset >= 64 || precision >= 64)
        return type->labels[index].bits;
    const uint64_t top = UINT64_C(1) << (precision - 1);
    const uint64_t number = type->labels[index].bits >> offset & (2 * top - 1);
    return dtype_is_signed(type->dtype) ? (number ^ top) - top : number;
}

static bool gather_texts(const tenlode_type *type, const uint8_t *first, size_t stride,
                         uint64_t count, buffer *out)
{
    tenlode_text *texts = buffer_extend(out, count * type->items * sizeof *texts);
    for (uint64_t i = 0; texts && i < count; i++)
        for (size_t at = 0; at < type->size; at += type->item_size)
            *texts++ = text_of_item(type, first + i * stride + at);
    return texts != NULL;
}

static void copy_strided(uint8_t *dst, const uint8_t *src, size_t size, size_t stride,
                         uint64_t count)
{
    for (uint64_t i = 0; i < count; i++, dst += size, src += stride) {
        if (size == 8)
            memcpy(dst, src, 8);
        else if (size == 4)
            memcpy(dst, src, 4);
        else
            memcpy(dst, src, size);
    }
}

/* `way` leads from the innermost column, its first, out to number `level`. */
static bool gather(const column *const *way, uint32_t level, const uint8_t *first, size_t stride,
                   uint64_t count, buffer *out)
{
    const tenlode_type *type = way[level]->type;
    if (level == 0 && type->dtype == TENLODE_STRING)
        return gather_texts(type, first, stride, count, out);
    if (level == 0) {
        uint8_t *dst = buffer_extend(out, count * type->size);
        if (dst)
            copy_strided(dst, first, type->size, stride, count);
        return dst != NULL;
    }
    const tenlode_type *item = type_item(type);
    const column *inner = way[level - 1];
    const bool is_record = item->type_class == TENLODE_CLASS_RECORD;
    if (is_record && item->size == type->size)
        return gather(way, level - 1, first + inner->offset, stride, count, out);
    for (uint64_t i = 0; i < count; i++) {
        for (size_t at = 0; at < type->size; at += item->size) {
            tenlode_sequence part = {first + i * stride + at + inner->offset, 1};
            if (!is_record)
                memcpy(&part, first + i * stride + at, sizeof part);
            if (part.count &&
                !gather(way, level - 1, part.items, inner->type->size, part.count, out))
                return false;
        }
    }
    return true;
}

bool column_gather(const column *part, const void *elements, uint64_t count, buffer *out,
                   uint64_t *item_count)
{
    const column *way[TENLODE_MAX_TYPE_DEPTH + 2] = {part};
    uint32_t level = 0;
    for (; way[level]->outer; level++)
        way[level + 1] = way[level]->outer;
    out->size = 0;
    if (!gather(way, level, elements, way[level]->type->size, count, out))
        return false;
    const tenlode_type *type = part->type;
    *item_count =
        out->size / (type->dtype == TENLODE_STRING ? sizeof(tenlode_text) : type->item_size);
    return true;
}
