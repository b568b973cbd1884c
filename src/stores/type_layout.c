/* The same type in another layout: with other handles, or as a C program holds it. */
#include <stdlib.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "stores/type.h"

/* An array or a sequence like `type`, of another base. */
static tenlode_status rebase(const tenlode_type *type, const tenlode_type *base,
                             uint32_t handle_size, arena *memory, const tenlode_type **out,
                             tenlode_error *err)
{
    const bool is_array = type->type_class == TENLODE_CLASS_ARRAY && type->base;
    return type_build(&(tenlode_type_spec){.type_class = type->type_class,
                                           .base = base,
                                           .size = handle_size,
                                           .shape = type->shape,
                                           .count = is_array ? type->rank - type->base->rank : 0},
                      memory, out, err);
}

static const tenlode_type *resized(const tenlode_type *type, uint32_t size, arena *memory)
{
    if (type->size == size)
        return type;
    tenlode_type *copy = arena_copy(memory, type, sizeof *type);
    if (copy)
        copy->size = copy->item_size = size;
    return copy;
}

static int compare_offsets(const void *a, const void *b)
{
    const uint32_t left = (*(tenlode_field *const *)a)->offset;
    const uint32_t right = (*(tenlode_field *const *)b)->offset;
    return (left > right) - (left < right);
}

static const tenlode_type *resize_record(const tenlode_type *type, const handle_sizes *sizes,
                                         arena *memory)
{
    const uint32_t count = type->field_count;
    tenlode_type *copy = arena_copy(memory, type, sizeof *type);
    tenlode_field *fields = arena_copy(memory, type->fields, count * sizeof *fields);
    tenlode_field **by_offset = arena_alloc(memory, count * sizeof(tenlode_field *));
    if (!copy || !fields || !by_offset)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        by_offset[i] = &fields[i];
    qsort((void *)by_offset, count, sizeof(tenlode_field *), compare_offsets);

    int64_t growth = 0;
    bool is_same = true;
    for (uint32_t i = 0; i < count; i++) {
        tenlode_field *field = by_offset[i];
        const tenlode_type *old = field->type;
        if (!(field->type = type_resize_handles(old, sizes, memory)))
            return NULL;
        field->offset = (uint32_t)(field->offset + growth);
        growth += (int64_t)field->type->size - old->size;
        is_same &= field->type == old;
    }
    if (type->size + growth > (int64_t)TENLODE_MAX_STRING)
        return NULL;
    copy->fields = fields;
    copy->size = copy->item_size = (uint32_t)(type->size + growth);
    return is_same ? type : copy;
}

static const tenlode_type *resize_reference(const tenlode_type *type, const handle_sizes *sizes,
                                            arena *memory)
{
    const tenlode_reference_form form = type->reference_form;
    if (form == TENLODE_REFERENCE_NODE &&
        type_build(&(tenlode_type_spec){.type_class = TENLODE_CLASS_REFERENCE,
                                        .reference_form = TENLODE_REFERENCE_OBJECT},
                   memory, &type, NULL) != TENLODE_OK)
        return NULL;
    return resized(type,
                   form == TENLODE_REFERENCE_ANY      ? sizes->any
                   : form == TENLODE_REFERENCE_REGION ? sizes->region
                                                      : sizes->object,
                   memory);
}

const tenlode_type *type_resize_handles(const tenlode_type *type, const handle_sizes *sizes,
                                        arena *memory)
{
    if (!type_has_handles(type))
        return type;
    if (type->type_class == TENLODE_CLASS_RECORD)
        return resize_record(type, sizes, memory);
    if (type->type_class == TENLODE_CLASS_REFERENCE)
        return resize_reference(type, sizes, memory);
    if (!type->base)
        return resized(type, sizes->text, memory);

    const tenlode_type *base = type_resize_handles(type->base, sizes, memory);
    if (base == type->base)
        return type->type_class == TENLODE_CLASS_ARRAY ? type
                                                       : resized(type, sizes->sequence, memory);
    const bool is_built =
        base && rebase(type, base, sizes->sequence, memory, &type, NULL) == TENLODE_OK;
    return is_built ? type : NULL;
}

