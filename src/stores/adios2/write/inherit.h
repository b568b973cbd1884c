/* ADIOS2 appends without a look at what is there. A writer takes that look through a reader. */
#ifndef TENLODE_STORES_ADIOS2_WRITE_INHERIT_H
#define TENLODE_STORES_ADIOS2_WRITE_INHERIT_H

#include "stores/adios2/write/state.h"

/* Refuses a folder whose layout is not the one that was asked for. */
TENLODE_NODISCARD tenlode_status writer_check_layout(writer *w, const store_request *request,
                                                     tenlode_error *err);

/* Learns the layout, the types and the attributes of the folder that it is about to add to. */
TENLODE_NODISCARD tenlode_status writer_inherit(writer *w, const store_request *request,
                                                tenlode_error *err);

#endif
