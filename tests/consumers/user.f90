! A user's program, as written for h5fortran.
program user
use h5fortran, only: hdf5_file
use hdf5, only: H5T_NATIVE_DOUBLE, H5T_FLOAT_F
implicit none

type(hdf5_file) :: h5f
character(100) :: text

call h5f % open('user_fortran.h5', action='w')
call h5f % writeattr('/', 'greeting', 'hello')
call h5f % write('x', 1.5d0)
call h5f % close()

call h5f % open('user_fortran.h5', action='r')
call h5f % readattr('.', 'greeting', text)
if (h5f % dtype('x') /= H5T_NATIVE_DOUBLE) error stop 'x is not a double'
if (h5f % class('x') /= H5T_FLOAT_F) error stop 'x is not a float'
call h5f % close()
if (text /= 'hello') error stop 'the greeting did not come back'
end program
