! Our own values for the constants of `use hdf5`. Programs get theirs from shared_names.F90.
module h5fortran_constants
  use tenlode_c
  implicit none
  private

  integer, parameter, public :: HID_T = c_int64_t, HSIZE_T = c_int64_t, SIZE_T = c_size_t

  ! A type id is TYPE_BASE plus a dtype. None of libhdf5's own ids is in this range.
  integer(HID_T), parameter, public :: TYPE_BASE = 7000
  integer(HID_T), parameter, public :: &
    H5T_STD_I8LE = TYPE_BASE + TENLODE_I8, H5T_STD_U8LE = TYPE_BASE + TENLODE_U8, &
    H5T_STD_I16LE = TYPE_BASE + TENLODE_I16, H5T_STD_U16LE = TYPE_BASE + TENLODE_U16, &
    H5T_STD_I32LE = TYPE_BASE + TENLODE_I32, H5T_STD_U32LE = TYPE_BASE + TENLODE_U32, &
    H5T_STD_I64LE = TYPE_BASE + TENLODE_I64, H5T_STD_U64LE = TYPE_BASE + TENLODE_U64, &
    H5T_IEEE_F32LE = TYPE_BASE + TENLODE_F32, H5T_IEEE_F64LE = TYPE_BASE + TENLODE_F64, &
    H5T_NATIVE_INTEGER = H5T_STD_I32LE, &
    H5T_NATIVE_REAL = H5T_IEEE_F32LE, H5T_NATIVE_DOUBLE = H5T_IEEE_F64LE, &
    H5T_NATIVE_HBOOL = TYPE_BASE + TENLODE_BOOL, &
    H5T_NATIVE_FLOAT_COMPLEX = TYPE_BASE + TENLODE_C64, &
    H5T_NATIVE_DOUBLE_COMPLEX = TYPE_BASE + TENLODE_C128, &
    H5T_NATIVE_CHARACTER = TYPE_BASE + TENLODE_STRING, &
    H5T_STRING = TYPE_BASE + 100 ! variable length, UTF-8

  ! These have libhdf5's own values.
  integer, parameter, public :: H5T_NO_CLASS_F = -1, H5T_INTEGER_F = 0, H5T_FLOAT_F = 1, &
    H5T_TIME_F = 2, H5T_STRING_F = 3, H5T_BITFIELD_F = 4, H5T_OPAQUE_F = 5, H5T_COMPOUND_F = 6, &
    H5T_REFERENCE_F = 7, H5T_ENUM_F = 8, H5T_VLEN_F = 9, H5T_COMPLEX_F = 11
  integer, parameter, public :: H5D_COMPACT_F = 0, H5D_CONTIGUOUS_F = 1, H5D_CHUNKED_F = 2, &
    H5D_VIRTUAL_F = 3
  integer, parameter, public :: H5T_STR_NULLTERM_F = 0, H5T_STR_NULLPAD_F = 1, &
    H5T_STR_SPACEPAD_F = 2
end module
