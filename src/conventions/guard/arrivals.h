/* Fits what a copy brings into a netCDF file, or takes out of one. Errors give the cause alone. */
#ifndef TENLODE_CONVENTIONS_GUARD_ARRIVALS_H
#define TENLODE_CONVENTIONS_GUARD_ARRIVALS_H

#include "base/scale_batch.h"
#include "conventions/guard/survey.h"

typedef struct arrivals {
    const tenlode_copy_options *options;
    bool is_one_file;
    bool was_netcdf; /* the target, before the copy */
    bool is_marked;  /* either file */
    bool is_classic;
    bool renumbers;
    int64_t next_number; /* the first that no dimension of the target has */
    map numbers;         /* from those of the dimensions that came to their new ones */
    map seen;
    buffer tensors;
    scale_batch surplus;
    buffer paths[2];
} arrivals;

/* Before the copy. Call arrivals_end() whatever the result. */
TENLODE_NODISCARD tenlode_status arrivals_begin(arrivals *a, tenlode_file *from, tenlode_file *to,
                                                const tenlode_copy_options *options,
                                                tenlode_error *err);

/* After it. The links of `copied` are those that it has made. */
TENLODE_NODISCARD tenlode_status arrivals_fit(arrivals *a, const survey *copied,
                                              tenlode_error *err);

void arrivals_end(arrivals *a);

#endif
