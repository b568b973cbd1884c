! The jobs of jobs.f90, through libhdf5's Fortran API with the fewest calls: no shape is checked.
module storage
  use, intrinsic :: iso_c_binding, only: c_loc, c_ptr
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use hdf5
  implicit none
  private
  public :: read_small, write_small, write_each, read_large, write_large

  integer :: error

contains

  subroutine check()
    if (error /= 0) error stop "libhdf5 failed"
  end subroutine

  integer(HID_T) function open_file(file, access) result(id)
    character(*), intent(in) :: file, access
    logical, save :: is_started = .false.

    if (.not. is_started) call h5open_f(error)
    is_started = .true.
    if (access == "w") call h5fcreate_f(file, H5F_ACC_TRUNC_F, id, error)
    if (access == "r") call h5fopen_f(file, H5F_ACC_RDONLY_F, id, error)
    if (access == "r+") call h5fopen_f(file, H5F_ACC_RDWR_F, id, error)
    call check()
  end function

  subroutine get(id, name, type_id, destination)
    integer(HID_T), intent(in) :: id, type_id
    character(*), intent(in) :: name
    type(c_ptr), value :: destination
    integer(HID_T) :: dataset

    call h5dopen_f(id, name, dataset, error)
    call h5dread_f(dataset, type_id, destination, error)
    call check()
    call h5dclose_f(dataset, error)
  end subroutine

  subroutine put(id, name, type_id, space, source)
    integer(HID_T), intent(in) :: id, type_id, space
    character(*), intent(in) :: name
    type(c_ptr), intent(in) :: source
    integer(HID_T) :: dataset

    call h5dcreate_f(id, name, type_id, space, dataset, error)
    call h5dwrite_f(dataset, type_id, source, error)
    call check()
    call h5dclose_f(dataset, error)
  end subroutine

  subroutine read_small(file, names, pairs)
    character(*), intent(in) :: file, names(:)
    real(real32), intent(inout), target :: pairs(:, :)
    integer(HID_T) :: id
    integer :: i

    id = open_file(file, "r")
    do i = 1, size(names)
      call get(id, names(i), H5T_NATIVE_REAL, c_loc(pairs(1, i)))
    end do
    call h5fclose_f(id, error)
  end subroutine

  subroutine write_pairs(file, access, names, pairs)
    character(*), intent(in) :: file, access, names(:)
    real(real32), intent(in), target :: pairs(:, :)
    integer(HID_T) :: id, group, space
    integer :: i

    id = open_file(file, access)
    if (access == "w") call h5gcreate_f(id, "g", group, error)
    if (access == "w") call h5gclose_f(group, error)
    call h5screate_simple_f(1, [2_HSIZE_T], space, error)
    do i = 1, size(names)
      call put(id, names(i), H5T_NATIVE_REAL, space, c_loc(pairs(1, i)))
    end do
    call h5sclose_f(space, error)
    call h5fclose_f(id, error)
  end subroutine

  subroutine write_small(file, names, pairs)
    character(*), intent(in) :: file, names(:)
    real(real32), intent(in) :: pairs(:, :)
    call write_pairs(file, "w", names, pairs)
  end subroutine

  subroutine write_each(file, names, pairs, sync)
    character(*), intent(in) :: file, names(:)
    real(real32), intent(in) :: pairs(:, :)
    logical, intent(in) :: sync
    integer :: i

    if (sync) error stop "libhdf5 does not sync"
    do i = 1, size(names)
      call write_pairs(file, merge("w ", "r+", i == 1), names(i:i), pairs(:, i:i))
    end do
  end subroutine

  subroutine read_large(file, field)
    character(*), intent(in) :: file
    real(real64), intent(inout), target :: field(:, :)
    integer(HID_T) :: id

    id = open_file(file, "r")
    call get(id, "field", H5T_NATIVE_DOUBLE, c_loc(field(1, 1)))
    call h5fclose_f(id, error)
  end subroutine

  subroutine write_large(file, field)
    character(*), intent(in) :: file
    real(real64), intent(in), target :: field(:, :)
    integer(HID_T) :: id, space

    id = open_file(file, "w")
    call h5screate_simple_f(2, shape(field, HSIZE_T), space, error)
    call put(id, "field", H5T_NATIVE_DOUBLE, space, c_loc(field(1, 1)))
    call h5sclose_f(space, error)
    call h5fclose_f(id, error)
  end subroutine
end module
