program mixed
use mixed_io, only: round_trip
implicit none

if (round_trip(2.5d0) /= 2.5d0) error stop 'the value did not come back'
end program
