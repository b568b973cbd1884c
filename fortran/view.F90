! Where the elements of a caller's variable are. This is the only dispatch on type and rank.
module h5fortran_view
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use tenlode_c
  use h5fortran_request
  implicit none
  private
  public :: view, take_view, element_at, gather, scatter

  integer, parameter, public :: MAX_RANK = 7

  type :: view
    integer(c_int) :: dtype
    integer :: rank
    integer(int64) :: element_size, count
    integer(int64) :: extents(MAX_RANK)
    integer(int64) :: steps(MAX_RANK) ! bytes between neighbours along each axis
    integer(c_intptr_t) :: base
    logical :: is_dense
  end type

  interface
    subroutine memcpy(dst, src, size) bind(C)
      import
      integer(c_intptr_t), value :: dst, src
      integer(c_size_t), value :: size
    end subroutine

#ifdef __GFORTRAN__
    ! See descriptor.c.
    logical(c_bool) function h5fortran_is_component_lost(A, element_size)
      import
      class(*), intent(in) :: A(..)
      integer(int64), value :: element_size
    end function
#endif
  end interface

contains

  ! The view lasts as long as the caller's own dummy argument, which must be a target.
  ! Strides come from the addresses of elements: on a class(*) argument, gfortran's
  ! is_contiguous and storage_size give wrong answers.
  subroutine take_view(req, A, v)
    type(request), intent(inout) :: req
    class(*), intent(in), target :: A(..)
    type(view), intent(out) :: v
    integer(int64) :: offsets(MAX_RANK), dense_step
    integer(c_intptr_t) :: neighbour
    integer :: axis

    v%rank = min(rank(A), MAX_RANK)
    v%dtype = TENLODE_NO_DTYPE
    v%extents = 1
    v%count = 0
    if (rank(A) > MAX_RANK) call fail(req, TENLODE_ERR_ARGUMENT, "a variable's rank is at most 7")
    if (failed(req)) return
    do axis = 1, v%rank
      v%extents(axis) = size(A, axis, int64)
    end do
    v%count = product(v%extents)
    offsets = 0
    call inspect_element(A, offsets, v, v%base)
    if (v%dtype == TENLODE_NO_DTYPE) call fail(req, TENLODE_ERR_TYPE, "the variable must be " // &
      "an integer, real or complex of 64 bits or less, or a default logical or character")
    if (any(v%extents < 0)) &
      call fail(req, TENLODE_ERR_ARGUMENT, "an assumed-size array has no shape")
    if (failed(req)) return

#ifdef __GFORTRAN__
    if (v%count > 0 .and. v%rank > 0) then
      if (h5fortran_is_component_lost(A, v%element_size)) call fail(req, TENLODE_ERR_ARGUMENT, &
        "gfortran cannot pass a section such as points%x or z%im to this procedure: " // &
        "copy it to an array of its own")
    end if
