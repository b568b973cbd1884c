! Stands in for libhdf5's module, for programs that take only constants from it. It is built only
! if the real one is not at hand.
module hdf5
  use h5fortran_shared_names
  implicit none
  public

contains

  subroutine h5open_f(error)
    integer, intent(out) :: error
    error = 0
  end subroutine

  subroutine h5close_f(error)
    integer, intent(out) :: error
    error = 0
  end subroutine
end module
