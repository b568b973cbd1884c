! Between type ids, ours and libhdf5's, and the dtypes of the C library.
module h5fortran_types
  use tenlode_c
  use h5fortran_constants
  use h5fortran_request
  implicit none
  private
  public :: start_libhdf5, own_id, public_id

  ! See libhdf5_ids.c.
  interface
    ! Whether libhdf5's Fortran constants are in the program.
    logical(c_bool) function h5fortran_has_libhdf5() bind(C)
      import
    end function

    ! False if they are, and cannot be set.
    logical(c_bool) function h5fortran_start_libhdf5() bind(C)
      import
    end function

    ! 0 if there is none.
    integer(c_int64_t) function h5fortran_libhdf5_id(dtype) bind(C)
      import
      integer(c_int), value :: dtype
    end function

    ! TENLODE_NO_DTYPE if there is none.
    integer(c_int) function h5fortran_dtype_of(id, byte_order) bind(C)
      import
      integer(c_int64_t), value :: id
      integer(c_int), intent(inout) :: byte_order
    end function
  end interface

contains

  subroutine start_libhdf5(req)
    type(request), intent(inout) :: req

    if (.not. h5fortran_start_libhdf5()) call fail(req, TENLODE_ERR_UNSUPPORTED, &
      "the program has the constants of libhdf5, but they are not set: call h5open_f first")
  end subroutine

  ! Our own id for a caller's, which may be libhdf5's and then also tells a byte order.
  integer(HID_T) function own_id(req, type_id, byte_order)
    type(request), intent(inout) :: req
    integer(HID_T), intent(in) :: type_id
    integer(c_int), intent(inout) :: byte_order

    select case (type_id)
    case (H5T_NATIVE_HBOOL:H5T_STD_U64LE, H5T_IEEE_F32LE, H5T_IEEE_F64LE, &
        H5T_NATIVE_FLOAT_COMPLEX:H5T_NATIVE_CHARACTER, H5T_STRING)
      own_id = type_id
    case default
      own_id = TYPE_BASE + h5fortran_dtype_of(type_id, byte_order)
      if (own_id == TYPE_BASE) call fail(req, TENLODE_ERR_ARGUMENT, "unknown type id " // &
        trim(numbers([type_id])) // ": give a standard integer or real, " // &
        "H5T_NATIVE_CHARACTER or H5T_STRING")
    end select
  end function

  ! The id that equals the caller's constant for a type, given our own.
  integer(HID_T) function public_id(req, type_id)
    type(request), intent(inout) :: req
    integer(HID_T), intent(in) :: type_id

    public_id = -1
#ifndef HAVE_HDF5_MODULE
    if (h5fortran_has_libhdf5()) call fail(req, TENLODE_ERR_UNSUPPORTED, &
      "%dtype cannot equal both our type ids and those of libhdf5's Fortran library, which " // &
      "the program links but tenlode was built without: use %class, or build tenlode with it")
#endif
    if (failed(req)) return
    public_id = h5fortran_libhdf5_id(int(type_id - TYPE_BASE, c_int))
    if (public_id == 0) public_id = type_id
  end function
end module
