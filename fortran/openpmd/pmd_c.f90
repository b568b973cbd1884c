! The part of tenlode/openpmd.h that the module uses. That header gives each call's contract.
module tenlode_pmd_c
  use tenlode_c
  implicit none
  public

  integer(c_int), parameter :: TENLODE_PMD_FILE_BASED = 1, TENLODE_PMD_GROUP_BASED = 2, &
    TENLODE_PMD_VARIABLE_BASED = 3
  integer(c_int), parameter :: TENLODE_PMD_ONE_COMMIT = 1, TENLODE_PMD_RESTART = 2
  integer, parameter :: TENLODE_PMD_DIMENSIONS = 7

  type, bind(C) :: tenlode_pmd_options
    integer(c_int32_t) :: struct_size = 0, flags = 0
    integer(c_int) :: encoding = 0
    integer(c_int32_t) :: reserved = 0
    type(c_ptr) :: open = c_null_ptr, meshes_path = c_null_ptr, particles_path = c_null_ptr
    integer(c_int64_t) :: restart_from = 0
  end type

  type, bind(C) :: tenlode_pmd_iteration
    integer(c_int64_t) :: index
    real(c_double) :: time, dt, time_unit_si
    integer(c_int64_t) :: reserved(4)
    type(tenlode_node) :: node
  end type

  type, bind(C) :: tenlode_pmd_component
    integer(c_int) :: dtype
    integer(c_int32_t) :: rank, is_constant, reserved32
    integer(c_int64_t) :: count
    real(c_double) :: unit_si, time_offset, unit_dimension(TENLODE_PMD_DIMENSIONS)
    integer(c_int64_t) :: reserved(8), shape(TENLODE_MAX_RANK)
  end type

  abstract interface
    integer(c_int) function call_on_series(series, err) bind(C)
      import
      type(c_ptr), value :: series
      type(tenlode_error), intent(inout) :: err
    end function
  end interface

  procedure(call_on_series), bind(C, name="tenlode_pmd_close") :: tenlode_pmd_close
  procedure(call_on_series), bind(C, name="tenlode_pmd_end") :: tenlode_pmd_end

  interface
    type(c_ptr) function name_of_dtype(dtype) bind(C, name="tenlode_dtype_name")
      import
      integer(c_int), value :: dtype
    end function

    integer(c_int) function tenlode_pmd_open(name, mode, options, out, err) bind(C)
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: mode
      type(tenlode_pmd_options), intent(in) :: options
      type(c_ptr), intent(out) :: out
      type(tenlode_error), intent(inout) :: err
    end function

    subroutine tenlode_pmd_discard(series) bind(C)
      import
      type(c_ptr), value :: series
    end subroutine

    integer(c_int) function tenlode_pmd_next(series, timeout, state, iteration, err) bind(C)
      import
      type(c_ptr), value :: series
      real(c_double), value :: timeout
      integer(c_int), intent(out) :: state
      type(tenlode_pmd_iteration), intent(out) :: iteration
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_seek(series, index, iteration, err) bind(C)
      import
      type(c_ptr), value :: series
      integer(c_int64_t), value :: index
      type(tenlode_pmd_iteration), intent(out) :: iteration
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_iterations(series, indices, count, err) bind(C)
      import
      type(c_ptr), value :: series
      type(c_ptr), intent(out) :: indices
      integer(c_int64_t), intent(out) :: count
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_find(series, path, out, err) bind(C)
      import
      type(c_ptr), value :: series
      character(kind=c_char), intent(in) :: path(*)
      type(tenlode_node), intent(out) :: out
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_list(series, path, out, err) bind(C)
      import
      type(c_ptr), value :: series
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: out
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_describe(series, path, component, err) bind(C)
      import
      type(c_ptr), value :: series
      character(kind=c_char), intent(in) :: path(*)
      type(tenlode_pmd_component), intent(out) :: component
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_read(series, path, dtype, dst, count, options, err) bind(C)
      import
      type(c_ptr), value :: series, dst
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: dtype
      integer(c_int64_t), value :: count
      type(tenlode_read_options), intent(in) :: options
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_read_si(series, path, dst, count, options, err) bind(C)
      import
      type(c_ptr), value :: series, dst
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int64_t), value :: count
      type(tenlode_read_options), intent(in) :: options
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_begin(series, index, time, dt, err) bind(C)
      import
      type(c_ptr), value :: series
      integer(c_int64_t), value :: index
      real(c_double), value :: time, dt
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_write(series, path, tensor, options, err) bind(C)
      import
      type(c_ptr), value :: series
      character(kind=c_char), intent(in) :: path(*)
      type(tenlode_tensor), intent(in) :: tensor
      type(tenlode_write_options), intent(in) :: options
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_define(series, path, dtype, rank, shape, options, err) &
        bind(C)
      import
      type(c_ptr), value :: series
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: dtype
      integer(c_int32_t), value :: rank
      integer(c_int64_t), intent(in) :: shape(*)
      type(tenlode_write_options), intent(in) :: options
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_write_constant(series, path, tensor, err) bind(C)
      import
      type(c_ptr), value :: series
      character(kind=c_char), intent(in) :: path(*)
      type(tenlode_tensor), intent(in) :: tensor
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_write_attr(series, path, name, tensor, err) bind(C)
      import
      type(c_ptr), value :: series
      character(kind=c_char), intent(in) :: path(*), name(*)
      type(tenlode_tensor), intent(in) :: tensor
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_set_unit(series, path, unit_si, dimension, err) bind(C)
      import
      type(c_ptr), value :: series
      character(kind=c_char), intent(in) :: path(*)
      real(c_double), value :: unit_si
      real(c_double), intent(in) :: dimension(TENLODE_PMD_DIMENSIONS)
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_pmd_set_grid(series, path, labels, spacing, offset, unit_si, &
        err) bind(C)
      import
      type(c_ptr), value :: series
      character(kind=c_char), intent(in) :: path(*), labels(*)
      real(c_double), intent(in) :: spacing(*), offset(*)
      real(c_double), value :: unit_si
      type(tenlode_error), intent(inout) :: err
    end function
  end interface
end module
