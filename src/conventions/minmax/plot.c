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
#include "conventions/minmax/range.h"
#include "conventions/minmax/set.h"
#include "conventions/minmax/svg.h"

enum { WIDTH = 1280, MARGIN = 24, CHARACTER = 7, NUMBER_WIDTH = 9 * CHARACTER };
enum { CHART_LEFT = 88, CHART_TOP = 116, CHART_WIDTH = WIDTH - MARGIN - CHART_LEFT };
enum { CHART_HEIGHT = 240, ROWS_TOP = CHART_TOP + CHART_HEIGHT + 72 };
enum { BLOCK_ROWS = 50, BLOCK_GAP = 28, BIN_WIDTH = 3, MOST_ROWS = 3000 };

static const char styles[] =
    "text{font:11px monospace;fill:#222}.title{font:bold 18px sans-serif}"
    ".note{font:13px sans-serif;fill:#444}.dim{fill:#666}.end{text-anchor:end}"
    ".mid{text-anchor:middle}.page{fill:#fff}.strip{fill:#f5f5f5}.grid{fill:#ddd}.zero{fill:#888}"
    ".range{fill:#bfe3c6}.minima{fill:#1f63b4}.maxima{fill:#d9620f;fill-opacity:.85}";

/* From the least to the greatest finite value; with none, low > high. */
typedef struct extent {
    double low;
    double high;
} extent;

#define NO_EXTENT ((extent){INFINITY, -INFINITY})

typedef struct row {
    const tenlode_minmax_series *series;
    extent minima;
    extent maxima;
    float min;
    float max;
} row;

typedef struct plotter {
    drawing d;
    row *rows;
    size_t count;
    bool shows_models;
    bool shows_subgraphs;
    bool shows_names;
} plotter;

static extent with_value(extent e, double value)
{
    return isfinite(value) ? (extent){fmin(e.low, value), fmax(e.high, value)} : e;
}

static extent joined(extent a, extent b)
{
    return with_value(with_value(a, b.low), b.high);
}

static extent extent_of(const float *values, uint32_t count)
{
    extent e = NO_EXTENT;
    for (uint32_t i = 0; i < count; i++)
        e = with_value(e, values[i]);
    return e;
}

/* An extent that can serve as a scale. */
static extent not_empty(extent e)
{
    if (e.low > e.high)
        return (extent){-1, 1};
    const double margin = e.low < e.high ? 0 : fmax(fabs(e.low), 1);
    return (extent){e.low - margin, e.high + margin};
}

/* Where `value` lies on a scale, from 0 to `size`. An infinity goes to the end. */
static int place_on(extent scale, double value, int size)
{
    return (int)lround(fmin(fmax((value - scale.low) / (scale.high - scale.low), 0), 1) * size);
}

static const char *key_label(const plotter *p, const row *r,
                             char text[TENLODE_MINMAX_KEY_TEXT_SIZE])
{
    const tenlode_minmax_key *key = &r->series->key;
    char *end = text;
    if (p->shows_models)
        end = stpcpy(name_print(end, "m", key->model), "/");
    if (p->shows_subgraphs)
        end = stpcpy(name_print(end, "s", key->subgraph), "/");
    key_print_leaf(end, key);
    return text;
}

/* ---- The overview ---- */

/* Linear, or with a `knee`: linear up to about there and logarithmic beyond. */
typedef struct axis {
    double knee;
    extent values;
} axis;

static double bent(const axis *a, double value)
{
    return a->knee > 0 ? asinh(value / a->knee) : value;
}

static int height_of(const axis *a, double value)
{
    const extent scale = {bent(a, a->values.low), bent(a, a->values.high)};
    return CHART_TOP + CHART_HEIGHT - place_on(scale, bent(a, value), CHART_HEIGHT);
}

static axis choose_axis(const plotter *p)
{
    extent all = {0, 0};
    extent sizes = NO_EXTENT;
    for (const row *r = p->rows; r < p->rows + p->count; r++) {
        const extent e = joined(r->minima, r->maxima);
        const double size = fmax(fabs(e.low), fabs(e.high));
        all = joined(all, e);
        sizes = size > 0 ? with_value(sizes, size) : sizes;
    }
    axis a = {.values = not_empty(all)};
    if (sizes.high > 30 * sizes.low)
        a.knee = pow(10, floor(log10(fmax(sizes.low, sizes.high / 1e6))));
    return a;
}

static void draw_tick(plotter *p, const axis *a, double value)
{
    if (value < a->values.low || value > a->values.high)
        return;
    const int y = height_of(a, value);
    svg_rect(&p->d, value == 0 ? "zero" : "grid", CHART_LEFT, y, CHART_WIDTH, 1);
    svg_number(&p->d, "dim end", CHART_LEFT - 6, y + 4, value);
}

static void draw_axis(plotter *p, const axis *a)
{
    enum { MOST_TICKS = 10 };
    const double least_step = (a->values.high - a->values.low) / (MOST_TICKS - 1);
    const double unit = pow(10, floor(log10(least_step)));
    const double step = unit * (least_step <= 2 * unit ? 2 : least_step <= 5 * unit ? 5 : 10);
    draw_tick(p, a, 0);
    for (int i = 1; i < MOST_TICKS; i++) {
        const double value = a->knee > 0 ? a->knee * pow(10, i) : step * i;
        draw_tick(p, a, value);
        draw_tick(p, a, -value);
    }
}

