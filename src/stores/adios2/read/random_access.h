/* Noting the history of a folder's steps, and tying it to an engine that has them all open. */
#ifndef TENLODE_STORES_ADIOS2_READ_RANDOM_ACCESS_H
#define TENLODE_STORES_ADIOS2_READ_RANDOM_ACCESS_H

#include "stores/adios2/read/state.h"

/* Adds the current step to the history. */
TENLODE_NODISCARD tenlode_status reader_note_step(reader *r, tenlode_error *err);

/* These two are false if the engine's random access does not show what was noted. */
bool reader_attach_history(reader *r);
bool reader_recall_step(reader *r, uint64_t first, uint64_t last);

#endif
