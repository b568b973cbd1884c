/*
 * A virtual tensor is read above the stores, since its sources lie in other files. A stand-in for
 * its store takes over for one job. Its type is in the form for writing, and so are its handles.
 */
#ifndef TENLODE_API_VIRTUAL_READ_H
#define TENLODE_API_VIRTUAL_READ_H

#include "api/value.h"

/*
 * Replaces the store and the object of a virtual tensor that was just selected. Unless the job
 * `reads`, sources that cannot be reached leave it its stored shape. `run` reaches the sources,
 * which may come back here.
 */
TENLODE_NODISCARD tenlode_status virtual_enter(value *v, bool reads, value_runner *run,
                                               tenlode_error *err);

/* Releases the stand-in. Call it whenever v->store was replaced, also after a failure. */
void virtual_leave(value *v);

#endif
