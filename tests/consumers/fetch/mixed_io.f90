! Writes with h5fortran, and reads with libhdf5, which nothing here starts.
module mixed_io
use h5fortran
use hdf5
use h5lt
implicit none

contains

double precision function round_trip(x)
double precision, intent(in) :: x
double precision :: values(1)
integer(HID_T) :: file
integer :: errors(3)

call h5write('mixed.h5', 'x', [x])
call h5fopen_f('mixed.h5', H5F_ACC_RDONLY_F, file, errors(1))
call h5ltread_dataset_f(file, 'x', H5T_NATIVE_DOUBLE, values, [1_HSIZE_T], errors(2))
call h5fclose_f(file, errors(3))
if (any(errors /= 0)) error stop 'libhdf5 could not read the file'
round_trip = values(1)
end function
end module
