/* Opens inputs and outputs as the common options say. Failure leaves nothing to close. */
#ifndef TENLODE_CLI_FILES_H
#define TENLODE_CLI_FILES_H

#include "command.h"

double timeout_of(const arguments *args);

/* For calls that open files themselves. */
tenlode_open_options input_options(const arguments *args);
tenlode_open_options output_options(const arguments *args);
tenlode_mode output_mode(const arguments *args); /* TENLODE_REPLACE with --force, else ..._CREATE */
tenlode_write_options compression_options(const arguments *args);

typedef struct chunk_shape {
    uint32_t rank; /* 0 without --chunks */
    uint64_t extents[TENLODE_MAX_RANK];
} chunk_shape;

/* Returns EXIT_DONE, or reports bad usage. */
int parse_chunks(const arguments *args, chunk_shape *chunk);

/* Adds to the error of a failed open the option that would get past it. Returns `status`. */
tenlode_status hint_for_input(tenlode_status status, tenlode_error *err);
tenlode_status hint_for_output(tenlode_status status, tenlode_error *err);

/* It goes to no step: see steps.h. */
TENLODE_NODISCARD tenlode_status open_for_reading(const arguments *args, const char *name,
                                                  tenlode_file **file, tenlode_error *err);
bool file_has(tenlode_file *file, uint32_t capability);

bool are_one_file(const char *a, const char *b);

/* Refuses an output that is the input, or whose extension promises what no store writes. */
TENLODE_NODISCARD tenlode_status check_output_name(const char *input, const char *output,
                                                   tenlode_error *err);

/* Opens a new file, which appears when it is whole, and replaces an old one only with --force. */
TENLODE_NODISCARD tenlode_status open_output(const arguments *args, const char *name,
                                             tenlode_file **file, tenlode_error *err);

/* Opens a file in one of the two modes that update. */
TENLODE_NODISCARD tenlode_status open_for_change(const arguments *args, const char *name,
                                                 tenlode_mode mode, tenlode_file **file,
                                                 tenlode_error *err);

/* What those two call. `options` come from output_options(). */
TENLODE_NODISCARD tenlode_status open_for_writing(const char *name, tenlode_mode mode,
                                                  const tenlode_open_options *options,
                                                  tenlode_file **file, tenlode_error *err);

/* Commits and closes `file` if `status` is TENLODE_OK, or else discards it. Returns the outcome. */
TENLODE_NODISCARD tenlode_status close_output(tenlode_file *file, tenlode_status status,
                                              tenlode_error *err);

#endif
