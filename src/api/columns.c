#include "tenlode/columns.h"

#include "api/lent_buffer.h"
#include "base/column.h"
#include "base/error.h"

const tenlode_type *tenlode_type_item(const tenlode_type *type)
{
    return type_item(type);
}

uint64_t tenlode_label_number(const tenlode_type *type, uint32_t index)
{
    return index < type->label_count ? type_label_number(type, index) : 0;
}

static bool is_part_of(const column *part, const tenlode_type *outer)
{
    if (outer->type_class == TENLODE_CLASS_RECORD)
        return (uint64_t)part->offset + part->type->size <= outer->size;
    return outer->type_class == TENLODE_CLASS_SEQUENCE && outer->base->size == part->type->size;
}

static bool is_sound(const column *part)
{
    for (uint32_t depth = 0; part && part->type && depth <= TENLODE_MAX_TYPE_DEPTH + 1; depth++) {
        if (!part->outer)
            return true;
        if (!part->outer->type || !is_part_of(part, type_item(part->outer->type)))
            break;
        part = part->outer;
    }
    return false;
}

tenlode_status tenlode_column_gather(const tenlode_column *part, const void *elements,
                                     uint64_t count, tenlode_buffer *out, uint64_t *item_count,
                                     tenlode_error *err)
{
    if (!out || !item_count || (count && !elements) || !is_sound(part))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "an argument is NULL, or a column is no part of the one around it");
    buffer items = buffer_borrow(out);
    const bool fits = column_gather(part, elements, count, &items, item_count);
    buffer_give_back(&items, out);
    return fits ? TENLODE_OK : error_memory(err);
}
