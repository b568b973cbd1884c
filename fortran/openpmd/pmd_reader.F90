! Reads an openPMD series. Shapes, indices and axes are in Fortran's order.
module tenlode_pmd_reader
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use tenlode_pmd_c
  use tenlode_pmd_arguments
  use tenlode_pmd_grid
  use tenlode_pmd_load
  use tenlode_pmd_series
  use h5fortran_load, only: load, measure_strings
  use h5fortran_handle, only: is_set
  use h5fortran_request
  use h5fortran_view, only: MAX_RANK
  implicit none
  private
  public :: pmd_reader, pmd_iteration, pmd_component

  real(real64), parameter :: DEFAULT_TIMEOUT = 30

  ! What the iteration lacks is NaN.
  type :: pmd_iteration
    integer(int64) :: index = -1
    real(real64) :: time = 0, dt = 0, time_unit_si = 1
  end type

  type :: pmd_component
    character(16) :: dtype = "" ! "float64", "int32", ...
    integer(int64), allocatable :: shape(:)
    logical :: is_constant = .false.
    real(real64) :: unit_si = 1, time_offset = 0
    ! Powers of length, mass, time, current, temperature, amount and luminosity.
    real(real64) :: unit_dimension(TENLODE_PMD_DIMENSIONS) = 0
  end type

  type, extends(pmd_series) :: pmd_reader
    real(real64), private :: timeout = DEFAULT_TIMEOUT
  contains
    procedure :: open => open_reader
    procedure :: next
    procedure :: seek
    procedure :: iterations
    procedure :: exists
    procedure :: list
    procedure :: describe
    procedure :: read_grid
    procedure :: read => read_component
    procedure :: read_attr
    procedure, private :: alloc_i32, alloc_i64, alloc_r32, alloc_r64, alloc_c32, alloc_c64, &
      alloc_text
    generic :: read_alloc => alloc_i32, alloc_i64, alloc_r32, alloc_r64, alloc_c32, alloc_c64, &
      alloc_text
  end type

