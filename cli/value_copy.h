/* Writes a value of one file, or a part of it, into another. */
#ifndef TENLODE_CLI_VALUE_COPY_H
#define TENLODE_CLI_VALUE_COPY_H

#include "command.h"
#include "tenlode/convert.h"

#define NPY_PATH TENLODE_NPY_PATH

/* The option --cast, for arg_choice(), which then gives a tenlode_cast_rule. */
#define CAST_OPTION                                                                                \
    {                                                                                              \
        "cast", OPTION_CHOICE, "default|exact|round|saturate",                                     \
            .help = "what a cast may do; by default only a float may round, to a narrower float"   \
    }

/* tenlode_convert_values(), with a progress bar, and with its notes on stderr. */
TENLODE_NODISCARD tenlode_status copy_values(tenlode_node from, tenlode_file *to, const char *path,
                                             tenlode_convert_values_options options,
                                             tenlode_error *err);

#endif
