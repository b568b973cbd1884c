! Writes a wave and two floats on it as an openPMD series, and reads the series back.
! The name chooses the format: "wave.h5", "wave_%T.h5" or "wave.bp".
program openpmd_wave
  use, intrinsic :: iso_fortran_env, only: real64
  use tenlode_openpmd
  implicit none
  character(*), parameter :: name = "wave.h5"
  integer, parameter :: nx = 32, ny = 8
  real(real64), parameter :: dx = 0.2d0, dy = 0.5d0, dt = 0.1d0
  real(real64) :: height(nx, ny)
  real(real64), allocatable :: metres(:, :)
  type(pmd_writer) :: writer
  type(pmd_reader) :: reader
  type(pmd_iteration) :: iteration
  integer :: step, i

  call writer%open(name, action="w")
  call writer%write_attr("/", "author", "Ada <ada@example.org>")
  do step = 0, 4
    height = spread([(sin(i * dx - step * dt), i=0, nx - 1)], 2, ny)
    call writer%begin_iteration(step, time=step * dt, dt=dt)
    call writer%write("meshes/height", height)
    call writer%set_grid("meshes/height", ["x", "y"], spacing=[dx, dy])
    call writer%set_unit("meshes/height", 0.01d0, length=1) ! centimetres
    call writer%write("particles/floats/position/x", [1, 3] + step * dt)
    call writer%write_constant("particles/floats/position/y", 2d0, shape=[2])
    call writer%end_iteration()
  end do
  call writer%close()

  call reader%open(name)
  do while (reader%next(iteration))
    call reader%read_alloc("meshes/height", metres, si=.true.)
    print '("iteration ", i0, ": the crest is ", f7.5, " m")', iteration%index, maxval(metres)
  end do
  call reader%close()
  deallocate (metres)
end program
