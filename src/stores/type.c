#include "stores/type.h"

#include <string.h>
#include <strings.h>

#include "base/bundle.h"
#include "base/bytes.h"
#include "base/dtype.h"
#include "base/error.h"

#define PART(kind, of_class, bytes, is_big)                                                        \
    {                                                                                              \
        .dtype = (kind), .size = (bytes), .item_size = (bytes), .items = 1,                        \
        .big_endian = (is_big), .type_class = (of_class)                                           \
    }

tenlode_type type_of_number(tenlode_dtype dtype, bool big_endian)
{
    static const tenlode_type byte = PART(TENLODE_I8, TENLODE_CLASS_INTEGER, 1, false);
    static const tenlode_type parts[2][2] = {{PART(TENLODE_F32, TENLODE_CLASS_FLOAT, 4, false),
                                              PART(TENLODE_F32, TENLODE_CLASS_FLOAT, 4, true)},
                                             {PART(TENLODE_F64, TENLODE_CLASS_FLOAT, 8, false),
                                              PART(TENLODE_F64, TENLODE_CLASS_FLOAT, 8, true)}};
    static const char *const part_names[] = {"r", "i"};
    /* openPMD-api takes a bool only in this order. */
    static const tenlode_label truth[] = {{"TRUE", 1}, {"FALSE", 0}};

    const uint32_t size = (uint32_t)tenlode_dtype_size(dtype);
    tenlode_type type =
        PART(dtype, dtype_is_float(dtype) ? TENLODE_CLASS_FLOAT : TENLODE_CLASS_INTEGER, size,
             big_endian);
    if (dtype == TENLODE_BOOL) {
        type.type_class = TENLODE_CLASS_ENUM;
        type.big_endian = false;
        type.base = &byte;
        type.labels = truth;
        type.label_count = 2;
    } else if (dtype_is_complex(dtype)) {
        type.type_class = TENLODE_CLASS_COMPLEX;
        type.base = &parts[dtype == TENLODE_C128][big_endian];
        type.part_names = part_names;
    }
    return type;
}

tenlode_type type_of_string(tenlode_padding padding, tenlode_charset charset, uint32_t size)
{
    tenlode_type type = PART(TENLODE_STRING, TENLODE_CLASS_STRING, size, false);
    type.padding = padding;
    type.charset = charset;
    if (padding == TENLODE_VARIABLE_LENGTH)
        type.terminator = TENLODE_NULL_TERMINATED;
    return type;
}

tenlode_type type_of_unknown(uint32_t size, const char *note)
{
    tenlode_type type = PART(TENLODE_OTHER, TENLODE_CLASS_OPAQUE, size, false);
    type.tag = "";
    type.note = note;
    return type;
}

/* The lists of an array are those of its base. */
static void share_lists(tenlode_type *array, const tenlode_type *base)
{
    array->fields = base->fields;
    array->labels = base->labels;
    array->bits = base->bits;
    array->part_names = base->part_names;
    array->tag = base->tag;
    array->unit = base->unit;
    array->note = base->note;
}

static const tenlode_type *add_type(bundle *b, const tenlode_type *type);

static void add_lists(bundle *b, const tenlode_type *type, tenlode_type *copy)
{
    tenlode_field *fields = bundle_add(b, type->fields, type->field_count * sizeof *fields);
    for (uint32_t i = 0; i < type->field_count; i++) {
        tenlode_field field = {bundle_text(b, type->fields[i].name), type->fields[i].offset, NULL};
        field.type = add_type(b, type->fields[i].type);
        if (fields)
            fields[i] = field;
    }
    tenlode_label *labels = bundle_add(b, type->labels, type->label_count * sizeof *labels);
    for (uint32_t i = 0; i < type->label_count; i++) {
        const char *name = bundle_text(b, type->labels[i].name);
        if (labels)
            labels[i].name = name;
    }
    const char **part_names = bundle_add(b, type->part_names, 2 * sizeof *part_names);
    for (uint32_t i = 0; type->part_names && i < 2; i++) {
        const char *name = bundle_text(b, type->part_names[i]);
        if (part_names)
            part_names[i] = name;
    }
    copy->fields = fields;
    copy->labels = labels;
    copy->part_names = part_names;
    copy->bits = bundle_add(b, type->bits, sizeof *type->bits);
    copy->tag = bundle_text(b, type->tag);
    copy->unit = bundle_text(b, type->unit);
    copy->note = bundle_text(b, type->note);
}

static const tenlode_type *add_type(bundle *b, const tenlode_type *type)
{
    tenlode_type *placed = bundle_add(b, type, sizeof *type);
    tenlode_type measured;
    tenlode_type *copy = placed ? placed : &measured;

    copy->shape = bundle_add(b, type->shape, type->rank * sizeof *type->shape);
    copy->base = type->base ? add_type(b, type->base) : NULL;
    if (type->type_class != TENLODE_CLASS_ARRAY)
        add_lists(b, type, copy);
    else if (copy->base)
        share_lists(copy, copy->base);
    return placed;
}

static void lay_out_type(bundle *b, const void *type)
{
    (void)add_type(b, type);
}

tenlode_type *type_export(const tenlode_type *type)
{
    return bundle_make(lay_out_type, type);
}

const tenlode_type *type_clone(const tenlode_type *type, arena *memory)
{
    /* Most types point to nothing. */
    if (!type->shape && !type->base && !type->fields && !type->labels && !type->bits &&
        !type->part_names && !type->tag && !type->unit && !type->note)
        return arena_copy(memory, type, sizeof *type);
    bundle b = {0};
    lay_out_type(&b, type);
    b = (bundle){arena_alloc(memory, b.size), 0};
    return b.bytes ? add_type(&b, type) : NULL;
}

