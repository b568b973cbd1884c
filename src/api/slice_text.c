#include "api/slice_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/slice.h"

#define SPACES " \t\r\n"

typedef struct number {
    bool is_given;
    bool is_negative;
    uint64_t magnitude; /* UINT64_MAX if it is larger still */
} number;

/* What stands between two commas. */
typedef struct term {
    uint32_t colons;
    number numbers[3];
} term;

typedef struct terms {
    uint32_t count;
    uint32_t before_ellipsis;
    term items[TENLODE_MAX_RANK];
} terms;

/* Skips spaces, then `word` if it comes next. */
static bool take(const char **at, const char *word)
{
    *at += strspn(*at, SPACES);
    const bool is_next = strncmp(*at, word, strlen(word)) == 0;
    *at += is_next ? strlen(word) : 0;
    return is_next;
}

static number take_number(const char **at)
{
    *at += strspn(*at, SPACES);
    const char *digits = *at + (**at == '-' || **at == '+');
    if (!isdigit((unsigned char)*digits))
        return (number){0};
    char *end;
    const uint64_t magnitude = strtoull(digits, &end, 10);
    const number result = {true, **at == '-' && magnitude > 0, magnitude};
    *at = end;
    return result;
}

static tenlode_status unexpected(const char *at, tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_ARGUMENT, "expected an index or START:STOP:STEP at '%.40s'",
                     at);
}

static tenlode_status parse_terms(const char *at, uint32_t rank, terms *out, tenlode_error *err)
{
    bool has_ellipsis = false;
    const char *closing = take(&at, "[") ? "]" : "";
    out->count = out->before_ellipsis = 0;
    do {
        if (!has_ellipsis && take(&at, "...")) {
            has_ellipsis = true;
            continue;
        }
        term t = {.numbers[0] = take_number(&at)};
        while (t.colons < 2 && take(&at, ":"))
            t.numbers[++t.colons] = take_number(&at);
        if (!t.colons && !t.numbers[0].is_given)
            break;
        if (out->count == rank)
            return error_set(err, TENLODE_ERR_SHAPE, "too many axes: the value has %" PRIu32, rank);
        out->items[out->count++] = t;
        out->before_ellipsis += !has_ellipsis;
    } while (take(&at, ","));
    return take(&at, closing) && take(&at, "") && !*at ? TENLODE_OK : unexpected(at, err);
}

static uint64_t clamp_to_axis(number n, uint64_t extent, uint64_t absent)
{
    const uint64_t within = min_u64(n.magnitude, extent);
    return !n.is_given ? absent : n.is_negative ? extent - within : within;
}

static tenlode_status resolve(const term *t, uint32_t axis, uint64_t extent, tenlode_range *range,
                              tenlode_error *err)
{
    const number first = t->numbers[0];
    const number step = t->numbers[2];
    const uint64_t start = clamp_to_axis(first, extent, 0);
    if (!t->colons) {
        *range = (tenlode_range){start, 1, 1};
        if (first.is_negative ? first.magnitude <= extent : first.magnitude < extent)
            return TENLODE_OK;
        return error_set(err, TENLODE_ERR_SHAPE,
                         "index %s%" PRIu64 " is outside axis %" PRIu32 ", of length %" PRIu64,
                         first.is_negative ? "-" : "", first.magnitude, axis, extent);
    }
    if (step.is_given && (step.is_negative || step.magnitude == 0))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the step of axis %" PRIu32 " must be positive",
                         axis);
    const uint64_t stop = clamp_to_axis(t->numbers[1], extent, extent);
    const uint64_t stride = step.is_given ? step.magnitude : 1;
    const uint64_t count = stop > start ? ceil_div(stop - start, stride) : 0;
    *range = (tenlode_range){count ? start : 0, count, count > 1 ? stride : 1};
    return TENLODE_OK;
}

static tenlode_status select_terms(const terms *given, uint32_t rank, const uint64_t *shape,
                                   tenlode_selection *out, tenlode_error *err)
{
    static const term whole = {.colons = 1};
    const uint32_t left_out = rank - given->count;
    out->range_count = rank;
    out->rank = 0;
    out->dropped_axes = 0;
    for (uint32_t axis = 0, next = 0; axis < rank; axis++) {
        const bool is_left_out =
            axis >= given->before_ellipsis && axis < given->before_ellipsis + left_out;
        const term *t = is_left_out ? &whole : &given->items[next++];
        TRY(resolve(t, axis, shape[axis], &out->ranges[axis], err));
        if (t->colons)
            out->shape[out->rank++] = out->ranges[axis].count;
        else
            out->dropped_axes |= UINT64_C(1) << axis;
    }
    out->count = slice_count(rank, out->ranges);
    return TENLODE_OK;
}

tenlode_status select_by_text(const char *text, uint32_t rank, const uint64_t *shape,
                              tenlode_selection *out, tenlode_error *err)
{
    terms given = {0};
    tenlode_status status = text ? parse_terms(text, rank, &given, err) : TENLODE_OK;
    if (status == TENLODE_OK)
        status = select_terms(&given, rank, shape, out, err);
    return error_wrap(err, status, "slice '%.200s'", text);
}