static void draw_bar(plotter *p, const char *style, const axis *a, extent e, int x, int width)
{
    if (e.low > e.high)
        return;
    const int top = height_of(a, e.high);
    const int height = height_of(a, e.low) - top;
    svg_rect(&p->d, style, x, height < 2 ? top - 1 : top, width, height < 2 ? 2 : height);
}

/* Tensors `first` to `end` - 1 share a column where there are more tensors than pixels. */
static void draw_column(plotter *p, const axis *a, size_t first, size_t end, int x, int room)
{
    extent range = NO_EXTENT;
    extent minima = NO_EXTENT;
    extent maxima = NO_EXTENT;
    for (const row *r = p->rows + first; r < p->rows + end; r++) {
        range = with_value(with_value(range, r->min), r->max);
        minima = joined(minima, r->minima);
        maxima = joined(maxima, r->maxima);
    }
    const int width = room > 60 ? 48 : room > 3 ? room * 4 / 5 : room;
    const int inset = width / 3;
    x += (room - width) / 2;
    draw_bar(p, "range", a, range, x, width);
    draw_bar(p, "minima", a, minima, x + inset, width - 2 * inset);
    draw_bar(p, "maxima", a, maxima, x + inset, width - 2 * inset);
}

static void draw_overview(plotter *p)
{
    const axis a = choose_axis(p);
    const size_t columns = (size_t)min_u64(p->count, CHART_WIDTH / 4);
    svg_add(&p->d, "<text class=\"note\" x=\"%d\" y=\"%d\">All tensors on one scale%s%s</text>\n",
            MARGIN, CHART_TOP - 14, a.knee > 0 ? ", logarithmic away from zero" : "",
            columns < p->count ? "; neighbours share a bar" : "");
    draw_axis(p, &a);

    int free_from = 0;
    for (size_t column = 0; column < columns; column++) {
        const size_t first = (size_t)((uint64_t)column * p->count / columns);
        const size_t end = (size_t)((column + UINT64_C(1)) * p->count / columns);
        const int x = CHART_LEFT + (int)(column * CHART_WIDTH / columns);
        const int room = CHART_LEFT + (int)((column + 1) * CHART_WIDTH / columns) - x;
        draw_column(p, &a, first, end, x, room);

        char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
        const int half = (int)strlen(key_label(p, &p->rows[first], text)) * CHARACTER / 2;
        const int middle = x + room / 2;
        if (middle - half < free_from || middle + half > WIDTH)
            continue;
        svg_rect(&p->d, "zero", middle, CHART_TOP + CHART_HEIGHT + 4, 1, 5);
        svg_label(&p->d, "dim mid", middle, CHART_TOP + CHART_HEIGHT + 21, text, SIZE_MAX);
        free_from = middle + half + 4 * CHARACTER;
    }
}

/* ---- The rows ---- */

/* Rows come in blocks, which fill the page from left to right. */
typedef struct grid {
    size_t columns;
    int block_width;
    int row_height;
    size_t key_length;
    size_t name_length;
    int strip_left;
    int bins;
} grid;

static grid choose_grid(const plotter *p)
{
    grid g = {.columns = p->count <= BLOCK_ROWS              ? 1
                         : p->count <= 400 || p->shows_names ? 2
                                                             : 3,
              .row_height = p->count <= 20 ? 32 : 18};
    g.block_width = (WIDTH - 2 * MARGIN + BLOCK_GAP) / (int)g.columns - BLOCK_GAP;
    char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
    for (size_t i = 0; i < p->count; i++)
        g.key_length = (size_t)max_u64(g.key_length, strlen(key_label(p, &p->rows[i], text)));
    g.key_length = (size_t)min_u64(max_u64(g.key_length, strlen("tensor")), 20);
    g.name_length = !p->shows_names ? 0 : g.columns == 1 ? 36 : 18;
    g.strip_left = (int)(g.key_length + g.name_length + 2) * CHARACTER;
    g.bins = (g.block_width - g.strip_left - 2 * NUMBER_WIDTH - CHARACTER) / BIN_WIDTH;
    return g;
}

/* A bar's height goes with the root of its count, so that a single outlier shows. */
static void draw_histogram(plotter *p, const grid *g, const char *style, const float *values,
                           uint32_t count, extent scale, int x, int bottom)
{
    uint32_t bins[WIDTH / BIN_WIDTH] = {0};
    uint64_t most = 1;
    for (uint32_t i = 0; i < count; i++)
        most = max_u64(most, ++bins[place_on(scale, values[i], g->bins - 1)]);
    svg_add(&p->d, "<path class=\"%s\" d=\"", style);
    for (int bin = 0; bin < g->bins; bin++) {
        const int height = 3 + (int)(sqrt(bins[bin] / (double)most) * (g->row_height - 8));
        if (bins[bin])
            svg_add(&p->d, "M%d %dv-%dh%dv%dz", x + bin * BIN_WIDTH, bottom, height, BIN_WIDTH,
                    height);
    }
    svg_add(&p->d, "\"/>\n");
}