#endif
    v%is_dense = .true.
    dense_step = v%element_size
    do axis = 1, v%rank
      v%steps(axis) = dense_step
      if (v%extents(axis) > 1 .and. v%count > 0 .and. v%element_size > 0) then
        offsets(axis) = 1
        call inspect_element(A, offsets, v, neighbour)
        offsets(axis) = 0
        v%steps(axis) = neighbour - v%base
      end if
      v%is_dense = v%is_dense .and. v%steps(axis) == dense_step
      dense_step = dense_step * v%extents(axis)
    end do
  end subroutine

  ! The type and address of an element. It is not touched, so an empty array will do.
  subroutine inspect_element(A, offsets, v, address)
    class(*), intent(in), target :: A(..)
    integer(int64), intent(in) :: offsets(MAX_RANK)
    type(view), intent(inout) :: v
    integer(c_intptr_t), intent(out) :: address
    integer(int64) :: i(MAX_RANK)

    address = 0
    select rank (A)
    rank (0)
      call inspect(A, v, address)
    rank (1)
      i(:1) = lbound(A, kind=int64) + offsets(:1)
      call inspect(A(i(1)), v, address)
    rank (2)
      i(:2) = lbound(A, kind=int64) + offsets(:2)
      call inspect(A(i(1), i(2)), v, address)
    rank (3)
      i(:3) = lbound(A, kind=int64) + offsets(:3)
      call inspect(A(i(1), i(2), i(3)), v, address)
    rank (4)
      i(:4) = lbound(A, kind=int64) + offsets(:4)
      call inspect(A(i(1), i(2), i(3), i(4)), v, address)
    rank (5)
      i(:5) = lbound(A, kind=int64) + offsets(:5)
      call inspect(A(i(1), i(2), i(3), i(4), i(5)), v, address)
    rank (6)
      i(:6) = lbound(A, kind=int64) + offsets(:6)
      call inspect(A(i(1), i(2), i(3), i(4), i(5), i(6)), v, address)
    rank (7)
      i = lbound(A, kind=int64) + offsets
      call inspect(A(i(1), i(2), i(3), i(4), i(5), i(6), i(7)), v, address)
    end select
  end subroutine

  subroutine inspect(x, v, address)
    class(*), intent(in), target :: x
    type(view), intent(inout) :: v
    integer(c_intptr_t), intent(inout) :: address

    select type (x)
    type is (real(real64))
      call note(TENLODE_F64, c_sizeof(x), c_loc(x))
    type is (real(real32))
      call note(TENLODE_F32, c_sizeof(x), c_loc(x))
    type is (integer(int32))
      call note(TENLODE_I32, c_sizeof(x), c_loc(x))
    type is (integer(int64))
      call note(TENLODE_I64, c_sizeof(x), c_loc(x))
    type is (integer(int16))
      call note(TENLODE_I16, c_sizeof(x), c_loc(x))
    type is (integer(int8))
      call note(TENLODE_I8, c_sizeof(x), c_loc(x))
    type is (complex(real64))
      call note(TENLODE_C128, c_sizeof(x), c_loc(x))
    type is (complex(real32))
      call note(TENLODE_C64, c_sizeof(x), c_loc(x))
    type is (logical(c_bool))
      call note(TENLODE_BOOL, c_sizeof(x), c_loc(x))
    type is (logical)
      call note(TENLODE_BOOL, storage_size(x, c_size_t) / 8, c_loc(x))
    type is (character(*))
      call note(TENLODE_STRING, len(x, c_size_t), c_loc(x))
    end select
  contains
    subroutine note(dtype, element_size, location)
      integer(c_int), intent(in) :: dtype
      integer(c_size_t), intent(in) :: element_size
      type(c_ptr), intent(in) :: location

      v%dtype = dtype
      v%element_size = element_size
      address = transfer(location, address)
    end subroutine
  end subroutine

  ! The address of element number `index`, counted from 0 in array element order.
  type(c_ptr) function element_at(v, index)
    type(view), intent(in) :: v
    integer(int64), intent(in) :: index
    integer(c_intptr_t) :: address
    integer(int64) :: rest
    integer :: axis

    if (v%is_dense) then
      address = v%base + index * v%element_size
    else
      address = v%base
      rest = index
      do axis = 1, v%rank
        address = address + mod(rest, v%extents(axis)) * v%steps(axis)
        rest = rest / v%extents(axis)
      end do
    end if
    element_at = transfer(address, element_at)
  end function

  ! Copies the elements of a section to a dense buffer.
  subroutine gather(v, buffer)
    type(view), intent(in) :: v
    type(c_ptr), intent(in) :: buffer
    call exchange(v, buffer, is_gathering=.true.)
  end subroutine

  ! Copies a dense buffer to the elements of a section.
  subroutine scatter(v, buffer)
    type(view), intent(in) :: v
    type(c_ptr), intent(in) :: buffer
    call exchange(v, buffer, is_gathering=.false.)
  end subroutine

  subroutine exchange(v, buffer, is_gathering)
    type(view), intent(in) :: v
    type(c_ptr), intent(in) :: buffer
    logical, intent(in) :: is_gathering
    integer(c_intptr_t) :: dense, sparse
    integer(int64) :: column, piece, pieces
    integer(c_size_t) :: piece_size

    pieces = merge(1_int64, v%extents(1), v%steps(1) == v%element_size)
    piece_size = v%extents(1) / pieces * v%element_size
    dense = transfer(buffer, dense)
    do column = 0, v%count - 1, v%extents(1)
      sparse = transfer(element_at(v, column), sparse)
      do piece = 1, pieces
        call memcpy(merge(dense, sparse, is_gathering), merge(sparse, dense, is_gathering), &
          piece_size)
        dense = dense + piece_size
        sparse = sparse + v%steps(1)
      end do
    end do
  end subroutine
end module
