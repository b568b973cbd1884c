/* Jansson, which is loaded on first use. stores/jansson/calls.h lists what can be called. */
#ifndef TENLODE_BASE_JSON_READER_H
#define TENLODE_BASE_JSON_READER_H

#include <jansson.h>

#include "tenlode/tenlode.h"

/* Call this before json_loadb(). */
TENLODE_NODISCARD tenlode_status json_reader_load(tenlode_error *err);

#endif
