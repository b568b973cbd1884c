! Stands in for libhdf5's module in test programs that take only constants from it, such as
! h5fortran's own. It is not installed.
module hdf5
  use h5fortran, only: HID_T, HSIZE_T, SIZE_T, H5T_NATIVE_INTEGER, H5T_NATIVE_REAL, &
    H5T_NATIVE_DOUBLE, H5T_NATIVE_CHARACTER, H5T_STD_I64LE, H5T_INTEGER_F, H5T_FLOAT_F, &
    H5T_STRING_F, H5D_COMPACT_F, H5D_CONTIGUOUS_F, H5D_CHUNKED_F, H5D_VIRTUAL_F, &
    H5T_STR_NULLTERM_F, H5T_STR_NULLPAD_F, H5T_STR_SPACEPAD_F
  implicit none

contains

  subroutine h5open_f(error)
    integer, intent(out) :: error
    error = 0
  end subroutine

  subroutine h5close_f(error)
    integer, intent(out) :: error
    error = 0
  end subroutine
end module
