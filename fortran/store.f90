! From a variable into a dataset or attribute, stored as h5fortran would store it.
module h5fortran_store
  use, intrinsic :: iso_fortran_env, only: int8, int32, int64
  use tenlode_c
  use h5fortran_constants
  use h5fortran_request
  use h5fortran_view
  use h5fortran_handle
  use h5fortran_types
  implicit none
  private
  public :: store_dataset, store_attr, append_dataset, create_dataset
  public :: outgoing, take_values, set_shape

  integer(int64), parameter :: LEAST_AUTO_CHUNKED = 1000, MOST_COMPACT = 7500, &
    MOST_COMPACT_BYTES = 60000

  ! A variable as the C library takes it. It points into itself, so it must be a target.
  type :: outgoing
    type(view) :: view
    type(tenlode_tensor) :: tensor
    type(tenlode_write_options) :: options
    integer(int64) :: shape(TENLODE_MAX_RANK), chunk(TENLODE_MAX_RANK)
    integer(int64) :: stored_size ! bytes of an element in a new dataset
    integer(int8), allocatable :: packed(:)
    logical(c_bool), allocatable :: flags(:)
    type(tenlode_text), allocatable :: texts(:)
  end type

contains

  subroutine store_dataset(file, req, A, chunk_size, istart, iend, stride, compact, dset_dims, &
      datatype)
    class(file_handle), intent(in) :: file
    type(request), intent(inout) :: req
    class(*), intent(in), target :: A(..)
    integer, intent(in), optional :: chunk_size(:), istart(:), iend(:), stride(:), dset_dims(:)
    logical, intent(in), optional :: compact
    integer(HID_T), intent(in), optional :: datatype
    type(outgoing), target :: out
    integer(int64) :: extents(rank(A))
    integer(int64), allocatable :: whole(:)

    call take_values(req, A, out)
    if (failed(req)) return
    extents = out%view%extents(:rank(A))
    if (rank(A) == 0 .and. allocated(out%texts)) out%view%element_size = out%texts(1)%size
    call choose_type(req, out, datatype)
    whole = extents
    if (present(dset_dims)) whole = dset_dims
    call choose_storage(file, req, out, whole, chunk_size, compact, is_growable=.false.)
    if (failed(req)) return

    if (present(istart) .and. present(iend)) then
      call store_slice(req, out, whole, present(dset_dims), istart, iend, stride)
      return
    end if
    if (size(whole) == size(extents)) then
      if (all(whole == extents)) then
        out%options%flags = ior(out%options%flags, TENLODE_WRITE_NEW)
        req%status = tenlode_write(req%root, req%path, out%tensor, out%options, req%err)
        if (req%status == TENLODE_ERR_EXISTS) call overwrite(req, out)
        return
      end if
    end if
    call fail(req, TENLODE_ERR_SHAPE, "dset_dims " // trim(numbers(whole)) // &
      " differs from the variable's shape " // trim(numbers(extents)) // ": give istart and iend")
  end subroutine

  subroutine overwrite(req, out)
    type(request), intent(inout) :: req
    type(outgoing), intent(inout), target :: out

    req%status = TENLODE_OK
    call look_up_value(req)
    call match_shape(req, out%view%extents(:out%view%rank))
    if (failed(req)) return
    call set_shape(out, stored_shape(req))
    call write_in_place(req, out)
  end subroutine

  subroutine write_in_place(req, out, slice)
    type(request), intent(inout) :: req
    type(outgoing), intent(in), target :: out
    type(selection), intent(in), target, optional :: slice
    type(tenlode_write_options) :: options

    if (failed(req)) return
    options%struct_size = int(c_sizeof(options))
    options%flags = TENLODE_WRITE_IN_PLACE
    if (present(slice)) then
      options%slice = c_loc(slice%ranges)
      options%slice_rank = slice%rank
    end if
    req%status = tenlode_write(req%root, req%path, out%tensor, options, req%err)
  end subroutine

  ! Writes a slice of a dataset, which is made with the shape `whole` if it does not exist.
  ! A step may give a dataset of an earlier step another shape.
  subroutine store_slice(req, out, whole, is_whole_given, istart, iend, stride)
    type(request), intent(inout) :: req
    type(outgoing), intent(inout), target :: out
    integer(int64), intent(in) :: whole(:)
    logical, intent(in) :: is_whole_given
    integer, intent(in) :: istart(:), iend(:)
    integer, intent(in), optional :: stride(:)
    type(selection), target :: slice
    type(tenlode_error) :: ignored
    logical :: is_new

    call look_up_value(req)
    is_new = req%status == TENLODE_ERR_NOT_FOUND
    if (is_whole_given .and. .not. failed(req)) then
      if (has_steps(req)) is_new = .not. has_shape(req, whole)
    end if
    if (is_new) then
      req%status = TENLODE_OK
      call select_slice(req, whole, out%view%extents(:out%view%rank), istart, iend, stride, slice)
      call define(req, out, whole)
      if (req%status == TENLODE_ERR_EXISTS) then
        req%status = TENLODE_OK
        call look_up_value(req)
        call match_shape(req, whole)
        is_new = .false.
      end if
    else if (.not. failed(req)) then
      call select_slice(req, stored_shape(req), out%view%extents(:out%view%rank), istart, iend, &
        stride, slice)
    end if
    if (failed(req)) return
    call set_shape(out, slice%ranges(slice%rank:1:-1)%count)
    call write_in_place(req, out, slice)
    if (is_new .and. failed(req)) then
      if (tenlode_remove(req%root, req%path, ignored) /= TENLODE_OK) return
    end if
  end subroutine

  subroutine define(req, out, whole)
    type(request), intent(inout) :: req
    type(outgoing), intent(inout), target :: out
    integer(int64), intent(in) :: whole(:)

    if (failed(req)) return
    call set_shape(out, whole)
    out%options%flags = ior(out%options%flags, TENLODE_WRITE_NEW)
    req%status = tenlode_define(req%root, req%path, out%tensor%dtype, out%tensor%rank, out%shape, &
      out%options, req%err)
  end subroutine

  subroutine store_attr(req, A, datatype)
    type(request), intent(inout) :: req
    class(*), intent(in), target :: A(..)
    integer(HID_T), intent(in), optional :: datatype
    type(outgoing), target :: out

    call take_values(req, A, out)
    call choose_type(req, out, datatype)
    if (failed(req)) return
    req%status = tenlode_write_attr(req%root, req%path, req%attr, out%tensor, out%options, req%err)
  end subroutine

  subroutine append_dataset(file, req, A, chunk_size, datatype)
    class(file_handle), intent(in) :: file
    type(request), intent(inout) :: req
    class(*), intent(in), target :: A(..)
    integer, intent(in), optional :: chunk_size(:)
    integer(HID_T), intent(in), optional :: datatype
    type(outgoing), target :: out
    integer :: n

    call take_values(req, A, out)
    if (failed(req)) return
    call look_up_value(req)
    if (req%status == TENLODE_ERR_NOT_FOUND) then
      req%status = TENLODE_OK
      n = max(1, rank(A))
      call choose_type(req, out, datatype)
      call choose_storage(file, req, out, out%view%extents(:n), chunk_size, is_growable=.true.)
    else if (.not. failed(req)) then
      ! Checked here so that the message has the axes in Fortran's order.
      n = req%info%rank
      if (n == 0 .or. n > MAX_RANK .or. (rank(A) /= n .and. rank(A) /= n - 1)) then
        call refuse_shape()
      else if (any(out%view%extents(:n - 1) /= req%info%shape(n:2:-1))) then
        call refuse_shape()
      end if
    end if
    if (failed(req)) return
    call set_shape(out, out%view%extents(:n))
    out%options%flags = ior(out%options%flags, TENLODE_WRITE_APPEND)
    req%status = tenlode_write(req%root, req%path, out%tensor, out%options, req%err)
  contains
    subroutine refuse_shape()
      call fail(req, TENLODE_ERR_SHAPE, "has shape " // trim(numbers(stored_shape(req))) // &
        ", so shape " // trim(numbers(out%view%extents(:out%view%rank))) // &
        " cannot be added along its last axis")
    end subroutine
  end subroutine

  ! A dataset of that shape that exists already is left as it is.
  subroutine create_dataset(file, req, dtype, whole, chunk_size, compact, charlen, fill_value, &
      is_growable)
    class(file_handle), intent(in) :: file
    type(request), intent(inout) :: req
    integer(HID_T), intent(in) :: dtype
    integer(int64), intent(in) :: whole(:)
    integer, intent(in), optional :: chunk_size(:), charlen
    logical, intent(in), optional :: compact
    class(*), intent(in), target, optional :: fill_value
    logical, intent(in) :: is_growable
    type(outgoing), target :: out
    integer(HID_T) :: id

    id = own_id(req, dtype, out%options%byte_order)
    if (present(fill_value)) then
      call take_values(req, fill_value, out)
      out%options%fill = out%tensor%data
    else
      out%options%struct_size = int(c_sizeof(out%options))
      out%tensor%dtype = dtype_for(id)
    end if
    out%view%element_size = 0
    if (present(charlen)) out%view%element_size = charlen
    if (id == H5T_NATIVE_CHARACTER .and. out%view%element_size < 1) &
      call fail(req, TENLODE_ERR_ARGUMENT, "strings need a charlen of 1 or more")
    call choose_type(req, out, dtype)
    call choose_storage(file, req, out, whole, chunk_size, compact, is_growable)
    call define(req, out, whole)
    if (req%status /= TENLODE_ERR_EXISTS) return

    req%status = TENLODE_OK
    call look_up_value(req)
    if (failed(req)) return
    if (is_growable .and. size(whole) == req%info%rank .and. req%info%is_growable /= 0) then
      call match_shape(req, [whole(:size(whole) - 1), req%info%shape(1)])
    else
      call match_shape(req, whole)
    end if
  end subroutine

  ! Dense numbers and all strings stay where they are. Blanks and NULs at the end are padding.
  subroutine take_values(req, A, out)
    type(request), intent(inout) :: req
    class(*), intent(in), target :: A(..)
    type(outgoing), intent(inout), target :: out
    character(:), pointer :: string
    logical, pointer :: flags(:)
    integer(int64) :: i
    integer :: allocation_stat

    out%tensor%data = c_null_ptr
    call take_view(req, A, out%view)
    if (failed(req)) return
    out%options%struct_size = int(c_sizeof(out%options))
    out%tensor%dtype = out%view%dtype
    call set_shape(out, out%view%extents(:out%view%rank))
    if (out%view%count == 0) return

    associate (v => out%view)
      if (v%dtype == TENLODE_STRING) then
        allocate (out%texts(v%count), stat=allocation_stat)
        call check_allocation(req, allocation_stat)
        if (failed(req)) return
        do i = 1, v%count
          call string_at(element_at(v, i - 1), v%element_size, string)
          out%texts(i) = tenlode_text(element_at(v, i - 1), &
            verify(string(:len_trim(string, int64)), " " // c_null_char, back=.true., kind=int64))
        end do
        out%tensor%data = c_loc(out%texts)
        return
      end if

      out%tensor%data = element_at(v, 0_int64)
      if (.not. v%is_dense) then
        allocate (out%packed(v%count * v%element_size), stat=allocation_stat)
        call check_allocation(req, allocation_stat)
        if (failed(req)) return
        out%tensor%data = c_loc(out%packed)
        call gather(v, out%tensor%data)
      end if
      if (v%dtype == TENLODE_BOOL .and. v%element_size > 1) then
        allocate (out%flags(v%count), stat=allocation_stat)
        call check_allocation(req, allocation_stat)
        if (failed(req)) return
        call c_f_pointer(out%tensor%data, flags, [v%count])
        out%flags(:) = flags
        out%tensor%data = c_loc(out%flags)
      end if
    end associate
  end subroutine

  subroutine set_shape(out, extents)
    type(outgoing), intent(inout), target :: out
    integer(int64), intent(in) :: extents(:)

    out%tensor%rank = size(extents)
    out%shape(:size(extents)) = extents(size(extents):1:-1)
    out%tensor%shape = c_loc(out%shape)
  end subroutine

  integer(c_int) function dtype_for(id) result(dtype)
    integer(HID_T), intent(in) :: id
    dtype = merge(TENLODE_STRING, int(id - TYPE_BASE, c_int), id == H5T_STRING)
  end function

  ! The type of a new value. Fixed-length strings get the view's element size.
  subroutine choose_type(req, out, type_id)
    type(request), intent(inout) :: req
    type(outgoing), intent(inout) :: out
    integer(HID_T), intent(in), optional :: type_id
    integer(c_int) :: dtype
    integer(HID_T) :: id

    if (failed(req)) return
    id = TYPE_BASE + out%tensor%dtype
    if (present(type_id)) id = own_id(req, type_id, out%options%byte_order)
    dtype = dtype_for(id)
    if ((dtype == TENLODE_STRING) .neqv. (out%tensor%dtype == TENLODE_STRING)) &
      call fail(req, TENLODE_ERR_TYPE, "strings and numbers do not convert to each other")
    if (dtype /= out%tensor%dtype) out%options%stored_dtype = dtype
    out%stored_size = merge(16, 8, dtype == TENLODE_C128 .or. dtype == TENLODE_STRING)

    if (id /= H5T_NATIVE_CHARACTER) return
    out%stored_size = max(1_int64, out%view%element_size)
    out%options%string_size = int(min(out%stored_size, int(huge(0_int32), int64)), int32)
    out%options%padding = TENLODE_SPACE_PADDED
    out%options%charset = TENLODE_ASCII
  end subroutine

  ! The layout and filters of a new dataset of shape `whole`.
  subroutine choose_storage(file, req, out, whole, chunk_size, compact, is_growable)
    class(file_handle), intent(in) :: file
    type(request), intent(inout) :: req
    type(outgoing), intent(inout), target :: out
    integer(int64), intent(in) :: whole(:)
    integer, intent(in), optional :: chunk_size(:)
    logical, intent(in), optional :: compact
    logical, intent(in) :: is_growable
    integer(int64) :: count
    logical :: is_chunked
    integer :: n, axis

    n = size(whole)
    if (n > TENLODE_MAX_RANK .or. any(whole < 0)) call fail(req, TENLODE_ERR_ARGUMENT, &
      "dset_dims must be at most 32 extents, none of them negative")
    if (failed(req)) return
    count = 1 ! stops growing past both thresholds, so that it cannot overflow
    do axis = 1, n
      count = min(count * min(whole(axis), MOST_COMPACT + 1), MOST_COMPACT + 1)
    end do
    is_chunked = is_growable .or. (file%comp_lvl > 0 .and. n >= 2 .and. count >= LEAST_AUTO_CHUNKED)

    if (present(chunk_size)) then
      if (size(chunk_size) /= n .or. any(chunk_size < 0)) then
        call fail(req, TENLODE_ERR_ARGUMENT, "chunk_size " // &
          trim(numbers(int(chunk_size, int64))) // " does not suit shape " // trim(numbers(whole)))
        return
      end if
      out%chunk(n:1:-1) = min(int(chunk_size, int64), whole)
      if (is_growable .and. n > 0) out%chunk(1) = chunk_size(n)
      is_chunked = n > 0 .and. all(out%chunk(:n) > 0)
      if (is_chunked) out%options%chunk = c_loc(out%chunk)
      is_chunked = is_chunked .or. is_growable
    end if

    if (is_chunked) then
      out%options%layout = TENLODE_LAYOUT_CHUNKED
      out%options%deflate = max(0, min(file%comp_lvl, 9))
      out%options%flags = merge(TENLODE_WRITE_GROWABLE, 0, is_growable) + &
        merge(TENLODE_WRITE_SHUFFLE, TENLODE_WRITE_NO_SHUFFLE, file%shuffle) + &
        merge(TENLODE_WRITE_FLETCHER32, 0, file%fletcher32)
    else if (is_set(compact) .and. count <= MOST_COMPACT .and. &
        count * out%stored_size <= MOST_COMPACT_BYTES) then
      out%options%layout = TENLODE_LAYOUT_COMPACT
    else
      out%options%layout = TENLODE_LAYOUT_CONTIGUOUS
    end if
  end subroutine
end module
