! The API of h5fortran, on tenlode. docs/fortran.md is its manual.
module h5fortran
  use tenlode_c
  use h5fortran_constants, only: H5T_NATIVE_HBOOL, H5T_NATIVE_FLOAT_COMPLEX, &
    H5T_NATIVE_DOUBLE_COMPLEX
  use h5fortran_shared_names
  use h5fortran_handle, only: is_hdf5
  use h5fortran_steps, only: hdf5_file
  implicit none
  private

  public :: hdf5_file, h5write, h5read, h5write_attr, h5read_attr, h5exist, is_hdf5
  public :: hdf5version, hdf5_is_initialized, hdf5_close
  public :: hdf5has_deflate, hdf5has_shuffle, hdf5has_fletcher32

  public :: HID_T, HSIZE_T, SIZE_T
  public :: H5T_NATIVE_INTEGER, H5T_NATIVE_REAL, H5T_NATIVE_DOUBLE, H5T_NATIVE_CHARACTER, &
    H5T_NATIVE_HBOOL, H5T_NATIVE_FLOAT_COMPLEX, H5T_NATIVE_DOUBLE_COMPLEX, H5T_STRING, &
    H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE, &
    H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE, H5T_IEEE_F32LE, H5T_IEEE_F64LE
  public :: H5T_NO_CLASS_F, H5T_INTEGER_F, H5T_FLOAT_F, H5T_STRING_F, H5T_BITFIELD_F, &
    H5T_OPAQUE_F, H5T_COMPOUND_F, H5T_ENUM_F, H5T_COMPLEX_F, H5T_TIME_F, H5T_REFERENCE_F, H5T_VLEN_F
  public :: H5D_COMPACT_F, H5D_CONTIGUOUS_F, H5D_CHUNKED_F, H5D_VIRTUAL_F
  public :: H5T_STR_NULLTERM_F, H5T_STR_NULLPAD_F, H5T_STR_SPACEPAD_F

  ! The values of `stat`, which is 0 on success.
  public :: TENLODE_ERR_ARGUMENT, TENLODE_ERR_NOT_FOUND, TENLODE_ERR_EXISTS, TENLODE_ERR_FORMAT, &
    TENLODE_ERR_CORRUPT, TENLODE_ERR_UNSUPPORTED, TENLODE_ERR_TYPE, TENLODE_ERR_SHAPE, &
    TENLODE_ERR_RANGE, TENLODE_ERR_BUSY, TENLODE_ERR_RECOVER, TENLODE_ERR_IO, TENLODE_ERR_MEMORY, &
    TENLODE_ERR_LIMIT, TENLODE_ERR_OUTSIDE, TENLODE_ERR_TIMEOUT

contains

  subroutine h5write(filename, dname, A, sync, stat, errmsg)
    character(*), intent(in) :: filename, dname
    class(*), intent(in), target :: A(..)
    logical, intent(in), optional :: sync
    include "outcome.inc"
    type(hdf5_file) :: file

    call file%open(filename, "rw", sync=sync, stat=stat, errmsg=errmsg)
    if (file%is_open()) call file%write(dname, A, stat=stat, errmsg=errmsg)
    call finish(file, stat, errmsg)
  end subroutine

  subroutine h5read(filename, dname, A, stat, errmsg)
    character(*), intent(in) :: filename, dname
    class(*), intent(inout), target :: A(..)
    include "outcome.inc"
    type(hdf5_file) :: file

    call file%open(filename, "r", stat=stat, errmsg=errmsg)
    if (file%is_open()) call file%read(dname, A, stat=stat, errmsg=errmsg)
    call finish(file, stat, errmsg)
  end subroutine

  subroutine h5write_attr(filename, obj_name, attr, A, stat, errmsg)
    character(*), intent(in) :: filename, obj_name, attr
    class(*), intent(in), target :: A(..)
    include "outcome.inc"
    type(hdf5_file) :: file

    call file%open(filename, "r+", stat=stat, errmsg=errmsg)
    if (file%is_open()) call file%writeattr(obj_name, attr, A, stat=stat, errmsg=errmsg)
    call finish(file, stat, errmsg)
  end subroutine

  subroutine h5read_attr(filename, obj_name, attr, A, stat, errmsg)
    character(*), intent(in) :: filename, obj_name, attr
    class(*), intent(inout), target :: A(..)
    include "outcome.inc"
    type(hdf5_file) :: file

    call file%open(filename, "r", stat=stat, errmsg=errmsg)
    if (file%is_open()) call file%readattr(obj_name, attr, A, stat, errmsg)
    call finish(file, stat, errmsg)
  end subroutine

  logical function h5exist(filename, dname, debug, stat, errmsg)
    character(*), intent(in) :: filename, dname
    logical, intent(in), optional :: debug
    include "outcome.inc"
    type(hdf5_file) :: file

    h5exist = .false.
    call file%open(filename, "r", debug=debug, stat=stat, errmsg=errmsg)
    if (file%is_open()) h5exist = file%exist(dname, stat, errmsg)
    call finish(file, stat, errmsg)
  end function

  ! Closes the file of a one-line procedure. The first failure is the one that is reported.
  subroutine finish(file, stat, errmsg)
    type(hdf5_file), intent(inout) :: file
    integer, intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    logical :: has_failed
    integer :: ignored

    has_failed = .false.
    if (present(errmsg)) has_failed = errmsg /= ""
    if (present(stat)) has_failed = stat /= 0
    if (has_failed) then
      call file%close(stat=ignored)
    else
      call file%close(stat=stat, errmsg=errmsg)
    end if
  end subroutine

  ! The version of the libhdf5 that tenlode hands over to; zeros in a build without it.
  function hdf5version() result(version)
    integer :: version(3)
    type(tenlode_error) :: err

    if (tenlode_libhdf5_version(version, err) /= TENLODE_OK) version = 0
  end function

  ! Nothing needs starting or stopping, and every build has these three filters.

  logical function hdf5_is_initialized()
    hdf5_is_initialized = .true.
  end function

  subroutine hdf5_close()
  end subroutine

  logical function hdf5has_deflate()
    hdf5has_deflate = .true.
  end function

  logical function hdf5has_shuffle()
    hdf5has_shuffle = .true.
  end function

  logical function hdf5has_fletcher32()
    hdf5has_fletcher32 = .true.
  end function
end module