contains

  subroutine open_reader(self, name, comm, timeout, parameters, stat, errmsg)
    class(pmd_reader), intent(inout), target :: self
    character(*), intent(in) :: name
    integer, intent(in), optional :: comm
    real(real64), intent(in), optional :: timeout
    character(*), intent(in), optional :: parameters
    include "outcome.inc"
    type(request) :: req

    call start_opening(self, req, name)
    call open_series(self, req, TENLODE_READ, tenlode_pmd_options(), 0, comm, parameters, timeout)
    if (.not. failed(req)) then
      self%timeout = DEFAULT_TIMEOUT
      if (present(timeout)) self%timeout = timeout
    end if
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine check_indices(req, indices)
    type(request), intent(inout) :: req
    integer(int64), intent(in) :: indices(:)

    if (any(indices < 0)) &
      call fail(req, TENLODE_ERR_LIMIT, "an iteration has an index that no Fortran integer holds")
  end subroutine

  subroutine give_iteration(req, found, iteration)
    type(request), intent(inout) :: req
    type(tenlode_pmd_iteration), intent(in) :: found
    type(pmd_iteration), intent(inout), optional :: iteration

    if (failed(req) .or. .not. present(iteration)) return
    call check_indices(req, [found%index])
    iteration = pmd_iteration(found%index, found%time, found%dt, found%time_unit_si)
  end subroutine

  ! Whether it has moved to another iteration. After a failure, the next call goes on.
  logical function next(self, iteration, stat, errmsg)
    class(pmd_reader), intent(in), target :: self
    type(pmd_iteration), intent(out), optional :: iteration
    include "outcome.inc"
    type(tenlode_pmd_iteration) :: found
    type(request) :: req
    integer(c_int) :: state

    state = TENLODE_STEP_END
    call start_request(self, req)
    if (.not. failed(req)) &
      req%status = tenlode_pmd_next(handle_of(self), self%timeout, state, found, req%err)
    if (state == TENLODE_STEP_NOT_YET) &
      call fail(req, TENLODE_ERR_TIMEOUT, "the writer has not ended another iteration in time")
    if (state == TENLODE_STEP_READY) call give_iteration(req, found, iteration)
    next = state == TENLODE_STEP_READY .and. .not. failed(req)
    call conclude(req, stat, errmsg)
  end function

  subroutine seek(self, index, iteration, stat, errmsg)
    class(pmd_reader), intent(in), target :: self
    class(*), intent(in) :: index
    type(pmd_iteration), intent(out), optional :: iteration
    include "outcome.inc"
    type(tenlode_pmd_iteration) :: found
    type(request) :: req
    integer(int64) :: number

    call start_request(self, req)
    call take_index(req, "the iteration", index, number)
    if (.not. failed(req)) req%status = tenlode_pmd_seek(handle_of(self), number, found, req%err)
    call give_iteration(req, found, iteration)
    call conclude(req, stat, errmsg)
  end subroutine

  ! Leaves no iteration current.
  subroutine iterations(self, indices, stat, errmsg)
    class(pmd_reader), intent(in), target :: self
    integer(int64), allocatable, intent(out) :: indices(:)
    include "outcome.inc"
    integer(int64), pointer :: lent(:)
    type(request) :: req
    type(c_ptr) :: address
    integer(int64) :: count

    count = 0
    call start_request(self, req)
    if (.not. failed(req)) &
      req%status = tenlode_pmd_iterations(handle_of(self), address, count, req%err)
    if (failed(req) .or. count == 0) then
      allocate (indices(0))
    else
      call c_f_pointer(address, lent, [count])
      call check_indices(req, lent)
      indices = lent
    end if
    call conclude(req, stat, errmsg)
  end subroutine

  logical function exists(self, path, attr_name, stat, errmsg)
    class(pmd_reader), intent(in), target :: self
    character(*), intent(in) :: path
    character(*), intent(in), optional :: attr_name
    include "outcome.inc"
    type(request) :: req

    call start_request(self, req, path, attr_name)
    if (present(attr_name)) then
      call look_up_attr(handle_of(self), req, 0)
    else if (.not. failed(req)) then
      req%status = tenlode_pmd_find(handle_of(self), req%path, req%node, req%err)
    end if
    exists = .not. failed(req)
    if (req%status == TENLODE_ERR_NOT_FOUND) req%status = TENLODE_OK
    call conclude(req, stat, errmsg)
  end function

  ! The meshes, species, records or components below `path`, as long as the longest of them.
  subroutine list(self, path, names, stat, errmsg)
    class(pmd_reader), intent(in), target :: self
    character(*), intent(in) :: path
    character(:), allocatable, intent(out), target :: names(:)
    include "outcome.inc"
    type(tenlode_texts), pointer :: texts
    type(request) :: req
    integer :: length

    call start_request(self, req, path)
    if (.not. failed(req)) &
      req%status = tenlode_pmd_list(handle_of(self), req%path, req%texts, req%err)
    if (failed(req)) then
      allocate (character(0) :: names(0))
    else
      ! From here they are like the strings of an attribute that was read.
      call c_f_pointer(req%texts, texts)
      req%info%rank = 1
      req%info%is_null = 0
      req%info%count = texts%count
      req%info%shape(1) = texts%count
      call measure_strings(req, length)
      allocate (character(length) :: names(texts%count))
      call load(req, names)
    end if
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine describe(self, path, component, stat, errmsg)
    class(pmd_reader), intent(in), target :: self
    character(*), intent(in) :: path
    type(pmd_component), intent(out) :: component
    include "outcome.inc"
    type(tenlode_pmd_component) :: about
    character(:), pointer :: name
    type(request) :: req
    type(c_ptr) :: address

    call start_request(self, req, path)
    call look_up_component(handle_of(self), req, about)
    if (.not. failed(req)) then
      address = name_of_dtype(about%dtype)
      call string_at(address, int(strlen(address), int64), name)
      component%dtype = name
      component%shape = stored_shape(req)
      component%is_constant = about%is_constant /= 0
      component%unit_si = about%unit_si
      component%time_offset = about%time_offset
      component%unit_dimension = about%unit_dimension
    end if
    call conclude(req, stat, errmsg)
  end subroutine

  ! The grid of a scalar mesh, or of one component of a vector mesh.
  subroutine read_grid(self, path, grid, stat, errmsg)
    class(pmd_reader), intent(in), target :: self
    character(*), intent(in) :: path
    type(pmd_grid), intent(out) :: grid
    include "outcome.inc"
    type(request) :: req

    call load_grid(self, req, path, grid)
    call conclude(req, stat, errmsg)
  end subroutine

  ! All of a component, or with `start` as much as `A` holds. `si` multiplies it by its unitSI.
  subroutine read_component(self, path, A, start, si, stat, errmsg)
    class(pmd_reader), intent(in), target :: self
    character(*), intent(in) :: path
    class(*), intent(inout), target :: A(..)
    class(*), intent(in), target, optional :: start(..)
    logical, intent(in), optional :: si
    include "outcome.inc"
    type(tenlode_pmd_component) :: about
    type(request) :: req

    call start_request(self, req, path)
    call look_up_component(handle_of(self), req, about)
    call load_component(handle_of(self), req, A, is_set(si), start)
    call conclude(req, stat, errmsg)
  end subroutine

  ! A list comes in the order in which it is stored.
  subroutine read_attr(self, path, name, value, stat, errmsg)
    class(pmd_reader), intent(in), target :: self
    character(*), intent(in) :: path, name
    class(*), intent(inout), target :: value(..)
    include "outcome.inc"
    type(request) :: req

    call start_request(self, req, path, name)
    call look_up_attr(handle_of(self), req, rank(value))
    if (.not. failed(req)) call load(req, value)
    call conclude(req, stat, errmsg)
  end subroutine

  ! Starts a read_alloc: the extents to give a variable of that rank, and the length of strings.
  subroutine find_extents(self, req, path, attr_name, si, variable_rank, extents, length)
    class(pmd_reader), intent(in), target :: self
    type(request), intent(inout) :: req
    character(*), intent(in) :: path
    character(*), intent(in), optional :: attr_name
    logical, intent(in), optional :: si
    integer, intent(in) :: variable_rank
    integer(int64), intent(out) :: extents(MAX_RANK)
    integer, intent(out) :: length
    type(tenlode_pmd_component) :: about

    call start_request(self, req, path, attr_name)
    if (present(attr_name)) then
      if (is_set(si)) call fail(req, TENLODE_ERR_ARGUMENT, "an attribute has no unitSI")
      call look_up_attr(handle_of(self), req, variable_rank)
    else
      call look_up_component(handle_of(self), req, about)
    end if
    call extents_for_rank(req, variable_rank, extents)
    length = 0
    if (failed(req) .or. .not. present(attr_name)) return
    if (req%info%dtype == TENLODE_STRING) call measure_strings(req, length)
  end subroutine

  subroutine load_found(self, req, A, si)
    class(pmd_reader), intent(in) :: self
    type(request), intent(inout) :: req
    class(*), intent(inout), target :: A(..)
    logical, intent(in), optional :: si

    if (allocated(req%attr)) then
      call load(req, A)
    else
      call load_component(handle_of(self), req, A, is_set(si))
    end if
  end subroutine

