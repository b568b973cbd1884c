#include "parts.h"

#include "base/slice.h"

typedef struct matcher {
    comparison *comparison;
    const place *at;
    arena *memory;
} matcher;

static tenlode_status match(const matcher *m, part_pair *pair, bool *is_alike);

static const char *name_of(const tenlode_type *type)
{
    return type->type_class == TENLODE_CLASS_SEQUENCE    ? "sequence"
           : type->type_class == TENLODE_CLASS_REFERENCE ? "reference"
           : type->note                                  ? type->note
                                                         : tenlode_dtype_name(type->dtype);
}

static const char *unit_of(const tenlode_type *type)
{
    return type->type_class != TENLODE_CLASS_TIME ? "none" : type->unit ? type->unit : "time";
}

static tenlode_status index_names(const matcher *m, map *names, const char *name, uint32_t index)
{
    map_entry *entry = map_insert(names, name, strlen(name));
    if (!entry)
        return error_memory(m->comparison->err);
    entry->value.number = index;
    return TENLODE_OK;
}

/* Reports the first label of `own` that `other` lacks or gives to another integer. */
static tenlode_status match_labels(const matcher *m, const place *at, const tenlode_type *own,
                                   const tenlode_type *other, bool is_first, bool *is_reported)
{
    map names = {0};
    tenlode_status status = TENLODE_OK;
    for (uint32_t i = 0; status == TENLODE_OK && i < other->label_count; i++)
        status = index_names(m, &names, other->labels[i].name, i);
    for (uint32_t i = 0; status == TENLODE_OK && !*is_reported && i < own->label_count; i++) {
        const char *name = own->labels[i].name;
        const map_entry *found = map_find(&names, name, strlen(name));
        const uint64_t numbers[] = {type_label_number(own, i),
                                    found ? type_label_number(other, (uint32_t)found->value.number)
                                          : 0};
        *is_reported = !found || numbers[0] != numbers[1];
        char texts[2][TENLODE_NUMBER_TEXT_SIZE];
        for (int side = 0; side < 2; side++)
            tenlode_number_text(dtype_is_signed(own->dtype) ? TENLODE_I64 : TENLODE_U64,
                                &numbers[side], texts[side]);
        if (!found)
            status = diff_report(m->comparison, at, TENLODE_DIFF_DTYPE,
                                 "the label '%s' is only in the %s", name,
                                 is_first ? "first" : "second");
        else if (*is_reported)
            status = diff_report(m->comparison, at, TENLODE_DIFF_DTYPE,
                                 "the label '%s' is %s against %s", name, texts[0], texts[1]);
    }
    map_free(&names);
    return status;
}

/* What numbers of one dtype stand for. */
static tenlode_status match_meanings(const matcher *m, const place *at, const tenlode_type *a,
                                     const tenlode_type *b)
{
    if (strcmp(unit_of(a), unit_of(b)) != 0)
        return diff_report(m->comparison, at, TENLODE_DIFF_DTYPE, "unit %s against %s", unit_of(a),
                           unit_of(b));
    if (a->tag && b->tag && strcmp(a->tag, b->tag) != 0)
        return diff_report(m->comparison, at, TENLODE_DIFF_DTYPE, "tag '%s' against '%s'", a->tag,
                           b->tag);
    if (a->flavor != TENLODE_FLAVOR_ENUM && b->flavor != TENLODE_FLAVOR_ENUM)
        return TENLODE_OK;
    bool is_reported = false;
    TRY(match_labels(m, at, a, b, true, &is_reported));
    return match_labels(m, at, b, a, false, &is_reported);
}

static bool have_same_bits(const tenlode_type *a, const tenlode_type *b)
{
    return a->type_class == b->type_class && a->size == b->size && a->bits && b->bits &&
           memcmp(a->bits, b->bits, sizeof *a->bits) == 0;
}

static part_pair *new_pair(const matcher *m, part_pair *outer, const char *name)
{
    part_pair *pair = arena_alloc(m->memory, sizeof *pair);
    const char *prefix = outer->field ? outer->field : "";
    char *field = name ? arena_alloc(m->memory, strlen(prefix) + strlen(name) + 2) : NULL;
    if (!pair || (name && !field))
        return NULL;
    if (name)
        strcpy(stpcpy(stpcpy(field, prefix), outer->field ? "." : ""), name);
    pair->field = name ? field : outer->field;
    pair->columns[0].outer = &outer->columns[0];
    pair->columns[1].outer = &outer->columns[1];
    return pair;
}

/* Gives it `rank` axes of `shape`, and then those of its types, which must agree. */
static tenlode_status match_inner(const matcher *m, part_pair *pair, uint32_t rank,
                                  const uint64_t *shape, bool *is_alike)
{
    comparison *c = m->comparison;
    const place at = {m->at->path, m->at->attr, pair->field};
    uint64_t shapes[2][TENLODE_MAX_RANK];
    uint32_t ranks[2];
    *is_alike = false;
    for (int side = 0; side < 2; side++) {
        const tenlode_type *type = pair->columns[side].type;
        ranks[side] = rank + type->rank;
        if (ranks[side] > TENLODE_MAX_RANK)
            return diff_report(c, &at, TENLODE_DIFF_NOT_COMPARED,
                               "not compared: it has more than %d axes", TENLODE_MAX_RANK);
        for (uint32_t axis = 0; axis < ranks[side]; axis++)
            shapes[side][axis] = axis < rank ? shape[axis] : type->shape[axis - rank];
    }
    char texts[2][SHAPE_TEXT_SIZE];
    if (ranks[0] != ranks[1] || memcmp(shapes[0], shapes[1], ranks[0] * sizeof *shape) != 0)
        return diff_report(c, &at, TENLODE_DIFF_SHAPE, "shape %s against %s",
                           shape_text(ranks[0], shapes[0], texts[0]),
                           shape_text(ranks[1], shapes[1], texts[1]));
    pair->rank = ranks[0];
    pair->shape = arena_copy(m->memory, shapes[0], ranks[0] * sizeof *shape);
    return pair->shape ? match(m, pair, is_alike) : error_memory(c->err);
}

