! Compiled against the module file of release 0.1.0, which is in first_release/.
module users_types
  use h5fortran
  implicit none

  type, extends(hdf5_file) :: counted_file
    integer :: count = 7
  end type
end module

program test_first_release
  use, intrinsic :: iso_fortran_env
  use checks
  use users_types
  implicit none
  type(hdf5_file) :: plain
  class(hdf5_file), allocatable :: made, copy
  integer :: value

  call every_binding(plain)
  allocate (counted_file :: made)
  call every_binding(made)
  deallocate (made)

  allocate (hdf5_file :: made)
  call check(.not. made%is_open(), "the initial value")
  call made%open("first.h5", "w", sync=.false.)
  call made%write("x", 3)
  allocate (copy, source=made)
  call check(copy%filename == "first.h5" .and. same_type_as(copy, plain), "a copy")
  call check(extends_type_of(counted_file(), copy), "the line of descent")
  deallocate (made)
  call check(.not. copy%is_open(), "the finalizer closes")
  deallocate (copy)
  call h5write("first.h5", "y", 4, sync=.false.)
  call h5read("first.h5", "x", value)
  call check(value == 3, "and commits")
  call finish()

contains

  ! Through a polymorphic variable, each call goes by its place in the type's table.
  subroutine every_binding(h)
    class(hdf5_file), intent(inout) :: h
    integer(HSIZE_T), allocatable :: dims(:)
    character(:), allocatable :: names(:), text
    integer :: pair(2), chunk(1)

    call h%open("first.h5", "w", 3, sync=.false., stat=stat, errmsg=errmsg)
    call check(stat == 0 .and. h%comp_lvl == 3 .and. h%shuffle .and. .not. h%use_mpi, "open")
    call h%write("pair", [1, 2], datatype=H5T_NATIVE_DOUBLE)
    call h%write("small", 5, .true.)
    call h%write("text", "four")
    call h%write("flag", .true.)
    call h%write("z", (1., 2.))
    call h%append("rows", [1, 2], chunk_size=[4])
    call h%create("gone", H5T_STD_I64LE, [2])
    call h%delete("gone")
    call h%create_group("a")
    call h%write_group("a/b")
    call h%softlink("/pair", "link")
    call h%writeattr("a", "kept", [3, 4])
    call h%writeattr("a", "gone", 0)
    call h%delete_attr("a", "gone")
    call h%flush()

    call h%read("link", pair)
    call check(all(pair == [1, 2]), "read")
    call h%readattr("a", "kept", pair)
    call check(all(pair == [3, 4]), "readattr")
    call h%shape("pair", dims)
    call h%chunks("rows", chunk)
    call check(all([dims == 2, chunk == 4]), "shape and chunks")
    call h%list("a", names)
    call check(all(names == ["b"]), "list")
    call h%list_attr("a", names)
    call check(all(names == ["kept"]), "list_attr")
    call h%read_alloc("text", text)
    call check(text == "four", "read_alloc of a string")
    call every_read_alloc(h)
    call check(all([h%is_open(), h%exist("pair"), .not. h%exist("gone"), h%is_group("a"), &
      h%exist_attr("a", "kept"), h%is_contig("pair"), h%is_chunked("rows"), h%deflate("rows"), &
      h%is_compact("small"), .not. h%is_group("pair"), h%filesize() > 0]), "questions")
    call check(all([h%ndim("pair"), h%ndims("small"), h%class("text"), h%layout("rows"), &
      h%get_strpad("text"), h%string_length("text")] == &
      [1, 0, H5T_STRING_F, H5D_CHUNKED_F, H5T_STR_SPACEPAD_F, 4]), "numbers")
    call check(h%dtype("pair") == H5T_NATIVE_DOUBLE, "the type ids of that release")
    call h%close()
    call check(.not. h%is_open(), "close")
  end subroutine

  subroutine every_read_alloc(h)
    class(hdf5_file), intent(in) :: h
    integer(int8), allocatable :: i8(:)
    integer(int16), allocatable :: i16(:)
    integer(int32), allocatable :: i32(:)
    integer(int64), allocatable :: i64(:)
    real(real32), allocatable :: r32(:)
    real(real64), allocatable :: r64(:)
    complex(real32), allocatable :: c32
    complex(real64), allocatable :: c64
    logical, allocatable :: flag

    call h%read_alloc("pair", i8)
    call h%read_alloc("pair", i16)
    call h%read_alloc("pair", i32)
    call h%read_alloc("pair", i64)
    call h%read_alloc("pair", r32)
    call h%read_alloc("pair", r64)
    call h%read_alloc("z", c32)
    call h%read_alloc("z", c64)
    call h%read_alloc("flag", flag)
    call check(all([i8(2) == 2, i16(2) == 2, i32(2) == 2, i64(2) == 2, r32(2) == 2, r64(2) == 2, &
      c32 == (1, 2), c64 == (1, 2), flag]), "read_alloc")
  end subroutine
end program
