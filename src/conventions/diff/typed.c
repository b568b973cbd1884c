#include "typed.h"

#include <stdio.h>

#include "base/reference_text.h"

enum { EXCERPT_BYTES = 16, EXCERPT_LETTERS = TENLODE_NUMBER_TEXT_SIZE - 4 };

typedef struct judge {
    comparison *comparison;
    part_pair *whole;
    buffer gathered[2];
    buffer targets[2];
    bool ran_out;
    char texts[2][TENLODE_NUMBER_TEXT_SIZE]; /* of the last items that differed */
} judge;

static bool same_items(judge *j, const part_pair *pair, const uint8_t *a, const uint8_t *b,
                       uint64_t count);

static const tenlode_type *item_of(const part_pair *pair, int side)
{
    return type_item(pair->columns[side].type);
}

/* Where two trees are compared under different names, a target inside counts from the top. */
static const char *within_top(const buffer *target, const buffer *top)
{
    const char *text = (const char *)target->bytes;
    const size_t size = top->size == 1 ? 0 : top->size;
    const bool is_inside = target->size >= size && memcmp(text, top->bytes, size) == 0 &&
                           (!text[size] || strchr("/[ ", text[size]));
    return !is_inside ? NULL : strcmp(text, "/") == 0 ? "" : text + size;
}

static bool same_target(judge *j, const void *const references[2])
{
    const comparison *c = j->comparison;
    const char *inside[2];
    for (int side = 0; side < 2; side++) {
        j->targets[side].size = 0;
        if (!append_reference(&j->targets[side], references[side], c->files[side])) {
            j->ran_out = true;
            return true;
        }
        inside[side] = within_top(&j->targets[side], &c->tops[side]);
    }
    const char *a = (const char *)j->targets[0].bytes;
    const char *b = (const char *)j->targets[1].bytes;
    if (strcmp(a, b) == 0 || (inside[0] && inside[1] && strcmp(inside[0], inside[1]) == 0))
        return true;
    for (int side = 0; side < 2; side++) {
        const buffer *target = &j->targets[side];
        const size_t cut = target->size > EXCERPT_LETTERS ? target->size - EXCERPT_LETTERS : 0;
        snprintf(j->texts[side], TENLODE_NUMBER_TEXT_SIZE, "%s%.*s", cut ? "..." : "",
                 EXCERPT_LETTERS, (const char *)target->bytes + cut);
    }
    return false;
}

static bool same_bytes(judge *j, const part_pair *pair, const uint8_t *a, const uint8_t *b)
{
    const tenlode_type *type = item_of(pair, 0);
    const size_t size = type->size;
    /* Numbers that have matched once rounded differ in sign only as 0 and -0 do. */
    const uint32_t sign =
        type->dtype == TENLODE_LONG_DOUBLE ? type->bits->sign_position : UINT32_MAX;
    size_t at = 0;
    for (; at < size; at++) {
        const bool has_sign = (type->big_endian ? size - 1 - at : at) == sign / 8;
        if ((a[at] ^ b[pair->is_mirrored ? size - 1 - at : at]) & ~(has_sign << sign % 8))
            break;
    }
    const size_t start = at - at % EXCERPT_BYTES;
    for (int side = 0; at < size && side < 2; side++) {
        char *end = stpcpy(j->texts[side], start ? "bytes ..." : "bytes ");
        for (size_t i = start; i < size && i < start + EXCERPT_BYTES; i++)
            end += sprintf(end, "%02x", side ? b[pair->is_mirrored ? size - 1 - i : i] : a[i]);
    }
    return at == size;
}

static bool same_sequence(judge *j, const part_pair *pair, const tenlode_sequence *a,
                          const tenlode_sequence *b)
{
    if (a->count == b->count) {
        const tenlode_type *type = pair->inner->columns[0].type;
        return !a->count || same_items(j, pair->inner, a->items, b->items,
                                       a->count * (type->size / type_item(type)->size));
    }
    snprintf(j->texts[0], TENLODE_NUMBER_TEXT_SIZE, "length %" PRIu64, a->count);
    snprintf(j->texts[1], TENLODE_NUMBER_TEXT_SIZE, "length %" PRIu64, b->count);
    return false;
}

/* Numbers or strings inside a sequence, by the same rules as any others. */
static bool same_plain(judge *j, tenlode_dtype dtype, const void *a, const void *b, uint64_t count)
{
    tally t;
    tally_begin(&t, &j->comparison->options, (tenlode_dtype[]){dtype, dtype}, 1, &count);
    tally_add(&t, &(block_pair){.elements = {a, b}, .count = count});
    if (t.differing)
        memcpy(j->texts, t.worst_texts, sizeof j->texts);
    return !t.differing;
}

