! hdf5_file with a communicator: mpi_h5fortran write|restart|read|forget FILE
! The ranks share the columns of a grid unevenly, and the last has none.
program ranks_of_h5fortran
  use mpi_f08
  use checks
  use h5fortran
  implicit none
  integer, parameter :: ROWS = 3, COLUMNS = 7
  type(hdf5_file) :: h
  character(100) :: job, name
  integer(HID_T) :: copied_early
  integer :: rank, ranks, first, last
  logical :: has_steps

  copied_early = H5T_NATIVE_DOUBLE
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call get_command_argument(1, job)
  call get_command_argument(2, name)
  has_steps = index(name, ".bp") > 0
  first = min(rank * COLUMNS / (ranks - 1), COLUMNS) + 1
  last = min((rank + 1) * COLUMNS / (ranks - 1), COLUMNS)

  select case (job)
  case ("write", "forget")
    call h%open(name, "w", comm=MPI_COMM_WORLD%mpi_val)
    call write_step(1, 1)
    call write_step(2, 2)
    call write_step(3, 3)
    if (.not. has_steps) call differ()
  case ("restart")
    if (has_steps) then
      call h%open(name, "a", comm=MPI_COMM_WORLD%mpi_val, keep_steps=1)
    else
      call h%open(name, "a", comm=MPI_COMM_WORLD%mpi_val)
      call h%resize("seeds", 1)
      call h%delete("grid2")
      call h%move("grid3", "old/grid3")
    end if
    call write_step(2, 9)
  case ("read")
    call h%open(name, comm=MPI_COMM_WORLD%mpi_val)
    call read_step(1, 1)
    call read_step(2, 9)
    if (has_steps) call check(.not. h%next_step(), "the end")
    if (.not. has_steps) call check(h%exist("old/grid3"), "what was moved")
  end select
  call check(h%use_mpi, "use_mpi")
  if (job /= "forget") call h%close()
  call MPI_Finalize()
  call finish()

contains

  function part(seed)
    integer, intent(in) :: seed
    double precision :: part(ROWS, first:last)
    integer :: i

    part = reshape([(100 * seed + i, i=(first - 1) * ROWS, last * ROWS - 1)], shape(part))
  end function

  character(5) function grid(step)
    integer, intent(in) :: step
    grid = "grid" // merge(" ", achar(48 + step), has_steps)
  end function

  subroutine write_step(step, seed)
    integer, intent(in) :: step, seed

    call h%write(grid(step), part(seed), istart=[1, first], iend=[ROWS, last], &
      dset_dims=[ROWS, COLUMNS])
    call h%writeattr(grid(step), "seed", seed + rank)
    call h%write("title", "plate")
    if (.not. has_steps) call h%append("seeds", seed)
    call h%end_step()
  end subroutine

  ! What is no slice must be alike on all ranks.
  subroutine differ()
    character(*), parameter :: CAUSE = "the ranks give different"
    type(hdf5_file) :: other
    character :: digit

    digit = achar(48 + rank)
    call h%resize("seeds", 4 + rank, stat, errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, CAUSE)
    call h%move("title", "title" // digit, stat, errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, CAUSE)
    call h%write("rank" // digit, 1, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, CAUSE)
    call h%write("host", repeat("x", 1 + rank), stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, CAUSE)
    call h%writeattr("title", "host", repeat("x", 1 + rank), H5T_STRING, stat, errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, CAUSE)

    call other%open("other.h5", "w", comm=MPI_COMM_WORLD%mpi_val)
    call other%create("own", H5T_NATIVE_REAL, [1 + 100000 * rank], stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, CAUSE)
    call check(.not. other%exist("own"), "a definition that the ranks differ in changes nothing")
    call other%close()
  end subroutine

  subroutine read_step(step, seed)
    integer, intent(in) :: step, seed
    double precision :: mine(ROWS, first:last)
    character(5) :: title
    integer :: stored, seeds(2)

    if (has_steps) call check(h%next_step(), "a step")
    call h%read(grid(step), mine, istart=[1, first], iend=[ROWS, last])
    call h%readattr(grid(step), "seed", stored)
    call h%read("title", title)
    call check(all(mine == part(seed)) .and. stored == seed .and. title == "plate", "the values")
    call check(h%dtype(grid(step)) == copied_early, "an id that was copied before MPI_Init")
    if (has_steps) return
    call h%read("seeds", seeds)
    call check(all(seeds == [1, 9]), "the series")
  end subroutine
end program
