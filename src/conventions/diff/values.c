/* Compares two tensors, attributes or fields. */
#include <float.h>

#include "base/dtype.h"
#include "base/slice.h"
#include "pairing.h"
#include "typed.h"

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

static tenlode_status add_to_tally(void *context, const block_pair *block, const uint64_t counts[2],
                                   tenlode_error *err)
{
    (void)counts;
    tally *t = context;
    tally_add(t, block);
    if (!t->rows || t->rows->failure == TENLODE_OK)
        return TENLODE_OK;
    if (t->rows->failure == TENLODE_ERR_MEMORY)
        return error_memory(err);
    return error_set(err, TENLODE_ERR_LIMIT,
                     "its written parts cut across more than %d rows: take it as one row",
                     TENLODE_MAX_OPEN_ROWS);
}

static tenlode_status scan_into(comparison *c, const value_side sides[2], tally *t)
{
    const bool has_channels =
        t->scalings && (t->scalings[0].channels > 1 || t->scalings[1].channels > 1);
    const scan_job job = {
        .take = add_to_tally, .context = t, .rows = t->rows, .needs_every_block = has_channels};
    const tenlode_status status = scan_values(&c->scanner, sides, &job, c->err);
    if (t->rows)
        rows_release(t->rows);
    return status;
}

/* Top-1 of a single score is 1, as in ONE, so a limit on that alone would pass anything. */
static bool has_limit(const tenlode_diff_options *options, const row_scores *rows)
{
    const uint32_t blind = rows->length == 1 ? 1U << TENLODE_METRIC_TOP1 : 0;
    return options->limited & diff_metrics_for(rows) & ~blind;
}

/* `scalings` is NULL unless a side is quantized. */
static tenlode_status compare_plain(comparison *c, const place *at, const value_side sides[2],
                                    const scaling *scalings)
{
    const tenlode_diff_options *options = &c->options;
    const tenlode_info *a = sides[0].info;
    const tenlode_info *b = sides[1].info;
    const bool is_measured = (options->metrics || options->limited) &&
                             a->kind == TENLODE_KIND_TENSOR && is_real(a->dtype) &&
                             is_real(b->dtype);
    const bool are_comparable = a->dtype == b->dtype || scalings;
    if (!are_comparable && !is_measured)
        return TENLODE_OK;

    tally t;
    row_scores rows;
    tally_begin(&t, options, (tenlode_dtype[]){a->dtype, b->dtype}, a->rank, a->shape);
    t.scalings = scalings;
    t.rows = is_measured ? &rows : NULL;
    tenlode_status status = is_measured ? diff_begin_rows(c, at->path, a, &rows) : TENLODE_OK;
    if (status == TENLODE_OK)
        status = scan_into(c, sides, &t);
    if (status != TENLODE_OK)
        return diff_report_failure(c, at, status);

    const bool is_left_to_limits =
        is_measured && has_limit(options, &rows) && options->atol == 0 && options->rtol == 0;
    const uint64_t differing = is_left_to_limits ? t.lone_nans : t.differing;
    if (differing && are_comparable)
        TRY(diff_report_elements(c, at, &t, differing));
    return is_measured ? diff_add_metrics(c, at->path, &t) : TENLODE_OK;
}

/* Whether both are one float with more digits than a long double, and all of those count. */
static bool need_all_digits(const comparison *c, tenlode_type *const stored[2])
{
    const tenlode_diff_options *options = &c->options;
    return stored[0]->dtype == TENLODE_LONG_DOUBLE && stored[0]->bits &&
           stored[0]->bits->mantissa_size >= LDBL_MANT_DIG && options->atol == 0 &&
           options->rtol == 0 && !options->limited && tenlode_types_equal(stored[0], stored[1]);
}

/* `types` are for the caller to release: the stored two, then those in memory. */
static tenlode_status compare_by_type(comparison *c, const place *at, const value_side sides[2],
                                      tenlode_type *types[4], arena *memory)
{
    for (int side = 0; side < 2; side++) {
        tenlode_status status =
            tenlode_describe_type(*sides[side].node, NULL, &types[side], c->err);
        if (status == TENLODE_OK)
            status = tenlode_type_for_memory(types[side], &types[2 + side], c->err);
        if (status != TENLODE_OK)
            return diff_report_failure(c, at, status);
    }
    const tenlode_info *a = sides[0].info;
    const tenlode_info *b = sides[1].info;
    part_pair *whole;
    TRY(parts_match(c, at, (const tenlode_type *[]){types[2], types[3]}, a, memory, &whole));
    if (!have_one_shape(a, b))
        return report_shapes(c, at, a, b);
    if (a->dtype > TENLODE_STRING || b->dtype > TENLODE_STRING)
        return whole ? typed_compare(c, at, sides, whole) : TENLODE_OK;

    const uint64_t before = c->summary.differences;
    TRY(compare_plain(c, at, sides, NULL));
    if (!whole || c->summary.differences > before || !need_all_digits(c, types))
        return TENLODE_OK;
    whole->columns[0].type = whole->columns[1].type = types[0];
    whole->is_by_bytes = true;
    return typed_compare(c, at, sides, whole);
}

static bool dtype_says_all(const tenlode_info *info)
{
    return info->dtype <= TENLODE_STRING && info->dtype != TENLODE_LONG_DOUBLE &&
           info->flavor != TENLODE_FLAVOR_ENUM && info->flavor != TENLODE_FLAVOR_TIME &&
           info->flavor != TENLODE_FLAVOR_OPAQUE;
}

static tenlode_status compare_by_dtype(comparison *c, const place *at, const value_side sides[2],
                                       scaling scalings[2])
{
    const tenlode_info *a = sides[0].info;
    const tenlode_info *b = sides[1].info;
    const tenlode_status status = diff_find_scalings(c, sides, scalings);
    if (status != TENLODE_OK)
        return diff_report_failure(c, at, status);
    const bool is_quantized = scalings[0].channels || scalings[1].channels;
    c->summary.dequantized += is_quantized;
    if (a->dtype != b->dtype && !is_quantized)
        TRY(diff_report(c, at, TENLODE_DIFF_DTYPE, "dtype %s against %s",
                        tenlode_dtype_name(a->dtype), tenlode_dtype_name(b->dtype)));
    return have_one_shape(a, b) ? compare_plain(c, at, sides, is_quantized ? scalings : NULL)
                                : report_shapes(c, at, a, b);
}

tenlode_status diff_values(comparison *c, const place *at, const value_side sides[2])
{
    const tenlode_info *a = sides[0].info;
    const tenlode_info *b = sides[1].info;
    if (!dtype_says_all(a) || !dtype_says_all(b)) {
        tenlode_type *types[4] = {0};
        arena memory = {0};
        const tenlode_status status = compare_by_type(c, at, sides, types, &memory);
        arena_free(&memory);
        for (int i = 0; i < 4; i++)
            tenlode_free(types[i]);
        return status;
    }
    scaling scalings[2] = {0};
    const tenlode_status status = compare_by_dtype(c, at, sides, scalings);
    scaling_release(&scalings[0]);
    scaling_release(&scalings[1]);
    return status;
}

static tenlode_status compare_attribute(comparison *c, const char *path, const tenlode_entry *a,
                                        const tenlode_entry *b)
{
    const place at = {path, a ? a->name : b->name, NULL};
    if (diff_excludes(c, &at))
        return TENLODE_OK;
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
