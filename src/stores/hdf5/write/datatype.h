/* IV.A.2.d: the datatype message, in versions that libhdf5 1.8 reads. */
#ifndef TENLODE_STORES_HDF5_WRITE_DATATYPE_H
#define TENLODE_STORES_HDF5_WRITE_DATATYPE_H

#include "stores/hdf5/format/packer.h"
#include "stores/type.h"

/* No part of `type` may be TENLODE_OTHER. */
void pack_datatype(packer *p, const tenlode_type *type);

#endif
