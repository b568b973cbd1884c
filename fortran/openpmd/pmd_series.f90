! What readers and writers of a series share: opening, closing, and starting a request.
module tenlode_pmd_series
  use tenlode_pmd_c
  use h5fortran_request
  implicit none
  private
  public :: pmd_series, start_opening, open_series, discard_series, start_request, handle_of

  ! It has no finalizer: with MPI, closing is collective, and must come before MPI_Finalize.
  type, abstract :: pmd_series
    private
    type(c_ptr) :: handle = c_null_ptr
    character(:), allocatable :: name
  contains
    procedure :: close => close_series
    procedure :: is_open
    procedure, private :: assign
    generic :: assignment(=) => assign
  end type

contains

  pure logical function is_open(self)
    class(pmd_series), intent(in) :: self
    is_open = c_associated(self%handle)
  end function

  type(c_ptr) function handle_of(self)
    class(pmd_series), intent(in) :: self
    handle_of = self%handle
  end function

  ! A copy would dangle once the original is closed.
  impure elemental subroutine assign(to, from)
    class(pmd_series), intent(inout) :: to
    class(pmd_series), intent(in) :: from
    if (is_open(to) .or. is_open(from)) error stop "an open openPMD series cannot be assigned"
  end subroutine

  ! Starts a fresh request on the open series, and on an object or attribute if one is named.
  subroutine start_request(self, req, path, attr)
    class(pmd_series), intent(in), target :: self
    type(request), intent(inout) :: req
    character(*), intent(in), optional :: path, attr

    call clear_request(req, self%name)
    if (present(path)) req%path = trim(path) // c_null_char
    if (present(attr)) req%attr = trim(attr) // c_null_char
    if (.not. is_open(self)) call fail(req, TENLODE_ERR_ARGUMENT, "the series is not open")
  end subroutine

  subroutine start_opening(self, req, name)
    class(pmd_series), intent(inout), target :: self
    type(request), intent(inout) :: req
    character(*), intent(in) :: name

    if (.not. is_open(self)) self%name = trim(name)
    call clear_request(req, self%name)
    if (is_open(self)) call fail(req, TENLODE_ERR_ARGUMENT, &
      "close it before opening " // trim(name) // " with the same variable")
  end subroutine

  subroutine open_series(self, req, mode, options, flags, comm, parameters, timeout)
    class(pmd_series), intent(inout), target :: self
    type(request), intent(inout) :: req
    integer(c_int), intent(in) :: mode, flags
    type(tenlode_pmd_options), value :: options
    integer, intent(in), optional :: comm
    character(*), intent(in), optional :: parameters
    real(c_double), intent(in), optional :: timeout
    type(tenlode_open_options), target :: each_file
    character(:), allocatable, target :: terminated

    if (failed(req)) return
    each_file%struct_size = int(c_sizeof(each_file))
    each_file%flags = flags
    if (present(comm)) then
      each_file%flags = ior(flags, TENLODE_OPEN_MPI)
      each_file%mpi_comm = comm
    end if
    if (present(timeout)) each_file%timeout = timeout
    if (present(parameters)) then
      terminated = trim(parameters) // c_null_char
      each_file%parameters = c_loc(terminated)
    end if
    options%struct_size = int(c_sizeof(options))
    options%open = c_loc(each_file)
    req%status = tenlode_pmd_open(self%name // c_null_char, mode, options, self%handle, req%err)
  end subroutine

  subroutine close_series(self, stat, errmsg)
    class(pmd_series), intent(inout), target :: self
    integer, intent(out), optional :: stat
    character(*), intent(out), optional :: errmsg
    type(request) :: req

    call clear_request(req, self%name)
    req%status = tenlode_pmd_close(self%handle, req%err)
    self%handle = c_null_ptr
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine discard_series(self)
    class(pmd_series), intent(inout) :: self

    call tenlode_pmd_discard(self%handle)
    self%handle = c_null_ptr
  end subroutine
end module
