! Writes an openPMD series from Fortran, by calling tenlode/openpmd.h through iso_c_binding.
! The name chooses the format: "wave.h5", "wave_%T.h5", "wave.bp" or the stream "wave.sst".
program openpmd_wave
  use, intrinsic :: iso_c_binding
  implicit none
  integer(c_int), parameter :: TENLODE_REPLACE = 2, TENLODE_F64 = 13
  character, parameter :: NUL = c_null_char

  type, bind(C) :: tenlode_error
    integer(c_int32_t) :: status, cause
    character(kind=c_char) :: message(1016)
  end type

  type, bind(C) :: tenlode_tensor
    integer(c_int32_t) :: dtype, rank
    type(c_ptr) :: shape, data
  end type

  interface
    integer(c_int) function tenlode_pmd_open(name, mode, options, series, err) bind(C)
      import
      character(kind=c_char) :: name(*)
      integer(c_int), value :: mode
      type(c_ptr), value :: options
      type(c_ptr) :: series
      type(tenlode_error) :: err
    end function

    integer(c_int) function tenlode_pmd_begin(series, index, time, dt, err) bind(C)
      import
      type(c_ptr), value :: series
      integer(c_int64_t), value :: index
      real(c_double), value :: time, dt
      type(tenlode_error) :: err
    end function

    integer(c_int) function tenlode_pmd_write(series, path, tensor, options, err) bind(C)
      import
      type(c_ptr), value :: series, options
      character(kind=c_char) :: path(*)
      type(tenlode_tensor) :: tensor
      type(tenlode_error) :: err
    end function

    integer(c_int) function tenlode_pmd_set_grid(series, path, labels, spacing, offset, unit_si, &
        err) bind(C)
      import
      type(c_ptr), value :: series
      character(kind=c_char) :: path(*), labels(*)
      real(c_double) :: spacing(*), offset(*)
      real(c_double), value :: unit_si
      type(tenlode_error) :: err
    end function

    integer(c_int) function tenlode_pmd_end(series, err) bind(C)
      import
      type(c_ptr), value :: series
      type(tenlode_error) :: err
    end function

    integer(c_int) function tenlode_pmd_close(series, err) bind(C)
      import
      type(c_ptr), value :: series
      type(tenlode_error) :: err
    end function
  end interface

  integer, parameter :: nx = 32, ny = 8
  real(c_double), parameter :: dx = 0.2d0, dy = 0.5d0, dt = 0.1d0
  real(c_double), target :: height(nx, ny)
  ! C names the slowest axis first, so shapes, labels and spacings are reversed.
  integer(c_int64_t), target :: extents(2) = [ny, nx]
  type(tenlode_error) :: err
  type(c_ptr) :: series
  integer(c_int64_t) :: step
  integer :: i

  call check(tenlode_pmd_open("wave.h5" // NUL, TENLODE_REPLACE, c_null_ptr, series, err))
  do step = 0, 4
    height = spread([(sin(i * dx - step * dt), i=0, nx - 1)], 2, ny)
    call check(tenlode_pmd_begin(series, step, step * dt, dt, err))
    call check(tenlode_pmd_write(series, "meshes/height" // NUL, &
      tenlode_tensor(TENLODE_F64, 2, c_loc(extents), c_loc(height)), c_null_ptr, err))
    call check(tenlode_pmd_set_grid(series, "meshes/height" // NUL, "y,x" // NUL, [dy, dx], &
      [0d0, 0d0], 1d0, err))
    call check(tenlode_pmd_end(series, err))
  end do
  call check(tenlode_pmd_close(series, err))
  print "(a)", "wrote 5 iterations to wave.h5"

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    character(size(err%message)) :: message

    if (status == 0) return
    message = transfer(err%message, message)
    error stop message(:index(message, NUL) - 1)
  end subroutine
end program
