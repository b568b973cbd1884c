! PROGRAM JOB FILE COUNT: does one job through the module `storage`, checks what it read, and
! prints the seconds from opening the file to closing it.
program jobs
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use storage
  implicit none
  character(1000) :: job, file, word
  character(12), allocatable :: names(:)
  real(real32), allocatable :: pairs(:, :)
  real(real64), allocatable :: field(:, :)
  integer, allocatable :: numbers(:)
  integer(int64) :: start, finish, rate
  integer :: n, i

  call get_command_argument(1, job)
  call get_command_argument(2, file)
  call get_command_argument(3, word)
  read (word, *) n
  if (index(job, "large") > 0) then
    allocate (field(131072, n)) ! a column is 1 MiB
    do i = 1, n
      field(:, i) = merge(i, 0, job == "write-large")
    end do
  else
    allocate (names(n), pairs(2, n), numbers(n))
    do i = 1, n
      numbers(i) = i - 1
      if (job == "read-scattered") numbers(i) = int(mod(i * 7919_int64, int(n, int64)))
      write (names(i), '("/g/", i0)') numbers(i)
      pairs(:, i) = merge(-1, numbers(i), index(job, "read") > 0)
    end do
  end if

  call system_clock(start, rate)
  select case (job)
  case ("read-small", "read-scattered")
    call read_small(trim(file), names, pairs)
  case ("write-small")
    call write_small(trim(file), names, pairs)
  case ("write-each", "write-each-unsynced")
    call write_each(trim(file), names, pairs, sync=job == "write-each")
  case ("read-large")
    call read_large(trim(file), field)
  case ("write-large")
    call write_large(trim(file), field)
  case default
    error stop "unknown job"
  end select
  call system_clock(finish)

  if (allocated(pairs)) then
    if (any(nint(pairs(2, :)) /= numbers)) error stop "wrong values"
  else if (any(nint(field(size(field, 1), :)) /= [(i, i=1, n)])) then
    error stop "wrong values"
  end if
  print "(f0.6)", real(finish - start, real64) / real(rate, real64)
end program