static uint64_t alignment_of(const tenlode_type *type)
{
    type = type_item(type);
    switch (type->type_class) {
    case TENLODE_CLASS_STRING:
        return type_is_variable_text(type) ? _Alignof(tenlode_text) : 1;
    case TENLODE_CLASS_SEQUENCE:
        return _Alignof(tenlode_sequence);
    case TENLODE_CLASS_REFERENCE:
        return _Alignof(tenlode_reference);
    case TENLODE_CLASS_COMPLEX:
        return alignment_of(type->base);
    case TENLODE_CLASS_RECORD: {
        uint64_t most = 1;
        for (uint32_t i = 0; i < type->field_count; i++)
            most = max_u64(most, alignment_of(type->fields[i].type));
        return most;
    }
    default:
        return type->is_odd                         ? 1
               : type->dtype == TENLODE_LONG_DOUBLE ? _Alignof(long double)
                                                    : min_u64(type->item_size, _Alignof(uint64_t));
    }
}

static tenlode_status record_for_memory(const tenlode_type *stored, arena *memory,
                                        const tenlode_type **out, tenlode_error *err)
{
    const uint32_t count = stored->field_count;
    tenlode_field *fields = arena_copy(memory, stored->fields, count * sizeof *fields);
    uint64_t size = 0, widest = 1;

    if (!fields)
        return error_memory(err);
    for (uint32_t i = 0; i < count; i++) {
        TRY(type_for_memory(fields[i].type, memory, &fields[i].type, err));
        const uint64_t alignment = alignment_of(fields[i].type);
        size += -size % alignment;
        fields[i].offset = (uint32_t)size;
        size += fields[i].type->size;
        widest = max_u64(widest, alignment);
    }
    size = count ? size + -size % widest : stored->size;
    return type_build(&(tenlode_type_spec){.type_class = TENLODE_CLASS_RECORD,
                                           .fields = fields,
                                           .count = count,
                                           .size = (uint32_t)min_u64(size, UINT32_MAX)},
                      memory, out, err);
}

/* The labels of an odd integer move with its bits. */
static tenlode_status enum_for_memory(const tenlode_type *stored, const tenlode_type *base,
                                      arena *memory, const tenlode_type **out, tenlode_error *err)
{
    const uint32_t count = stored->label_count;
    const tenlode_bits *bits = stored->bits;
    tenlode_label *labels = arena_copy(memory, stored->labels, count * sizeof *labels);

    if (!labels)
        return error_memory(err);
    for (uint32_t i = 0; bits && !base->is_odd && i < count; i++) {
        const uint64_t mask = UINT64_MAX >> (64 - bits->precision);
        uint64_t number = bits->offset < 64 ? labels[i].bits >> bits->offset & mask : 0;
        if (bits->is_signed && number >> (bits->precision - 1))
            number |= ~mask;
        labels[i].bits = number & UINT64_MAX >> (64 - 8 * base->size);
    }
    return type_build(
        &(tenlode_type_spec){
            .type_class = TENLODE_CLASS_ENUM, .base = base, .labels = labels, .count = count},
        memory, out, err);
}

tenlode_status type_for_memory(const tenlode_type *stored, arena *memory, const tenlode_type **out,
                               tenlode_error *err)
{
    tenlode_type_spec spec = {.type_class = stored->type_class,
                              .dtype = stored->dtype,
                              .flavor = stored->flavor,
                              .part_names = stored->part_names,
                              .unit = stored->unit};
    if (stored->base)
        TRY(type_for_memory(stored->base, memory, &spec.base, err));
    *out = stored;
    switch (stored->type_class) {
    case TENLODE_CLASS_RECORD:
        return record_for_memory(stored, memory, out, err);
    case TENLODE_CLASS_ENUM:
        return spec.base ? enum_for_memory(stored, spec.base, memory, out, err) : TENLODE_OK;
    case TENLODE_CLASS_ARRAY:
    case TENLODE_CLASS_SEQUENCE:
        return rebase(stored, spec.base, sizeof(tenlode_sequence), memory, out, err);
    case TENLODE_CLASS_STRING:
        if (type_is_variable_text(stored))
            *out = resized(stored, sizeof(tenlode_text), memory);
        return *out ? TENLODE_OK : error_memory(err);
    case TENLODE_CLASS_OPAQUE:
        return TENLODE_OK;
    case TENLODE_CLASS_COMPLEX:
    case TENLODE_CLASS_REFERENCE:
        return type_build(&spec, memory, out, err);
    default:
        if (stored->dtype == TENLODE_OTHER && !stored->bits->is_vax_order) {
            spec.bits = stored->bits;
            spec.size = stored->size;
        } else if (stored->dtype == TENLODE_OTHER) {
            return TENLODE_OK;
        }
        return type_build(&spec, memory, out, err);
    }
}
