! Does one job on one file for tests/fortran/test_fortran.py: fortran_driver JOB FILE [PATH [ATTR]]
program driver
  use, intrinsic :: iso_fortran_env
  use h5fortran
  implicit none
  type(hdf5_file) :: h
  character(1000) :: job, file, path, attr

  call get_command_argument(1, job)
  call get_command_argument(2, file)
  call get_command_argument(3, path)
  call get_command_argument(4, attr)
  select case (job)
  case ("write")
    call write_samples()
  case ("update")
    call h%open(file, "r+")
    call h%write("grid", [-1, -2], istart=[2, 1], iend=[2, 2])
    call h%write("text", "new")
    call h%append("series", [7, 8])
    call h%close()
  case ("numbers", "strings", "type")
    call h%open(file)
    if (attr == "") call show()
    if (attr /= "") call show(attr)
  case ("steps")
    call write_steps()
  case ("stall")
    call write_steps()
    print "(a)", "ready"
    flush (output_unit)
    read *, job
  case ("resume")
    call h%open(file, "a", keep_steps=1)
    call h%write("grid", reshape([1, 2, 3, 4, 5, 6], [2, 3]))
    call h%close()
  case ("follow")
    call follow_steps()
  case ("text")
    call show_text()
  case ("exit", "stop", "wait")
    call h%open(file, "a")
    call h%write("flushed", 1)
    if (job == "wait") call h%flush()
    call h%write("last", 2)
    if (job == "stop") call h%write("last", [1, 2])
    if (job == "wait") then
      print "(a)", "ready"
      flush (output_unit)
      read *, job
    end if
  case default
    error stop "unknown job"
  end select

contains

  subroutine write_samples()
    integer :: cube(2, 3, 4), i
    real(real64), allocatable :: field(:, :)
    character(8) :: word

    cube = reshape([(i, i=0, 23)], shape(cube))
    field = reshape([(i, i=0, 2999)], [50, 60])
    word = "word"
    call h%open(file, "w", comp_lvl=4)
    call h%write("cube", cube)
    call h%write("section", cube(2, :, 1:4:2))
    call h%write("field", field, chunk_size=[10, 20])
    call h%write("i8", -3_int8)
    call h%write("i16", [300_int16])
    call h%write("i64", huge(1_int64))
    call h%write("narrowed", [12d0, 12d0], datatype=H5T_NATIVE_REAL)
    call h%write("complex", [(1d0, -2d0)])
    call h%write("flags", [.true., .false.])
    call h%write("word", word)
    call h%write("empty", "")
    call h%write("words", [word, "two     "])
    call h%write("variable", word, datatype=H5T_STRING)
    call h%writeattr("/", "word", word)
    call h%writeattr("cube", "plane", cube(:, :, 1))
    call h%create("filled", H5T_NATIVE_REAL, [2, 1], fill_value=1.5)
    call h%softlink("/cube", "/links/cube")
    call h%append("series", cube(:, :, 1))
    call h%append("series", [-1, -2])
    call h%close()
  end subroutine

  ! The last step is left to the end of the program, unless it is a stream's.
  subroutine write_steps()
    integer :: step, i

    call h%open(file, "w")
    do step = 1, 3
      call h%write("grid", reshape([(10 * step + i, i=0, 5)], [2, 3]))
      if (step < 3) call h%end_step()
    end do
    if (index(file, ".sst") > 0) call h%close()
  end subroutine

  subroutine follow_steps()
    integer, allocatable :: grid(:, :)

    call h%open(file)
    do while (h%next_step(timeout=30.))
      call h%read_alloc("grid", grid)
      print "(*(i0, 1x))", shape(grid), grid
    end do
    call h%close()
  end subroutine

  ! The shape, then the elements of a value of rank 2, one on each line.
  subroutine show(attr_name)
    character(*), intent(in), optional :: attr_name
    real(real64), allocatable :: numbers(:, :)
    character(:), allocatable :: strings(:, :)

    select case (job)
    case ("numbers")
      call h%read_alloc(path, numbers, attr_name)
      print "(g0)", shape(numbers), numbers
    case ("strings")
      call h%read_alloc(path, strings, attr_name)
      print "(g0)", shape(strings), strings
    case default
      print "(g0)", h%class(path), h%layout(path)
      if (h%class(path) == H5T_STRING_F) print "(g0)", h%get_strpad(path)
    end select
  end subroutine

  subroutine show_text()
    character(10000) :: text

    call h%open(file, action="r")
    if (attr == "") call h%read(path, text)
    if (attr /= "") call h%readattr(path, attr, text)
    call h%close()
    print "(a)", trim(text)
  end subroutine
end program
