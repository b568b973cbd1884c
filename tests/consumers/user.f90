! A user's program, as written for h5fortran.
program user
use h5fortran, only: hdf5_file
implicit none

type(hdf5_file) :: h5f
character(100) :: text

call h5f % open('user_fortran.h5', action='w')
call h5f % writeattr('/', 'greeting', 'hello')
call h5f % close()

call h5f % open('user_fortran.h5', action='r')
call h5f % readattr('.', 'greeting', text)
call h5f % close()
if (text /= 'hello') error stop 'the greeting did not come back'
end program
