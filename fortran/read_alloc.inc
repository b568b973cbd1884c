! The body of read_alloc, for an allocatable `A(..)` of any type.
class(file_values), intent(in), target :: self
character(*), intent(in) :: obj_name
character(*), intent(in), optional :: attr_name
include "outcome.inc"
type(request) :: req
integer(int64) :: n(MAX_RANK)
integer :: length, allocation_stat

call find_extents(self, req, obj_name, attr_name, rank(A), n, length)
if (.not. failed(req)) then
  select rank (A)
  rank (0)
    ALLOCATE_AND_LOAD(A)
  rank (1)
    ALLOCATE_AND_LOAD(A(n(1)))
  rank (2)
    ALLOCATE_AND_LOAD(A(n(1), n(2)))
  rank (3)
    ALLOCATE_AND_LOAD(A(n(1), n(2), n(3)))
  rank (4)
    ALLOCATE_AND_LOAD(A(n(1), n(2), n(3), n(4)))
  rank (5)
    ALLOCATE_AND_LOAD(A(n(1), n(2), n(3), n(4), n(5)))
  rank (6)
    ALLOCATE_AND_LOAD(A(n(1), n(2), n(3), n(4), n(5), n(6)))
  rank (7)
    ALLOCATE_AND_LOAD(A(n(1), n(2), n(3), n(4), n(5), n(6), n(7)))
  end select
end if
call conclude(req, stat, errmsg)
