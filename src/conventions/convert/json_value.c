/* A tensor from JSON text. */
#include <stdlib.h>

#include "base/arena.h"
#include "base/error.h"
#include "tenlode/convert.h"

typedef struct json_value {
    tenlode_json_value result; /* what the caller sees */
    uint64_t shape[TENLODE_MAX_RANK + 1];
    arena memory;
} json_value;

void tenlode_json_value_free(tenlode_json_value *value)
{
    if (value)
        arena_free(&((json_value *)(void *)value)->memory);
    free(value);
}

#ifdef TENLODE_MINIMAL

tenlode_status tenlode_json_value_parse(const char *text, tenlode_dtype as, tenlode_cast_rule cast,
                                        tenlode_json_value **out, tenlode_error *err)
{
    (void)text, (void)as, (void)cast;
    if (out)
        *out = NULL;
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "this build reads no JSON");
}

#else

#include <ctype.h>
#include <errno.h>

#include "base/buffer.h"
#include "base/cast.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/host.h"
#include "base/json_reader.h"
#include "tenlode/text.h"

#define invalid(err, ...) error_set(err, TENLODE_ERR_ARGUMENT, __VA_ARGS__)

/* Jansson's numbers hold neither every uint64 nor a long double, so we keep each one's own text. */
typedef struct leaf {
    const json_t *json;
    const char *literal; /* of a number or bool, or of "NaN" and its like; else NULL */
} leaf;

typedef struct parser {
    const char *unread; /* the text after the last number that was met */
    json_value *out;
    buffer leaves;
    tenlode_cast_rule cast;
    tenlode_error *err;
} parser;

/* The text is known to be valid JSON. */
static const char *next_number(parser *p)
{
    const char *at = p->unread + strcspn(p->unread, "\"-0123456789");
    while (*at == '"') {
        for (at++; *at != '"';)
            at += *at == '\\' ? 2 : 1;
        at += 1 + strcspn(at + 1, "\"-0123456789");
    }
    p->unread = at + strspn(at, "+-.0123456789eE");
    return arena_text(&p->out->memory, at, (size_t)(p->unread - at));
}

static void skip_numbers(parser *p, json_t *json)
{
    const char *key;
    json_t *member;
    if (json_is_number(json))
        (void)next_number(p);
    for (size_t i = 0; i < json_array_size(json); i++)
        skip_numbers(p, json_array_get(json, i));
    json_object_foreach(json, key, member) skip_numbers(p, member);
}

static tenlode_status add_leaf(parser *p, const json_t *json)
{
    leaf l = {json, json_is_true(json) ? "1" : json_is_false(json) ? "0" : NULL};
    const char *text = json_string_value(json);
    if (json_is_null(json) || json_is_object(json))
        return invalid(p->err, "element %zu is not a number, string or bool",
                       p->leaves.size / sizeof l);
    if (text && (!strcmp(text, "NaN") || !strcmp(text + (*text == '-'), "Infinity")))
        l.literal = text;
    if (json_is_number(json))
        l.literal = next_number(p);
    if ((!text && !l.literal) || !buffer_append(&p->leaves, &l, sizeof l))
        return error_memory(p->err);
    return TENLODE_OK;
}

static tenlode_status add_leaves(parser *p, const json_t *json, uint32_t axis)
{
    const bool is_leaf = axis == p->out->result.tensor.rank;
    if (is_leaf == json_is_array(json) ||
        (!is_leaf && json_array_size(json) != p->out->shape[axis]))
        return invalid(p->err, "the lists at depth %" PRIu32 " differ in length", axis + 1);
    for (size_t i = 0; i < json_array_size(json); i++)
        TRY(add_leaves(p, json_array_get(json, i), axis + 1));
    return is_leaf ? add_leaf(p, json) : TENLODE_OK;
}

/* Takes the shape from the first list at each depth, and the leaves from all. */
static tenlode_status take_lists(parser *p, const json_t *json)
{
    uint32_t *rank = &p->out->result.tensor.rank;
    for (const json_t *list = json; json_is_array(list); list = json_array_get(list, 0)) {
        if (*rank == TENLODE_MAX_RANK)
            return error_set(p->err, TENLODE_ERR_LIMIT, "more than %d axes", TENLODE_MAX_RANK);
        p->out->shape[(*rank)++] = json_array_size(list);
    }
    return add_leaves(p, json, 0);
}

static bool is_whole_number(const char *literal)
{
    return literal[strspn(literal, "-0123456789")] == 0;
}

