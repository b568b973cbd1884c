/* The two ends of an SST stream, which meet through the contact file NAME.sst. */
#ifndef TENLODE_STORES_ADIOS2_STREAM_H
#define TENLODE_STORES_ADIOS2_STREAM_H

#include "stores/adios2/engine.h"
#include "stores/store.h"

/* Waits for the writer, for the request's timeout at most. */
TENLODE_NODISCARD tenlode_status stream_connect(engine *e, const team *t,
                                                const store_request *request, tenlode_error *err);

/* Waits for the first reader, unless TENLODE_OPEN_NO_WAIT is set. */
TENLODE_NODISCARD tenlode_status stream_offer(engine *e, const team *t,
                                              const store_request *request, tenlode_error *err);

#endif