/* Either of `fields` may be NULL. A pair that is alike goes to **last, which then moves on. */
static tenlode_status match_field(const matcher *m, part_pair *record,
                                  const tenlode_field *const fields[2], part_pair ***last)
{
    part_pair *pair = new_pair(m, record, fields[!fields[0]]->name);
    if (!pair)
        return error_memory(m->comparison->err);
    if (!fields[0] || !fields[1])
        return diff_report(m->comparison, (&(place){m->at->path, m->at->attr, pair->field}),
                           fields[0] ? TENLODE_DIFF_ONLY_IN_A : TENLODE_DIFF_ONLY_IN_B,
                           "only in the %s", fields[0] ? "first" : "second");
    for (int side = 0; side < 2; side++) {
        pair->columns[side].type = fields[side]->type;
        pair->columns[side].offset = fields[side]->offset;
    }
    bool is_alike;
    TRY(match_inner(m, pair, record->rank, record->shape, &is_alike));
    if (is_alike) {
        **last = pair;
        *last = &pair->next;
    }
    return TENLODE_OK;
}

/* Fields are matched by name, so their order does not count. */
static tenlode_status match_fields(const matcher *m, part_pair *record, map *names)
{
    const tenlode_type *a = record->columns[0].type;
    const tenlode_type *b = record->columns[1].type;
    bool *is_met = arena_alloc(m->memory, b->field_count);
    if (!is_met)
        return error_memory(m->comparison->err);
    for (uint32_t i = 0; i < b->field_count; i++)
        TRY(index_names(m, names, b->fields[i].name, i));
    part_pair **last = &record->inner;
    for (const tenlode_field *field = a->fields; field < a->fields + a->field_count; field++) {
        const map_entry *found = map_find(names, field->name, strlen(field->name));
        if (found)
            is_met[found->value.number] = true;
        TRY(match_field(
            m, record,
            (const tenlode_field *[]){field, found ? &b->fields[found->value.number] : NULL},
            &last));
    }
    for (uint32_t i = 0; i < b->field_count; i++)
        if (!is_met[i])
            TRY(match_field(m, record, (const tenlode_field *[]){NULL, &b->fields[i]}, &last));
    return TENLODE_OK;
}

static tenlode_status match(const matcher *m, part_pair *pair, bool *is_alike)
{
    comparison *c = m->comparison;
    const place at = {m->at->path, m->at->attr, pair->field};
    const tenlode_type *a = type_item(pair->columns[0].type);
    const tenlode_type *b = type_item(pair->columns[1].type);
    *is_alike = a->dtype == b->dtype && strcmp(name_of(a), name_of(b)) == 0;
    if (!*is_alike)
        return diff_report(c, &at, TENLODE_DIFF_DTYPE, "dtype %s against %s", name_of(a),
                           name_of(b));
    if (a->dtype == TENLODE_RECORD) {
        map names = {0};
        const tenlode_status status = match_fields(m, pair, &names);
        map_free(&names);
        return status;
    }
    if (a->type_class == TENLODE_CLASS_SEQUENCE) {
        part_pair *items = new_pair(m, pair, NULL);
        if (!items)
            return error_memory(c->err);
        items->columns[0].type = a->base;
        items->columns[1].type = b->base;
        pair->inner = items;
        return match_inner(m, items, 0, NULL, is_alike);
    }
    if (a->dtype != TENLODE_OTHER)
        return match_meanings(m, &at, a, b);
    if (a->type_class == TENLODE_CLASS_REFERENCE)
        return TENLODE_OK;

    pair->is_by_bytes = true;
    pair->is_mirrored = have_same_bits(a, b) && a->big_endian != b->big_endian;
    if (a->type_class == TENLODE_CLASS_OPAQUE) {
        *is_alike = false;
        return diff_report(c, &at, TENLODE_DIFF_NOT_COMPARED, "not compared: %s", name_of(a));
    }
    *is_alike = have_same_bits(a, b) || tenlode_types_equal(a, b);
    if (!*is_alike)
        return diff_report(c, &at, TENLODE_DIFF_DTYPE, "two formats of %s", name_of(a));
    return match_meanings(m, &at, a, b);
}

tenlode_status parts_match(comparison *c, const place *at, const tenlode_type *const types[2],
                           const tenlode_info *info, arena *memory, part_pair **out)
{
    part_pair *whole = arena_alloc(memory, sizeof *whole);
    if (!whole)
        return error_memory(c->err);
    whole->columns[0].type = types[0];
    whole->columns[1].type = types[1];
    whole->rank = info->rank;
    whole->shape = info->shape;
    bool is_alike;
    TRY(match(&(matcher){c, at, memory}, whole, &is_alike));
    *out = is_alike ? whole : NULL;
    return TENLODE_OK;
}
