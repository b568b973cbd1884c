! The type hdf5_file: the steps of an ADIOS2 file, on top of the parts that it inherits.
! Any other file has one step.
module h5fortran_steps
  use tenlode_c
  use h5fortran_request
  use h5fortran_handle
  use h5fortran_file
  implicit none
  private

  type, extends(file_values), public :: hdf5_file
  contains
    procedure :: end_step, next_step, seek_step, step_count
  end type

  interface
    integer(c_int) function c_step_begin(file, timeout, state, err) &
        bind(C, name="tenlode_step_begin")
      import
      type(c_ptr), value :: file
      real(c_double), value :: timeout
      integer(c_int), intent(out) :: state
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function c_step_end(file, err) bind(C, name="tenlode_step_end")
      import
      type(c_ptr), value :: file
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function c_step_count(file, count, err) bind(C, name="tenlode_step_count")
      import
      type(c_ptr), value :: file
      integer(c_int64_t), intent(out) :: count
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function c_step_seek(file, index, err) bind(C, name="tenlode_step_seek")
      import
      type(c_ptr), value :: file
      integer(c_int64_t), value :: index
      type(tenlode_error), intent(inout) :: err
    end function
  end interface

contains

  subroutine end_step(self, stat, errmsg)
    class(hdf5_file), intent(in), target :: self
    include "outcome.inc"
    type(request) :: req

    call begin(self, req)
    if (.not. failed(req)) req%status = c_step_end(req%root%file, req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  ! Moves a reader to its next step, the first call to the first one. False after the last.
  logical function next_step(self, timeout, stat, errmsg)
    class(hdf5_file), intent(in), target :: self
    real, intent(in), optional :: timeout
    include "outcome.inc"
    type(request) :: req
    real(c_double) :: seconds
    integer(c_int) :: state

    call begin_reader(self, req)
    seconds = 60
    if (present(timeout)) seconds = timeout
    state = TENLODE_STEP_NOT_YET
    do while (state == TENLODE_STEP_NOT_YET .and. .not. failed(req))
      req%status = c_step_begin(req%root%file, seconds, state, req%err)
      if (state == TENLODE_STEP_NOT_YET .and. present(timeout)) &
        call fail(req, TENLODE_ERR_TIMEOUT, "its writer has not ended another step yet")
    end do
    next_step = state == TENLODE_STEP_READY .and. .not. failed(req)
    call conclude(req, stat, errmsg)
  end function

  ! Steps count from 1.
  subroutine seek_step(self, step, stat, errmsg)
    class(hdf5_file), intent(in), target :: self
    integer, intent(in) :: step
    include "outcome.inc"
    type(request) :: req
    integer(c_int64_t) :: count
    character(80) :: cause

    count = 0
    call begin_reader(self, req)
    if (.not. failed(req)) req%status = c_step_count(req%root%file, count, req%err)
    if (step < 1 .or. step > count) then
      write (cause, '("there is no step ", i0, ": it has steps 1 to ", i0)') step, count
      call fail(req, TENLODE_ERR_NOT_FOUND, trim(cause))
    end if
    if (.not. failed(req)) req%status = c_step_seek(req%root%file, step - 1_c_int64_t, req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  integer function step_count(self, stat, errmsg)
    class(hdf5_file), intent(in), target :: self
    include "outcome.inc"
    type(request) :: req
    integer(c_int64_t) :: count

    count = 0
    call begin(self, req)
    if (.not. failed(req)) req%status = c_step_count(req%root%file, count, req%err)
    if (count > huge(step_count)) &
      call fail(req, TENLODE_ERR_LIMIT, "has more steps than an integer holds")
    step_count = -1
    if (.not. failed(req)) step_count = int(count)
    call conclude(req, stat, errmsg)
  end function

  subroutine begin_reader(self, req)
    class(hdf5_file), intent(in), target :: self
    type(request), intent(inout) :: req
    type(tenlode_file_info) :: info

    call begin(self, req)
    if (failed(req)) return
    call tenlode_describe_file(req%root%file, info)
    if (info%mode /= TENLODE_READ) call fail(req, TENLODE_ERR_ARGUMENT, &
      "the file is open for writing: a writer's step begins by itself, and ends with %end_step")
  end subroutine
end module
