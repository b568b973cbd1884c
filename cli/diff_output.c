#include "diff_output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "safe_text.h"

static const char *const kind_names[] = {[TENLODE_DIFF_ONLY_IN_A] = "only_in_a",
                                         [TENLODE_DIFF_ONLY_IN_B] = "only_in_b",
                                         [TENLODE_DIFF_KIND] = "kind",
                                         [TENLODE_DIFF_TARGET] = "target",
                                         [TENLODE_DIFF_DTYPE] = "dtype",
                                         [TENLODE_DIFF_SHAPE] = "shape",
                                         [TENLODE_DIFF_VALUES] = "values",
                                         [TENLODE_DIFF_METRIC] = "metric",
                                         [TENLODE_DIFF_NOT_COMPARED] = "not_compared"};

static void begin_line(const diff_output *out, const char *path, const char *label)
{
    json_begin_object(NULL);
    if (out->step)
        json_uint("step", *out->step);
    json_string("path", path);
    if (label)
        json_string("name", label);
}

static void print_difference_json(const diff_output *out, const tenlode_difference *d)
{
    begin_line(out, d->path, d->label);
    if (d->attr)
        json_string("attribute", d->attr);
    if (d->field)
        json_string("field", d->field);
    json_string("difference", kind_names[d->kind]);
    json_string("message", d->what);
    if (d->kind == TENLODE_DIFF_VALUES) {
        json_uint("count", d->count);
        json_uint("differing", d->differing);
        json_uints("index", d->index, d->rank);
        json_double("abs_error", d->error);
    }
    json_end_object();
}

static void write_part(FILE *stream, const char *before, const char *text, const char *after)
{
    if (!text)
        return;
    fputs(before, stream);
    write_safe(stream, text, strlen(text));
    fputs(after, stream);
}

static void write_difference(const diff_output *out, const tenlode_difference *d, FILE *stream)
{
    const bool is_styled = !out->is_json;
    if (!is_styled)
        write_part(stream, "tenlode: ", out->names[1], ": ");
    if (out->step)
        fprintf(stream, "step %" PRIu64 ": ", *out->step);
    write_part(stream, is_styled ? style(STYLE_NAME) : "", d->path, "");
    write_part(stream, " @", d->attr, "");
    write_part(stream, " .", d->field, "");
    fputs(is_styled ? style(STYLE_PLAIN) : "", stream);
    write_part(stream, " (", d->label, ")");
    if (d->kind == TENLODE_DIFF_ONLY_IN_A || d->kind == TENLODE_DIFF_ONLY_IN_B)
        write_part(stream, ": only in ", out->names[d->kind == TENLODE_DIFF_ONLY_IN_B], "\n");
    else
        write_part(stream, ": ", d->what, "\n");
}

/* One line stands for one difference, since write_safe() escapes the ends of lines. */
static void hold(diff_output *out, const tenlode_difference *d)
{
    held_lines *held = &out->held[d->kind == TENLODE_DIFF_VALUES];
    if (held->count == out->most_differences)
        return;
    if (!held->stream && !(held->stream = open_memstream(&held->text, &held->size))) {
        out->is_out_of_memory = true;
        return;
    }
    write_difference(out, d, held->stream);
    held->count++;
}

int32_t diff_output_difference(void *context, const tenlode_difference *difference)
{
    diff_output *out = context;
    if (out->has_metrics) {
        hold(out, difference);
    } else if (out->printed < out->most_differences) {
        progress_clear();
        out->printed++;
        if (out->is_json)
            print_difference_json(out, difference);
        else
            write_difference(out, difference, stdout);
    }
    return output_has_failed();
}

static void print_metrics_json(const diff_output *out, const tenlode_metrics *m)
{
    begin_line(out, m->path, m->label);
    json_uint("records", m->records);
    for (uint32_t metric = 0; tenlode_metric_name((tenlode_metric)metric); metric++) {
        const char *key = tenlode_metric_name((tenlode_metric)metric);
        if (!(m->measured >> metric & 1))
            json_null(key);
        else if (m->dtype == TENLODE_F32)
            json_float(key, (float)m->values[metric]);
        else
            json_double(key, m->values[metric]);
    }
    json_uint("rows", m->rows);
    if (m->channels)
        json_uint("channels", m->channels);
    if (m->channels == 1) {
        json_double("scale", m->scale);
        json_int("zero_point", m->zero_point);
    }
    json_end_object();
}

