#include "conventions/minmax/plot_overview.h"

#include "base/checked.h"

enum { CHART_LEFT = 88, CHART_WIDTH = WIDTH - MARGIN - CHART_LEFT };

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

void plot_overview(plotter *p)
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
