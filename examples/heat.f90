! A simulation that saves its history with the module h5fortran, then reads it back.
program heat
  use, intrinsic :: iso_fortran_env, only: real64
  use h5fortran, only: hdf5_file, H5T_NATIVE_DOUBLE
  implicit none
  integer, parameter :: n = 64
  type(hdf5_file) :: file
  real(real64) :: rod(0:n + 1) ! with a ghost cell at each end
  real(real64), allocatable :: history(:, :)
  character(:), allocatable :: unit
  character(200) :: message
  integer :: step, stat

  rod = 0
  rod(n / 2) = 100
  call file%open("heat.h5", action="w", comp_lvl=1)
  call file%write("/settings/cells", n)
  call file%create("/temperature", H5T_NATIVE_DOUBLE, [n, 0], growable=.true.)
  call file%writeattr("/temperature", "unit", "kelvin above ambient")
  do step = 1, 100
    rod(1:n) = rod(1:n) + 0.25_real64 * (rod(0:n - 1) - 2 * rod(1:n) + rod(2:n + 1))
    if (mod(step, 20) /= 0) cycle
    call file%append("/temperature", rod(1:n))
    call file%flush() ! a crash after this line loses nothing before it
  end do
  call file%close()

  call file%open("heat.h5", action="r")
  call file%read_alloc("/temperature", history)
  call file%read_alloc("/temperature", unit, attr_name="unit")
  print "(i0, a, f0.2, 1x, a)", size(history, 2), " snapshots; the last peaks at ", &
    maxval(history(:, size(history, 2))), unit

  call file%read("/settings/seed", step, stat=stat, errmsg=message)
  if (stat /= 0) print "(a)", trim(message)
  call file%close()
  deallocate (history, unit)
end program