static void add_metrics_row(diff_output *out, const tenlode_metrics *m)
{
    static const tenlode_metric columns[] = {
        TENLODE_METRIC_SQNR, TENLODE_METRIC_COSINE, TENLODE_METRIC_MAX_ABS,
        TENLODE_METRIC_MAE,  TENLODE_METRIC_MAPE,   TENLODE_METRIC_MPEIR,
        TENLODE_METRIC_MSE,  TENLODE_METRIC_TOP1,   TENLODE_METRIC_TOP5};
    table *t = &out->metrics;
    if (out->tensors_shown == 0)
        table_begin(t, "lrrrrrrrrr",
                    "tensor|SQNR dB|cosine|max abs|MAE|MAPE %|MPEIR|MSE|top-1|top-5");
    char step[32] = "";
    if (out->step)
        snprintf(step, sizeof step, "step %" PRIu64 ": ", *out->step);
    if (m->label)
        table_printf(t, STYLE_NAME, "%s%s (%s)", step, m->path, m->label);
    else
        table_printf(t, STYLE_NAME, "%s%s", step, m->path);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const tenlode_metric metric = columns[i];
        const double value = isnan(m->values[metric]) ? NAN : m->values[metric];
        const text_style look = m->failed >> metric & 1 ? STYLE_BAD : STYLE_PLAIN;
        if (!(m->measured >> metric & 1))
            table_text(t, STYLE_DIM, "-");
        else
            table_printf(t, look, metric == TENLODE_METRIC_SQNR ? "%.2f" : "%.7g", value);
    }
}

int32_t diff_output_metrics(void *context, const tenlode_metrics *metrics)
{
    diff_output *out = context;
    progress_clear();
    if (out->is_json)
        print_metrics_json(out, metrics);
    else
        add_metrics_row(out, metrics);
    out->tensors_shown++;
    return output_has_failed();
}

/* With --metrics --json, stdout has the metrics' lines and no others. */
static void print_held(diff_output *out, held_lines *held)
{
    if (!held->stream)
        return;
    out->is_out_of_memory |= ferror(held->stream);
    out->is_out_of_memory |= fclose(held->stream) != 0 || !held->text;
    size_t size = 0;
    for (; !out->is_out_of_memory && size < held->size && out->printed < out->most_differences;
         out->printed++)
        size += strcspn(held->text + size, "\n") + 1;
    if (size)
        fwrite(held->text, 1, size, out->is_json ? stderr : stdout);
    free(held->text);
}

static void tell_of_more(const diff_output *out, uint64_t count, const char *noun,
                         const char *option_name)
{
    if (count)
        fprintf(out->is_json ? stderr : stdout,
                "%s%" PRIu64 " more %s%s; --%s sets how many show\n",
                out->is_json ? "tenlode: " : "... and ", count, noun, plural(count), option_name);
}

static void print_verdict(const tenlode_diff_summary *total)
{
    const uint64_t certain = total->differences - total->not_compared;
    printf("%s%" PRIu64 " difference%s", style(total->differences ? STYLE_BAD : STYLE_GOOD),
           certain, plural(certain));
    if (total->not_compared)
        printf(" and %" PRIu64 " not compared", total->not_compared);
    fputs(style(STYLE_PLAIN), stdout);
    if (total->objects)
        printf(" in %" PRIu64 " object%s", total->objects, plural(total->objects));
    putchar('\n');
}

int diff_output_end(diff_output *out, bool is_complete)
{
    const tenlode_diff_summary *total = &out->total;
    const bool has_table = out->tensors_shown && !out->is_json;
    progress_clear();
    const int status = has_table ? table_end(&out->metrics) : EXIT_DONE;
    if (is_complete && has_table)
        tell_of_more(out, total->measured - out->tensors_shown, "tensor", "worst");
    if (has_table && total->differences)
        putchar('\n');
    print_held(out, &out->held[0]);
    print_held(out, &out->held[1]);
    if (out->is_out_of_memory)
        return fail_text("out of memory");
    if (!is_complete || status != EXIT_DONE)
        return EXIT_FAILED;
    tell_of_more(out, total->differences - out->printed, "difference", "max-differences");
    if (!out->is_json && (total->differences || output_is_terminal()))
        print_verdict(total);
    return total->differences ? EXIT_FLAWED : EXIT_DONE;
}
