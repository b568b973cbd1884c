! Writes an openPMD series. Shapes, indices and axes are in Fortran's order.
module tenlode_pmd_writer
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use tenlode_pmd_c
  use tenlode_pmd_arguments
  use tenlode_pmd_series
  use h5fortran_request
  use h5fortran_store, only: outgoing, take_values, set_shape
  use h5fortran_view, only: take_view
  implicit none
  private
  public :: pmd_writer

  type, extends(pmd_series) :: pmd_writer
  contains
    procedure :: open => open_writer
    procedure :: discard
    procedure :: begin_iteration
    procedure :: end_iteration
    procedure :: write => write_component
    procedure :: define
    procedure :: write_constant
    procedure :: write_attr
    procedure :: set_unit
    procedure :: set_grid
    procedure :: set_position
  end type

contains

  subroutine open_writer(self, name, action, restart_from, comm, encoding, meshes_path, &
      particles_path, sync, one_commit, wait_for_reader, parameters, stat, errmsg)
    class(pmd_writer), intent(inout), target :: self
    character(*), intent(in) :: name
    character(*), intent(in), optional :: action, encoding, meshes_path, particles_path, parameters
    class(*), intent(in), optional :: restart_from
    integer, intent(in), optional :: comm
    logical, intent(in), optional :: sync, one_commit, wait_for_reader
    include "outcome.inc"
    character(:), allocatable, target :: meshes, particles
    type(tenlode_pmd_options) :: options
    type(request) :: req
    integer(c_int) :: mode

    call start_opening(self, req, name)
    mode = merge(TENLODE_UPDATE, TENLODE_CREATE, present(restart_from))
    if (present(action)) mode = mode_for(req, action, "x", TENLODE_CREATE)
    if (present(encoding)) options%encoding = encoding_for(req, encoding)
    options%flags = flag_if(one_commit, .true., TENLODE_PMD_ONE_COMMIT)
    if (present(restart_from)) then
      options%flags = ior(options%flags, TENLODE_PMD_RESTART)
      call take_index(req, "restart_from", restart_from, options%restart_from)
      if (mode == TENLODE_CREATE .or. mode == TENLODE_REPLACE) call fail(req, &
        TENLODE_ERR_ARGUMENT, "a restart needs the action 'r+' or 'a', which keep the series")
    end if
    if (present(meshes_path)) then
      meshes = trim(meshes_path) // c_null_char
      options%meshes_path = c_loc(meshes)
    end if
    if (present(particles_path)) then
      particles = trim(particles_path) // c_null_char
      options%particles_path = c_loc(particles)
    end if
    call open_series(self, req, mode, options, flag_if(sync, .false., TENLODE_OPEN_NO_SYNC) + &
      flag_if(wait_for_reader, .false., TENLODE_OPEN_NO_WAIT), comm, parameters)
    call conclude(req, stat, errmsg)
  end subroutine

  pure integer(c_int) function flag_if(option, value, flag)
    logical, intent(in), optional :: option
    logical, intent(in) :: value
    integer(c_int), intent(in) :: flag

    flag_if = 0
    if (present(option)) flag_if = merge(flag, 0, option .eqv. value)
  end function

  integer(c_int) function encoding_for(req, name) result(encoding)
    type(request), intent(inout) :: req
    character(*), intent(in) :: name

    encoding = TENLODE_PMD_FILE_BASED
    select case (name)
    case ("file")
    case ("group")
      encoding = TENLODE_PMD_GROUP_BASED
    case ("variable")
      encoding = TENLODE_PMD_VARIABLE_BASED
    case default
      call fail(req, TENLODE_ERR_ARGUMENT, "encoding '" // trim(name) // &
        "' is none of 'file', 'group' and 'variable'")
    end select
  end function

  subroutine discard(self)
    class(pmd_writer), intent(inout) :: self
    call discard_series(self)
  end subroutine

  subroutine begin_iteration(self, index, time, dt, stat, errmsg)
    class(pmd_writer), intent(in), target :: self
    class(*), intent(in) :: index
    real(real64), intent(in) :: time, dt
    include "outcome.inc"
    type(request) :: req
    integer(int64) :: number

    call start_request(self, req)
    call take_index(req, "the iteration", index, number)
    if (.not. failed(req)) &
      req%status = tenlode_pmd_begin(handle_of(self), number, time, dt, req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine end_iteration(self, stat, errmsg)
    class(pmd_writer), intent(in), target :: self
    include "outcome.inc"
    type(request) :: req

    call start_request(self, req)
    if (.not. failed(req)) req%status = tenlode_pmd_end(handle_of(self), req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  ! The standard wants these as uint64, which Fortran does not have.
  pure logical function is_unsigned(path, dtype)
    character(*), intent(in) :: path
    integer(c_int), intent(in) :: dtype
    character(:), allocatable :: record

    is_unsigned = .false.
    if (index(path, "particles/") /= 1 .or. dtype < TENLODE_I8 .or. dtype > TENLODE_I64) return
    record = path(len("particles/") + 1:)
    record = record(index(record, "/") + 1:)
    is_unsigned = record == "id" .or. record == "particlePatches/numParticles" .or. &
      record == "particlePatches/numParticlesOffset"
  end function

  ! `codec` ends in a NUL, and must last until the component is made.
  subroutine choose_storage(path, out, deflate, codec)
    character(*), intent(in) :: path
    type(outgoing), intent(inout) :: out
    integer, intent(in), optional :: deflate
    character(:), allocatable, intent(in), target :: codec

    if (is_unsigned(path, out%tensor%dtype)) out%options%stored_dtype = TENLODE_U64
    if (present(deflate)) out%options%deflate = deflate
    if (allocated(codec)) out%options%codec = c_loc(codec)
  end subroutine

  ! The whole component, or with `start` a part of one that was defined.
  subroutine write_component(self, path, A, start, deflate, codec, stat, errmsg)
    class(pmd_writer), intent(in), target :: self
    character(*), intent(in) :: path
    class(*), intent(in), target :: A(..)
    class(*), intent(in), target, optional :: start(..)
    integer, intent(in), optional :: deflate
    character(*), intent(in), optional :: codec
    include "outcome.inc"
    character(:), allocatable, target :: terminated
    integer(int64), allocatable :: first(:), extents(:)
    type(outgoing), target :: out
    type(selection), target :: slice
    type(request) :: req

    call start_request(self, req, path)
    call take_values(req, A, out)
    if (present(start)) then
      if (present(deflate) .or. present(codec)) call fail(req, TENLODE_ERR_ARGUMENT, &
        "a slice takes neither deflate nor codec: give them to define")
      call take_slice(req, start, out%view, first, extents, slice)
      call set_shape(out, extents)
      out%options%slice = c_loc(slice%ranges)
      out%options%slice_rank = slice%rank
    else if (.not. failed(req)) then
      if (present(codec)) terminated = trim(codec) // c_null_char
      call choose_storage(path, out, deflate, terminated)
    end if
    if (.not. failed(req)) then
      req%status = tenlode_pmd_write(handle_of(self), req%path, out%tensor, out%options, req%err)
      if (present(start) .and. req%status == TENLODE_ERR_SHAPE) then
        req%status = TENLODE_OK ! the library's own words count axes and indices as C does
        call fail(req, TENLODE_ERR_SHAPE, "a slice of shape " // trim(numbers(extents)) // &
          " from " // trim(numbers(first)) // " is not within the shape that was defined")
      end if
    end if
    call conclude(req, stat, errmsg)
  end subroutine

  ! A component of `mold`'s type, which is zero until slices are written.
  subroutine define(self, path, mold, shape, deflate, codec, stat, errmsg)
    class(pmd_writer), intent(in), target :: self
    character(*), intent(in) :: path
    class(*), intent(in), target :: mold(..), shape(..)
    integer, intent(in), optional :: deflate
    character(*), intent(in), optional :: codec
    include "outcome.inc"
    character(:), allocatable, target :: terminated
    integer(int64), allocatable :: whole(:)
    type(outgoing), target :: out
    type(request) :: req

    call start_request(self, req, path)
    call take_view(req, mold, out%view)
    call take_integers(req, "shape", shape, 0, whole)
    if (.not. failed(req)) then
      out%options%struct_size = int(c_sizeof(out%options))
      out%tensor%dtype = out%view%dtype
      if (present(codec)) terminated = trim(codec) // c_null_char
      call choose_storage(path, out, deflate, terminated)
      call set_shape(out, whole)
      req%status = tenlode_pmd_define(handle_of(self), req%path, out%tensor%dtype, &
        out%tensor%rank, out%shape, out%options, req%err)
    end if
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine write_constant(self, path, value, shape, stat, errmsg)
    class(pmd_writer), intent(in), target :: self
    character(*), intent(in) :: path
    class(*), intent(in), target :: value, shape(..)
    include "outcome.inc"
    integer(int64), allocatable, target :: whole(:), unsigned(:)
    type(outgoing), target :: out
    type(request) :: req

    call start_request(self, req, path)
    call take_values(req, value, out)
    call take_integers(req, "shape", shape, 0, whole)
    if (.not. failed(req)) then
      call set_shape(out, whole)
      if (is_unsigned(path, out%tensor%dtype)) then
        call take_integers(req, "the value", value, 0, unsigned)
        out%tensor%dtype = TENLODE_U64
        if (.not. failed(req)) out%tensor%data = c_loc(unsigned)
      end if
    end if
    if (.not. failed(req)) &
      req%status = tenlode_pmd_write_constant(handle_of(self), req%path, out%tensor, req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  ! A list is stored in the order in which it is given.
  subroutine write_attr(self, path, name, value, stat, errmsg)
    class(pmd_writer), intent(in), target :: self
    character(*), intent(in) :: path, name
    class(*), intent(in), target :: value(..)
    include "outcome.inc"
    type(outgoing), target :: out
    type(request) :: req

    call start_request(self, req, path, name)
    if (name == "dataOrder") call fail(req, TENLODE_ERR_ARGUMENT, &
      "it is the writer's own to set: set_grid takes the axes in Fortran's order")
    call take_values(req, value, out)
    if (.not. failed(req)) &
      req%status = tenlode_pmd_write_attr(handle_of(self), req%path, req%attr, out%tensor, req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  ! A record's unit: `unit_si` times these powers of the SI base units.
  subroutine set_unit(self, path, unit_si, length, mass, time, current, temperature, amount, &
      luminosity, stat, errmsg)
    class(pmd_writer), intent(in), target :: self
    character(*), intent(in) :: path
    real(real64), intent(in) :: unit_si
    integer, intent(in), optional :: length, mass, time, current, temperature, amount, luminosity
    include "outcome.inc"
    type(request) :: req

    call start_request(self, req, path)
    if (.not. failed(req)) req%status = tenlode_pmd_set_unit(handle_of(self), req%path, unit_si, &
      [power(length), power(mass), power(time), power(current), power(temperature), &
      power(amount), power(luminosity)], req%err)
    call conclude(req, stat, errmsg)
  contains
    pure real(real64) function power(given)
      integer, intent(in), optional :: given
      power = 0
      if (present(given)) power = given
    end function
  end subroutine

  subroutine set_grid(self, path, labels, spacing, offset, unit_si, stat, errmsg)
    class(pmd_writer), intent(in), target :: self
    character(*), intent(in) :: path, labels(:)
    real(real64), intent(in) :: spacing(:)
    real(real64), intent(in), optional :: offset(:), unit_si
    include "outcome.inc"
    character(:), allocatable :: list
    real(real64) :: origin(size(labels)), unit
    type(request) :: req
    logical :: fits
    integer :: n, axis

    call start_request(self, req, path)
    n = size(labels)
    fits = n > 0 .and. size(spacing) == n
    if (present(offset)) fits = fits .and. size(offset) == n
    if (any(index(labels, ",") > 0)) call fail(req, TENLODE_ERR_ARGUMENT, &
      'a label has a comma: give a list such as ["x", "y"]')
    if (.not. fits) call fail(req, TENLODE_ERR_SHAPE, &
      "labels, spacing and offset need one item for each axis")
    if (.not. failed(req)) then
      origin = 0
      unit = 1
      if (present(offset)) origin = offset
      if (present(unit_si)) unit = unit_si
      list = trim(labels(n))
      do axis = n - 1, 1, -1
        list = list // "," // trim(labels(axis))
      end do
      req%status = tenlode_pmd_set_grid(handle_of(self), req%path, list // c_null_char, &
        spacing(n:1:-1), origin(n:1:-1), unit, req%err)
    end if
    call conclude(req, stat, errmsg)
  end subroutine

  ! Where in its cell a component of a mesh lies, from 0 to 1 along each axis.
  subroutine set_position(self, path, position, stat, errmsg)
    class(pmd_writer), intent(in), target :: self
    character(*), intent(in) :: path
    real(real64), intent(in) :: position(:)
    include "outcome.inc"
    real(real64) :: reversed(size(position))

    reversed = position(size(position):1:-1)
    call write_attr(self, path, "position", reversed, stat, errmsg)
  end subroutine
end module
