#include "api/convert_plan.h"

#include <stdlib.h>

#include "api/convert_step.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/slice.h"

/* A list that is being made. */
typedef struct planner {
    converter *c;
    convert_step *first;
    convert_step *last;
    bool is_in_sequence;
    tenlode_error *err;
} planner;

/* A part of an element, on both sides. */
typedef struct pairing {
    const tenlode_type *from;
    const tenlode_type *to;
    uint32_t from_offset;
    uint32_t to_offset;
    const field_trail *trail;
} pairing;

static bool spell(const field_trail *trail, buffer *name)
{
    return (!trail->outer || (spell(trail->outer, name) && buffer_append_text(name, ".", 1))) &&
           buffer_append_text(name, trail->name, strlen(trail->name));
}

tenlode_status trail_wrap(const field_trail *trail, tenlode_status status, tenlode_error *err)
{
    buffer name = {0};
    if (status != TENLODE_OK && trail && err && spell(trail, &name))
        error_prefix(err, "field '%s'", (const char *)name.bytes);
    buffer_free(&name);
    return status;
}

#define refuse(p, pair, status, ...)                                                               \
    trail_wrap((pair).trail, error_set((p)->err, status, __VA_ARGS__), (p)->err)

static tenlode_status mismatch(const planner *p, pairing pair, const char *from, const char *to)
{
    return refuse(p, pair, TENLODE_ERR_TYPE,
                  p->c->purpose == CONVERT_READ ? "holds %s, which cannot be read as %s"
                                                : "%s cannot be stored as %s",
                  from, to);
}

static tenlode_status kinds_differ(const planner *p, pairing pair)
{
    return mismatch(p, pair, type_name(pair.from), type_name(pair.to));
}

/* Only steps that cannot fail are joined, so that an error can name its field. */
static bool continues(const convert_step *last, const convert_step *step)
{
    if (last->kind != step->kind ||
        last->from_offset + last->count * last->from_size != step->from_offset ||
        last->to_offset + last->count * last->to_size != step->to_offset)
        return false;
    const cast_plan *a = &last->cast, *b = &step->cast;
    const bool is_odd = a->odd_from.bits || a->odd_to.bits || b->odd_from.bits || b->odd_to.bits;
    return step->kind == STEP_BYTES ||
           (step->kind == STEP_NUMBERS && !is_odd && a->from == a->to && b->from == a->from &&
            b->to == a->to && a->swap_from == b->swap_from && a->swap_to == b->swap_to);
}

static tenlode_status add(planner *p, const convert_step *step)
{
    if (p->last && continues(p->last, step)) {
        p->last->count += step->count;
        return TENLODE_OK;
    }
    convert_step *added = arena_copy(&p->c->plan, step, sizeof *step);
    if (!added)
        return error_memory(p->err);
    *(p->last ? &p->last->next : &p->first) = added;
    p->last = added;
    return TENLODE_OK;
}

static convert_step step_of(step_kind kind, pairing pair, uint32_t count)
{
    return (convert_step){.kind = kind,
                          .from_offset = pair.from_offset,
                          .to_offset = pair.to_offset,
                          .count = count,
                          .from_size = kind == STEP_BYTES ? 1 : pair.from->item_size,
                          .to_size = kind == STEP_BYTES ? 1 : pair.to->item_size,
                          .from = pair.from,
                          .to = pair.to,
                          .trail = pair.trail};
}

static tenlode_status add_plain(planner *p, step_kind kind, pairing pair, uint32_t count)
{
    const convert_step step = step_of(kind, pair, count);
    return add(p, &step);
}

static tenlode_status add_copy(planner *p, pairing pair, uint32_t count)
{
    return add_plain(p, STEP_BYTES, pair, count * pair.from->item_size);
}

static bool is_castable(const tenlode_type *type)
{
    return type->bits ? bits_can_be_cast(type->bits, type->item_size)
                      : dtype_is_number(type->dtype);
}

