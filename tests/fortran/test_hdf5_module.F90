! Programs that also `use hdf5`. REAL_MODULE says that it is libhdf5's, and FOREIGN_MODULE that it
! is, although tenlode was built without it.
program test_hdf5_module
  use, intrinsic :: iso_fortran_env, only: int8, int16, int64, real64
  use checks
#ifdef FOREIGN_MODULE
  use h5fortran, only: hdf5_file, hdf5_close, TENLODE_ERR_ARGUMENT, TENLODE_ERR_UNSUPPORTED
#else
  use h5fortran
#endif
  use hdf5
  implicit none
  type(hdf5_file) :: h
  integer(HID_T) :: copied_early
  integer :: error

  copied_early = H5T_NATIVE_DOUBLE
  call check(H5T_INTEGER_F /= H5T_FLOAT_F, "constants are set before any call")
  call constants_agree("without h5open_f")
#ifndef FOREIGN_MODULE
  call h%open("mixed.h5")
  call check(h%dtype("f64") == copied_early, "an id that was copied before any call")
  call h%close()
#endif
#ifdef REAL_MODULE
  call raw_calls_need_no_h5open_f()
  call other_ids_of_libhdf5_are_understood()
#endif
  call h5open_f(error)
  call check(error == 0, "h5open_f")
  call constants_agree("after h5open_f")
  call hdf5_close()
  call h5close_f(error)
  call check(error == 0, "h5close_f")
  call constants_agree("after h5close_f")
  call h5open_f(error)
  call constants_agree("after a second h5open_f")
  call h5close_f(error)
  call h5open_f(error)
  call h5close_f(error)
  call constants_agree("after a start and a stop with no call between")
  call finish()

contains

  subroutine constants_agree(when)
    character(*), intent(in) :: when

    call h%open("mixed.h5", "w", sync=.false.)
    call h%write("i8", 1_int8)
    call h%write("i16", 1_int16, compact=.true.)
    call h%write("i32", [1d0, 2d0], datatype=H5T_NATIVE_INTEGER, chunk_size=[1])
    call h%create("i64", H5T_STD_I64LE, [2_HSIZE_T])
    call h%write("f32", 0.5d0, datatype=H5T_NATIVE_REAL)
    call h%write("f64", [1.5, 2.5], datatype=H5T_IEEE_F64LE)
    call h%create("fixed", H5T_NATIVE_CHARACTER, [2], charlen=3)
    call h%write("variable", "text", datatype=H5T_STRING)

    call check(all([h%class("i32"), h%class("f32"), h%class("fixed")] == &
      [H5T_INTEGER_F, H5T_FLOAT_F, H5T_STRING_F]), "classes " // when)
    call check(h%class("i32") /= H5T_FLOAT_F, "another class " // when)
    call check(all([h%layout("i8"), h%layout("i16"), h%layout("i32")] == &
      [H5D_CONTIGUOUS_F, H5D_COMPACT_F, H5D_CHUNKED_F]), "layouts " // when)
    call check(all([h%get_strpad("fixed"), h%get_strpad("variable")] == &
      [H5T_STR_SPACEPAD_F, H5T_STR_NULLTERM_F]), "paddings " // when)
#ifdef FOREIGN_MODULE
    call check(h%dtype("f64", stat, errmsg) == -1, "no id " // when)
    call check_error(TENLODE_ERR_UNSUPPORTED, "tenlode was built without")
#else
    call check(all([h%dtype("i8"), h%dtype("i16"), h%dtype("i32"), h%dtype("i64"), &
      h%dtype("f32"), h%dtype("f64"), h%dtype("fixed")] == [H5T_STD_I8LE, H5T_STD_I16LE, &
      H5T_NATIVE_INTEGER, H5T_STD_I64LE, H5T_NATIVE_REAL, H5T_NATIVE_DOUBLE, &
      H5T_NATIVE_CHARACTER]), "type ids " // when)
    call check(all([h%dtype("i32"), h%dtype("f32"), h%dtype("f64")] == &
      [H5T_STD_I32LE, H5T_IEEE_F32LE, H5T_IEEE_F64LE]), "their synonyms " // when)
    call check(h%dtype("f32") /= H5T_NATIVE_DOUBLE, "another type id " // when)
#endif
    call h%create("bad", 0_HID_T, [1], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "unknown type id (0)")
    call h%close()
  end subroutine

#ifdef REAL_MODULE
  subroutine raw_calls_need_no_h5open_f()
    use h5lt, only: h5ltmake_dataset_f
    integer(HID_T) :: file, dataset
    real(real64) :: values(2)
    integer :: errors(6), raw(2)

    call h5fopen_f("mixed.h5", H5F_ACC_RDWR_F, file, errors(1))
    call h5dopen_f(file, "f64", dataset, errors(2))
    call h5dread_f(dataset, H5T_NATIVE_DOUBLE, values, [2_HSIZE_T], errors(3))
    call h5dclose_f(dataset, errors(4))
    raw = [7, 8]
    call h5ltmake_dataset_f(file, "raw", 1, [2_HSIZE_T], H5T_NATIVE_INTEGER, raw, errors(5))
    call h5fclose_f(file, errors(6))
    call check(all(errors == 0) .and. all(values == [1.5, 2.5]), "libhdf5 reads what we wrote")

    call h%open("mixed.h5")
    call h%read("raw", values)
    call check(all(values == raw), "we read what libhdf5 wrote")
    call h%close()
  end subroutine

  subroutine other_ids_of_libhdf5_are_understood()
    integer(HID_T) :: file, dataset, stored, narrow, ids(4)
    logical :: is_equal
    integer :: i, value

    ids = [h5kind_to_type(int16, H5_INTEGER_KIND), h5kind_to_type(real64, H5_REAL_KIND), &
      H5T_STD_U32BE, H5T_IEEE_F32BE]
    call h5tcopy_f(H5T_NATIVE_INTEGER, narrow, error)
    call h5tset_precision_f(narrow, 12_SIZE_T, error)
    call h%open("ids.h5", "w", sync=.false.)
    do i = 1, size(ids)
      call h%write(achar(64 + i), 100 + i, datatype=ids(i))
    end do
    call h%write("bad", 1, datatype=narrow, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "unknown type id")
    call h%write("bad", 1, datatype=H5P_FILE_ACCESS_F, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "unknown type id")
    call h%close()
    call h5tclose_f(narrow, error)

    call h5fopen_f("ids.h5", H5F_ACC_RDONLY_F, file, error)
    do i = 1, size(ids)
      call h5dopen_f(file, achar(64 + i), dataset, error)
      call h5dget_type_f(dataset, stored, error)
      call h5tequal_f(stored, ids(i), is_equal, error)
      call h5dread_f(dataset, H5T_NATIVE_INTEGER, value, [1_HSIZE_T], error)
      call check(is_equal .and. value == 100 + i, "type and value of " // achar(64 + i))
      call h5tclose_f(stored, error)
      call h5dclose_f(dataset, error)
    end do
    call h5fclose_f(file, error)
  end subroutine
#endif
end program
