/* One open ADIOS2 engine, with our defaults and the caller's parameters. */
#ifndef TENLODE_STORES_ADIOS2_ENGINE_H
#define TENLODE_STORES_ADIOS2_ENGINE_H

#include "base/error.h"
#include "stores/adios2/team.h"

typedef struct engine {
    adios2_adios *adios;
    adios2_io *io;
    adios2_engine *handle;
    unsigned codec_count;
} engine;

/* ADIOS2 gives a code, and prints its reason where we cannot fetch it. */
#define error_adios(err, status, what)                                                             \
    error_set(err, status, "ADIOS2 could not " what " (its own message is on stderr)")

/* Everything short of opening. Follow it with engine_close() or engine_abandon(), come what may. */
TENLODE_NODISCARD tenlode_status engine_prepare(engine *e, const team *t,
                                                const tenlode_open_options *options, bool writes,
                                                tenlode_error *err);

/* The value of the parameter AppendAfterSteps, or UINT64_MAX. */
TENLODE_NODISCARD tenlode_status engine_kept_steps(const char *given, uint64_t *count,
                                                   tenlode_error *err);

/* Seconds. ADIOS2 turns a timeout into narrow integers. */
#define LONGEST_WAIT 1e6

adios2_step_status engine_begin_reading(const engine *e, double timeout);

/* Returns whether all went well. A writer's open step is published. */
bool engine_close(engine *e);

/* Ends a folder's writer without publishing its open step. */
void engine_abandon(engine *e);

/* Makes `variable` use a codec: "name" or "name:key=value,key=value". */
TENLODE_NODISCARD tenlode_status engine_add_codec(engine *e, adios2_variable *variable,
                                                  const char *codec, tenlode_error *err);

/* Whether this ADIOS2 has the codec, and whether it takes such a tensor. */
TENLODE_NODISCARD tenlode_status engine_check_codec(const char *codec, tenlode_format format,
                                                    tenlode_dtype dtype, uint32_t rank,
                                                    tenlode_error *err);

/* Codecs for arrays of numbers, such as zfp, end the process on a smaller block. */
bool codec_needs_two_elements(const char *codec);

/* A bool is a uint8. adios2_type_unknown for what ADIOS2 lacks. */
adios2_type adios_type_of(tenlode_dtype dtype);

/* ADIOS2's `char` is int8. TENLODE_OTHER for what we lack. */
tenlode_dtype dtype_of_variable(const adios2_variable *variable);
tenlode_dtype dtype_of_attribute(const adios2_attribute *attribute);

/* Selects a box of a global array. NULL is all of `shape`. */
bool select_box(adios2_variable *variable, uint32_t rank, const uint64_t *shape,
                const tenlode_range *box);

/* Seconds on a clock that never jumps. */
double monotonic_seconds(void);

/* Sleeps a moment, or returns false if `deadline` has passed. */
bool pause_until(double deadline);

#endif