static tenlode_status plan_numbers(planner *p, pairing pair, uint32_t count)
{
    if (!is_castable(pair.from) || !is_castable(pair.to))
        return kinds_differ(p, pair);
    convert_step step = step_of(STEP_NUMBERS, pair, count);
    step.cast = type_cast(pair.from, pair.to, p->c->rule);
    return cast_is_copy(&step.cast) ? add_copy(p, pair, count) : add(p, &step);
}

static uint64_t label_number(const tenlode_type *type, uint64_t bits)
{
    const uint64_t sign = dtype_is_signed(type->dtype) ? UINT64_C(1) << (8 * type->size - 1) : 0;
    return (bits ^ sign) - sign;
}

static bool index_labels(const tenlode_type *type, map *names)
{
    for (uint32_t i = 0; i < type->label_count; i++) {
        map_entry *entry = map_insert(names, type->labels[i].name, strlen(type->labels[i].name));
        if (!entry)
            return false;
        entry->value.pointer = (void *)&type->labels[i];
    }
    return true;
}

/* Where both sides mean the same by each integer, one that has no label passes too. */
static tenlode_status plan_labels(planner *p, pairing pair, uint32_t count)
{
    const tenlode_type *from = pair.from, *to = pair.to;
    if (from->size > 8 || to->size > 8)
        return kinds_differ(p, pair);
    label_pair *labels = arena_alloc(&p->c->plan, (from->label_count + 1) * sizeof *labels);
    map names = {0};
    const bool has_memory = labels && index_labels(to, &names);
    bool agree = from->label_count == to->label_count && !from->is_odd && !to->is_odd;
    for (uint32_t i = 0; has_memory && i < from->label_count; i++) {
        const tenlode_label *label = &from->labels[i];
        const map_entry *entry = map_find(&names, label->name, strlen(label->name));
        labels[i] = (label_pair){label->bits, label->name, entry ? entry->value.pointer : NULL};
        agree &= entry && label_number(from, label->bits) == label_number(to, labels[i].to->bits);
    }
    map_free(&names);
    if (!has_memory)
        return error_memory(p->err);
    if (agree &&
        (from->dtype == to->dtype || dtype_is_signed(from->dtype) == dtype_is_signed(to->dtype)))
        return plan_numbers(p, pair, count);
    qsort(labels, from->label_count, sizeof *labels, compare_label_pairs);
    convert_step step = step_of(STEP_LABELS, pair, count);
    step.labels = labels;
    return add(p, &step);
}

static tenlode_status plan_pair(planner *p, pairing pair);

/* A complex number that is stored as two fields counts as their record. */
static uint32_t fields_of(const tenlode_type *type, tenlode_field parts[2],
                          const tenlode_field **fields)
{
    *fields = type->part_names ? parts : type->fields;
    for (uint32_t i = 0; type->part_names && i < 2; i++)
        parts[i] = (tenlode_field){type->part_names[i], i * type->base->size, type->base};
    return type->part_names ? 2 : type->field_count;
}

/* The fields among which names are looked for. Most are found at their own place. */
typedef struct field_finder {
    const tenlode_field *fields;
    uint32_t count;
    map names;
} field_finder;

static tenlode_status find_field(field_finder *f, const char *name, uint32_t usual,
                                 const tenlode_field **out, tenlode_error *err)
{
    if (usual < f->count && strcmp(f->fields[usual].name, name) == 0) {
        *out = &f->fields[usual];
        return TENLODE_OK;
    }
    for (uint32_t i = f->names.count ? 0 : f->count; i-- > 0;) {
        map_entry *entry = map_insert(&f->names, f->fields[i].name, strlen(f->fields[i].name));
        if (!entry)
            return error_memory(err);
        entry->value.pointer = (void *)&f->fields[i];
    }
    const map_entry *entry = map_find(&f->names, name, strlen(name));
    *out = entry ? entry->value.pointer : NULL;
    return entry ? TENLODE_OK : error_set(err, TENLODE_ERR_NOT_FOUND, "no such field '%s'", name);
}