static void draw_row(plotter *p, const grid *g, const row *r, int x, int y)
{
    const tenlode_minmax_series *series = r->series;
    const extent seen = joined(r->minima, r->maxima);
    const extent scale = not_empty(seen);
    const int left = x + g->strip_left;
    const int reach = (g->bins - 1) * BIN_WIDTH;
    const int height = g->row_height - 3;
    const int baseline = y + height / 2 + 4;

    char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
    svg_add(&p->d, "<g><title>%s ", tenlode_minmax_key_text(&series->key, text));
    svg_add_text(&p->d, series->name ? series->name : "", 1000);
    svg_add(&p->d, " (%" PRIu32 " runs, from %g to %g)</title>\n", series->count, seen.low,
            seen.high);
    svg_label(&p->d, "", x, baseline, key_label(p, r, text), g->key_length);
    if (series->name)
        svg_name(&p->d, "dim", x + (int)(g->key_length + 1) * CHARACTER, baseline, series->name,
                 g->name_length);

    svg_rect(&p->d, "strip", left, y, reach + BIN_WIDTH, height);
    if (r->min <= r->max) {
        const int start = place_on(scale, r->min, reach);
        svg_rect(&p->d, "range", left + start, y,
                 place_on(scale, r->max, reach) - start + BIN_WIDTH, height);
    }
    if (scale.low < 0 && scale.high > 0)
        svg_rect(&p->d, "zero", left + place_on(scale, 0, reach) + 1, y, 1, height);
    draw_histogram(p, g, "minima", series->minima, series->count, scale, left, y + height);
    draw_histogram(p, g, "maxima", series->maxima, series->count, scale, left, y + height);
    svg_number(&p->d, "end", x + g->block_width - NUMBER_WIDTH, baseline, r->min);
    svg_number(&p->d, "end", x + g->block_width, baseline, r->max);
    svg_add(&p->d, "</g>\n");
}

/* Returns the height of the page. */
static int draw_rows(plotter *p)
{
    const grid g = choose_grid(p);
    int bottom = ROWS_TOP;
    for (size_t i = 0; i < p->count; i++) {
        const size_t block = i / BLOCK_ROWS;
        const int x = MARGIN + (int)(block % g.columns) * (g.block_width + BLOCK_GAP);
        const int top = ROWS_TOP + (int)(block / g.columns) * (BLOCK_ROWS * g.row_height + 40);
        const int y = top + 20 + (int)(i % BLOCK_ROWS) * g.row_height;
        if (i % BLOCK_ROWS == 0) {
            if (block % g.columns)
                svg_rect(&p->d, "zero", x - BLOCK_GAP / 2, y, 1,
                         (int)min_u64(BLOCK_ROWS, p->count - i) * g.row_height);
            svg_label(&p->d, "dim", x, y - 7, "tensor", SIZE_MAX);
            svg_label(&p->d, "dim end", x + g.block_width - NUMBER_WIDTH, y - 7, "min", SIZE_MAX);
            svg_label(&p->d, "dim end", x + g.block_width, y - 7, "max", SIZE_MAX);
        }
        draw_row(p, &g, &p->rows[i], x, y);
        bottom = y + g.row_height > bottom ? y + g.row_height : bottom;
    }
    return bottom + MARGIN;
}

/* The share of the values' extent that the range covers. */
static double coverage(const row *r)
{
    const extent seen = joined(r->minima, r->maxima);
    const double width = (double)r->max - r->min;
    return !isfinite(width) ? 0 : seen.low < seen.high ? width / (seen.high - seen.low) : 1;
}

static int compare_keys(const void *left, const void *right)
{
    return key_compare(((const row *)left)->series, ((const row *)right)->series);
}

static int compare_coverage(const void *left, const void *right)
{
    const double a = coverage(left);
    const double b = coverage(right);
    return a < b ? -1 : a > b ? 1 : compare_keys(left, right);
}

/* ---- The page ---- */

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
    draw_overview(p);

    svg_add(&p->d, "<text class=\"note\" x=\"%d\" y=\"%d\">", MARGIN, ROWS_TOP - 10);
    if (p->count > MOST_ROWS) {
        qsort(p->rows, p->count, sizeof *p->rows, compare_coverage);
        p->count = MOST_ROWS;
        qsort(p->rows, p->count, sizeof *p->rows, compare_keys);
        svg_add(&p->d, "The %d tensors whose range cuts off most, each", MOST_ROWS);
    } else {
        svg_add(&p->d, "Each tensor");
    }
    svg_add(&p->d,
            " on its own scale, from its least to its greatest value; the line is zero</text>\n");
    const int height = draw_rows(p);
    svg_add(&p->d, "</svg>\n");

    char size[SIZE_ROOM];
    (void)snprintf(size, sizeof size, "width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\"", WIDTH,
                   height, WIDTH, height);
    if (!p->d.is_out_of_memory)
        memcpy(p->d.text.bytes + strlen(start), size, strlen(size));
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
