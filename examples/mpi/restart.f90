! Heat spreads over a plate while dust drifts across it. The ranks write an openPMD series together,
! and go on from its last checkpoint if it exists, however many ranks wrote that.
!
! Usage: example_restart NAME [STEP]
! At STEP, a rank is killed in the middle of an iteration, as at the end of a job's time.
program restart
  use, intrinsic :: iso_c_binding, only: c_int
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi_f08
  use tenlode_openpmd
  implicit none
  integer, parameter :: nx = 12, ny = 9, grains = 3
  integer, parameter :: last_step = 60, output_every = 10, checkpoint_every = 20
  real(real64), parameter :: dt = 0.25d0

  interface
    subroutine raise(signal) bind(C)
      import
      integer(c_int), value :: signal
    end subroutine
  end interface

  real(real64), allocatable :: heat(:, :), x(:) ! `heat` has a border of one cell
  integer(int64), allocatable :: ids(:)
  type(pmd_writer) :: series
  character(1024) :: name, word
  integer :: rank, ranks, first_column, columns, first_grain, own_grains
  integer :: checkpoint, step, fatal_step, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  if (command_argument_count() < 1 .or. ranks > ny) error stop "usage: example_restart NAME [STEP]"
  call get_command_argument(1, name)
  call get_command_argument(2, word)
  fatal_step = -1
  if (word /= "") read (word, *) fatal_step

  call share(ny, first_column, columns)
  call share(grains, first_grain, own_grains) ! a rank may get none
  allocate (heat(0:nx + 1, 0:columns + 1), x(own_grains), ids(own_grains))
  heat = 0
  checkpoint = load_checkpoint()
  if (checkpoint >= 0) then
    if (rank == 0) print '("going on from step ", i0, " on ", i0, " ranks")', checkpoint, ranks
    call series%open(name, restart_from=checkpoint + 1, comm=MPI_COMM_WORLD%mpi_val)
  else
    if (first_column == 1) heat(3, 1) = 1000
    ids = [(first_grain + i, i=0, own_grains - 1)]
    x = real(ids, real64)
    call series%open(name, comm=MPI_COMM_WORLD%mpi_val)
  end if

  do step = checkpoint + 1, last_step
    if (step > 0) call advance()
    if (mod(step, output_every) == 0) call save_iteration()
  end do
  call series%close()
  call MPI_Finalize()

contains

  ! This rank's part of `total` things.
  subroutine share(total, first, count)
    integer, intent(in) :: total
    integer, intent(out) :: first, count

    first = total * rank / ranks + 1
    count = total * (rank + 1) / ranks + 1 - first
  end subroutine

  ! The step that was loaded, or -1 if there is no series yet.
  integer function load_checkpoint() result(loaded)
    type(pmd_reader) :: old
    integer(int64), allocatable :: saved(:)
    character(1024) :: message
    integer :: stat

    loaded = -1
    call old%open(name, comm=MPI_COMM_WORLD%mpi_val, stat=stat, errmsg=message)
    if (stat == TENLODE_ERR_NOT_FOUND) return
    if (stat /= TENLODE_OK) error stop trim(message)
    call old%iterations(saved)
    loaded = int(maxval(saved, mask=mod(saved, int(checkpoint_every, int64)) == 0))
    call old%seek(loaded)
    call old%read("meshes/heat", heat(1:nx, 1:columns), start=[1, first_column])
    call old%read("particles/dust/position/x", x, start=first_grain)
    call old%read("particles/dust/id", ids, start=first_grain)
    call old%close()
  end function

  subroutine advance()
    integer :: left, right

    left = merge(MPI_PROC_NULL, rank - 1, rank == 0)
    right = merge(MPI_PROC_NULL, rank + 1, rank == ranks - 1)
    call pass_column(1, left, columns + 1, right)
    call pass_column(columns, right, 0, left)
    heat(1:nx, 1:columns) = dt * (heat(:nx - 1, 1:columns) + heat(2:, 1:columns) + &
      heat(1:nx, :columns - 1) + heat(1:nx, 2:))
    x = x + dt * real(ids, real64)
  end subroutine

  subroutine pass_column(sent, to, received, from)
    integer, intent(in) :: sent, to, received, from

    call MPI_Sendrecv(heat(:, sent), nx + 2, MPI_DOUBLE_PRECISION, to, 0, heat(:, received), &
      nx + 2, MPI_DOUBLE_PRECISION, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end subroutine

  ! Only checkpoints have the dust.
  subroutine save_iteration()
    call series%begin_iteration(step, time=step * dt, dt=dt)
    call series%write_attr("", "ranks", ranks)
    call series%define("meshes/heat", mold=heat, shape=[nx, ny])
    call series%write("meshes/heat", heat(1:nx, 1:columns), start=[1, first_column])
    call series%set_grid("meshes/heat", ["x", "y"], spacing=[1d0, 2d0], unit_si=1d-3)
    call series%set_unit("meshes/heat", 1d0, temperature=1)
    if (step == fatal_step .and. rank == ranks - 1) call raise(9)
    if (mod(step, checkpoint_every) == 0) then
      call series%define("particles/dust/position/x", mold=x, shape=[grains])
      call series%write("particles/dust/position/x", x, start=first_grain)
      call series%define("particles/dust/id", mold=ids, shape=[grains])
      call series%write("particles/dust/id", ids, start=first_grain)
      call series%write_constant("particles/dust/mass", 1d-9, shape=[grains])
      call series%set_unit("particles/dust/mass", 1d0, mass=1)
    end if
    call series%end_iteration()
  end subroutine
end program