static bool same_item(judge *j, const part_pair *pair, const void *a, const void *b)
{
    const tenlode_type *type = item_of(pair, 0);
    if (pair->is_by_bytes)
        return same_bytes(j, pair, a, b);
    if (type->type_class == TENLODE_CLASS_REFERENCE)
        return same_target(j, (const void *[]){a, b});
    if (type->type_class == TENLODE_CLASS_SEQUENCE)
        return same_sequence(j, pair, a, b);
    if (type->dtype == TENLODE_STRING) {
        const tenlode_text texts[] = {text_of_item(type, a), text_of_item(item_of(pair, 1), b)};
        return same_plain(j, TENLODE_STRING, &texts[0], &texts[1], 1);
    }
    for (const part_pair *field = pair->inner; field; field = field->next) {
        const column *columns = field->columns;
        if (!same_items(j, field, (const uint8_t *)a + columns[0].offset,
                        (const uint8_t *)b + columns[1].offset,
                        columns[0].type->size / item_of(field, 0)->size))
            return false;
    }
    return true;
}

static bool same_items(judge *j, const part_pair *pair, const uint8_t *a, const uint8_t *b,
                       uint64_t count)
{
    const tenlode_type *type = item_of(pair, 0);
    if (dtype_is_number(type->dtype) && !pair->is_by_bytes)
        return same_plain(j, type->dtype, a, b, count * type->items);
    for (uint64_t i = 0; i < count; i++)
        if (!same_item(j, pair, a + i * type->size, b + i * item_of(pair, 1)->size))
            return false;
    return true;
}

static bool is_record(const part_pair *pair)
{
    return pair->columns[0].type->dtype == TENLODE_RECORD;
}

static void add_part(judge *j, part_pair *pair, const block_pair *read, const uint64_t counts[2])
{
    if (is_record(pair)) {
        for (part_pair *field = pair->inner; field; field = field->next)
            add_part(j, field, read, counts);
        return;
    }
    block_pair block = *read;
    uint64_t count = 0;
    for (int side = 0; side < 2; side++) {
        j->ran_out |= !column_gather(&pair->columns[side], read->elements[side], counts[side],
                                     &j->gathered[side], &count);
        block.elements[side] = j->gathered[side].bytes;
    }
    if (j->ran_out)
        return;
    pair->score.items = count / counts[0];
    const tenlode_type *type = item_of(pair, 0);
    if (type->dtype <= TENLODE_STRING && !pair->is_by_bytes) {
        tally_add(&pair->score, &block);
        return;
    }
    for (uint64_t i = 0; i < count; i++)
        if (!same_item(j, pair, j->gathered[0].bytes + i * type->size,
                       j->gathered[1].bytes + i * type->size))
            tally_add_unlike(&pair->score, &block, i, j->texts[0], j->texts[1]);
}

static tenlode_status add_block(void *context, const block_pair *block, const uint64_t counts[2],
                                tenlode_error *err)
{
    judge *j = context;
    add_part(j, j->whole, block, counts);
    return j->ran_out ? error_memory(err) : TENLODE_OK;
}

static void begin_part(const comparison *c, part_pair *pair)
{
    const tenlode_dtype dtype = pair->is_by_bytes ? TENLODE_OTHER : pair->columns[0].type->dtype;
    tally_begin(&pair->score, &c->options, (tenlode_dtype[]){dtype, dtype}, pair->rank,
                pair->shape);
    for (part_pair *field = pair->inner; is_record(pair) && field; field = field->next)
        begin_part(c, field);
}

static tenlode_status report_part(comparison *c, const place *at, const part_pair *pair)
{
    for (const part_pair *field = pair->inner; is_record(pair) && field; field = field->next)
        TRY(report_part(c, at, field));
    if (!pair->score.differing)
        return TENLODE_OK;
    return diff_report_elements(c, &(place){at->path, at->attr, pair->field}, &pair->score,
                                pair->score.differing);
}

tenlode_status typed_compare(comparison *c, const place *at, const value_side sides[2],
                             part_pair *whole)
{
    judge j = {.comparison = c, .whole = whole};
    begin_part(c, whole);
    const scan_job job = {
        {whole->columns[0].type, whole->columns[1].type}, add_block, .context = &j};
    const tenlode_status status = scan_values(&c->scanner, sides, &job, c->err);
    for (int side = 0; side < 2; side++) {
        buffer_free(&j.gathered[side]);
        buffer_free(&j.targets[side]);
    }
    return status == TENLODE_OK ? report_part(c, at, whole) : diff_report_failure(c, at, status);
}
