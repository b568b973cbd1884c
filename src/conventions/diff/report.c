#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/host.h"
#include "base/slice.h"
#include "comparison.h"

#define DIGITS "0123456789"
#define VALUE_GROUP "/value/"

const char *diff_output_of(const char *path, bool *is_record)
{
    *is_record = false;
    if (strncmp(path, VALUE_GROUP, strlen(VALUE_GROUP)) != 0)
        return NULL;
    const char *name = path + strlen(VALUE_GROUP);
    const size_t size = *name == '*' ? 1 : strspn(name, DIGITS);
    *is_record = size && name[size] == '/';
    name += *is_record ? size + 1 : 0;
    return *name && !name[strspn(name, DIGITS)] ? name : NULL;
}

char *diff_label_of(const comparison *c, const char *path, int side)
{
    bool is_record;
    const char *output = diff_output_of(path, &is_record);
    for (int tries = 0; output && tries < 2; tries++, side = !side) {
        char *label;
        if (tenlode_read_attr_text(tenlode_root(c->files[side]), "name", output, &label, NULL) ==
            TENLODE_OK)
            return label;
    }
    return NULL;
}

tenlode_status diff_report_details(comparison *c, const place *at, tenlode_difference details,
                                   const char *format, ...)
{
    c->summary.differences++;
    c->summary.not_compared += details.kind == TENLODE_DIFF_NOT_COMPARED;
    if (!c->options.difference)
        return TENLODE_OK;

    char what[2048];
    va_list values;
    va_start(values, format);
    vsnprintf(what, sizeof what, format, values);
    va_end(values);
    char *label = diff_label_of(c, at->path, 0);
    details.path = at->path;
    details.attr = at->attr;
    details.field = at->field;
    details.label = label;
    details.what = what;
    const bool is_cancelled = c->options.difference(c->options.context, &details);
    tenlode_free(label);
    if (is_cancelled)
        return error_set(c->err, TENLODE_ERR_CANCELLED, "cancelled");
    return TENLODE_OK;
}

tenlode_status diff_report_failure(comparison *c, const place *at, tenlode_status status)
{
    if (status == TENLODE_ERR_MEMORY || status == TENLODE_ERR_CANCELLED)
        return status;
    return diff_report(c, at, TENLODE_DIFF_NOT_COMPARED, "not compared: %s", c->err->message);
}

tenlode_status diff_report_elements(comparison *c, const place *at, const tally *t,
                                    uint64_t differing)
{
    WITH_PLAIN_LOCALE;
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < t->rank; axis++)
        count *= t->shape[axis];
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
    char error[TENLODE_NUMBER_TEXT_SIZE] = "";
    if (isfinite(t->worst_error))
        snprintf(error, sizeof error, ", off by %.4g", t->worst_error);
    return diff_report_details(
        c, at, details, "%" PRIu64 " of %" PRIu64 " elements differ%s; %s at %s: %s against %s%s",
        differing, count, differing == 1 ? "s" : "",
        t->dtypes[0] >= TENLODE_STRING ? "first" : "worst", shape_text(t->rank, index, where), a, b,
        error);
}
