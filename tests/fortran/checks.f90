! Assertions for the test programs.
module checks
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: check, check_error, remove_file, finish

  ! For a call's own `stat=stat, errmsg=errmsg`, which check_error then judges.
  integer, public :: stat = 0
  character(500), public :: errmsg = ""

  integer :: failures = 0

contains

  subroutine check(condition, claim)
    logical, intent(in) :: condition
    character(*), intent(in) :: claim

    if (condition) return
    failures = failures + 1
    write (error_unit, "(2a)") "FAILED: ", claim
  end subroutine

  subroutine check_error(status, words)
    integer, intent(in) :: status
    character(*), intent(in) :: words
    character(40) :: statuses

    write (statuses, '("status ", i0, ", got ", i0)') status, stat
    call check(stat == status .and. index(errmsg, words) > 0, &
      trim(statuses) // "; '" // words // "' in '" // trim(errmsg) // "'")
    stat = 0
    errmsg = ""
  end subroutine

  subroutine remove_file(name)
    character(*), intent(in) :: name
    integer :: unit

    open (newunit=unit, file=name)
    close (unit, status="delete")
  end subroutine

  subroutine finish()
    if (failures > 0) error stop "some checks failed"
  end subroutine
end module
