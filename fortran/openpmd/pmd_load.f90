! From a component or attribute of the current iteration into a variable.
module tenlode_pmd_load
  use, intrinsic :: iso_fortran_env, only: int8, int64
  use tenlode_pmd_c
  use tenlode_pmd_arguments
  use h5fortran_request
  use h5fortran_view
  implicit none
  private
  public :: look_up_component, look_up_attr, extents_for_rank, load_component

contains

  ! Puts the component's shape in req%info, whether it is stored or constant.
  subroutine look_up_component(series, req, about)
    type(c_ptr), intent(in) :: series
    type(request), intent(inout) :: req
    type(tenlode_pmd_component), intent(out) :: about

    if (.not. failed(req)) req%status = tenlode_pmd_describe(series, req%path, about, req%err)
    if (failed(req)) return
    req%info%dtype = about%dtype
    req%info%rank = about%rank
    req%info%count = about%count
    req%info%is_null = 0
    req%info%shape = about%shape
    if (any(stored_shape(req) < 0)) &
      call fail(req, TENLODE_ERR_LIMIT, "has an extent that no Fortran integer holds")
  end subroutine

  ! Sets req%node and req%info. A scalar counts as a list of one if `rank` is 1: BP4 stores it so.
  subroutine look_up_attr(series, req, rank)
    type(c_ptr), intent(in) :: series
    type(request), intent(inout) :: req
    integer, intent(in) :: rank
    type(tenlode_node) :: object

    if (.not. failed(req)) req%status = tenlode_pmd_find(series, req%path, object, req%err)
    if (.not. failed(req)) &
      req%status = tenlode_find_attr(object, c_null_char, req%attr, req%node, req%err)
    if (.not. failed(req)) req%status = tenlode_describe(req%node, c_null_ptr, req%info, req%err)
    if (failed(req) .or. rank /= 1 .or. req%info%rank /= 0) return
    req%info%rank = 1
    req%info%shape(1) = req%info%count
  end subroutine

  ! The extents to give a variable of that rank, for what was looked up.
  subroutine extents_for_rank(req, variable_rank, extents)
    type(request), intent(inout) :: req
    integer, intent(in) :: variable_rank
    integer(int64), intent(out) :: extents(MAX_RANK)

    extents = 1
    if (failed(req) .or. variable_rank == 0) then
      call match_shape(req, extents(:0))
    else if (variable_rank == req%info%rank .and. variable_rank <= MAX_RANK) then
      extents(:variable_rank) = stored_shape(req)
    else
      call fail(req, TENLODE_ERR_SHAPE, "has shape " // trim(numbers(stored_shape(req))) // &
        ", which a variable of this rank cannot take")
    end if
  end subroutine

  ! Reads the component that was looked up: all of it, or as much as `A` holds from `start`.
  subroutine load_component(series, req, A, is_si, start)
    type(c_ptr), intent(in) :: series
    type(request), intent(inout) :: req
    class(*), intent(inout), target :: A(..)
    logical, intent(in) :: is_si
    class(*), intent(in), target, optional :: start(..)
    integer(int8), allocatable, target :: buffer(:)
    type(tenlode_read_options) :: options
    type(selection), target :: slice
    type(view) :: v
    integer :: allocation_stat

    call take_view(req, A, v)
    if (v%dtype == TENLODE_STRING) call fail(req, TENLODE_ERR_TYPE, "a component holds numbers")
    if (is_si .and. v%dtype /= TENLODE_F64) &
      call fail(req, TENLODE_ERR_TYPE, "values in SI units need a variable of real(real64)")
    if (failed(req)) return
    options%struct_size = int(c_sizeof(options))
    if (present(start)) then
      call select_part(req, start, v, slice)
      options%slice = c_loc(slice%ranges)
      options%slice_rank = slice%rank
    else
      call match_shape(req, v%extents(:v%rank))
    end if
    if (failed(req) .or. v%count == 0) return

    if (v%is_dense) then
      call read_into(element_at(v, 0_int64))
      return
    end if
    allocate (buffer(v%count * v%element_size), stat=allocation_stat)
    call check_allocation(req, allocation_stat)
    if (.not. failed(req)) call read_into(c_loc(buffer))
    if (.not. failed(req)) call scatter(v, c_loc(buffer))
  contains
    subroutine read_into(dst)
      type(c_ptr), intent(in) :: dst

      if (is_si) then
        req%status = tenlode_pmd_read_si(series, req%path, dst, v%count, options, req%err)
      else
        req%status = tenlode_pmd_read(series, req%path, v%dtype, dst, v%count, options, req%err)
      end if
      if (.not. failed(req) .and. v%dtype == TENLODE_BOOL .and. v%element_size > 1) &
        call widen_flags(dst, v%count)
    end subroutine
  end subroutine

  subroutine select_part(req, start, v, slice)
    type(request), intent(inout) :: req
    class(*), intent(in), target :: start(..)
    type(view), intent(in) :: v
    type(selection), intent(out) :: slice
    integer(int64), allocatable :: first(:), extents(:)

    call take_slice(req, start, v, first, extents, slice)
    if (failed(req)) return
    if (size(first) == req%info%rank) then
      if (all(extents == 0 .or. first - 1 <= stored_shape(req) - extents)) return
    end if
    call fail(req, TENLODE_ERR_SHAPE, "a slice of shape " // trim(numbers(extents)) // " from " // &
      trim(numbers(first)) // " is not within shape " // trim(numbers(stored_shape(req))))
  end subroutine

  ! Turns the bytes at the start of an array of default logicals into its elements, last first.
  subroutine widen_flags(address, count)
    type(c_ptr), intent(in) :: address
    integer(int64), intent(in) :: count
    character(kind=c_char), pointer, volatile :: bytes(:)
    logical, pointer, volatile :: flags(:)
    integer(int64) :: i

    call c_f_pointer(address, bytes, [count])
    call c_f_pointer(address, flags, [count])
    do i = count, 1, -1
      flags(i) = bytes(i) /= c_null_char
    end do
  end subroutine
end module
