! The part of hdf5_file that opens, commits and closes.
module h5fortran_handle
  use tenlode_c
  use h5fortran_constants
  use h5fortran_request
  use h5fortran_types
  implicit none
  private
  public :: file_handle, begin, begin_change, is_set, is_hdf5
  public :: open_file ! for first_release.c

  ! The start of the struct in handles.c.
  type, bind(C) :: slot
    integer(c_int64_t) :: ticket
    type(c_ptr) :: file
  end type

  ! Released programs rely on these components: see first_release.c.
  type :: file_handle
    character(:), allocatable :: filename
    character(:), allocatable :: last_error ! of the last open or close, if it failed
    integer :: comp_lvl = 0
    logical :: shuffle = .false., fletcher32 = .false.
    logical :: debug = .false. ! no effect
    logical :: use_mpi = .false. ! whether it was opened with a communicator
    type(slot), pointer, private :: slot => null()
    integer(c_int64_t), private :: ticket = 0
    logical, private :: is_writable = .false.
  contains
    procedure :: open => open_handle
    procedure :: close => close_file
    procedure :: flush => flush_file
    procedure :: is_open
    procedure :: filesize
    final :: finalize
  end type

  interface
    integer(c_int) function h5fortran_open(name, mode, options, kept_steps, out, err) bind(C)
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: mode
      type(tenlode_open_options), intent(in) :: options
      integer(c_int), intent(in), optional :: kept_steps
      type(c_ptr), intent(out) :: out
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function h5fortran_close(handle, err) bind(C)
      import
      type(slot), intent(inout) :: handle
      type(tenlode_error), intent(inout) :: err
    end function

    logical(c_bool) function h5fortran_is_hdf5(name) bind(C)
      import
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface

