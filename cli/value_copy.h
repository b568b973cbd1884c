/* Writes a value of one file, or a part of it, into another. */
#ifndef TENLODE_CLI_VALUE_COPY_H
#define TENLODE_CLI_VALUE_COPY_H

#include "command.h"
#include "value_stream.h"

/* The one tensor of a .npy file. */
#define NPY_PATH "/data"

/* The option --cast, for arg_choice(), which then gives a tenlode_cast_rule. */
#define CAST_OPTION                                                                                \
    {                                                                                              \
        "cast", OPTION_CHOICE, "default|exact|round|saturate",                                     \
            .help = "what a cast may do; by default only a float may round, to a narrower float"   \
    }

typedef struct destination {
    tenlode_file *file;
    const char *path;
    const char *attr; /* NULL for a tensor */
    tenlode_write_options options;
} destination;

TENLODE_NODISCARD tenlode_status write_value(const destination *to, const tenlode_tensor *tensor,
                                             tenlode_error *err);

/* A tensor goes block by block, unless it holds strings. */
TENLODE_NODISCARD tenlode_status transfer_value(tenlode_node from, const tenlode_info *info,
                                                const value_view *view, const destination *to,
                                                tenlode_error *err);

#endif
