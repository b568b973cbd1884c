/* The option that would get past an error. It follows from the status, never from the text. */
#ifndef TENLODE_CLI_HINTS_H
#define TENLODE_CLI_HINTS_H

#include "shorthands.h"

PRINTF_LIKE(2) void add_to_message(tenlode_error *err, const char *format, ...);

/* These add to the error of a failed open, or of a move to a step. They return `status`. */
tenlode_status hint_for_input(tenlode_status status, tenlode_error *err);
tenlode_status hint_for_output(tenlode_status status, tenlode_error *err);
tenlode_status hint_for_steps(tenlode_status status, tenlode_error *err);

/* What to print after an error of any call; mostly "". */
const char *hint_for_any(tenlode_status status);

#endif
