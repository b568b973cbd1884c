/* The inputs of a command that reads a calibration set: its first operand, and --model. */
#ifndef TENLODE_CLI_CALIB_FILES_H
#define TENLODE_CLI_CALIB_FILES_H

#include "command.h"
#include "tenlode/calib.h"

typedef struct calib_files {
    tenlode_calib *set;
    tenlode_model *model; /* or NULL */
} calib_files;

TENLODE_NODISCARD tenlode_status calib_files_open(calib_files *files, const arguments *args,
                                                  tenlode_error *err);
void calib_files_close(calib_files *files);

#endif