contains

  pure logical function is_set(flag)
    logical, intent(in), optional :: flag
    is_set = .false.
    if (present(flag)) is_set = flag
  end function

  logical function is_hdf5(filename)
    character(*), intent(in) :: filename
    is_hdf5 = h5fortran_is_hdf5(trim(filename) // c_null_char)
  end function

  pure logical function is_open(self)
    class(file_handle), intent(in) :: self
    is_open = associated(self%slot)
    if (is_open) is_open = self%slot%ticket == self%ticket
  end function

  ! Starts a fresh request on the open file, and on an object or attribute if one is named.
  subroutine begin(self, req, path, attr)
    class(file_handle), intent(in), target :: self
    type(request), intent(inout) :: req
    character(*), intent(in), optional :: path, attr

    call clear_request(req, self%filename)
    if (present(path)) call set_name(path, req%path)
    if (present(attr)) call set_name(attr, req%attr)
    if (is_open(self)) then
      req%root = tenlode_root(self%slot%file)
    else
      call fail(req, TENLODE_ERR_ARGUMENT, "the file is not open")
    end if
  contains
    subroutine set_name(name, terminated)
      character(*), intent(in) :: name
      character(:), allocatable, intent(out) :: terminated
      integer :: n, allocation_stat

      n = len_trim(name)
      if (n == 0) call fail(req, TENLODE_ERR_ARGUMENT, "a name is empty")
      allocate (character(n + 1) :: terminated, stat=allocation_stat)
      call check_allocation(req, allocation_stat)
      if (allocation_stat /= 0) return
      terminated(:n) = name(:n)
      terminated(n + 1:) = c_null_char
    end subroutine
  end subroutine

  ! As begin, for a call that changes the file.
  subroutine begin_change(self, req, path, attr)
    class(file_handle), intent(in), target :: self
    type(request), intent(inout) :: req
    character(*), intent(in) :: path
    character(*), intent(in), optional :: attr

    call begin(self, req, path, attr)
    if (.not. self%is_writable) call fail(req, TENLODE_ERR_ARGUMENT, &
      "the file is open for reading only: open it with action='r+'")
  end subroutine

  subroutine open_file(self, filename, action, comp_lvl, shuffle, fletcher32, debug, ok, sync, &
      stat, errmsg)
    class(file_handle), intent(inout), target :: self
    character(*), intent(in) :: filename
    character(*), intent(in), optional :: action
    integer, intent(in), optional :: comp_lvl
    logical, intent(in), optional :: shuffle, fletcher32, debug, sync
    logical, intent(out), optional :: ok
    include "outcome.inc"

    call open_handle(self, filename, action, comp_lvl, shuffle, fletcher32, debug, ok, sync, stat, &
      errmsg)
  end subroutine

  subroutine open_handle(self, filename, action, comp_lvl, shuffle, fletcher32, debug, ok, sync, &
      stat, errmsg, comm, keep_steps, parameters)
    class(file_handle), intent(inout), target :: self
    character(*), intent(in) :: filename
    character(*), intent(in), optional :: action
    integer, intent(in), optional :: comp_lvl
    logical, intent(in), optional :: shuffle, fletcher32, debug, sync
    logical, intent(out), optional :: ok
    include "outcome.inc"
    integer, intent(in), optional :: comm, keep_steps
    character(*), intent(in), optional :: parameters
    character(:), allocatable :: name
    character(:), allocatable, target :: terminated
    type(tenlode_open_options) :: options
    type(request) :: req
    type(c_ptr) :: opened
    integer(c_int) :: mode
    integer :: own_stat

    name = trim(filename) ! a copy, as `filename` may be self%filename
    if (.not. is_open(self)) self%filename = name
    call clear_request(req, self%filename)
    mode = TENLODE_READ
    if (present(action)) mode = mode_for(req, action, "r", TENLODE_READ)
    options%struct_size = int(c_sizeof(options))
    if (present(sync)) options%flags = merge(0, TENLODE_OPEN_NO_SYNC, sync)
    if (present(comm)) then
      options%flags = ior(options%flags, TENLODE_OPEN_MPI)
      options%mpi_comm = comm
    end if
    if (present(parameters)) then
      terminated = trim(parameters) // c_null_char
      options%parameters = c_loc(terminated)
    end if
    call start_libhdf5(req)

    if (is_open(self)) then
      if (name /= self%filename) call fail(req, TENLODE_ERR_ARGUMENT, &
        "close it before opening " // name // " with the same variable")
    else if (.not. failed(req)) then
      req%status = h5fortran_open(name // c_null_char, mode, options, keep_steps, opened, req%err)
      if (.not. failed(req)) then
        call c_f_pointer(opened, self%slot)
        self%ticket = self%slot%ticket
        self%is_writable = mode /= TENLODE_READ
        self%use_mpi = present(comm)
        if (present(comp_lvl) .and. self%is_writable) self%comp_lvl = comp_lvl
        self%comp_lvl = max(0, min(self%comp_lvl, 9))
        self%shuffle = self%shuffle .or. self%comp_lvl > 0
        self%fletcher32 = self%fletcher32 .or. self%comp_lvl > 0
        if (present(shuffle)) self%shuffle = shuffle
        if (present(fletcher32)) self%fletcher32 = fletcher32
        if (present(debug)) self%debug = debug
      end if
    end if

    call keep_error(self, req)
    if (present(ok)) ok = .not. failed(req)
    if (present(ok) .and. .not. present(stat)) then
      call conclude(req, own_stat, errmsg)
    else
      call conclude(req, stat, errmsg)
    end if
  end subroutine

  subroutine keep_error(self, req)
    class(file_handle), intent(inout) :: self
    type(request), intent(in) :: req

    if (allocated(self%last_error)) deallocate (self%last_error)
    if (failed(req)) self%last_error = trim(message_of(req))
  end subroutine

  subroutine close_file(self, close_hdf5_interface, stat, errmsg)
    class(file_handle), intent(inout), target :: self
    logical, intent(in), optional :: close_hdf5_interface
    include "outcome.inc"
    type(request) :: req

    if (present(close_hdf5_interface)) continue ! libhdf5 may have other users in this process
    call clear_request(req, self%filename)
    if (is_open(self)) req%status = h5fortran_close(self%slot, req%err)
    nullify (self%slot)
    call keep_error(self, req)
    call conclude(req, stat, errmsg)
  end subroutine

  impure elemental subroutine finalize(self)
    type(file_handle), intent(inout) :: self
    if (is_open(self)) call close_file(self)
  end subroutine

  subroutine flush_file(self, stat, errmsg)
    class(file_handle), intent(in), target :: self
    include "outcome.inc"
    type(request) :: req

    call begin(self, req)
    if (self%is_writable .and. .not. failed(req)) &
      req%status = tenlode_commit(req%root%file, req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  ! A file that is being written has a size only once it is committed.
  integer(HSIZE_T) function filesize(self, stat, errmsg)
    class(file_handle), intent(in), target :: self
    include "outcome.inc"
    type(request) :: req
    type(tenlode_file_info) :: info

    filesize = -1
    call begin(self, req)
    if (has_steps(req)) &
      call fail(req, TENLODE_ERR_UNSUPPORTED, "an ADIOS2 folder or stream has no file size")
    if (self%is_writable .and. .not. failed(req)) &
      req%status = tenlode_commit(req%root%file, req%err)
    if (.not. failed(req)) then
      call tenlode_describe_file(req%root%file, info)
      filesize = info%size
    end if
    call conclude(req, stat, errmsg)
  end function
end module
