/* Compares two tensors, attributes or fields. */
#include <math.h>
#include <stdio.h>

#include "base/dtype.h"
#include "base/slice.h"
#include "pairing.h"

static bool is_real(tenlode_dtype dtype)
{
    return dtype_is_number(dtype) && !dtype_is_complex(dtype);
}

static bool have_one_shape(const tenlode_info *a, const tenlode_info *b)
{
    bool is_same = a->rank == b->rank && a->is_null == b->is_null;
    for (uint32_t axis = 0; is_same && axis < a->rank; axis++)
        is_same = a->shape[axis] == b->shape[axis];
    return is_same;
}

static tenlode_status report_shapes(comparison *c, const place *at, const tenlode_info *a,
                                    const tenlode_info *b)
{
    char texts[2][SHAPE_TEXT_SIZE];
    return diff_report(c, at, TENLODE_DIFF_SHAPE, "shape %s against %s",
                       a->is_null ? "null" : shape_text(a->rank, a->shape, texts[0]),
                       b->is_null ? "null" : shape_text(b->rank, b->shape, texts[1]));
}

static tenlode_status report_elements(comparison *c, const place *at, const tally *t,
                                      uint64_t count, uint64_t differing)
{
    uint64_t index[TENLODE_MAX_RANK];
    uint64_t rest = t->worst_index;
    for (uint32_t axis = t->rank; axis-- > 0; rest /= t->shape[axis])
        index[axis] = rest % t->shape[axis];
    const tenlode_difference details = {.kind = TENLODE_DIFF_VALUES,
                                        .rank = t->rank,
                                        .count = count,
                                        .differing = differing,
                                        .index = index,
                                        .error = t->worst_error};
    const char *a = t->worst_texts[0];
    const char *b = t->worst_texts[1];
    if (count == 1)
        return diff_report_details(c, at, details, "%s against %s", a, b);

    char where[SHAPE_TEXT_SIZE];
    char error[DECIMAL_SIZE] = "";
    if (isfinite(t->worst_error))
        snprintf(error, sizeof error, ", off by %.4g", t->worst_error);
    return diff_report_details(
        c, at, details, "%" PRIu64 " of %" PRIu64 " elements differ%s; %s at %s: %s against %s%s",
        differing, count, differing == 1 ? "s" : "",
        t->dtypes[0] == TENLODE_STRING ? "first" : "worst", shape_text(t->rank, index, where), a, b,
        error);
}

static tenlode_status compare_elements(comparison *c, const place *at, const value_side sides[2],
                                       bool is_measured)
{
    const tenlode_diff_options *options = &c->options;
    const uint64_t count = sides[0].info->count;
    tally t;
    tally_begin(&t, options, sides[0].info, sides[1].info, is_measured);
    const tenlode_status status = scan_values(&c->scanner, sides, &t, c->err);
    if (status != TENLODE_OK)
        return diff_report_failure(c, at, status);

    const bool is_left_to_limits = is_measured && (options->limited & diff_metrics_for(count)) &&
                                   options->atol == 0 && options->rtol == 0;
    const uint64_t differing = is_left_to_limits ? t.lone_nans : t.differing;
    if (differing && t.dtypes[0] == t.dtypes[1])
        TRY(report_elements(c, at, &t, count, differing));
    return is_measured ? diff_add_metrics(c, at->path, &t, count) : TENLODE_OK;
}

/* Compares a field of one side with its namesake; of side 1, it only looks whether there is one. */
static tenlode_status compare_field(comparison *c, const place *at, const value_side sides[2],
                                    int side, const tenlode_entry *field)
{
    tenlode_node other;
    tenlode_info info;
    tenlode_status status =
        tenlode_find_field(*sides[!side].node, NULL, field->name, &other, c->err);
    if (status == TENLODE_ERR_NOT_FOUND)
        return diff_report(c, at, side ? TENLODE_DIFF_ONLY_IN_B : TENLODE_DIFF_ONLY_IN_A,
                           "only in the %s", side ? "second" : "first");
    if (status == TENLODE_OK)
        status = tenlode_describe(other, NULL, &info, c->err);
    if (status != TENLODE_OK)
        return diff_report_failure(c, at, status);
    if (side)
        return TENLODE_OK;
    return diff_values(c, at, (value_side[]){side_of(field), {&other, &info, NULL}});
}

