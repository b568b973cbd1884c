! Strings, in datasets and attributes.
program test_strings
  use checks
  use h5fortran
  implicit none

  call scalars_come_back_blank_padded()
  call arrays_of_any_rank_come_back()
  call nothing_is_cut()
  call fill_values_have_any_type()
  call attributes_are_replaced_and_deleted_anywhere()
  call finish()

contains

  subroutine scalars_come_back_blank_padded()
    character(*), parameter :: GREEK = char(206) // char(177) // char(206) // char(178)
    type(hdf5_file) :: h
    character(20) :: text
    character(:), allocatable :: exact

    text = "  two words"
    call h%open("scalars.h5", "w")
    call h%write("words", text)
    call h%write("empty", "")
    call h%write("terminated", "for C" // char(0) // "  ")
    call h%write("nested", reshape(["deep"], [1, 1, 1]))
    call h%write("greek", GREEK, datatype=H5T_STRING)
    call h%writeattr("/", "greeting", "hello")
    call h%writeattr(".", "long", repeat("0123456789", 10000))
    call h%close()

    call h%open("scalars.h5", action="r")
    text = repeat("#", 20)
    call h%read("words", text)
    call check(text == "  two words", "leading blanks are kept")
    call h%read("empty", text)
    call check(text == "", "an empty string")
    call h%read("terminated", text)
    call check(text == "for C", "a NUL at the end is padding")
    call h%read("nested", text)
    call check(text == "deep", "shape (1, 1, 1) into a scalar")
    call h%read("greek", text)
    call check(text == GREEK, "UTF-8 of variable length")
    call h%readattr(".", "greeting", text)
    call check(text == "hello", "the root as '.'")
    call h%read_alloc("/", exact, "long")
    call check(len(exact) == 100000 .and. exact == repeat("0123456789", 10000), "a long attribute")
    call h%read_alloc("empty", exact)
    call check(len(exact) == 0, "an empty string has no length")
    call check(all([h%string_length("words"), h%string_length("greek"), &
      h%string_length("/", "greeting")] == [11, 4, 5]), "string_length")
    call check(all([h%get_strpad("words"), h%get_strpad("greek"), h%class("words")] == &
      [H5T_STR_SPACEPAD_F, H5T_STR_NULLTERM_F, H5T_STRING_F]), "padding and class")
    call check(h%dtype("greek") == H5T_NATIVE_CHARACTER, "dtype")
  end subroutine

  subroutine arrays_of_any_rank_come_back()
    type(hdf5_file) :: h
    character(5) :: words(2, 3), none(0)
    character(7) :: got(3, 3), deep(1, 2, 1, 1, 1, 1, 3)
    character(:), allocatable :: exact(:, :)

    words = reshape([character(5) :: "a", "bb", "", "dddd", "e e", "f"], shape(words))
    call h%open("arrays.h5", "w")
    call h%write("words", words)
    call h%write("row", words(2, :))
    call h%write("none", none)
    call h%writeattr("words", "deep", reshape(words, shape(deep)), datatype=H5T_STRING)
    got = "#"
    call h%read("words", got(1:3:2, :))
    call check(all(got(1:3:2, :) == words) .and. all(got(2, :) == "#"), "into a section")
    call h%read("row", got(:, 1))
    call check(all(got(:, 1) == words(2, :)), "from a section")
    call h%read("none", none)
    call h%readattr("words", "deep", deep)
    call check(all(deep(1, :, 1, 1, 1, 1, :) == words), "rank 7")
    call h%write("words", ["new", "old"], istart=[1, 3], iend=[2, 3])
    call h%read("words", got(:1, :2), istart=[2, 2], iend=[2, 3])
    call check(all(got(1, :2) == ["dddd", "old "]), "slices")
    call h%read_alloc("words", exact)
    call check(len(exact) == 4 .and. all(shape(exact) == [2, 3]), "the longest gives the length")
    call check(exact(2, 1) == "bb" .and. exact(1, 3) == "new", "allocated strings")
  end subroutine

  subroutine nothing_is_cut()
    type(hdf5_file) :: h
    character(3) :: short, pair(2)
    character(40) :: roomy

    call h%open("cuts.h5", "w")
    call h%write("two", "ab")
    call h%write("two", "wxyz", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_RANGE, "two")
    call h%read("two", short)
    call check(short == "ab", "a refused write changes nothing")
    roomy = "c"
    call h%write("two", roomy)
    call h%read("two", short)
    call check(short == "c", "a shorter string replaces a longer one")

    call h%writeattr("/", "padded", roomy)
    call h%readattr("/", "padded", short)
    call check(short == "c", "only the content has to fit")
    call h%write("pair", ["ab  ", "abcd"])
    pair = "#"
    call h%read("pair", pair, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_RANGE, "a string of 4 bytes does not fit character(3)")
    call check(all(pair == "#"), "a refused read changes nothing")

    call h%write("number", 1)
    call check(h%string_length("number", stat=stat, errmsg=errmsg) == -1, "a number's length")
    call check_error(TENLODE_ERR_TYPE, "number")
    call check(h%get_strpad("number", stat, errmsg) == -1, "a number's padding")
    call check_error(TENLODE_ERR_TYPE, "does not hold strings")
  end subroutine

  subroutine fill_values_have_any_type()
    use, intrinsic :: ieee_arithmetic
    type(hdf5_file) :: h
    double precision :: reals(3)
    integer :: integers(3)
    character(6) :: texts(2)
    logical :: flags(2)

    call h%open("fill.h5", "w")
    call h%create("nan", H5T_NATIVE_DOUBLE, [3], fill_value=ieee_value(1., ieee_quiet_nan))
    call h%create("integers", H5T_STD_I64LE, [3_HSIZE_T], fill_value=-9)
    call h%create("texts", H5T_NATIVE_CHARACTER, [2], charlen=6, fill_value="n/a")
    call h%create("blank", H5T_NATIVE_CHARACTER, [2], charlen=6)
    call h%create("flags", H5T_NATIVE_HBOOL, [2], fill_value=.true.)
    call h%write("integers", [5], istart=[2], iend=[2])
    call h%create("integers", H5T_STD_I64LE, [3])
    call h%create("integers", H5T_STD_I64LE, [4], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "has shape (3), not (4)")
    call h%create("bad", H5T_NATIVE_CHARACTER, [2], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "charlen")
    call h%create("bad", H5T_NATIVE_CHARACTER, [2], charlen=2, fill_value="abc", stat=stat)
    call check_error(TENLODE_ERR_RANGE, "")
    call h%create("bad", H5T_NATIVE_INTEGER, [2], fill_value=0.5, stat=stat)
    call check_error(TENLODE_ERR_RANGE, "")
    call h%create("bad", H5T_NATIVE_INTEGER, [-2], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "negative")
    call h%create("bad", H5T_NATIVE_INTEGER, [2.], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_TYPE, "dset_dims")
    call h%close()

    call h%open("fill.h5")
    call h%read("nan", reals)
    call check(all(ieee_is_nan(reals)), "a real of another kind")
    call h%read("integers", integers)
    call check(all(integers == [-9, 5, -9]), "around a slice, and after a second create")
    call h%read("texts", texts)
    call check(all(texts == "n/a"), "a string")
    call h%read("blank", texts)
    call check(all(texts == ""), "strings without a fill value")
    call h%read("flags", flags)
    call check(all(flags), "a logical")
  end subroutine

  subroutine attributes_are_replaced_and_deleted_anywhere()
    character(2), parameter :: OBJECTS(3) = ["/ ", "/g", "/x"]
    type(hdf5_file) :: h
    character(:), allocatable :: names(:)
    character(20) :: text
    integer(HSIZE_T), allocatable :: dims(:)
    integer :: i

    call h%open("attributes.h5", "w")
    call h%create_group("/g")
    call h%write("/x", 1)
    call h%close()
    call h%open("attributes.h5", "r+")
    do i = 1, size(OBJECTS)
      call h%writeattr(OBJECTS(i), "note", 1)
      call h%writeattr(obj_name=OBJECTS(i), attr="note", A="now a string")
      call h%writeattr(OBJECTS(i), "grid", reshape([1, 2, 3, 4, 5, 6], [2, 3]))
      call h%readattr(obj_name=OBJECTS(i), attr_name="note", A=text)
      call check(text == "now a string", "replaced on " // OBJECTS(i))
      call h%shape(OBJECTS(i), dims, "grid")
      call check(all(dims == [2, 3]), "shape on " // OBJECTS(i))
      call h%list_attr(OBJECTS(i), names)
      call check(all(names == ["grid", "note"]), "listed on " // OBJECTS(i))
      call h%delete_attr(OBJECTS(i), "note")
      call check(all([h%exist_attr(OBJECTS(i), "grid"), .not. h%exist_attr(OBJECTS(i), "note")]), &
        "deleted on " // OBJECTS(i))
    end do
    call check(.not. h%exist_attr("/missing", "note"), "an attribute of a missing object")
    call h%readattr("/g", "note", text, stat, errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "note")
    call h%readattr("/g", "grid", i, stat, errmsg)
    call check_error(TENLODE_ERR_SHAPE, "/g: attribute grid: has shape (2, 3)")
    call h%writeattr("/missing", "note", 1, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "missing")
  end subroutine
end program