static tenlode_dtype suitable_dtype(const leaf *leaves, size_t count)
{
    size_t bools = 0, strings = 0, whole = 0, large = 0;
    for (const leaf *l = leaves; l < leaves + count; l++) {
        const bool is_whole = l->literal && is_whole_number(l->literal);
        bools += json_is_boolean(l->json);
        strings += json_is_string(l->json);
        whole += is_whole;
        large += is_whole && l->literal[0] != '-' && strtoull(l->literal, NULL, 10) > INT64_MAX;
    }
    if (count == 0 || (whole < count && strings < count))
        return TENLODE_F64;
    if (strings)
        return TENLODE_STRING;
    return bools == count ? TENLODE_BOOL : large ? TENLODE_U64 : TENLODE_I64;
}

static bool convert_whole(const char *literal, tenlode_dtype dtype, tenlode_cast_rule cast,
                          void *dst)
{
    const bool is_signed = literal[0] == '-';
    errno = 0;
    const uint64_t bits =
        is_signed ? (uint64_t)strtoll(literal, NULL, 10) : strtoull(literal, NULL, 10);
    return !errno && tenlode_cast(is_signed ? TENLODE_I64 : TENLODE_U64, &bits, dtype, dst, 1, cast,
                                  NULL) == TENLODE_OK;
}

static bool convert_real(const char *literal, tenlode_dtype dtype, tenlode_cast_rule cast,
                         void *dst)
{
    const double value = strtod(literal, NULL);
    const long double wide = strtold(literal, NULL);
    if (dtype_is_float(dtype) && dtype != TENLODE_LONG_DOUBLE)
        return tenlode_cast(TENLODE_F64, &value, dtype, dst, 1, cast, NULL) == TENLODE_OK;
    return tenlode_cast(TENLODE_LONG_DOUBLE, &wide, dtype, dst, 1, cast, NULL) == TENLODE_OK;
}

static bool convert_number(const char *literal, tenlode_dtype dtype, tenlode_cast_rule cast,
                           void *dst)
{
    if (!is_whole_number(literal))
        return convert_real(literal, dtype, cast, dst);
    if (convert_whole(literal, dtype, cast, dst))
        return true;
    if (cast == TENLODE_CAST_SATURATE || (cast == TENLODE_CAST_ROUND && dtype_is_float(dtype)))
        return convert_real(literal, dtype, cast, dst);
    /* The shortest digits of a float may be a whole number that it does not hold exactly. */
    char shortest[TENLODE_NUMBER_TEXT_SIZE];
    return dtype_is_float(dtype) && convert_real(literal, dtype, TENLODE_CAST_DEFAULT, dst) &&
           tenlode_number_text(dtype, dst, shortest) &&
           strtold(shortest, NULL) == strtold(literal, NULL);
}

static tenlode_status convert_leaf(parser *p, size_t index, tenlode_dtype dtype, void *dst)
{
    const leaf *l = (const leaf *)(const void *)p->leaves.bytes + index;
    const char *string = json_string_value(l->json);
    if (dtype == TENLODE_STRING && string) {
        const size_t size = json_string_length(l->json);
        tenlode_text *text = dst;
        *text = (tenlode_text){arena_text(&p->out->memory, string, size), size};
        return text->bytes ? TENLODE_OK : error_memory(p->err);
    }
    if (dtype != TENLODE_STRING && l->literal && convert_number(l->literal, dtype, p->cast, dst))
        return TENLODE_OK;
    const char *quote = string ? "\"" : "";
    return error_set(p->err, TENLODE_ERR_RANGE, "element %zu (%s%.40s%s) does not fit %s", index,
                     quote, string ? string : l->literal, quote, tenlode_dtype_name(dtype));
}

/* Turns the leaves into elements. For a complex dtype, a last axis of two is [re, im]. */
static tenlode_status convert_leaves(parser *p, tenlode_dtype dtype, bool may_pair)
{
    tenlode_tensor *tensor = &p->out->result.tensor;
    const size_t count = p->leaves.size / sizeof(leaf);
    tensor->dtype = dtype ? dtype : suitable_dtype((leaf *)(void *)p->leaves.bytes, count);
    const bool is_paired = may_pair && dtype_is_complex(dtype) && tensor->rank > 0 &&
                           p->out->shape[tensor->rank - 1] == 2;
    tensor->rank -= is_paired;
    const tenlode_dtype part = dtype_part(tensor->dtype);
    const size_t stride = tenlode_dtype_size(is_paired ? part : tensor->dtype);
    char *elements = arena_alloc(&p->out->memory, (uint64_t)(count + 1) * stride);
    if (!elements)
        return error_memory(p->err);
    tensor->data = elements;
    for (size_t i = 0; i < count; i++)
        TRY(convert_leaf(p, i, part, elements + i * stride));
    return TENLODE_OK;
}

