/* The chart of all tensors on one scale. */
#ifndef TENLODE_MINMAX_PLOT_OVERVIEW_H
#define TENLODE_MINMAX_PLOT_OVERVIEW_H

#include "conventions/minmax/plotter.h"

void plot_overview(plotter *p);

#endif
