! What a simulation needs in order to go on: %resize, %move, and the steps of an ADIOS2 folder.
program test_restart
  use checks
  use h5fortran
  implicit none
  type(hdf5_file) :: h

  call a_series_is_cut_back_and_goes_on()
  call wrong_shapes_are_refused()
  call objects_move()
  call an_hdf5_file_has_one_step()
#ifdef HAVE_ADIOS2
  call a_bp_name_gives_steps()
  call slices_take_a_new_shape_in_each_step()
  call steps_are_cut_back_and_go_on()
#else
  call h%open("run.bp", "w", stat=stat, errmsg=errmsg)
  call check_error(TENLODE_ERR_UNSUPPORTED, "ADIOS2")
  call check(.not. is_hdf5("run.bp"), "no HDF5 file has that name")
#endif
  call finish()

contains

  subroutine a_series_is_cut_back_and_goes_on()
    integer, allocatable :: states(:, :), times(:)
    integer :: i

    call h%open("run.h5", "w", comp_lvl=1, sync=.false.)
    do i = 1, 5
      call h%append("state", reshape([i, -i], [2, 1]))
      call h%append("time", i)
    end do
    call h%close()
    call h%open("run.h5", "r+", sync=.false.)
    call h%resize("state", [2, 2])
    call h%resize("time", 2_HSIZE_T)
    call h%append("state", [9, -9])
    call h%resize("time", 3)
    call h%close()
    call h%open("run.h5")
    call h%read_alloc("state", states)
    call h%read_alloc("time", times)
    call check(size(states) == 6 .and. all([states] == [1, -1, 2, -2, 9, -9]), "cut and appended")
    call check(size(times) == 3 .and. all(times == [1, 2, 0]), "what was cut does not come back")
    call h%resize("time", 1, stat, errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "open for reading only")
    call h%close()
  end subroutine

  subroutine wrong_shapes_are_refused()
    call h%open("run.h5", "r+", sync=.false.)
    call h%write("plain", [1, 2, 3])
    call h%write("scalar", 1)
    call h%resize("plain", 3)
    call h%resize("plain", 2, stat, errmsg)
    call check_error(TENLODE_ERR_SHAPE, "cannot take shape (2): only a chunked dataset")
    call h%resize("scalar", 1, stat, errmsg)
    call check_error(TENLODE_ERR_SHAPE, "has shape ()")
    call h%resize("state", [3, 1], stat, errmsg)
    call check_error(TENLODE_ERR_SHAPE, "has shape (2, 3), and cannot take shape (3, 1), which")
    call h%resize("state", [4], stat, errmsg)
    call check_error(TENLODE_ERR_SHAPE, "cannot take shape (4)")
    call h%resize("state", -1, stat, errmsg)
    call check_error(TENLODE_ERR_SHAPE, "cannot take shape (2, -1)")
    call h%resize("state", 1.0, stat, errmsg)
    call check_error(TENLODE_ERR_TYPE, "dims must be")
    call h%resize("missing", 1, stat, errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "missing")
    call h%close()
  end subroutine

  subroutine objects_move()
    integer :: value

    call h%open("run.h5", "r+", sync=.false.)
    call h%write("new/x", 1)
    call h%writeattr("new/x", "a", 2)
    call h%move("new", "kept/checkpoint  ")
    call h%move("plain", "time", stat, errmsg)
    call check_error(TENLODE_ERR_EXISTS, "time")
    call h%move("new", "other", stat, errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "new")
    call h%move("plain", "", stat, errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "a name is empty")
    call h%close()
    call h5read_attr("run.h5", "kept/checkpoint/x", "a", value)
    call check(value == 2, "a group moves with all that it holds")
  end subroutine

  subroutine an_hdf5_file_has_one_step()
    call h%open("run.h5")
    call check(h%step_count() == 1, "step_count")
    call check(h%next_step(), "the step")
    call check(.not. h%next_step(), "the end")
    call h%close()
    call h%open("run.h5", "r+", keep_steps=1, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_UNSUPPORTED, "cut a dataset with %resize")
  end subroutine

