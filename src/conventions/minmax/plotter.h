/* What the parts of a plot share: the page, each tensor's figures, and scales. */
#ifndef TENLODE_MINMAX_PLOTTER_H
#define TENLODE_MINMAX_PLOTTER_H

#include <math.h>

#include "conventions/minmax/key.h"
#include "conventions/minmax/svg.h"

enum { WIDTH = 1280, MARGIN = 24, CHARACTER = 7, CHART_TOP = 116, CHART_HEIGHT = 240 };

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

static inline extent with_value(extent e, double value)
{
    return isfinite(value) ? (extent){fmin(e.low, value), fmax(e.high, value)} : e;
}

static inline extent joined(extent a, extent b)
{
    return with_value(with_value(a, b.low), b.high);
}

/* An extent that can serve as a scale. */
static inline extent not_empty(extent e)
{
    if (e.low > e.high)
        return (extent){-1, 1};
    const double margin = e.low < e.high ? 0 : fmax(fabs(e.low), 1);
    return (extent){e.low - margin, e.high + margin};
}

/* Where `value` lies on a scale, from 0 to `size`. An infinity goes to the end. */
static inline int place_on(extent scale, double value, int size)
{
    return (int)lround(fmin(fmax((value - scale.low) / (scale.high - scale.low), 0), 1) * size);
}

static inline const char *key_label(const plotter *p, const row *r,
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

#endif
