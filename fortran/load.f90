! From a dataset or attribute that was looked up, into a variable.
module h5fortran_load
  use, intrinsic :: iso_fortran_env, only: int8, int64
  use tenlode_c
  use h5fortran_request
  use h5fortran_view
  implicit none
  private
  public :: load, measure_strings

contains

  subroutine load(req, A, istart, iend, stride)
    type(request), intent(inout) :: req
    class(*), intent(inout), target :: A(..)
    integer, intent(in), optional :: istart(:), iend(:), stride(:)
    type(view) :: v
    type(selection), target :: slice
    type(tenlode_read_options) :: options

    call take_view(req, A, v)
    if (failed(req)) return
    if (present(istart) .and. present(iend)) then
      call select_slice(req, stored_shape(req), v%extents(:v%rank), istart, iend, stride, slice)
      options%slice = c_loc(slice%ranges)
      options%slice_rank = slice%rank
    else
      call match_shape(req, v%extents(:v%rank))
    end if
    if (failed(req)) return

    options%struct_size = int(c_sizeof(options))
    if (v%dtype == TENLODE_STRING) then
      call load_strings(req, v, options)
    else if (v%is_dense) then
      call load_dense(req, v, element_at(v, 0_int64), options)
    else
      call load_section(req, v, options)
    end if
  end subroutine

  subroutine load_section(req, v, options)
    type(request), intent(inout) :: req
    type(view), intent(in) :: v
    type(tenlode_read_options), intent(in) :: options
    integer(int8), allocatable, target :: buffer(:)
    integer :: allocation_stat

    allocate (buffer(v%count * v%element_size), stat=allocation_stat)
    call check_allocation(req, allocation_stat)
    if (.not. failed(req)) call load_dense(req, v, c_loc(buffer), options)
    if (.not. failed(req)) call scatter(v, c_loc(buffer))
  end subroutine

  subroutine load_dense(req, v, dst, options)
    type(request), intent(inout) :: req
    type(view), intent(in) :: v
    type(c_ptr), intent(in) :: dst
    type(tenlode_read_options), intent(in) :: options
    logical(c_bool), allocatable, target :: bytes(:)
    logical, pointer :: flags(:)
    integer :: allocation_stat

    if (v%dtype /= TENLODE_BOOL .or. v%element_size == 1 .or. v%count == 0) then
      req%status = tenlode_read_numbers(req%node, c_null_ptr, v%dtype, dst, v%count, options, &
        req%err)
      return
    end if
    allocate (bytes(v%count), stat=allocation_stat)
    call check_allocation(req, allocation_stat)
    if (failed(req)) return
    req%status = tenlode_read_numbers(req%node, c_null_ptr, v%dtype, c_loc(bytes), v%count, &
      options, req%err)
    call c_f_pointer(dst, flags, [v%count])
    if (.not. failed(req)) flags = bytes
  end subroutine

  ! Points `items` at the strings, which are read once for a request.
  subroutine fetch_strings(req, options, items)
    type(request), intent(inout) :: req
    type(tenlode_read_options), intent(in) :: options
    type(tenlode_text), pointer, intent(out) :: items(:)
    type(tenlode_texts), pointer :: texts

    nullify (items)
    if (failed(req)) return
    if (.not. c_associated(req%texts)) then
      req%status = tenlode_read_texts(req%node, c_null_ptr, options, req%texts, req%err)
      if (failed(req)) req%texts = c_null_ptr
    end if
    if (failed(req)) return
    call c_f_pointer(req%texts, texts)
    call c_f_pointer(texts%items, items, [texts%count])
  end subroutine

  ! NULs at the end are padding too: a space-padded string that was never written is all NULs.
  subroutine content_of(item, string)
    type(tenlode_text), intent(in) :: item
    character(:), pointer, intent(out) :: string

    call string_at(item%bytes, item%size, string)
    call string_at(item%bytes, verify(string, c_null_char, back=.true., kind=int64), string)
  end subroutine

  ! The length of the longest string.
  subroutine measure_strings(req, length)
    type(request), intent(inout) :: req
    integer, intent(out) :: length
    type(tenlode_read_options) :: options
    type(tenlode_text), pointer :: items(:)
    character(:), pointer :: string
    integer(int64) :: i

    length = 0
    options%struct_size = int(c_sizeof(options))
    call fetch_strings(req, options, items)
    if (failed(req)) return
    do i = 1, size(items, kind=int64)
      call content_of(items(i), string)
      length = max(length, len(string))
    end do
  end subroutine

  ! The variable is changed only if every string fits.
  subroutine load_strings(req, v, options)
    type(request), intent(inout) :: req
    type(view), intent(in) :: v
    type(tenlode_read_options), intent(in) :: options
    type(tenlode_text), pointer :: items(:)
    character(:), pointer :: string, element
    character(100) :: cause
    integer(int64) :: i
    integer :: longest

    call fetch_strings(req, options, items)
    if (failed(req)) return
    longest = 0
    do i = 1, v%count
      if (items(i)%size <= v%element_size) cycle
      call content_of(items(i), string)
      longest = max(longest, len_trim(string))
    end do
    if (longest > v%element_size) then
      write (cause, '("a string of ", i0, " bytes does not fit character(", i0, ")")') &
        longest, v%element_size
      call fail(req, TENLODE_ERR_RANGE, trim(cause))
      return
    end if
    do i = 1, v%count
      call content_of(items(i), string)
      call string_at(element_at(v, i - 1), v%element_size, element)
      element(:) = string
    end do
  end subroutine
end module
