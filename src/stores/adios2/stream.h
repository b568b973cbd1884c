/* The two ends of an SST stream, which meet through the contact file NAME.sst. */
#ifndef TENLODE_STORES_ADIOS2_STREAM_H
#define TENLODE_STORES_ADIOS2_STREAM_H

#include "stores/adios2/engine.h"
#include "stores/store.h"

/* Waits for the writer, for the request's timeout at most. */
TENLODE_NODISCARD tenlode_status stream_connect(engine *e, const team *t,
                                                const store_request *request, tenlode_error *err);

/* A call into ADIOS2 that has outlasted its timeout. */
typedef struct stream_call stream_call;

/* Begins a step in time. While it leaves *pending set, the engine is for these two calls alone. */
TENLODE_NODISCARD tenlode_status stream_begin_step(engine *e, stream_call **pending, double timeout,
                                                   adios2_step_status *status, tenlode_error *err);

/* Takes the engine away, and closes it once the call returns. */
void stream_give_up(engine *e, stream_call *call);

/* Waits for the first reader, as TENLODE_OPEN_NO_WAIT and TENLODE_OPEN_TIMED_WAIT say. */
TENLODE_NODISCARD tenlode_status stream_offer(engine *e, const team *t,
                                              const store_request *request, tenlode_error *err);

/* Removes the contact file of a writer that is abandoned. */
void stream_withdraw(const char *name);

#endif
