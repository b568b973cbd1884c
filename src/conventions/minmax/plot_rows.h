/* A row for each tensor, on its own scale. */
#ifndef TENLODE_MINMAX_PLOT_ROWS_H
#define TENLODE_MINMAX_PLOT_ROWS_H

#include "conventions/minmax/plotter.h"

/* Returns the height of the page. Of too many tensors, `p` keeps only those that are drawn. */
int plot_rows(plotter *p);

#endif
