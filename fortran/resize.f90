! Gives a dataset another shape.
module h5fortran_resize
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use tenlode_c
  use h5fortran_request
  use h5fortran_view
  implicit none
  private
  public :: resize_dataset

  interface
    integer(c_int) function tenlode_resize(at, path, rank, shape, err) bind(C)
      import
      type(tenlode_node), value :: at
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int32_t), value :: rank
      integer(c_int64_t), intent(in) :: shape(*)
      type(tenlode_error), intent(inout) :: err
    end function
  end interface

contains

  subroutine resize_dataset(req, dims)
    type(request), intent(inout) :: req
    class(*), intent(in), target :: dims(..)
    type(view) :: v
    integer(int64), allocatable :: extents(:)
    integer :: n, i

    call look_up_value(req)
    call take_view(req, dims, v)
    if (v%rank > 1 .or. all(v%dtype /= [TENLODE_I32, TENLODE_I64])) call fail(req, &
      TENLODE_ERR_TYPE, "dims must be a scalar or a vector, of int32 or integer(HSIZE_T)")
    if (failed(req)) return
    n = req%info%rank
    extents = [(integer_at(v, i), i=1, int(v%count))]
    if (v%rank == 0) extents = [req%info%shape(n:2:-1), extents]

    if (size(extents) /= n .or. any(extents < 0)) then
      call refuse("")
    else if (req%info%layout /= TENLODE_LAYOUT_CHUNKED .and. any(extents /= stored_shape(req))) then
      call refuse(": only a chunked dataset of an HDF5 file can, as one that %append made")
    else
      req%status = tenlode_resize(req%root, req%path, n, extents(n:1:-1), req%err)
      ! The library's own message counts the axes from the other end.
      if (req%status == TENLODE_ERR_SHAPE) then
        req%status = TENLODE_OK
        call refuse(", which is past its largest one")
      end if
    end if
  contains
    subroutine refuse(reason)
      character(*), intent(in) :: reason
      call fail(req, TENLODE_ERR_SHAPE, "has shape " // trim(numbers(stored_shape(req))) // &
        ", and cannot take shape " // trim(numbers(extents)) // reason)
    end subroutine
  end subroutine

  integer(int64) function integer_at(v, i)
    type(view), intent(in) :: v
    integer, intent(in) :: i
    integer(int32), pointer :: narrow
    integer(int64), pointer :: wide

    if (v%dtype == TENLODE_I32) then
      call c_f_pointer(element_at(v, i - 1_int64), narrow)
      integer_at = narrow
    else
      call c_f_pointer(element_at(v, i - 1_int64), wide)
      integer_at = wide
    end if
  end function
end module
