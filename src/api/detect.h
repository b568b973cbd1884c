/* What kind of file a name or a descriptor is. */
#ifndef TENLODE_API_DETECT_H
#define TENLODE_API_DETECT_H

#include <stdbool.h>

#include "stores/hdf5/pager/medium.h"

static inline bool format_is_adios2(tenlode_format format)
{
    return format >= TENLODE_FORMAT_BP4 && format <= TENLODE_FORMAT_SST;
}

/* "HDF5", ".npy", ... */
const char *format_label(tenlode_format format);

/* Refuses a name for a new file if other programs would take it for a format that we do not write.
 */
TENLODE_NODISCARD tenlode_status check_new_name(const char *name, tenlode_error *err);

/* The ADIOS2 format of an existing stream or folder; TENLODE_FORMAT_AUTO for anything else. */
tenlode_format detect_adios2(const char *name);

TENLODE_NODISCARD tenlode_status detect_content(const medium *m, tenlode_format *format,
                                                tenlode_error *err);

#endif
