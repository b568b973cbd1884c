! The jobs of jobs.f90, through the module h5fortran.
module storage
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use h5fortran
  implicit none

contains

  subroutine read_small(file, names, pairs)
    character(*), intent(in) :: file, names(:)
    real(real32), intent(inout) :: pairs(:, :)
    type(hdf5_file) :: h
    integer :: i

    call h%open(file)
    do i = 1, size(names)
      call h%read(names(i), pairs(:, i))
    end do
    call h%close()
  end subroutine

  subroutine write_small(file, names, pairs)
    character(*), intent(in) :: file, names(:)
    real(real32), intent(in) :: pairs(:, :)
    type(hdf5_file) :: h
    integer :: i

    call h%open(file, "w")
    do i = 1, size(names)
      call h%write(names(i), pairs(:, i))
    end do
    call h%close()
  end subroutine

  subroutine write_each(file, names, pairs, sync)
    character(*), intent(in) :: file, names(:)
    real(real32), intent(in) :: pairs(:, :)
    logical, intent(in) :: sync
    integer :: i

    do i = 1, size(names)
      call h5write(file, names(i), pairs(:, i), sync=sync)
    end do
  end subroutine

  subroutine read_large(file, field)
    character(*), intent(in) :: file
    real(real64), intent(inout) :: field(:, :)
    call h5read(file, "field", field)
  end subroutine

  ! libhdf5 does not wait for the disk either.
  subroutine write_large(file, field)
    character(*), intent(in) :: file
    real(real64), intent(in) :: field(:, :)
    call h5write(file, "field", field, sync=.false.)
  end subroutine
end module
