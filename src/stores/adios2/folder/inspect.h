/*
 * What a BP folder holds whole. ADIOS2 hangs or crashes on a step that is not, so we check the
 * framing of its files first, and never ask it for more.
 */
#ifndef TENLODE_STORES_ADIOS2_FOLDER_INSPECT_H
#define TENLODE_STORES_ADIOS2_FOLDER_INSPECT_H

#include "stores/adios2/folder/folder.h"

/* Looks no further than `most_steps`. */
TENLODE_NODISCARD tenlode_status folder_inspect(int folder, uint64_t most_steps,
                                                folder_state *state, tenlode_error *err);

/* Whether some variable may be compressed. The C API does not tell. */
TENLODE_NODISCARD tenlode_status folder_has_codecs(int folder, tenlode_format format,
                                                   bool *has_codecs, tenlode_error *err);

#endif
