! Opening and closing, groups and links, storage, and the free procedures.
program test_files
  use checks
  use h5fortran
  use hdf5, only: h5open_f, h5close_f, H5D_CHUNKED_F
  implicit none

  call actions_keep_or_replace_the_file()
  call other_files_are_not_overwritten()
  call handles_survive_careless_use()
  call a_file_that_is_being_written_can_be_opened_again()
  call groups_and_links()
  call storage_follows_the_options()
  call one_line_procedures()
  call library_inquiries()
  call finish()

contains

  subroutine actions_keep_or_replace_the_file()
    type(hdf5_file) :: h
    character(30), parameter :: NAME = "actions.h5"
    logical :: ok

    call remove_file(NAME)
    call h%open(NAME, ok=ok)
    call check(.not. (ok .or. h%is_open()) .and. index(h%last_error, "actions.h5") > 0, "ok=")
    call h%open(NAME, "r+", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "actions.h5")
    call h%open(NAME, "x", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "action 'x' is none of")

    call h%open(NAME, "rw", ok=ok, debug=.true., sync=.false.)
    call check(ok .and. h%filename == NAME .and. .not. allocated(h%last_error), "'rw' creates")
    call h%write("first", 1)
    call h%close(close_hdf5_interface=.true.)
    call h%open(h%filename, "a")
    call h%write("second", 2)
    call h%close()
    call h%open(NAME, "R+")
    call check(all([h%exist("first"), h%exist("second")]), "'a' and 'r+' keep the file")
    call h%close()
    call h%open(NAME)
    call h%write("third", 3, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "open for reading only")
    call h%flush()
    call h%close()
    call h%open(NAME, "w")
    call check(.not. h%exist("first"), "'w' replaces the file")
  end subroutine

  subroutine other_files_are_not_overwritten()
    type(hdf5_file) :: h
    character(20) :: line
    integer :: unit

    open (newunit=unit, file="notes.txt")
    write (unit, "(a)") "precious"
    close (unit)
    call check(.not. any([is_hdf5("notes.txt"), is_hdf5("missing/file.h5")]), "is_hdf5")
    call h%open("notes.txt", "rw", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_FORMAT, "notes.txt")
    open (newunit=unit, file="notes.txt")
    read (unit, "(a)") line
    close (unit)
    call check(line == "precious", "the text is still there")
  end subroutine

  subroutine handles_survive_careless_use()
    type(hdf5_file) :: h, copy
    integer :: n

    call h%read("x", n, errmsg=errmsg)
    call check(errmsg == "x: the file is not open", "errmsg alone catches a failure")
    block
      type(hdf5_file) :: forgotten(2)
      call forgotten(2)%open("forgotten.h5", "w")
      call forgotten(2)%write("x", 5)
    end block
    call h%open("forgotten.h5", "w", stat=stat)
    call check(stat == 0, "a variable that goes out of scope closes its file")
    call h%write("x", 6)
    call h%open("forgotten.h5", "w")
    call h%open("other.h5", "w", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "close it before opening other.h5")
    call check(.not. h%exist("", stat, errmsg), "an empty name")
    call check_error(TENLODE_ERR_ARGUMENT, "a name is empty")
    call h%read("no" // achar(27) // "such", n, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "no?such")

    copy = h
    call copy%read("x", n)
    call h%close()
    call h%close()
    call h%open("other.h5", "w")
    call check(n == 6 .and. .not. copy%is_open(), "a copy is closed with the original")
    call copy%close()
    call check(h%is_open(), "and closing it does not touch another file")
  end subroutine

  subroutine a_file_that_is_being_written_can_be_opened_again()
    type(hdf5_file) :: h, again
    integer :: n

    call remove_file("twice.h5")
    call h%open("twice.h5", "w")
    call h%write("x", 1)
    call check(is_hdf5("twice.h5"), "it counts as HDF5 before its first commit")
    call h5read("./twice.h5", "x", n)
    call h5write("twice.h5", "y", n + 1)
    call h%read("y", n)
    call check(n == 2, "both see each other's writes")
    call again%open("twice.h5", "w", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_BUSY, "while it is open")
    call again%open("twice.h5", "r")
    call h%close()
    call check(again%exist("y"), "the file stays open for the last handle")
  end subroutine

  subroutine groups_and_links()
    type(hdf5_file) :: h
    character(:), allocatable :: names(:)
    integer :: n

    call h%open("groups.h5", "w")
    call h%create_group("/a/b/")
    call h%write_group("/a")
    call h%write("/a/zebra/x", 1)
    call h%softlink("/a/later", "/a/link")
    call check(.not. any([h%exist("/a/link"), h%exist("/no/parent"), h%exist("/a/zebra/x/y")]), &
      "a dangling link, a missing parent and a path through a dataset")
    call h%write("/a/later", 8)
    call h%read("/a/link", n)
    call check(n == 8, "a link finds its target")
    call check(all([h%is_group("/a/b"), .not. h%is_group("/a/link"), .not. h%is_group("/no")]), &
      "is_group")
    call h%list("/a", names)
    call check(len(names) == 5 .and. all(names == ["b    ", "later", "link ", "zebra"]), "list")
    call h%list("/a/b", names)
    call check(size(names) == 0, "an empty group")
    call h%delete("/a/zebra")
    call check(.not. h%exist("/a/zebra/x"), "delete")
    call h%list("/a/zebra", names, stat, errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "zebra")
    call h%write("/a", 1, stat=stat)
    call check(stat /= 0, "a group is not written over")
  end subroutine

  subroutine storage_follows_the_options()
    type(hdf5_file) :: h
    real, allocatable :: field(:, :), got(:, :)
    integer :: chunk(2), bytes
    integer(HSIZE_T) :: wide_chunk(2), early_size

    allocate (field(200, 300), source=2.5)
    call h%open("plain.h5", "w")
    call h%write("field", field)
    call h%write("chunked", field, chunk_size=[10, 999])
    call h%write("small", field(:75, :100), compact=.true.)
    call h%write("large", field(:76, :100), compact=.true.)
    call h%write("scalar", 1, .true.)
    call h%write("text", repeat("x", 70000), compact=.true.)
    call h%create("made", H5T_NATIVE_REAL, [8, 8], chunk_size=[2, 4], mem_dims=[8, 8])
    call h%write("bad", field, chunk_size=[10], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "chunk_size (10) does not suit shape (200, 300)")
    call h%close()
    call h%open("plain.h5")
    call check(all([h%is_contig("field"), h%is_chunked("chunked"), h%is_compact("small"), &
      h%is_contig("large"), h%is_compact("scalar"), h%is_contig("text")]), "layouts")
    call check(.not. h%deflate("chunked"), "chunks alone do not compress")
    call h%chunks("chunked", chunk)
    call h%chunks("made", wide_chunk)
    call check(all(chunk == [10, 300]) .and. all(wide_chunk == [2, 4]), "chunk sizes")
    call h%chunks("field", chunk)
    call check(all(chunk == -1), "no chunks")
    call h%chunks("made", chunk(:1), stat, errmsg)
    call check_error(TENLODE_ERR_SHAPE, "one element for each axis")
    call h%close()

    call h%open("packed.h5", "w", comp_lvl=12)
    call check(h%comp_lvl == 9 .and. h%shuffle .and. h%fletcher32, "comp_lvl turns filters on")
    call h%write("field", field)
    call h%write("few", field(:9, :111))
    call h%write("vector", reshape(field, [size(field)]) * 0, datatype=H5T_STD_I8LE)
    call check(all([h%deflate("field"), h%is_contig("few"), h%is_contig("vector")]), "thresholds")
    call check(h%layout("field") == H5D_CHUNKED_F, "layout")
    early_size = h%filesize()
    call h%close()
    inquire (file="packed.h5", size=bytes)
    call check(early_size > 64000 .and. bytes < 90000, "the field takes little room")
    call h%open("packed.h5")
    call check(h%filesize() == bytes, "filesize")
    call h%read_alloc("field", got)
    call check(all(got == field), "compressed values")
  end subroutine

  subroutine one_line_procedures()
    integer :: grid(2, 4), pair(2)
    character(9) :: text

    call remove_file("lines.h5")
    call h5write_attr("lines.h5", "/", "a", 1, stat, errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "lines.h5")
    call check(.not. h5exist("lines.h5", "x", stat=stat, errmsg=errmsg), "a missing file")
    call check_error(TENLODE_ERR_NOT_FOUND, "lines.h5")
    call h5write("lines.h5", "/g/row", [1, 2, 3, 4])
    call h5write("lines.h5", "text", "words", sync=.false.)
    call h5write_attr("lines.h5", "/g", "pair", [5, 6])
    call h5write("lines.h5", "/g/row", [1], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "has shape (4), not (1)")
    grid = 0
    call h5read("lines.h5", "/g/row", grid(2, :))
    call h5read("lines.h5", "text", text, stat, errmsg)
    call check(stat == 0 .and. errmsg == "", "success clears stat and errmsg")
    call h5read_attr("lines.h5", "/g", "pair", pair)
    call check(all(grid(2, :) == [1, 2, 3, 4]) .and. all(grid(1, :) == 0), "h5read")
    call check(text == "words" .and. all(pair == [5, 6]), "strings and attributes")
    call check(all([h5exist("lines.h5", "/g"), .not. h5exist("lines.h5", "/h", debug=.true.)]), &
      "h5exist")
  end subroutine

  subroutine library_inquiries()
    integer :: version(3), error

    call h5open_f(error)
    version = hdf5version()
    call check(version(1) * 100 + version(2) >= 110, "hdf5version")
    call h5close_f(error)
    call hdf5_close()
    call check(all([hdf5_is_initialized(), hdf5has_deflate(), hdf5has_shuffle(), &
      hdf5has_fletcher32()]), "the library stays ready")
    call check(h5exist("lines.h5", "text"), "and still reads")
  end subroutine
end program
