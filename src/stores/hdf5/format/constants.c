#include "stores/hdf5/format/constants.h"

#include <float.h>

static const hdf5_float_layout float_layouts[] = {
    [TENLODE_F16] = {2, 16, 15, 5, 10, HDF5_MANTISSA_TOP_IMPLIED, 15},
    [TENLODE_BF16] = {2, 16, 15, 8, 7, HDF5_MANTISSA_TOP_IMPLIED, 127},
    [TENLODE_F32] = {4, 32, 31, 8, 23, HDF5_MANTISSA_TOP_IMPLIED, 127},
    [TENLODE_F64] = {8, 64, 63, 11, 52, HDF5_MANTISSA_TOP_IMPLIED, 1023},
#if LDBL_MANT_DIG == 64
    [TENLODE_LONG_DOUBLE] = {sizeof(long double), 80, 79, 15, 64, HDF5_MANTISSA_PLAIN, 16383},
#elif LDBL_MANT_DIG == 113
    [TENLODE_LONG_DOUBLE] = {16, 128, 127, 15, 112, HDF5_MANTISSA_TOP_IMPLIED, 16383},
#elif LDBL_MANT_DIG == 53
    [TENLODE_LONG_DOUBLE] = {8, 64, 63, 11, 52, HDF5_MANTISSA_TOP_IMPLIED, 1023},
#else
#error "HDF5 cannot describe this long double"
#endif
};

const hdf5_float_layout *hdf5_float_layout_of(tenlode_dtype dtype)
{
    return &float_layouts[dtype];
}