static tenlode_status plan_field(planner *p, pairing record, const tenlode_field *from,
                                 const tenlode_field *to)
{
    const field_trail *trail =
        arena_copy(&p->c->plan, &(field_trail){record.trail, from->name}, sizeof *trail);
    if (!trail)
        return error_memory(p->err);
    return plan_pair(p, (pairing){from->type, to->type, record.from_offset + from->offset,
                                  record.to_offset + to->offset, trail});
}

/* Each field that the caller has must be a stored one. */
static tenlode_status plan_fields(planner *p, pairing pair)
{
    const bool reads = p->c->purpose == CONVERT_READ;
    tenlode_field parts[2][2];
    const tenlode_field *wanted = NULL, *found = NULL;
    field_finder stored = {0};
    const uint32_t count = fields_of(reads ? pair.to : pair.from, parts[0], &wanted);
    stored.count = fields_of(reads ? pair.from : pair.to, parts[1], &stored.fields);
    p->c->is_partial |= !reads && count < stored.count && !p->is_in_sequence;

    tenlode_status status = TENLODE_OK;
    for (uint32_t i = 0; status == TENLODE_OK && i < count; i++) {
        status = find_field(&stored, wanted[i].name, i, &found, p->err);
        status = status
                     ? trail_wrap(pair.trail, status, p->err)
                     : plan_field(p, pair, reads ? found : &wanted[i], reads ? &wanted[i] : found);
    }
    map_free(&stored.names);
    return status;
}

static tenlode_status plan_records(planner *p, pairing pair, uint32_t count)
{
    if (count == 1)
        return plan_fields(p, pair);
    planner inner = {.c = p->c, .is_in_sequence = p->is_in_sequence, .err = p->err};
    TRY(plan_fields(&inner, (pairing){pair.from, pair.to, 0, 0, pair.trail}));
    if (steps_are_a_copy(inner.first, pair.from->size, pair.to->size))
        return add_copy(p, pair, count);
    convert_step step = step_of(STEP_RECORDS, pair, count);
    step.inner = inner.first;
    return add(p, &step);
}

static tenlode_status plan_sequences(planner *p, pairing pair, uint32_t count)
{
    planner inner = {.c = p->c, .is_in_sequence = true, .err = p->err};
    TRY(plan_pair(&inner, (pairing){pair.from->base, pair.to->base, 0, 0, pair.trail}));
    convert_step step = step_of(STEP_SEQUENCES, pair, count);
    step.inner = inner.first;
    step.is_nested = type_has_handles(pair.from->base);
    return add(p, &step);
}

static tenlode_status plan_references(planner *p, pairing pair, uint32_t count)
{
    const convert_purpose purpose = p->c->purpose;
    if (purpose != CONVERT_COPY &&
        (purpose == CONVERT_READ ? pair.to : pair.from)->reference_form != TENLODE_REFERENCE_NODE)
        return refuse(p, pair, TENLODE_ERR_TYPE,
                      "a reference in memory has the type tenlode_reference_type()");
    return add_plain(p, STEP_REFERENCES, pair, count);
}

static bool has_fields(const tenlode_type *type)
{
    return type->type_class == TENLODE_CLASS_RECORD || type->part_names;
}

static const char *unit_of(const tenlode_type *time)
{
    return time->unit ? time->unit : "a time without a unit";
}

