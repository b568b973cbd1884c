! The names that both `h5fortran` and `hdf5` give. A program may use the two modules whole, so each
! name must be one entity: libhdf5's if we are built with its module, and else our own.
module h5fortran_shared_names
#ifdef HAVE_HDF5_MODULE
#define ORIGIN hdf5
#else
#define ORIGIN h5fortran_constants
#endif
  use ORIGIN, only: HID_T, HSIZE_T, SIZE_T, &
    H5T_NATIVE_INTEGER, H5T_NATIVE_REAL, H5T_NATIVE_DOUBLE, H5T_NATIVE_CHARACTER, H5T_STRING, &
    H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE, &
    H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE, H5T_IEEE_F32LE, H5T_IEEE_F64LE, &
    H5T_NO_CLASS_F, H5T_INTEGER_F, H5T_FLOAT_F, H5T_TIME_F, H5T_STRING_F, H5T_BITFIELD_F, &
    H5T_OPAQUE_F, H5T_COMPOUND_F, H5T_REFERENCE_F, H5T_ENUM_F, H5T_VLEN_F, &
    H5D_COMPACT_F, H5D_CONTIGUOUS_F, H5D_CHUNKED_F, H5D_VIRTUAL_F, &
    H5T_STR_NULLTERM_F, H5T_STR_NULLPAD_F, H5T_STR_SPACEPAD_F
#ifdef HAVE_HDF5_COMPLEX
  use hdf5, only: H5T_COMPLEX_F
#else
  use h5fortran_constants, only: H5T_COMPLEX_F
#endif
  implicit none
  public
end module