#ifdef HAVE_ADIOS2
  subroutine write_step(step)
    integer, intent(in) :: step

    call h%write("fields/u", reshape([1d0, 2d0, 3d0, 4d0, 5d0, 6d0] * step, [2, 3]))
    call h%write("step", step)
    call h%write("label", repeat("x", step))
    call h%write("flags", [step == 1, .true.])
    call h%writeattr("fields/u", "time", 0.5 * step)
    call h%end_step()
  end subroutine

  subroutine check_steps(expected)
    integer, intent(in) :: expected(:)
    real, allocatable :: u(:, :)
    character(:), allocatable :: label
    logical :: flags(2)
    real :: time, row(3)
    integer :: n, step

    call h%open("run.bp")
    call check(h%step_count() == size(expected), "step_count")
    n = 0
    do while (h%next_step())
      n = min(n + 1, size(expected))
      call h%read("step", step)
      call h%read_alloc("fields/u", u)
      call h%read("fields/u", row, istart=[2, 1], iend=[2, 3])
      call h%read_alloc("label", label)
      call h%read("flags", flags)
      call h%readattr("fields/u", "time", time)
      call check(step == expected(n) .and. all(shape(u) == [2, 3]) .and. u(1, 2) == 3 * step .and. &
        all(row == [2, 4, 6] * step) .and. label == repeat("x", step) .and. time == 0.5 * step &
        .and. (flags(1) .eqv. step == 1), "the values of a step")
    end do
    call check(n == size(expected), "all steps")
    call h%close()
  end subroutine

  subroutine a_bp_name_gives_steps()
    integer :: step

    call h%open("run.bp", "w", comp_lvl=3, sync=.false.)
    do step = 1, 4
      call write_step(step)
    end do
    call check(.not. h%next_step(stat=stat, errmsg=errmsg), "a writer has no next step")
    call check_error(TENLODE_ERR_ARGUMENT, "open for writing")
    call check(h%filesize(stat, errmsg) == -1, "a folder has no size")
    call check_error(TENLODE_ERR_UNSUPPORTED, "no file size")
    call h%close()
    call check(.not. is_hdf5("run.bp"), "it is not HDF5")
    call check_steps([1, 2, 3, 4])

    call h%open("run.bp")
    call h%seek_step(3)
    call h%read("step", step)
    call check(step == 3, "steps count from 1")
    call h%seek_step(0, stat, errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "no step 0: it has steps 1 to 4")
    call h%seek_step(5, stat, errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "no step 5")
    call h%close()
  end subroutine

  subroutine slices_take_a_new_shape_in_each_step()
    integer, parameter :: SIZES(4) = [20000, 4, 30000, 30000]
    integer, allocatable :: ids(:)
    integer :: step, half, i

    call h%open("ids.bp", "w", sync=.false.)
    do step = 1, size(SIZES)
      ids = [(step * i, i=1, SIZES(step))]
      half = size(ids) / 2
      call h%write("ids", ids(:half), istart=[1], iend=[half], dset_dims=shape(ids))
      call h%write("ids", ids(half + 1:), istart=[half + 1], iend=shape(ids), dset_dims=shape(ids))
      call h%write("ids", [1], istart=[1], iend=[1], dset_dims=[5], stat=stat, errmsg=errmsg)
      call check_error(TENLODE_ERR_SHAPE, "not (5)")
      call h%write("whole", ids)
      call h%end_step()
    end do
    call h%close()
    call h%open("ids.bp")
    do step = 1, size(SIZES)
      call check(h%next_step(), "a step")
      call h%read_alloc("ids", ids)
      call check(size(ids) == SIZES(step) .and. all(ids == [(step * i, i=1, size(ids))]), "slices")
      call h%read_alloc("whole", ids)
      call check(size(ids) == SIZES(step) .and. all(ids == [(step * i, i=1, size(ids))]), "whole")
    end do
    call h%close()
  end subroutine

  subroutine steps_are_cut_back_and_go_on()
    call h%open("run.bp", "a", keep_steps=5, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_NOT_FOUND, "cannot keep 5 steps, as it has 4")
    call h%open("run.bp", "w", keep_steps=2, stat=stat, errmsg=errmsg)
    call check_error(TENLODE_ERR_ARGUMENT, "keep_steps needs the action")
    call h%open("run.bp", "a", keep_steps=2, parameters="StatsLevel=0", sync=.false.)
    call write_step(7)
    call h%close()
    call check_steps([1, 2, 7])
    call h%open("run.bp", "a", sync=.false.)
    call write_step(8)
    call h%close()
    call check_steps([1, 2, 7, 8])
    call h%open("run.bp", "a", keep_steps=0, sync=.false.)
    call write_step(9)
    call h%close()
    call check_steps([9])
  end subroutine
#endif
end program
