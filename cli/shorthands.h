/* Short forms that all of the command line uses. */
#ifndef TENLODE_CLI_SHORTHANDS_H
#define TENLODE_CLI_SHORTHANDS_H

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/node_error.h"
#include "tenlode/errors.h"
#include "tenlode/text.h"

static inline bool is_signed_integer(tenlode_dtype dtype)
{
    return dtype >= TENLODE_I8 && dtype <= TENLODE_I64;
}

#endif
