! One call on one dataset, group or attribute: what it names, and how it has gone so far.
! A failure sticks: each step does nothing once `failed` is true, and `conclude` reports it.
module h5fortran_request
  use tenlode_c
  implicit none
  private
  public :: request, selection, failed, fail, conclude, message_of, string_at, look_up, &
    look_up_value, stored_shape, has_shape, match_shape, select_slice, check_allocation, &
    numbers, has_steps, clear_request, mode_for

  type :: request
    character(:), pointer :: filename
    character(:), allocatable :: path, attr ! both end in a NUL; `attr` only for an attribute
    type(tenlode_node) :: root
    type(tenlode_node) :: node ! from look_up
    type(tenlode_info) :: info ! likewise
    type(c_ptr) :: texts       ! strings that were read; `conclude` frees them
    type(tenlode_error) :: err
    integer(c_int) :: status
  end type

  ! A slice, with its axes in the file's order.
  type :: selection
    integer :: rank
    type(tenlode_range) :: ranges(TENLODE_MAX_RANK)
  end type

contains

  ! `filename` must outlast the request.
  subroutine clear_request(req, filename)
    type(request), intent(inout) :: req
    character(:), allocatable, intent(in), target :: filename

    req%status = TENLODE_OK
    req%texts = c_null_ptr
    req%info%rank = 0
    nullify (req%filename)
    if (allocated(filename)) req%filename => filename
  end subroutine

  ! The mode for the `action` of an open. Each kind of handle has one letter of its own.
  integer(c_int) function mode_for(req, action, own_letter, own_mode) result(mode)
    type(request), intent(inout) :: req
    character(*), intent(in) :: action
    character, intent(in) :: own_letter
    integer(c_int), intent(in) :: own_mode

    mode = own_mode
    select case (action)
    case ("r+", "R+")
      mode = TENLODE_UPDATE
    case ("w", "W")
      mode = TENLODE_REPLACE
    case ("rw", "RW", "a", "A")
      mode = TENLODE_UPDATE_OR_CREATE
    case default
      if (action == own_letter .or. action == achar(iachar(own_letter) - 32)) return
      call fail(req, TENLODE_ERR_ARGUMENT, "action '" // trim(action) // "' is none of '" // &
        own_letter // "', 'r+', 'w', 'rw' and 'a'")
    end select
  end function

  pure logical function failed(req)
    type(request), intent(in) :: req
    failed = req%status /= TENLODE_OK
  end function

  ! Records the first failure, as "FILE: PATH: cause" like those of the C library.
  subroutine fail(req, status, cause)
    type(request), intent(inout) :: req
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: cause
    character(:), allocatable :: text
    integer :: n

    if (failed(req)) return
    text = ""
    if (associated(req%filename)) text = req%filename // ": "
    if (allocated(req%path)) then
      if (len(req%path) > 1) text = text // req%path(:min(len(req%path) - 1, 400)) // ": "
    end if
    if (allocated(req%attr)) text = text // "attribute " // req%attr(:len(req%attr) - 1) // ": "
    text = text // cause
    n = min(len(text), size(req%err%message) - 1)
    req%err%message(:n + 1) = transfer(text(:n) // c_null_char, "a", n + 1)
    req%status = status
  end subroutine

  subroutine check_allocation(req, allocation_stat)
    type(request), intent(inout) :: req
    integer, intent(in) :: allocation_stat
    if (allocation_stat /= 0) call fail(req, TENLODE_ERR_MEMORY, "out of memory")
  end subroutine

  ! The message of a failure, with control characters in names made harmless to a terminal.
  function message_of(req) result(text)
    type(request), intent(in) :: req
    character(size(req%err%message)) :: text
    integer :: i, code

    text = ""
    do i = 1, len(text)
      code = ichar(req%err%message(i))
      if (code == 0) exit
      text(i:i) = merge("?", req%err%message(i), code < 32 .or. code == 127)
    end do
  end function

  ! Ends the call: hands the outcome to a caller that asked for it, or else stops on a failure.
  subroutine conclude(req, stat, errmsg)
    type(request), intent(inout) :: req
    include "outcome.inc"

    if (c_associated(req%texts)) call tenlode_free(req%texts)
    req%texts = c_null_ptr
    if (present(stat)) stat = req%status
    if (.not. failed(req)) then
      if (present(errmsg)) errmsg = ""
    else if (present(errmsg)) then
      errmsg = message_of(req)
    else if (.not. present(stat)) then
      error stop "ERROR:h5fortran: " // trim(message_of(req))
    end if
  end subroutine

  ! Points `string` at the `length` bytes from `address`.
  subroutine string_at(address, length, string)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: length
    character(:), pointer, intent(out) :: string
    character(length), pointer :: sized

    call c_f_pointer(address, sized)
    string => sized
  end subroutine

  ! "(2, 3)", for messages.
  function numbers(values) result(text)
    integer(c_int64_t), intent(in) :: values(:)
    character(22 * size(values) + 2) :: text

    write (text, '("(", *(i0, :, ", "))') values
    text(len_trim(text) + 1:) = ")"
  end function

  subroutine look_up(req)
    type(request), intent(inout) :: req

    if (failed(req)) return
    if (allocated(req%attr)) then
      req%status = tenlode_find_attr(req%root, req%path, req%attr, req%node, req%err)
    else
      req%status = tenlode_find(req%root, req%path, req%node, req%err)
    end if
    if (.not. failed(req)) req%status = tenlode_describe(req%node, c_null_ptr, req%info, req%err)
  end subroutine

  ! As look_up, for what must be a dataset or an attribute.
  subroutine look_up_value(req)
    type(request), intent(inout) :: req

    call look_up(req)
    if (failed(req)) return
    if (req%info%kind /= TENLODE_KIND_TENSOR .and. req%info%kind /= TENLODE_KIND_ATTR) then
      call fail(req, TENLODE_ERR_TYPE, "is not a dataset")
    else if (any(req%info%shape(:req%info%rank) < 0)) then
      call fail(req, TENLODE_ERR_LIMIT, "has an extent that no Fortran integer holds")
    end if
  end subroutine

  ! The shape of what was looked up, in Fortran's order.
  pure function stored_shape(req)
    type(request), intent(in) :: req
    integer(c_int64_t) :: stored_shape(req%info%rank)
    stored_shape = req%info%shape(req%info%rank:1:-1)
  end function

  pure logical function has_shape(req, extents)
    type(request), intent(in) :: req
    integer(c_int64_t), intent(in) :: extents(:)

    has_shape = size(extents) == req%info%rank
    if (has_shape) has_shape = all(extents == req%info%shape(req%info%rank:1:-1))
  end function

  ! Whether the file is ADIOS2's.
  logical function has_steps(req)
    type(request), intent(in) :: req
    type(tenlode_file_info) :: info

    has_steps = .false.
    if (failed(req)) return
    call tenlode_describe_file(req%root%file, info)
    has_steps = iand(info%capabilities, TENLODE_HAS_STEPS) /= 0
  end function

  ! Fails unless what was looked up has these extents. A scalar matches any single element.
  subroutine match_shape(req, extents)
    type(request), intent(inout) :: req
    integer(c_int64_t), intent(in) :: extents(:)

    if (failed(req)) return
    if (req%info%is_null /= 0) then
      call fail(req, TENLODE_ERR_SHAPE, "has a null dataspace, so no elements")
      return
    end if
    if (size(extents) == 0 .and. req%info%count == 1) return
    if (has_shape(req, extents)) return
    call fail(req, TENLODE_ERR_SHAPE, "has shape " // trim(numbers(stored_shape(req))) // &
      ", not " // trim(numbers(extents)))
  end subroutine

  ! The slice istart:iend:stride of a dataset of shape `whole`, which a variable of shape `extents`
  ! must fill. Axes of extent 1 may be missing from the variable.
  subroutine select_slice(req, whole, extents, istart, iend, stride, slice)
    type(request), intent(inout) :: req
    integer(c_int64_t), intent(in) :: whole(:), extents(:)
    integer, intent(in) :: istart(:), iend(:)
    integer, intent(in), optional :: stride(:)
    type(selection), intent(out) :: slice
    integer(c_int64_t), dimension(size(whole)) :: first, step, counts
    logical :: fits
    integer :: axis, n

    n = size(whole)
    slice%rank = n
    fits = size(istart) == n .and. size(iend) == n
    if (present(stride)) fits = fits .and. size(stride) == n
    if (.not. fits) call fail(req, TENLODE_ERR_SHAPE, &
      "istart, iend and stride need one index for each axis of shape " // trim(numbers(whole)))
    if (failed(req)) return

    first = istart
    step = 1
    if (present(stride)) step = stride
    if (any(step < 1)) then
      call fail(req, TENLODE_ERR_ARGUMENT, "stride " // trim(numbers(step)) // " is not positive")
      return
    end if
    counts = max(0_c_int64_t, (iend - first + step) / step)
    if (any(first < 1 .or. first + (counts - 1) * step > whole)) call fail(req, TENLODE_ERR_SHAPE, &
      "the slice from " // trim(numbers(first)) // " to " // &
      trim(numbers(int(iend, c_int64_t))) // " is not within shape " // trim(numbers(whole)))

    if (size(extents) == n) then
      fits = all(extents == counts)
    else
      fits = size(extents) < n .and. count(extents /= 1) == count(counts /= 1)
      if (fits) fits = all(pack(extents, extents /= 1) == pack(counts, counts /= 1))
    end if
    if (.not. fits) call fail(req, TENLODE_ERR_SHAPE, "the slice has shape " // &
      trim(numbers(counts)) // ", not " // trim(numbers(extents)))
    do axis = 1, n
      slice%ranges(n + 1 - axis) = tenlode_range(first(axis) - 1, counts(axis), step(axis))
    end do
  end subroutine
end module
