#include "stores/type.h"

#include <string.h>
#include <strings.h>

#include "base/dtype.h"

tenlode_type type_of_number(tenlode_dtype dtype, bool big_endian)
{
    const uint32_t size = (uint32_t)tenlode_dtype_size(dtype);
    return (tenlode_type){
        .dtype = dtype, .size = size, .item_size = size, .items = 1, .big_endian = big_endian};
}

tenlode_type type_of_string(tenlode_padding padding, tenlode_charset charset, uint32_t size)
{
    return (tenlode_type){.dtype = TENLODE_STRING,
                          .size = size,
                          .item_size = size,
                          .items = 1,
                          .padding = padding,
                          .charset = charset};
}

bool type_has_handles(const tenlode_type *type)
{
    for (uint32_t i = 0; i < type->field_count; i++)
        if (type_has_handles(type->fields[i].type))
            return true;
    return type->dtype == TENLODE_STRING && type->padding == TENLODE_VARIABLE_LENGTH;
}

const tenlode_type *type_find_other(const tenlode_type *type)
{
    const tenlode_type *other = type->dtype == TENLODE_OTHER ? type : NULL;
    for (uint32_t i = 0; !other && i < type->field_count; i++)
        other = type_find_other(type->fields[i].type);
    return other;
}

static const char *clone_text(const char *text, arena *memory)
{
    return arena_text(memory, text, strlen(text));
}

const tenlode_type *type_clone(const tenlode_type *type, arena *memory)
{
    tenlode_type *copy = arena_copy(memory, type, sizeof *type);
    tenlode_field *fields = arena_copy(memory, type->fields, type->field_count * sizeof *fields);
    tenlode_label *labels = arena_copy(memory, type->labels, type->label_count * sizeof *labels);
    const uint64_t *shape = arena_copy(memory, type->shape, type->rank * sizeof *shape);
    if (!copy || !fields || !labels || !shape)
        return NULL;
    copy->fields = fields;
    copy->labels = labels;
    copy->shape = shape;
    if (type->note && !(copy->note = clone_text(type->note, memory)))
        return NULL;
    for (uint32_t i = 0; i < type->field_count; i++)
        if (!(fields[i].name = clone_text(fields[i].name, memory)) ||
            !(fields[i].type = type_clone(fields[i].type, memory)))
            return NULL;
    for (uint32_t i = 0; i < type->label_count; i++)
        if (!(labels[i].name = clone_text(labels[i].name, memory)))
            return NULL;
    return copy;
}

bool labels_mean_bool(tenlode_dtype dtype, const tenlode_label *labels, uint32_t count)
{
    if ((dtype != TENLODE_I8 && dtype != TENLODE_U8) || count != 2)
        return false;
    const tenlode_label *no = &labels[labels[0].bits != 0];
    const tenlode_label *yes = &labels[labels[0].bits == 0];
    return no->bits == 0 && yes->bits == 1 && strcasecmp(no->name, "false") == 0 &&
           strcasecmp(yes->name, "true") == 0;
}

static bool are_named(const tenlode_field *fields, const char *first, const char *second)
{
    return strcasecmp(fields[0].name, first) == 0 && strcasecmp(fields[1].name, second) == 0;
}

void type_recognise_complex(tenlode_type *record)
{
    if (record->dtype != TENLODE_RECORD || record->field_count != 2)
        return;
    const tenlode_field *fields = record->fields;
    const tenlode_type *real = fields[0].type;
    const tenlode_type *imaginary = fields[1].type;
    const bool is_pair = (real->dtype == TENLODE_F32 || real->dtype == TENLODE_F64) &&
                         imaginary->dtype == real->dtype && !real->rank && !imaginary->rank &&
                         imaginary->big_endian == real->big_endian;
    const bool is_packed = fields[0].offset == 0 && fields[1].offset == real->size &&
                           record->item_size == 2 * real->size;
    if (!is_pair || !is_packed ||
        !(are_named(fields, "r", "i") || are_named(fields, "real", "imag")))
        return;
    record->dtype = real->dtype == TENLODE_F32 ? TENLODE_C64 : TENLODE_C128;
    record->big_endian = real->big_endian;
    record->field_count = 0;
    record->fields = NULL;
}
