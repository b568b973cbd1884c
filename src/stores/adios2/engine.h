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
    bool leaves_profile;
} engine;

/*
 * ADIOS2 gives a code, and prints its reason where we cannot fetch it. What looks like damage is
 * TENLODE_ERR_IO while the process is short of descriptors.
 */
TENLODE_NODISCARD tenlode_status error_adios(tenlode_error *err, tenlode_status status,
                                             const char *what);

/* Everything short of opening. Follow it with engine_close() or engine_abandon(), come what may. */
TENLODE_NODISCARD tenlode_status engine_prepare(engine *e, const team *t,
                                                const tenlode_open_options *options, bool writes,
                                                tenlode_error *err);

/* The value of the parameter AppendAfterSteps, or UINT64_MAX. */
TENLODE_NODISCARD tenlode_status engine_kept_steps(const char *given, uint64_t *count,
                                                   tenlode_error *err);

/* Whether the parameter IgnoreFlattenSteps is on. */
TENLODE_NODISCARD tenlode_status engine_ignores_flattening(const char *given, bool *is_on,
                                                           tenlode_error *err);

/* Seconds. ADIOS2 turns a timeout into narrow integers. */
#define LONGEST_WAIT 1e6

adios2_step_status engine_begin_reading(const engine *e, double timeout);

/* Returns whether all went well. A writer's open step is published. */
bool engine_close(engine *e);

/* Ends a folder's writer without publishing its open step. */
void engine_abandon(engine *e);

#endif
