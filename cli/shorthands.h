/* Short forms that all of the command line uses. */
#ifndef TENLODE_CLI_SHORTHANDS_H
#define TENLODE_CLI_SHORTHANDS_H

#include "base/checked.h"
#include "base/node_error.h"
#include "tenlode/errors.h"
#include "tenlode/text.h"

#endif
