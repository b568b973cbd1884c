! Indices, shapes and slices: from a caller's integers of any kind, in Fortran's order, to C's.
module tenlode_pmd_arguments
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64
  use tenlode_c
  use h5fortran_request
  use h5fortran_view
  implicit none
  private
  public :: take_index, take_integers, take_slice

contains

  ! The index of an iteration.
  subroutine take_index(req, what, given, index)
    type(request), intent(inout) :: req
    character(*), intent(in) :: what
    class(*), intent(in), target :: given
    integer(int64), intent(out) :: index
    integer(int64), allocatable :: values(:)

    index = 0
    call take_integers(req, what, given, 0, values)
    if (.not. failed(req)) index = values(1)
  end subroutine

  ! A scalar or a list with an item for each axis, none of them below `least`.
  subroutine take_integers(req, what, given, least, values)
    type(request), intent(inout) :: req
    character(*), intent(in) :: what
    class(*), intent(in), target :: given(..)
    integer, intent(in) :: least
    integer(int64), allocatable, intent(out) :: values(:)
    type(view) :: v
    character(12) :: digits
    integer(int64) :: i

    call take_view(req, given, v)
    if (all(v%dtype /= [TENLODE_I8, TENLODE_I16, TENLODE_I32, TENLODE_I64])) &
      call fail(req, TENLODE_ERR_TYPE, what // " must be of type integer")
    if (v%rank > 1 .or. v%count > TENLODE_MAX_RANK) &
      call fail(req, TENLODE_ERR_ARGUMENT, what // " must be a list of at most 32 integers")
    if (failed(req)) v%count = 0
    values = [(integer_at(v%dtype, element_at(v, i)), i=0, v%count - 1)]
    if (all(values >= least)) return
    write (digits, "(i0)") least
    call fail(req, TENLODE_ERR_ARGUMENT, what // " " // trim(numbers(values)) // &
      " must not be below " // trim(digits))
  end subroutine

  integer(int64) function integer_at(dtype, address) result(value)
    integer(c_int), intent(in) :: dtype
    type(c_ptr), intent(in) :: address
    integer(int8), pointer :: i8
    integer(int16), pointer :: i16
    integer(int32), pointer :: i32
    integer(int64), pointer :: i64

    select case (dtype)
    case (TENLODE_I8)
      call c_f_pointer(address, i8)
      value = i8
    case (TENLODE_I16)
      call c_f_pointer(address, i16)
      value = i16
    case (TENLODE_I32)
      call c_f_pointer(address, i32)
      value = i32
    case default
      call c_f_pointer(address, i64)
      value = i64
    end select
  end function

  ! Where the variable `v` lies if its first element is at `start`. Axes that it lacks come last,
  ! and have extent 1. `first` and `extents` are in Fortran's order, and `slice` is in the file's.
  subroutine take_slice(req, start, v, first, extents, slice)
    type(request), intent(inout) :: req
    class(*), intent(in), target :: start(..)
    type(view), intent(in) :: v
    integer(int64), allocatable, intent(out) :: first(:), extents(:)
    type(selection), intent(out) :: slice
    integer :: axis, n

    call take_integers(req, "start", start, 1, first)
    n = size(first)
    slice%rank = n
    allocate (extents(n), source=1_int64)
    if (failed(req)) return
    if (n == 0 .or. n < v%rank) then
      call fail(req, TENLODE_ERR_SHAPE, "start needs an index for each axis of the component")
      return
    end if
    extents(:v%rank) = v%extents(:v%rank)
    do axis = 1, n
      ! A rank that has nothing may give any start.
      slice%ranges(n + 1 - axis) = &
        tenlode_range(merge(first(axis) - 1, 0_int64, extents(axis) > 0), extents(axis), 1)
    end do
  end subroutine
end module
