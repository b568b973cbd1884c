! Numbers: types, ranks, sections, slices and casts.
program test_arrays
  use, intrinsic :: iso_c_binding, only: c_bool
  use, intrinsic :: iso_fortran_env
  use checks
  use h5fortran
  implicit none

  call every_type_comes_back()
  call every_rank_comes_back()
  call sections_are_written_and_read_in_place()
  call results_of_expressions_are_written()
  call soil_the_stack()
  call arrays_allocated_by_intrinsics_are_written()
  call sections_of_components_are_right_or_refused()
  call slices_count_from_one_and_include_their_end()
  call shapes_must_match()
  call lossy_casts_are_errors()
  call reads_can_allocate()
  call datasets_grow_along_their_last_axis()
  call finish()

contains

  subroutine every_type_comes_back()
    type(hdf5_file) :: h
    integer(int8) :: i8
    integer(int16) :: i16
    integer(int64) :: i64
    real(real32) :: r32
    real(real64) :: r64
    complex(real32) :: c32
    complex(real64) :: c64(2)
    logical :: flags(3)
    logical(c_bool) :: byte_flags(3)

    call h%open("types.h5", "w")
    call h%write("i8", -127_int8)
    call h%write("i16", huge(i16))
    call h%write("i32", 7)
    call h%write("i64", huge(i64))
    call h%write("r32", 0.1)
    call h%write("r64", 0.1_real64)
    call h%write("c32", (1.5, -2.0))
    call h%write("c64", [(1d0, 2d0), (0.1d0, 4d0)])
    call h%write("flags", [.true., .false., .true.])
    call h%write("quad", 1.0_real128, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_TYPE, "types.h5: quad: the variable must be")
    call h%close()

    call h%open("types.h5")
    call h%read("i8", i8)
    call h%read("i16", i16)
    call h%read("i64", i64)
    call h%read("r32", r32)
    call h%read("r64", r64)
    call h%read("c32", c32)
    call h%read("c64", c64)
    call h%read("flags", flags)
    call h%read("flags", byte_flags)
    call check(i8 == -127 .and. i16 == huge(i16) .and. i64 == huge(i64), "integers")
    call check(r32 == 0.1 .and. r64 == 0.1_real64, "reals")
    call check(c32 == (1.5, -2.0) .and. c64(2) == (0.1d0, 4d0), "complex numbers")
    call check(all(flags .eqv. [.true., .false., .true.]), "logicals")
    call check(logical(all(byte_flags .eqv. flags)), "logicals of one byte")
    call check(all([h%dtype("i8"), h%dtype("i16"), h%dtype("i32"), h%dtype("i64"), h%dtype("r32"), &
      h%dtype("r64"), h%dtype("c32"), h%dtype("c64"), h%dtype("flags")] == [H5T_STD_I8LE, &
      H5T_STD_I16LE, H5T_NATIVE_INTEGER, H5T_STD_I64LE, H5T_NATIVE_REAL, H5T_NATIVE_DOUBLE, &
      H5T_NATIVE_FLOAT_COMPLEX, H5T_NATIVE_DOUBLE_COMPLEX, H5T_NATIVE_HBOOL]), "dtype")
    call check(all([h%class("i8"), h%class("r64"), h%class("c32"), h%class("flags")] == &
      [H5T_INTEGER_F, H5T_FLOAT_F, H5T_COMPOUND_F, H5T_ENUM_F]), "class")
  end subroutine

  subroutine every_rank_comes_back()
    type(hdf5_file) :: h
    integer :: a(2, 3, 2, 3, 2, 3, 4), b(2, 3, 2, 3, 2, 3, 4), rank8(1, 1, 1, 1, 1, 1, 1, 1), i
    integer(HSIZE_T), allocatable :: dims(:)

    a = reshape([(i, i=1, size(a))], shape(a))
    b = 0
    call h%open("ranks.h5", "w")
    call h%write("0", a(2, 2, 2, 2, 2, 2, 2))
    call h%write("1", a(2, 2, 2, 2, 2, 2, :))
    call h%write("2", a(2, 2, 2, 2, 2, :, :))
    call h%write("3", a(2, 2, 2, 2, :, :, :))
    call h%write("4", a(2, 2, 2, :, :, :, :))
    call h%write("5", a(2, 2, :, :, :, :, :))
    call h%write("6", a(2, :, :, :, :, :, :))
    call h%write("7", a)
    call h%writeattr("7", "7", a)
    rank8 = 0
    call h%write("8", rank8, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "rank is at most 7")
    call h%close()

    call h%open("ranks.h5")
    call h%read("0", b(2, 2, 2, 2, 2, 2, 2))
    call check(count(a == b) == 1, "rank 0")
    call h%read("1", b(2, 2, 2, 2, 2, 2, :))
    call check(count(a == b) == 4, "rank 1")
    call h%read("2", b(2, 2, 2, 2, 2, :, :))
    call check(count(a == b) == 12, "rank 2")
    call h%read("3", b(2, 2, 2, 2, :, :, :))
    call check(count(a == b) == 24, "rank 3")
    call h%read("4", b(2, 2, 2, :, :, :, :))
    call check(count(a == b) == 72, "rank 4")
    call h%read("5", b(2, 2, :, :, :, :, :))
    call check(count(a == b) == 144, "rank 5")
    call h%read("6", b(2, :, :, :, :, :, :))
    call check(count(a == b) == 432 .and. count(b /= 0) == 432, "rank 6")
    call h%read("7", b)
    call check(all(a == b), "rank 7")
    b = 0
    call h%readattr("7", "7", b)
    call check(all(a == b), "an attribute of rank 7")
    call h%shape("7", dims)
    call check(all(dims == shape(a)), "shape")
    call h%shape("0", dims)
    call check(all([size(dims), h%ndim("0"), h%ndims("5")] == [0, 0, 5]), "ndim")
  end subroutine

  subroutine sections_are_written_and_read_in_place()
    type(hdf5_file) :: h
    real(real64) :: grid(-1:4, 0:5), got(6, 6), expected(6, 6), none(0, 3)
    logical :: flags(5)
    integer :: i

    grid = reshape([(i, i=1, 36)], [6, 6])
    call h%open("sections.h5", "w")
    call h%write("inner", grid(0:3, 1:4))
    call h%write("backwards", grid(4:-1:-2, 5:0:-3))
    call h%write("none", none)
    call h%writeattr("/", "row", grid(1, :))
    flags = [.true., .true., .false., .true., .true.]
    call h%write("flags", flags(1:5:2))

    got = 0
    expected = 0
    expected(3:6, 1:4) = grid(0:3, 1:4)
    call h%read("inner", got(3:6, 1:4))
    call check(all(got == expected), "a block, and nothing around it")
    call h%read("backwards", got(1:3, 1:2))
    call check(all(got(1:3, 1:2) == grid(4:-1:-2, 5:0:-3)), "negative strides")
    call h%readattr("/", "row", got(2, 6:1:-1))
    call check(all(got(2, 6:1:-1) == grid(1, :)), "a row of an attribute")
    call h%read("none", none)
    flags = .false.
    call h%read("flags", flags(5:1:-2))
    call check(all(flags .eqv. [.true., .false., .false., .false., .true.]), "logical sections")
  end subroutine

  subroutine results_of_expressions_are_written()
    type(hdf5_file) :: h
    integer, target :: a(2, 3)
    integer, allocatable :: grown(:, :), moved(:, :)
    integer, pointer :: remapped(:, :), flat(:)
    class(*), allocatable :: anything(:, :)
    integer :: i

    a = reshape([(i, i=1, 6)], shape(a))
    call h%open("expressions.h5", "w")
    call h%write("transpose", transpose(a))
    call h%write("matmul", matmul(a, transpose(a)))
    call h%write("spread", spread(a(:, 1), 2, 2))
    call h%write("reshape", reshape(a, [3, 2]))
    call h%write("cshift", cshift(a, 1, 2))
    call h%write("subscripts", a(:, [3, 1]))
    call h%write("function", doubled(a))
    grown = a + 1
    call move_alloc(grown, moved)
    call h%write("moved", moved)
    allocate (flat(6), source=[(i, i=1, 6)])
    remapped(0:1, 0:2) => flat
    call h%write("remapped", remapped)
    deallocate (flat)
    allocate (anything, source=a)
    call h%write("polymorphic", anything)
    call write_through_wrapper(h, "wrapped", a(:, 1:3:2))

    call check(holds(h, "transpose", transpose(a)), "transpose")
    call check(holds(h, "matmul", matmul(a, transpose(a))), "matmul")
    call check(holds(h, "spread", spread(a(:, 1), 2, 2)), "spread")
    call check(holds(h, "reshape", reshape(a, [3, 2])), "reshape")
    call check(holds(h, "cshift", cshift(a, 1, 2)), "cshift")
    call check(holds(h, "subscripts", a(:, [3, 1])), "vector subscripts")
    call check(holds(h, "function", 2 * a), "a function's result")
    call check(holds(h, "moved", a + 1), "a moved allocation")
    call check(holds(h, "remapped", a), "a remapped pointer")
    call check(holds(h, "polymorphic", a), "class(*)")
    call check(holds(h, "wrapped", a(:, 1:3:2)), "class(*) of a fixed rank")
  end subroutine

  subroutine soil_the_stack()
    integer(int64), volatile :: words(4000)
    words = 24
  end subroutine

  ! gfortran leaves part of such an array's descriptor as it found it.
  subroutine arrays_allocated_by_intrinsics_are_written()
    type(hdf5_file) :: h
    integer, allocatable :: a(:, :)
    integer :: flat(6)

    flat = [1, 2, 3, 4, 5, 6]
    a = reshape(flat, [2, 3])
    call h%open("intrinsics.h5", "w")
    call h%write("a", a)
    call check(holds(h, "a", a), "an array allocated by reshape")
  end subroutine

  function doubled(a)
    integer, intent(in) :: a(:, :)
    integer, allocatable :: doubled(:, :)
    doubled = 2 * a
  end function

  subroutine write_through_wrapper(h, name, values)
    type(hdf5_file), intent(in) :: h
    character(*), intent(in) :: name
    class(*), intent(in) :: values(:, :)
    call h%write(name, values)
  end subroutine

  logical function holds(h, name, expected)
    type(hdf5_file), intent(in) :: h
    character(*), intent(in) :: name
    integer, intent(in) :: expected(:, :)
    integer :: got(size(expected, 1), size(expected, 2))

    call h%read(name, got)
    holds = all(got == expected)
  end function

  subroutine sections_of_components_are_right_or_refused()
    type :: point
      integer :: id
      real :: x
      character(3) :: name
    end type
    type(hdf5_file) :: h
    type(point) :: points(3)
    complex :: z(3)
    real :: got(3)
    character(3) :: names(3)

    points = [point(1, 1.5, "one"), point(2, 2.5, "two"), point(3, 3.5, "six")]
    call h%open("components.h5", "w")
    call h%write("direct", points%x, stat=stat, errmsg=errmsg)
    if (stat == 0) then
      call h%read("direct", got)
      call check(all(got == points%x), "a section of components")
    else
      call check_error(TENLODE_ERR_ARGUMENT, "a section such as points%x")
    end if

    z = [(1, 2), (3, 4), (5, 6)]
    call h%write("imaginary", z%im, stat=stat, errmsg=errmsg)
    if (stat == 0) then
      call h%read("imaginary", got)
      call check(all(got == [2, 4, 6]), "a section of imaginary parts")
    else
      call check_error(TENLODE_ERR_ARGUMENT, "z%im")
    end if

    call h%write("x", [points%x])
    call h%read("x", got)
    call check(all(got == [1.5, 2.5, 3.5]), "an array constructor of components")
    call h%write("names", [points%name])
    call h%read("names", names)
    call check(all(names == ["one", "two", "six"]), "and of string components")
  end subroutine

  subroutine slices_count_from_one_and_include_their_end()
    type(hdf5_file) :: h
    integer :: a(5, 4), got(5, 4), column(5), one, i

    a = reshape([(i, i=1, 20)], shape(a))
    call h%open("slices.h5", "w")
    call h%write("a", a)
    call h%read("a", got(:2, :2), istart=[2, 1], iend=[5, 4], stride=[2, 3])
    call check(all(got(:2, :2) == a(2:5:2, 1:4:3)), "a strided read")
    call h%read("a", column, [1, 3], [5, 3])
    call h%read("a", one, [2, 4], [2, 4])
    call check(all(column == a(:, 3)) .and. one == a(2, 4), "axes of extent 1 may be left out")

    call h%write("a", -a(:3, :1), istart=[1, 2], iend=[5, 2], stride=[2, 1])
    a(1:5:2, 2) = -a(:3, 1)
    call check(holds(h, "a", a), "a strided write")
    call h%write("new", a(:, :2), istart=[1, 3], iend=[5, 4], dset_dims=[5, 4])
    call h%write("new", a(:, 3:), istart=[1, 1], iend=[5, 2], dset_dims=[5, 4])
    call check(holds(h, "new", cshift(a, 2, 2)), "dset_dims sizes a new dataset")
    call h%write("whole", a, istart=[1, 1], iend=[5, 4])
    call check(holds(h, "whole", a), "a slice that is all of a new dataset")

    call h%read("a", got(:2, :2), istart=[5, 1], iend=[6, 2], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "from (5, 1) to (6, 2) is not within shape (5, 4)")
    call h%read("a", got(:2, :2), istart=[0, 1], iend=[1, 2], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "is not within")
    call h%read("a", got(:2, :3), istart=[1, 1], iend=[3, 2], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "the slice has shape (3, 2), not (2, 3)")
    call h%read("a", column, istart=[1], iend=[5], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "one index for each axis")
    call h%read("a", got, [1, 1], [5, 4], [0, 1], stat, errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "stride (0, 1) is not positive")
    call h%write("bad", a, dset_dims=[5, 5], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "give istart and iend")
    call h%write("bad", [300], istart=[1], iend=[1], dset_dims=[2], datatype=H5T_STD_I8LE, &
      stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_RANGE, "300")
    call check(.not. h%exist("bad"), "a failed write leaves no dataset")
  end subroutine

  subroutine shapes_must_match()
    type(hdf5_file) :: h
    integer :: wide(3, 2), flat(6), one

    wide = 1
    call h%open("shapes.h5", "w")
    call h%write("g/tall", transpose(wide))
    call h%write("single", reshape([5], [1, 1, 1]))
    call h%read("g/tall", wide, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "shapes.h5: g/tall: has shape (2, 3), not (3, 2)")
    call h%read("g/tall", flat, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "not (6)")
    call h%read("g/tall", one, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "not ()")
    call h%write("g/tall", wide, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "has shape (2, 3), not (3, 2)")
    call h%read("g", one, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_TYPE, "is not a dataset")
    call h%write("single", 6)
    call h%read("single", one)
    call check(one == 6, "a scalar stands for any single element")
    call check(h%ndim("single") == 3, "and the dataset keeps its shape")
  end subroutine

  subroutine lossy_casts_are_errors()
    type(hdf5_file) :: h
    real(real32) :: pair(2)
    integer :: n
    logical :: flag
    character(8) :: text

    call h%open("casts.h5", "w")
    call h%write("narrowed", [12d0, 0.1d0], datatype=H5T_NATIVE_REAL)
    call h%read("narrowed", pair)
    call check(all(pair == [12., 0.1]), "datatype converts the values")
    call check(h%dtype("narrowed") == H5T_NATIVE_REAL, "and sets the type")
    call h%write("unsigned", 200, datatype=H5T_STD_U8LE)
    call check(h%dtype("unsigned") == H5T_STD_I8LE, "dtype ignores the sign")
    call h%write("big", 1d12)
    call h%read("big", n, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_RANGE, "int32")
    call h%read("unsigned", flag, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_RANGE, "200")
    call h%write("count", 3)
    call h%write("count", 4.0)
    call h%write("count", 4.5, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_RANGE, "4.5")
    call h%read("count", n)
    call check(n == 4, "a refused write changes nothing")
    call check(h%dtype("count") == H5T_NATIVE_INTEGER, "a dataset keeps its type")
    call h%read("count", text, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_TYPE, "count")
    call h%write("x", "12", datatype=H5T_NATIVE_REAL, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_TYPE, "strings and numbers")
    call h%write("x", 1, datatype=216172782113783850_HID_T, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "unknown type id")
  end subroutine

  subroutine reads_can_allocate()
    type(hdf5_file) :: h
    integer(int8), allocatable :: i8
    integer(int16), allocatable :: i16(:)
    integer(int32), allocatable :: i32(:, :)
    integer(int64), allocatable :: i64(:, :, :)
    real(real32), allocatable :: r32(:, :, :, :)
    real(real64), allocatable :: r64(:, :, :, :, :)
    complex(real32), allocatable :: c32(:, :, :, :, :, :)
    complex(real64), allocatable :: c64(:, :, :, :, :, :, :)
    logical, allocatable :: flags(:)

    call h%open("alloc.h5", "w")
    call h%write("0", 9)
    call h%write("1", [1, 2])
    call h%write("2", reshape([1, 2], [1, 2]))
    call h%write("3", reshape([1, 2], [1, 1, 2]))
    call h%write("4", reshape([1, 2], [1, 1, 1, 2]))
    call h%write("5", reshape([1, 2], [1, 1, 1, 1, 2]))
    call h%write("6", reshape([(1, 2), (3, 4)], [1, 1, 1, 1, 1, 2]))
    call h%write("7", reshape([(1, 2), (3, 4)], [1, 1, 1, 1, 1, 1, 2]))
    call h%write("large", [1, 70000])
    call h%writeattr("0", "flags", [.false., .true.])
    allocate (i16(5))
    call h%read_alloc("0", i8)
    call h%read_alloc("1", i16)
    call h%read_alloc("2", i32)
    call h%read_alloc("3", i64)
    call h%read_alloc("4", r32)
    call h%read_alloc("5", r64)
    call h%read_alloc("6", c32)
    call h%read_alloc("7", c64)
    call h%read_alloc("0", flags, "flags")
    call check(i8 == 9 .and. size(i16) == 2 .and. all(shape(i32) == [1, 2]), "shapes")
    call check(i16(2) == 2 .and. i32(1, 2) == 2 .and. i64(1, 1, 2) == 2, "integers")
    call check(r32(1, 1, 1, 2) == 2 .and. r64(1, 1, 1, 1, 2) == 2, "reals")
    call check(c32(1, 1, 1, 1, 1, 2) == (3, 4) .and. sum(c64) == (4, 6), "complex numbers")
    call check(all(flags .eqv. [.false., .true.]), "an attribute")
    call h%read_alloc("1", i32, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "variable of rank 2")
    call h%read_alloc("large", i16, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_RANGE, "70000")
    call check(.not. (allocated(i32) .or. allocated(i16)), "a failure leaves nothing allocated")
  end subroutine

  subroutine datasets_grow_along_their_last_axis()
    type(hdf5_file) :: h
    real, allocatable :: times(:)
    character(:), allocatable :: log(:)
    integer :: chunk(2), run

    call remove_file("append.h5")
    do run = 1, 2
      call h%open("append.h5", "a")
      call h%append("time", 0.5 * run)
      call h%append("time", [2., 3.])
      call h%create("state", H5T_NATIVE_INTEGER, [2, 0], chunk_size=[2, 16], growable=.true.)
      call h%append("state", [run, -run])
      call h%append("block", reshape([1, 2, 3, 4], [2, 2]) * run)
      call h%append("log", repeat("x", 3 * run), datatype=H5T_STRING)
      call h%close()
    end do
    call h%open("append.h5", "r+")
    call h%read_alloc("time", times)
    call check(all(times == [0.5, 2., 3., 1., 2., 3.]), "scalars and vectors")
    call check(holds(h, "state", reshape([1, -1, 2, -2], [2, 2])), "one column at a time")
    call check(holds(h, "block", reshape([1, 2, 3, 4, 2, 4, 6, 8], [2, 4])), "several columns")
    call h%chunks("state", chunk)
    call check(all(chunk == [2, 16]), "chunks may be longer than a growable axis")
    call h%read_alloc("log", log)
    call check(all(log == ["xxx   ", "xxxxxx"]), "strings")
    call h%append("state", [1, 2, 3], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "has shape (2, 2), so shape (3) cannot be added")
    call h%write("fixed", [1])
    call h%append("fixed", 2, stat=stat)
    call check(stat /= 0, "a dataset that was not made to grow")
  end subroutine
end program