/* Replaces the shape of the lists by the one that a value object gives. */
static tenlode_status reshape(parser *p, const json_t *shape)
{
    json_value *out = p->out;
    uint64_t given, needed;
    (void)checked_count(out->result.tensor.rank, out->shape, &given);
    out->result.is_null = json_is_null(shape);
    if ((!out->result.is_null && !json_is_array(shape)) ||
        json_array_size(shape) > TENLODE_MAX_RANK)
        return invalid(p->err, "\"shape\" must be null or a list of at most %d lengths",
                       TENLODE_MAX_RANK);
    out->result.tensor.rank = (uint32_t)json_array_size(shape);
    for (uint32_t axis = 0; axis < out->result.tensor.rank; axis++) {
        const json_t *item = json_array_get(shape, axis);
        const double length = json_real_value(item);
        if (!json_is_real(item) || length < 0 || length >= 0x1p53 ||
            length != (double)(int64_t)length)
            return invalid(p->err, "axis %" PRIu32 " of \"shape\" is not a length", axis);
        out->shape[axis] = (uint64_t)length;
    }
    if (!checked_count(out->result.tensor.rank, out->shape, &needed) ||
        given != (out->result.is_null ? 0 : needed))
        return error_set(p->err, TENLODE_ERR_SHAPE, "%" PRIu64 " values do not fill \"shape\"",
                         given);
    return TENLODE_OK;
}

static tenlode_status take_object(parser *p, json_t *object, tenlode_dtype as)
{
    const json_t *named = json_object_get(object, "dtype");
    const json_t *shape = json_object_get(object, "shape");
    const json_t *values = json_object_get(object, "values");
    const tenlode_dtype dtype =
        json_is_string(named) ? tenlode_dtype_named(json_string_value(named)) : TENLODE_NO_DTYPE;
    if (named && (dtype == TENLODE_NO_DTYPE || dtype > TENLODE_STRING))
        return invalid(p->err, "\"dtype\" must name a type of numbers, or be \"string\"");
    if (!values)
        return invalid(p->err, "an object needs \"values\"; to store JSON itself, use --text");
    const char *key;
    json_t *member;
    json_object_foreach(object, key, member)
    {
        if (strcmp(key, "values") == 0)
            break;
        skip_numbers(p, member);
    }
    TRY(take_lists(p, values));
    /* With a shape, "values" is flat: only its inner lists are complex numbers. */
    TRY(convert_leaves(p, dtype ? dtype : as, !shape || p->out->result.tensor.rank > 1));
    return shape ? reshape(p, shape) : TENLODE_OK;
}

static bool is_at_word(const char *text, int position)
{
    return position > 0 && isalpha((unsigned char)text[position - 1]);
}

static tenlode_status parse(const char *text, tenlode_dtype as, tenlode_cast_rule cast,
                            json_value *out, tenlode_error *err)
{
    out->result.tensor.shape = out->shape;
    /* As in "$(cat value.json)", from an editor that saves one. */
    const char *const bom = "\xEF\xBB\xBF";
    text += strncmp(text, bom, strlen(bom)) == 0 ? strlen(bom) : 0;
    json_error_t problem;
    TRY(json_reader_load(err));
    json_t *json = json_loadb(text, strlen(text),
                              JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES |
                                  JSON_ALLOW_NUL,
                              &problem);
    if (!json)
        return invalid(err, "not JSON: %s, at byte %d%s", problem.text, problem.position,
                       is_at_word(text, problem.position)
                           ? " (strings, NaN and Infinity need \"quotes\")"
                           : "");
    parser p = {.unread = text, .out = out, .cast = cast, .err = err};
    tenlode_status status = json_is_object(json) ? take_object(&p, json, as) : take_lists(&p, json);
    if (status == TENLODE_OK && !json_is_object(json))
        status = convert_leaves(&p, as, true);
    buffer_free(&p.leaves);
    json_decref(json);
    return status;
}

tenlode_status tenlode_json_value_parse(const char *text, tenlode_dtype as, tenlode_cast_rule cast,
                                        tenlode_json_value **out, tenlode_error *err)
{
    if (!text || !out)
        return invalid(err, "an argument is NULL");
    *out = NULL;
    if ((unsigned)as > TENLODE_STRING)
        return invalid(err, "the dtype must be one of numbers, or that of strings");
    TRY(cast_check_rule(cast, err));
    WITH_PLAIN_ARITHMETIC;
    WITH_PLAIN_LOCALE;
    json_value *value = calloc(1, sizeof *value);
    const tenlode_status status = value ? parse(text, as, cast, value, err) : error_memory(err);
    if (status == TENLODE_OK)
        *out = &value->result;
    else if (value)
        tenlode_json_value_free(&value->result);
    return status;
}

#endif