#define TYPE_SPEC
#define ALLOCATE_AND_LOAD(allocation) \
  allocate (TYPE_SPEC allocation, stat=allocation_stat); \
  call check_allocation(req, allocation_stat); \
  if (.not. failed(req)) call load_found(self, req, A, si); \
  if (failed(req) .and. allocated(A)) deallocate (A)

  subroutine alloc_i32(self, path, A, attr_name, si, stat, errmsg)
    integer(int32), allocatable, intent(out), target :: A(..)
#include "pmd_read_alloc.inc"
  end subroutine

  subroutine alloc_i64(self, path, A, attr_name, si, stat, errmsg)
    integer(int64), allocatable, intent(out), target :: A(..)
#include "pmd_read_alloc.inc"
  end subroutine

  subroutine alloc_r32(self, path, A, attr_name, si, stat, errmsg)
    real(real32), allocatable, intent(out), target :: A(..)
#include "pmd_read_alloc.inc"
  end subroutine

  subroutine alloc_r64(self, path, A, attr_name, si, stat, errmsg)
    real(real64), allocatable, intent(out), target :: A(..)
#include "pmd_read_alloc.inc"
  end subroutine

  subroutine alloc_c32(self, path, A, attr_name, si, stat, errmsg)
    complex(real32), allocatable, intent(out), target :: A(..)
#include "pmd_read_alloc.inc"
  end subroutine

  subroutine alloc_c64(self, path, A, attr_name, si, stat, errmsg)
    complex(real64), allocatable, intent(out), target :: A(..)
#include "pmd_read_alloc.inc"
  end subroutine

#undef TYPE_SPEC
#define TYPE_SPEC character(length) ::

  subroutine alloc_text(self, path, A, attr_name, si, stat, errmsg)
    character(:), allocatable, intent(out), target :: A(..)
#include "pmd_read_alloc.inc"
  end subroutine
end module
