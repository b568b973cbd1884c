! Gathers the attributes that place a mesh in space, with the axes in Fortran's order.
module tenlode_pmd_grid
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use tenlode_pmd_c
  use tenlode_pmd_load
  use tenlode_pmd_series
  use h5fortran_load, only: load
  use h5fortran_request
  implicit none
  private
  public :: pmd_grid, load_grid

  ! The lists have an item for each axis.
  type :: pmd_grid
    character(64) :: geometry = ""
    character(64), allocatable :: labels(:)
    real(real64), allocatable :: spacing(:), offset(:), position(:)
    real(real64) :: unit_si = 1
  end type

contains

  subroutine load_grid(self, req, path, grid)
    class(pmd_series), intent(in), target :: self
    type(request), intent(inout) :: req
    character(*), intent(in) :: path
    type(pmd_grid), intent(out), target :: grid
    type(tenlode_pmd_component) :: about
    character(:), allocatable :: mesh
    character(8), target :: order
    integer(int64) :: n

    call start_request(self, req, path)
    call look_up_component(handle_of(self), req, about)
    mesh = trim(path)
    call find(mesh, "axisLabels", 1)
    if (req%status == TENLODE_ERR_NOT_FOUND .and. index(mesh, "/") /= index(mesh, "/", .true.)) then
      if (allocated(req%attr)) req%status = TENLODE_OK
      mesh = mesh(:index(mesh, "/", back=.true.) - 1)
      call find(mesh, "axisLabels", 1)
    end if
    n = 0
    if (.not. failed(req)) n = min(req%info%count, int(TENLODE_MAX_RANK, int64))
    allocate (grid%labels(n), grid%spacing(n), grid%offset(n), grid%position(n))
    order = "C"
    grid%position = 0
    call fetch(mesh, "axisLabels", grid%labels)
    call fetch(mesh, "gridSpacing", grid%spacing)
    call fetch(mesh, "gridGlobalOffset", grid%offset)
    call fetch_unit()
    call fetch(mesh, "geometry", grid%geometry)
    call fetch(mesh, "dataOrder", order, is_optional=.true.)
    call fetch_position()
    ! With the order F, the lists start at the fastest axis already.
    if (.not. failed(req) .and. order /= "F") then
      grid%labels = grid%labels(n:1:-1)
      grid%spacing = grid%spacing(n:1:-1)
      grid%offset = grid%offset(n:1:-1)
      grid%position = grid%position(size(grid%position):1:-1)
    end if
  contains
    subroutine find(object, name, variable_rank)
      character(*), intent(in) :: object, name
      integer, intent(in) :: variable_rank

      if (failed(req)) return
      call conclude(req) ! releases the strings of the attribute before
      call start_request(self, req, object, name)
      call look_up_attr(handle_of(self), req, variable_rank)
    end subroutine

    subroutine fetch(object, name, value, is_optional)
      character(*), intent(in) :: object, name
      class(*), intent(inout), target :: value(..)
      logical, intent(in), optional :: is_optional

      if (failed(req)) return
      call find(object, name, rank(value))
      if (req%status == TENLODE_ERR_NOT_FOUND .and. present(is_optional)) then
        req%status = TENLODE_OK
      else if (.not. failed(req)) then
        call load(req, value)
      end if
    end subroutine

    ! Version 2 has a unit for each axis. If they differ, spacing and offset are given in SI.
    subroutine fetch_unit()
      real(real64), allocatable, target :: units(:)

      call find(mesh, "gridUnitSI", 1)
      if (failed(req)) return
      allocate (units(merge(1_int64, max(n, 1_int64), req%info%count == 1)))
      call load(req, units)
      if (failed(req)) return
      if (maxval(units) > minval(units)) then
        grid%spacing = grid%spacing * units
        grid%offset = grid%offset * units
      else
        grid%unit_si = units(1)
      end if
    end subroutine

    ! That of a thetaMode mesh may have an item for the modes too.
    subroutine fetch_position()
      if (failed(req)) return
      call find(path, "position", 1)
      if (.not. failed(req) .and. req%info%count == n + 1) grid%position = [grid%position, 0d0]
      if (req%status == TENLODE_ERR_NOT_FOUND) req%status = TENLODE_OK
      call fetch(path, "position", grid%position, is_optional=.true.)
    end subroutine
  end subroutine
end module
