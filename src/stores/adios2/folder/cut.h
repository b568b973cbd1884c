/* Making a BP folder ready for more steps. This is the only code that shortens a user's files. */
#ifndef TENLODE_STORES_ADIOS2_FOLDER_CUT_H
#define TENLODE_STORES_ADIOS2_FOLDER_CUT_H

#include "stores/adios2/folder/folder.h"

/*
 * Cuts off the steps after `kept_steps`, which may be UINT64_MAX, and a killed writer's torn one.
 * The caller holds the lock on md.idx.
 */
TENLODE_NODISCARD tenlode_status folder_cut(int folder, uint64_t kept_steps, tenlode_error *err);

#endif