/* Fields are matched by name, so their order does not count. */
static tenlode_status compare_fields(comparison *c, const place *at, const value_side sides[2],
                                     int side)
{
    tenlode_walk *walk;
    tenlode_status status =
        tenlode_walk_open(*sides[side].node, NULL, TENLODE_WALK_FIELDS, &walk, c->err);
    if (status != TENLODE_OK)
        return diff_report_failure(c, at, status);
    buffer name = {0};
    while (status == TENLODE_OK) {
        const tenlode_entry *field;
        status = tenlode_walk_next(walk, &field, c->err);
        name.size = 0;
        if (status != TENLODE_OK)
            status = diff_report_failure(c, at, status);
        else if (!field)
            break;
        else if (!buffer_printf(&name, "%s%s%s", at->field ? at->field : "", at->field ? "." : "",
                                field->name))
            status = error_memory(c->err);
        else
            status = compare_field(c, &(place){at->path, at->attr, (const char *)name.bytes}, sides,
                                   side, field);
    }
    buffer_free(&name);
    tenlode_walk_close(walk);
    return status;
}

tenlode_status diff_values(comparison *c, const place *at, const value_side sides[2])
{
    const tenlode_info *a = sides[0].info;
    const tenlode_info *b = sides[1].info;
    if (a->dtype != b->dtype)
        TRY(diff_report(c, at, TENLODE_DIFF_DTYPE, "dtype %s against %s",
                        tenlode_dtype_name(a->dtype), tenlode_dtype_name(b->dtype)));
    if (!have_one_shape(a, b))
        return report_shapes(c, at, a, b);
    if (a->dtype == TENLODE_RECORD && b->dtype == TENLODE_RECORD) {
        TRY(compare_fields(c, at, sides, 0));
        return compare_fields(c, at, sides, 1);
    }
    /* With no element to fail on, two unlike types would pass as the same "other". */
    if (a->dtype == TENLODE_OTHER && b->dtype == TENLODE_OTHER && a->count == 0)
        return diff_report(c, at, TENLODE_DIFF_NOT_COMPARED,
                           "not compared: its type is not supported");
    const bool is_measured = (c->options.metrics || c->options.limited) &&
                             a->kind == TENLODE_KIND_TENSOR && !at->attr && !at->field &&
                             is_real(a->dtype) && is_real(b->dtype);
    return a->dtype == b->dtype || is_measured ? compare_elements(c, at, sides, is_measured)
                                               : TENLODE_OK;
}

static tenlode_status compare_attribute(comparison *c, const char *path, const tenlode_entry *a,
                                        const tenlode_entry *b)
{
    const place at = {path, a ? a->name : b->name, NULL};
    if (!a || !b)
        return diff_report(c, &at, a ? TENLODE_DIFF_ONLY_IN_A : TENLODE_DIFF_ONLY_IN_B,
                           "only in the %s", a ? "first" : "second");
    if (a->info.kind == TENLODE_KIND_UNKNOWN || b->info.kind == TENLODE_KIND_UNKNOWN)
        return TENLODE_OK;
    return diff_values(c, &at, (value_side[]){side_of(a), side_of(b)});
}

tenlode_status diff_attributes(comparison *c, const char *path, const value_side sides[2])
{
    if ((!sides[0].info->attr_count && !sides[1].info->attr_count) ||
        (c->options.flags & TENLODE_DIFF_SKIP_ATTRS))
        return TENLODE_OK;
    const place owner = {.path = path};
    pairing p;
    tenlode_status status = pairing_open(&p, c, &owner, sides, TENLODE_WALK_ATTRS);
    while (status == TENLODE_OK && (status = pairing_next(&p)) == TENLODE_OK &&
           (p.entries[0] || p.entries[1]))
        status = compare_attribute(c, path, p.entries[0], p.entries[1]);
    pairing_close(&p);
    return status;
}
