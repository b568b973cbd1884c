/* ADIOS2's operators, which compress a variable. */
#ifndef TENLODE_STORES_ADIOS2_CODECS_H
#define TENLODE_STORES_ADIOS2_CODECS_H

#include "stores/adios2/engine.h"

/* Makes `variable` use a codec: "name" or "name:key=value,key=value". */
TENLODE_NODISCARD tenlode_status engine_add_codec(engine *e, adios2_variable *variable,
                                                  const char *codec, tenlode_error *err);

/* Whether this ADIOS2 has the codec, and whether it takes such a tensor. */
TENLODE_NODISCARD tenlode_status engine_check_codec(const char *codec, tenlode_format format,
                                                    tenlode_dtype dtype, uint32_t rank,
                                                    tenlode_error *err);

/* Codecs for arrays of numbers, such as zfp, end the process on a smaller block. */
bool codec_needs_two_elements(const char *codec);

#endif