typedef bool type_test(const tenlode_type *type, tenlode_class type_class);

static const tenlode_type *find_part(const tenlode_type *type, type_test *test,
                                     tenlode_class type_class)
{
    if (test(type, type_class))
        return type;
    if (type->base)
        return find_part(type->base, test, type_class);
    const tenlode_type *found = NULL;
    for (uint32_t i = 0; !found && i < type->field_count; i++)
        found = find_part(type->fields[i].type, test, type_class);
    return found;
}

static bool has_class(const tenlode_type *type, tenlode_class type_class)
{
    return type->type_class == type_class;
}

static bool is_other(const tenlode_type *type, tenlode_class type_class)
{
    return type->dtype == TENLODE_OTHER && (!type_class || type->type_class == type_class);
}

bool type_has_class(const tenlode_type *type, tenlode_class type_class)
{
    return find_part(type, has_class, type_class) != NULL;
}

const tenlode_type *type_find_other(const tenlode_type *type)
{
    return find_part(type, is_other, 0);
}

const tenlode_type *type_find_unknown(const tenlode_type *type)
{
    return find_part(type, is_other, TENLODE_CLASS_OPAQUE);
}

bool type_has_handles(const tenlode_type *type)
{
    if (type->dtype < TENLODE_STRING)
        return false;
    type = type_item(type);
    for (uint32_t i = 0; i < type->field_count; i++)
        if (type_has_handles(type->fields[i].type))
            return true;
    return type_is_variable_text(type) || type->type_class == TENLODE_CLASS_SEQUENCE ||
           type->type_class == TENLODE_CLASS_REFERENCE;
}

tenlode_status type_visit_handles(const tenlode_type *type, uint8_t *elements, uint64_t count,
                                  handle_visitor *visit, void *context)
{
    if (!type_has_handles(type))
        return TENLODE_OK;
    count *= type->items;
    type = type_item(type);
    for (uint64_t i = 0; i < count; i++, elements += type->size) {
        if (!type->field_count)
            TRY(visit(context, type, elements));
        for (uint32_t k = 0; k < type->field_count; k++)
            TRY(type_visit_handles(type->fields[k].type, elements + type->fields[k].offset, 1,
                                   visit, context));
    }
    return TENLODE_OK;
}

static cast_odd odd_side(const tenlode_type *type)
{
    return (cast_odd){type->bits, type->item_size};
}

cast_plan type_cast(const tenlode_type *from, const tenlode_type *to, tenlode_cast_rule rule)
{
    return (cast_plan){.from = from->dtype,
                       .to = to->dtype,
                       .rule = rule,
                       .swap_from = from->big_endian != HOST_IS_BIG_ENDIAN,
                       .swap_to = to->big_endian != HOST_IS_BIG_ENDIAN,
                       .odd_from = odd_side(from),
                       .odd_to = odd_side(to)};
}

const char *type_name(const tenlode_type *type)
{
    static const char *const names[] = {[TENLODE_CLASS_OPAQUE] = "opaque bytes",
                                        [TENLODE_CLASS_TIME] = "time",
                                        [TENLODE_CLASS_ARRAY] = "array"};
    if (type->dtype == TENLODE_OTHER && type->note)
        return type->note;
    const bool has_name = type->type_class <= TENLODE_CLASS_ARRAY && names[type->type_class];
    return has_name ? names[type->type_class] : tenlode_dtype_name(type->dtype);
}

static bool same_labels(const tenlode_type *a, const tenlode_type *b)
{
    /* Writers differ in which of a bool's two they put first. */
    const bool is_flipped = a->dtype == TENLODE_BOOL && a->labels[0].bits != b->labels[0].bits;
    for (uint32_t i = 0; i < a->label_count; i++) {
        const tenlode_label *other = &b->labels[i ^ is_flipped];
        if (a->labels[i].bits != other->bits || !same_text(a->labels[i].name, other->name))
            return false;
    }
    return true;
}

static bool same_fields(const tenlode_type *a, const tenlode_type *b)
{
    for (uint32_t i = 0; i < a->field_count; i++)
        if (a->fields[i].offset != b->fields[i].offset ||
            !same_text(a->fields[i].name, b->fields[i].name) ||
            !tenlode_types_equal(a->fields[i].type, b->fields[i].type))
            return false;
    return true;
}

int32_t tenlode_types_equal(const tenlode_type *a, const tenlode_type *b)
{
    if (a == b || !a || !b)
        return a == b;
    if (a->type_class != b->type_class || a->dtype != b->dtype || a->flavor != b->flavor ||
        a->size != b->size || a->rank != b->rank || !tenlode_types_equal(a->base, b->base) ||
        (a->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) != 0))
        return false;
    if (a->type_class == TENLODE_CLASS_ARRAY)
        return true;
    if (a->big_endian != b->big_endian || a->padding != b->padding || a->charset != b->charset ||
        a->terminator != b->terminator || a->reference_form != b->reference_form ||
        a->field_count != b->field_count || a->label_count != b->label_count ||
        !a->bits != !b->bits || !a->part_names != !b->part_names)
        return false;
    return (!a->bits || memcmp(a->bits, b->bits, sizeof *a->bits) == 0) &&
           (!a->part_names || (same_text(a->part_names[0], b->part_names[0]) &&
                               same_text(a->part_names[1], b->part_names[1]))) &&
           same_text(a->tag, b->tag) && same_text(a->unit, b->unit) && same_labels(a, b) &&
           same_fields(a, b);
}
