/* Which names an output may have. */
#ifndef TENLODE_CLI_OUTPUT_NAME_H
#define TENLODE_CLI_OUTPUT_NAME_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

bool are_one_file(const char *a, const char *b);

/* Refuses an output that is the input, or whose extension promises what no store writes. */
TENLODE_NODISCARD tenlode_status check_output_name(const char *input, const char *output,
                                                   tenlode_error *err);

#endif
