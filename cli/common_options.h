/* The options that many commands have. */
#ifndef TENLODE_CLI_COMMON_OPTIONS_H
#define TENLODE_CLI_COMMON_OPTIONS_H

#include "command.h"

#define USES_ACCEPTED_EVERYWHERE (USES_INPUT | USES_STEPS | USES_OUTPUT | USES_FORCE)

typedef struct option_list {
    size_t count;
    size_t own_count; /* the command's own come first */
    const option *items[MAX_OPTIONS];
} option_list;

/* The options of `c`, which may be NULL, then the common ones in `uses`. */
option_list list_options(const command *c, uint32_t uses);

#endif
