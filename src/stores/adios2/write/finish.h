/* Ends a step. With MPI, all but the blocks of large tensors come from the leader. */
#ifndef TENLODE_STORES_ADIOS2_WRITE_FINISH_H
#define TENLODE_STORES_ADIOS2_WRITE_FINISH_H

#include "stores/adios2/write/state.h"

/* Gives ADIOS2 all that is held of the open step, and ends that step. */
TENLODE_NODISCARD tenlode_status writer_finish_step(writer *w, tenlode_error *err);

#endif
