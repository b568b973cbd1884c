/* The steps of an input, as --step and --timeout say. */
#ifndef TENLODE_CLI_STEPS_H
#define TENLODE_CLI_STEPS_H

#include "files.h"
#include "tenlode/steps.h"

/* Opens a file or stream for reading, at the step that --step names, or else the first. */
TENLODE_NODISCARD tenlode_status open_input(const arguments *args, const char *name,
                                            tenlode_file **file, tenlode_error *err);

/* What open_input() does after open_for_reading(). */
TENLODE_NODISCARD tenlode_status go_to_step(const arguments *args, tenlode_file *file,
                                            tenlode_error *err);

/* Goes through all the steps of an input, or only the one that --step names. */
typedef tenlode_steps step_loop;

/* `file` comes from open_input(), so the first step is current. */
TENLODE_NODISCARD tenlode_status steps_begin(step_loop *steps, const arguments *args,
                                             tenlode_file *file, tenlode_error *err);

/* Moves on, or sets `is_done`. An error means that the input ends early, after whole steps. */
TENLODE_NODISCARD tenlode_status steps_next(step_loop *steps, tenlode_error *err);

#endif
