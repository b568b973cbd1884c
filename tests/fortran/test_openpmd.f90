! The openPMD module reads what it wrote, in each format of the build, and refuses wrong calls.
program test_openpmd
  use, intrinsic :: iso_fortran_env, only: int8, int32, int64, real32, real64
  use checks
  use tenlode_openpmd
  implicit none
  integer(int64), parameter :: LARGE = 5000000000_int64
  real(real64) :: cube(4, 3, 2)
  type(pmd_writer) :: writer
  type(pmd_reader) :: reader
  integer :: i

  cube = reshape([(i, i=1, size(cube))], shape(cube))
  call execute_command_line("rm -rf series")
  call try_format("series/group.h5")
  call try_format("series/file_%03T.h5")
  call writer%open("series/probe.bp", stat=stat)
  if (stat /= TENLODE_ERR_UNSUPPORTED) then ! else the build has no ADIOS2
    call writer%close()
    call try_format("series/steps.bp5")
    call try_format("series/steps.bp4")
    call a_reader_times_out("series/live.bp5")
  end if
  call each_axis_has_a_unit()
  call wrong_openings()
  call wrong_writes()
  call wrong_reads("series/group.h5")
  call finish()

contains

  subroutine try_format(name)
    character(*), intent(in) :: name

    call writer%open(name, sync=.false.)
    call writer%write_attr("/", "author", "Zoë   ")
    call write_iteration(10)
    call write_iteration(20)
    call write_iteration(30)
    call writer%close()
    call check(.not. writer%is_open(), name // " is closed")

    call reader%open(name)
    call read_in_turn(name)
    call reader%seek(20_int8)
    call read_meshes(name)
    call read_particles(name)
    call read_attributes(name)
    call reader%close()
    call restart(name)
  end subroutine

  subroutine write_iteration(index)
    integer, intent(in) :: index

    call writer%begin_iteration(index, 0.5d0 * index, 0.5d0)
    call writer%write_attr("", "counts", [index, 7])
    call writer%write_attr("", "one", [1.5])
    call writer%write_attr("", "words", ["a  ", "bcd"])
    call writer%write("meshes/E/x", cube + index)
    call writer%define("meshes/E/y", 0.0, shape(cube))
    call writer%write("meshes/E/y", real(cube(:, :, 2)), start=[1, 1, 2])
    call writer%write("meshes/E/y", cube(2:3, 2:3, 1:1), start=[2_int64, 2_int64, 1_int64])
    call writer%write("meshes/E/y", cube(:0, :, :), start=[99, 1, 1])
    call writer%write_constant("meshes/E/z", 2.5d0, shape(cube))
    call writer%set_grid("meshes/E", ["x", "y", "z"], [1d0, 2d0, 3d0], [4d0, 5d0, 6d0], 1d-6)
    call writer%set_position("meshes/E/x", [0.5d0, 0d0, 0.25d0])
    call writer%set_unit("meshes/E", 2d0, length=1, mass=1, time=-3, current=-1)
    call writer%write("meshes/mask", [.true., .false., .true., .true., .false.])
    call writer%write("meshes/psi", [(1.0, -2.0)])
    call writer%write_constant("meshes/vast", 3, [LARGE])

    call writer%write("particles/e/position/x", cube(1, :, 1))
    call writer%write("particles/e/id", [1_int64, 2_int64, LARGE])
    call writer%write_constant("particles/e/particlePatches/numParticles", 3, [1])
    call writer%define("particles/e/particlePatches/numParticlesOffset", 0, [1])
    call writer%write("particles/e/particlePatches/numParticlesOffset", 0, start=[1])
    call writer%write("particles/e/particlePatches/offset/x", [0d0])
    call writer%write("particles/e/particlePatches/extent/x", [9d0])
    call writer%write("particles/none/position/x", cube(:0, 1, 1))
    call writer%end_iteration()
  end subroutine

  subroutine read_in_turn(name)
    character(*), intent(in) :: name
    type(pmd_iteration) :: iteration
    real(real64) :: back(4, 3, 2)
    integer :: n

    n = 0
    do while (reader%next(iteration))
      n = n + 10
      call reader%read("meshes/E/x", back)
      call check(iteration%index == n .and. iteration%time == n / 2 .and. iteration%dt == 0.5 &
        .and. iteration%time_unit_si == 1 .and. all(back == cube + n), name // ": in turn")
    end do
    call check(n == 30, name // ": three iterations")
  end subroutine

  subroutine read_meshes(name)
    character(*), intent(in) :: name
    character(:), allocatable :: names(:)
    real(real64), allocatable :: whole(:, :, :)
    complex(real32), allocatable :: psi(:)
    real(real64) :: expected(4, 3, 2), wide(4, 2)
    type(pmd_component) :: about
    type(pmd_grid) :: grid
    logical :: mask(5)
    integer :: pair(2)

    call reader%list("meshes", names)
    call check(size(names) == 4 .and. all(names == ["E   ", "mask", "psi ", "vast"]), name // ": list")
    call reader%list("meshes/psi", names)
    call check(size(names) == 0, name // ": a component has no children")

    expected = 0
    expected(:, :, 2) = cube(:, :, 2)
    expected(2:3, 2:3, 1) = cube(2:3, 2:3, 1)
    call reader%read_alloc("meshes/E/y", whole)
    call check(all(shape(whole) == shape(cube)) .and. all(whole == expected), name // ": slices")
    call reader%read_alloc("meshes/E/z", whole, si=.true.)
    call check(all(shape(whole) == shape(cube)) .and. all(whole == 5), name // ": constant in SI")
    wide = -1
    call reader%read("meshes/E/x", wide(::2, :), start=[3, 2, 2], si=.true.)
    call check(all(wide(::2, :) == 2 * (cube(3:, 2:, 2) + 20)) .and. all(wide(2::2, :) == -1), &
      name // ": a slice into a section")
    call reader%read("meshes/vast", pair, start=LARGE - 1)
    call check(all(pair == 3), name // ": a start past 32 bits")
    call reader%read("meshes/mask", mask)
    call check(all(mask .eqv. [.true., .false., .true., .true., .false.]), name // ": logicals")
    call reader%read_alloc("meshes/psi", psi)
    call check(all(psi == [(1.0, -2.0)]), name // ": complex")

    call reader%describe("meshes/E/y", about)
    call check(about%dtype == "float32" .and. all(about%shape == shape(cube)) .and. &
      .not. about%is_constant .and. about%unit_si == 2 .and. &
      all(about%unit_dimension == [1, 1, -3, -1, 0, 0, 0]), name // ": describe")
    call reader%read_grid("meshes/E/x", grid)
    call check(all(grid%labels == ["x", "y", "z"]) .and. all(grid%spacing == [1, 2, 3]) .and. &
      all(grid%offset == [4, 5, 6]) .and. all(grid%position == [0.5, 0.0, 0.25]) .and. &
      grid%unit_si == 1d-6 .and. grid%geometry == "cartesian", name // ": grid")
    call reader%read_grid("meshes/psi", grid)
    call check(size(grid%spacing) == 1 .and. all(grid%spacing == 1), name // ": grid of one axis")
  end subroutine

  subroutine read_particles(name)
    character(*), intent(in) :: name
    integer(int64), allocatable :: ids(:)
    real(real32), allocatable :: x(:)
    type(pmd_component) :: about

    call reader%read_alloc("particles/e/id", ids)
    call reader%describe("particles/e/id", about)
    call check(all(ids == [1_int64, 2_int64, LARGE]) .and. about%dtype == "uint64", name // ": ids")
    call reader%read_alloc("particles/e/position/x", x)
    call check(size(x) == 3 .and. all(x == [1, 5, 9]), name // ": a row as positions")
    call reader%read_alloc("particles/none/position/x", x)
    call check(size(x) == 0, name // ": no particles")
    call check(reader%exists("particles/e/positionOffset/x"), name // ": filled in")
    call check(.not. reader%exists("particles/ions"), name // ": no ions")
  end subroutine

  subroutine read_attributes(name)
    character(*), intent(in) :: name
    character(:), allocatable :: text, words(:)
    integer(int32), allocatable :: counts(:)
    real :: one(1)

    call reader%read_alloc("/", text, attr_name="author")
    call check(text == "Zoë" .and. len(text) == len("Zoë"), name // ": author")
    call reader%read_alloc("", counts, attr_name="counts")
    call check(all(counts == [20, 7]), name // ": counts")
    call reader%read_alloc("meshes/E", words, attr_name="axisLabels")
    call check(all(words == ["z", "y", "x"]), name // ": the file has the slowest axis first")
    call reader%read_alloc("", words, attr_name="words")
    call check(all(words == ["a  ", "bcd"]), name // ": words")
    call reader%read_attr("", "one", one)
    call check(one(1) == 1.5, name // ": a list of one")
    call check(reader%exists("", "one"), name // ": an attribute exists")
    call check(.not. reader%exists("", "two"), name // ": another does not")
  end subroutine

  ! A file-based series keeps its later files.
  subroutine restart(name)
    character(*), intent(in) :: name
    integer(int64), allocatable :: indices(:)
    type(pmd_iteration) :: iteration

    call writer%open(name, restart_from=20, sync=.false.)
    call writer%begin_iteration(20, -1d0, 1d0)
    call writer%end_iteration()
    call writer%begin_iteration(LARGE, 0d0, 1d0)
    call writer%end_iteration()
    call writer%begin_iteration(LARGE + 1, 0d0, 1d0)
    call writer%discard()

    call reader%open(name)
    call reader%iterations(indices)
    if (index(name, "%") > 0) indices = pack(indices, indices /= 30)
    call check(size(indices) == 3, name // ": three iterations after the restart")
    if (size(indices) == 3) call check(all(indices == [10_int64, 20_int64, LARGE]), name // ": kept")
    call reader%seek(20, iteration)
    call check(iteration%time == -1, name // ": written again")
    call reader%close()
  end subroutine

  subroutine a_reader_times_out(name)
    character(*), intent(in) :: name

    call writer%open(name, sync=.false.)
    call write_iteration(1)
    call reader%open(name, timeout=0.01d0)
    call check(reader%next(), "the first iteration has come")
    call check(.not. reader%next(stat=stat, errmsg=errmsg), "the second has not")
    call check_error(TENLODE_ERR_TIMEOUT, "in time")
    call reader%close()
    call writer%close()
  end subroutine

  subroutine each_axis_has_a_unit()
    use h5fortran, only: h5write_attr
    type(pmd_grid) :: grid

    call writer%open("series/units.h5", sync=.false.)
    call write_iteration(1)
    call writer%close()
    call h5write_attr("series/units.h5", "data/1/meshes/E", "gridUnitSI", [100d0, 10d0, 1d0])
    call reader%open("series/units.h5")
    call reader%seek(1)
    call reader%read_grid("meshes/E/x", grid)
    call check(all(grid%spacing * grid%unit_si == [1, 20, 300]) .and. &
      all(grid%offset * grid%unit_si == [4, 50, 600]), "a unit for each axis")
    call reader%close()
  end subroutine

  subroutine wrong_openings()
    call writer%open("series/group.h5", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_EXISTS, "group.h5")
    call writer%open("series/group.h5", "w", restart_from=5, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "a restart needs")
    call writer%open("series/new.h5", "r", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "new.h5: action 'r'")
    call writer%open("series/new.h5", encoding="steps", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "encoding 'steps'")
    call writer%open("series/new.h5", encoding="file", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "needs %T")
    call writer%end_iteration(stat, errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "not open")
    call reader%open("series/missing.h5", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "missing.h5")
    call reader%close()
  end subroutine

  subroutine wrong_writes()
    call writer%open("series/wrong.h5", meshes_path="fields", one_commit=.true., sync=.false.)
    call writer%open("series/other.h5", stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "wrong.h5: close it before")
    call writer%begin_iteration(-1, 0d0, 1d0, stat, errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "(-1) must not be below 0")
    call writer%begin_iteration(1.0, 0d0, 1d0, stat, errmsg)
    call check_error(TENLODE_ERR_TYPE, "of type integer")
    call writer%begin_iteration(0, 0d0, 1d0)

    call writer%write("meshes/a", cube, start=[1, 1, 1], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "define it")
    call writer%define("meshes/a", 0_int8, [4, -3], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "shape (4, -3)")
    call writer%define("meshes/a", 0_int8, [4, 3], deflate=1)
    call writer%write("meshes/a", [1, 2], start=[4, 1], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "shape (2, 1) from (4, 1) is not within")
    call writer%write("meshes/a", [1, 2, 3], start=[1], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "is not within")
    call writer%write("meshes/a", [1, 2], start=[0, 1], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "below 1")
    call writer%write("meshes/a", cube, start=[1, 1], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "an index for each axis")
    call writer%write("meshes/a", 300, start=[1, 1], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_RANGE, "does not fit int8")
    call writer%write("particles/e/id", [-1], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_RANGE, "uint64")
    call writer%write_attr("meshes/a", "dataOrder", "F", stat, errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "Fortran's order")
    call writer%set_grid("meshes/a", ["x", "y"], [1d0], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "one item for each axis")
    call writer%set_grid("meshes/a", ["x,y"], [1d0], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "comma")

    call writer%set_grid("meshes/a", ["x"], [1d0])
    call writer%end_iteration(stat, errmsg)
    call check_error(TENLODE_ERR_FORMAT, "fields/a")
    call writer%set_grid("meshes/a", ["x", "y"], [1d0, 1d0])
    call writer%close()
  end subroutine

  subroutine wrong_reads(name)
    character(*), intent(in) :: name
    real(real64), allocatable :: flat(:)
    real(real32) :: turned(2, 3, 4)
    type(pmd_grid) :: grid
    integer :: small(3)

    call reader%open(name)
    call reader%read("meshes/E/x", turned, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "no iteration is current")
    call reader%seek(11, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "11")
    call reader%seek(10)
    call reader%read("meshes/E/x", turned, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "has shape (4, 3, 2), not (2, 3, 4)")
    call reader%read("meshes/E/z", small, start=[3, 1, 1], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "(3, 1, 1) is not within shape (4, 3, 2)")
    call reader%read("meshes/E/x", small, start=[1, 1, 1], si=.true., stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_TYPE, "real(real64)")
    call reader%read("particles/e/id", small, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_RANGE, "int32")
    call reader%read_alloc("meshes/E/x", flat, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_SHAPE, "this rank")
    call reader%read_alloc("meshes/E", flat, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_TYPE, "a group")
    call check(.not. allocated(flat), "a failure allocates nothing")
    call reader%read_grid("particles/e/id", grid, stat, errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "axisLabels")
    call reader%close()
  end subroutine
end program
