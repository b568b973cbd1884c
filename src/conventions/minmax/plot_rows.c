#include "conventions/minmax/plot_rows.h"

#include <stdlib.h>

#include "base/checked.h"

enum { ROWS_TOP = CHART_TOP + CHART_HEIGHT + 72, NUMBER_WIDTH = 9 * CHARACTER };
enum { BLOCK_ROWS = 50, BLOCK_GAP = 28, BIN_WIDTH = 3, MOST_ROWS = 3000 };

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

int plot_rows(plotter *p)
{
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
    return draw_rows(p);
}