/* `count` items of two types that are no arrays. */
static tenlode_status plan_items(planner *p, pairing pair, uint32_t count)
{
    const tenlode_type *from = pair.from, *to = pair.to;

    if (from->type_class == TENLODE_CLASS_RECORD || to->type_class == TENLODE_CLASS_RECORD)
        return has_fields(from) && has_fields(to) ? plan_records(p, pair, count)
                                                  : kinds_differ(p, pair);
    switch (from->type_class == to->type_class ? (int)from->type_class : 0) {
    case TENLODE_CLASS_STRING:
        if (!type_is_variable_text(from) && from->padding == to->padding && from->size == to->size)
            return add_copy(p, pair, count);
        return add_plain(p, STEP_TEXTS, pair, count);
    case TENLODE_CLASS_SEQUENCE:
        return plan_sequences(p, pair, count);
    case TENLODE_CLASS_REFERENCE:
        return plan_references(p, pair, count);
    case TENLODE_CLASS_ENUM:
        if (from->dtype != TENLODE_BOOL || to->dtype != TENLODE_BOOL)
            return plan_labels(p, pair, count);
        break;
    case TENLODE_CLASS_TIME:
        if (strcmp(unit_of(from), unit_of(to)) != 0)
            return mismatch(p, pair, unit_of(from), unit_of(to));
        break;
    case TENLODE_CLASS_OPAQUE:
        if (from->tag[0] && to->tag[0] && strcmp(from->tag, to->tag) != 0)
            return refuse(p, pair, TENLODE_ERR_TYPE, "the tags '%s' and '%s' differ", from->tag,
                          to->tag);
        break;
    case TENLODE_CLASS_COMPLEX:
        pair.from = from->base;
        pair.to = to->base;
        if (from->dtype == TENLODE_OTHER || to->dtype == TENLODE_OTHER)
            return tenlode_types_equal(pair.from, pair.to) ? add_copy(p, pair, 2 * count)
                                                           : plan_numbers(p, pair, 2 * count);
        pair.from = from;
        pair.to = to;
        break;
    default:
        break;
    }
    return plan_numbers(p, pair, count);
}

static bool has_bool(const tenlode_type *type)
{
    for (uint32_t i = 0; i < type->field_count; i++)
        if (has_bool(type->fields[i].type))
            return true;
    return type->dtype == TENLODE_BOOL;
}

/* A caller's bool is 0 or 1, and what lies between a caller's fields stays out of the file. */
static bool stays_as_it_is(const converter *c, const tenlode_type *from, const tenlode_type *to)
{
    if (type_has_handles(from) || !tenlode_types_equal(from, to))
        return false;
    return c->purpose == CONVERT_COPY ||
           (!has_bool(from) && (c->purpose == CONVERT_READ || from->dtype != TENLODE_RECORD));
}

static tenlode_status plan_pair(planner *p, pairing pair)
{
    const tenlode_type *from = pair.from, *to = pair.to;

    if (stays_as_it_is(p->c, from, to))
        return add_plain(p, STEP_BYTES, pair, from->size);
    if (from->rank != to->rank ||
        (from->rank && memcmp(from->shape, to->shape, from->rank * sizeof *from->shape) != 0)) {
        char shapes[2][SHAPE_TEXT_SIZE];
        return refuse(p, pair, TENLODE_ERR_TYPE,
                      "elements of shape %s do not fit a type of shape %s",
                      shape_text(from->rank, from->shape, shapes[0]),
                      shape_text(to->rank, to->shape, shapes[1]));
    }
    pair.from = type_item(from);
    pair.to = type_item(to);
    return plan_items(p, pair, from->items);
}

tenlode_status convert_plan(converter *c, const tenlode_type *from, const tenlode_type *to,
                            tenlode_error *err)
{
    const tenlode_type *unknown = type_find_unknown(to);
    planner p = {.c = c, .err = err};

    if (unknown)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "its type is not supported: %s",
                         unknown->note);
    arena_reset(&c->plan);
    c->from = from;
    c->to = to;
    c->is_partial = false;
    TRY(plan_pair(&p, (pairing){.from = from, .to = to}));
    c->steps = p.first;
    c->is_copy = steps_are_a_copy(p.first, from->size, to->size);
    c->has_handles = type_has_handles(from) || type_has_handles(to);
    return TENLODE_OK;
}
