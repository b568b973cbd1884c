/* Opens inputs and outputs as the common options say. Failure leaves nothing to close. */
#ifndef TENLODE_CLI_FILES_H
#define TENLODE_CLI_FILES_H

#include "file_options.h"
#include "hints.h"
#include "output_name.h"

/* It goes to no step: see steps.h. */
TENLODE_NODISCARD tenlode_status open_for_reading(const arguments *args, const char *name,
                                                  tenlode_file **file, tenlode_error *err);
bool file_has(tenlode_file *file, uint32_t capability);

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
