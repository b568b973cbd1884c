/*
 * The picture of a set: an overview of all tensors on one scale, then a row for each on its own
 * scale, since tensors of one model differ by orders of magnitude.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/host.h"
#include "base/io.h"
#include "base/staged_file.h"
#include "conventions/minmax/plot_overview.h"
#include "conventions/minmax/plot_rows.h"
#include "conventions/minmax/range.h"
#include "conventions/minmax/set.h"

static const char styles[] =
    "text{font:11px monospace;fill:#222}.title{font:bold 18px sans-serif}"
    ".note{font:13px sans-serif;fill:#444}.dim{fill:#666}.end{text-anchor:end}"
    ".mid{text-anchor:middle}.page{fill:#fff}.strip{fill:#f5f5f5}.grid{fill:#ddd}.zero{fill:#888}"
    ".range{fill:#bfe3c6}.minima{fill:#1f63b4}.maxima{fill:#d9620f;fill-opacity:.85}";

static void draw_heading(plotter *p, const char *title, const tenlode_minmax_rule *rule,
                         uint32_t runs)
{
    char range[128];
    if (rule->mode == TENLODE_MINMAX_PERCENTILE)
        (void)snprintf(range, sizeof range, "range by percentiles %g and %g",
                       (double)rule->min_percentile, (double)rule->max_percentile);
    else
        (void)snprintf(range, sizeof range,
                       "range by moving average (batch %" PRIu32 ", constant %g)", rule->batch,
                       (double)rule->constant);
    svg_label(&p->d, "title", MARGIN, 36, title, 90);
    svg_add(&p->d,
            "<text class=\"note\" x=\"%d\" y=\"62\">%zu tensor%s, %" PRIu32 " run%s</text>\n",
            MARGIN, p->count, p->count == 1 ? "" : "s", runs, runs == 1 ? "" : "s");

    const char *const legend[][2] = {
        {"minima", "minimum of each run"}, {"maxima", "maximum of each run"}, {"range", range}};
    for (int i = 0; i < (int)COUNT_OF(legend); i++) {
        svg_rect(&p->d, legend[i][0], 300 + 190 * i, 51, 13, 13);
        svg_label(&p->d, "note", 320 + 190 * i, 62, legend[i][1], SIZE_MAX);
    }
}

static void draw_page(plotter *p, const char *title, const tenlode_minmax_rule *rule, uint32_t runs)
{
    /* The height is known last, and takes the place of these blanks. */
    static const char start[] = "<svg xmlns=\"http://www.w3.org/2000/svg\" ";
    enum { SIZE_ROOM = 72 };
    svg_add(&p->d, "%s%*s>\n<style>%s</style>\n", start, SIZE_ROOM, "", styles);
    svg_add(&p->d, "<rect class=\"page\" width=\"100%%\" height=\"100%%\"/>\n");
    draw_heading(p, title, rule, runs);
    plot_overview(p);
    const int height = plot_rows(p);
    svg_add(&p->d, "</svg>\n");

    char size[SIZE_ROOM];
    (void)snprintf(size, sizeof size, "width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\"", WIDTH,
                   height, WIDTH, height);
    if (!p->d.is_out_of_memory)
        memcpy(p->d.text.bytes + strlen(start), size, strlen(size));
}

static extent extent_of(const float *values, uint32_t count)
{
    extent e = NO_EXTENT;
    for (uint32_t i = 0; i < count; i++)
        e = with_value(e, values[i]);
    return e;
}

static tenlode_status fill_rows(plotter *p, const tenlode_minmax *set,
                                const tenlode_minmax_rule *rule, tenlode_error *err)
{
    p->rows = calloc(p->count + 1, sizeof *p->rows);
    if (!p->rows)
        return error_memory(err);
    for (size_t i = 0; i < p->count; i++) {
        const tenlode_minmax_series *series = &set->series[i];
        row *r = &p->rows[i];
        *r = (row){.series = series,
                   .minima = extent_of(series->minima, series->count),
                   .maxima = extent_of(series->maxima, series->count)};
        TRY(tenlode_minmax_range(series, rule, &r->min, &r->max, err));
        p->shows_models |= series->key.model != 0;
        p->shows_subgraphs |= series->key.subgraph != 0;
        p->shows_names |= series->name != NULL;
    }
    return TENLODE_OK;
}

tenlode_status tenlode_minmax_plot(const tenlode_minmax *set, const tenlode_minmax_rule *rule,
                                   const char *title, char **svg, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    WITH_PLAIN_LOCALE;
    *svg = NULL;
    tenlode_minmax_rule settled;
    TRY(rule_settle(rule, &settled, err));
    plotter p = {.count = set->series_count};
    tenlode_status status = fill_rows(&p, set, &settled, err);
    if (status == TENLODE_OK)
        draw_page(&p, title ? title : "Ranges", &settled, set->run_count);
    if (p.d.is_out_of_memory)
        status = error_memory(err);
    if (status == TENLODE_OK)
        *svg = (char *)p.d.text.bytes;
    else
        buffer_free(&p.d.text);
    free(p.rows);
    return status;
}

static tenlode_status write_svg(const void *svg, int fd, tenlode_error *err)
{
    return io_write(fd, 0, svg, strlen(svg), err);
}

tenlode_status tenlode_minmax_save_plot(const tenlode_minmax *set, const tenlode_minmax_rule *rule,
                                        const char *title, const char *name, tenlode_mode mode,
                                        const tenlode_open_options *options, tenlode_error *err)
{
    char *svg = NULL;
    TRY(tenlode_minmax_plot(set, rule, title, &svg, err));
    const tenlode_status status = staged_save(name, mode, options, write_svg, svg, err);
    free(svg);
    return status;
}
