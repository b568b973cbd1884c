! The part of tenlode/tenlode.h that the module uses. That header gives each call's contract.
module tenlode_c
  use, intrinsic :: iso_c_binding
  implicit none
  public

  integer(c_int), parameter :: TENLODE_OK = 0, TENLODE_ERR_ARGUMENT = 1, &
    TENLODE_ERR_NOT_FOUND = 2, TENLODE_ERR_EXISTS = 3, TENLODE_ERR_FORMAT = 4, &
    TENLODE_ERR_CORRUPT = 5, TENLODE_ERR_UNSUPPORTED = 6, TENLODE_ERR_TYPE = 7, &
    TENLODE_ERR_SHAPE = 8, TENLODE_ERR_RANGE = 9, TENLODE_ERR_BUSY = 10, &
    TENLODE_ERR_RECOVER = 11, TENLODE_ERR_IO = 12, TENLODE_ERR_MEMORY = 13, &
    TENLODE_ERR_LIMIT = 14, TENLODE_ERR_OUTSIDE = 15, TENLODE_ERR_TIMEOUT = 16

  integer(c_int), parameter :: TENLODE_NO_DTYPE = 0, TENLODE_BOOL = 1, TENLODE_I8 = 2, &
    TENLODE_I16 = 3, TENLODE_I32 = 4, TENLODE_I64 = 5, TENLODE_U8 = 6, TENLODE_U16 = 7, &
    TENLODE_U32 = 8, TENLODE_U64 = 9, TENLODE_F16 = 10, TENLODE_F32 = 12, TENLODE_F64 = 13, &
    TENLODE_LONG_DOUBLE = 14, TENLODE_C64 = 15, TENLODE_C128 = 16, TENLODE_STRING = 17, &
    TENLODE_RECORD = 18

  integer(c_int), parameter :: TENLODE_READ = 0, TENLODE_CREATE = 1, TENLODE_REPLACE = 2, &
    TENLODE_UPDATE = 3, TENLODE_UPDATE_OR_CREATE = 4
  integer(c_int), parameter :: TENLODE_OPEN_NO_SYNC = 1, TENLODE_OPEN_NO_WAIT = 8, &
    TENLODE_OPEN_DROP_STEPS = 16, TENLODE_OPEN_MPI = 32
  integer(c_int), parameter :: TENLODE_STEP_READY = 0, TENLODE_STEP_NOT_YET = 1, &
    TENLODE_STEP_END = 2
  integer(c_int), parameter :: TENLODE_HAS_STEPS = 8
  integer(c_int), parameter :: TENLODE_KIND_GROUP = 1, TENLODE_KIND_TENSOR = 2, &
    TENLODE_KIND_ATTR = 5
  integer(c_int), parameter :: TENLODE_VARIABLE_LENGTH = 0, TENLODE_NULL_PADDED = 2, &
    TENLODE_SPACE_PADDED = 3
  integer(c_int), parameter :: TENLODE_ASCII = 1
  integer(c_int), parameter :: TENLODE_FLAVOR_ENUM = 1, TENLODE_FLAVOR_BITFIELD = 2, &
    TENLODE_FLAVOR_OPAQUE = 3, TENLODE_FLAVOR_NATIVE_COMPLEX = 4
  integer(c_int), parameter :: TENLODE_LAYOUT_COMPACT = 1, TENLODE_LAYOUT_CONTIGUOUS = 2, &
    TENLODE_LAYOUT_CHUNKED = 3, TENLODE_LAYOUT_VIRTUAL = 4
  integer(c_int), parameter :: TENLODE_FILTER_DEFLATE = 1
  integer(c_int), parameter :: TENLODE_WALK_CHILDREN = 0, TENLODE_WALK_ATTRS = 8
  integer(c_int), parameter :: TENLODE_WRITE_NEW = 1, TENLODE_WRITE_IN_PLACE = 2, &
    TENLODE_WRITE_APPEND = 4, TENLODE_WRITE_GROWABLE = 8, TENLODE_WRITE_NO_SHUFFLE = 32, &
    TENLODE_WRITE_SHUFFLE = 64, TENLODE_WRITE_FLETCHER32 = 128
  integer, parameter :: TENLODE_MAX_RANK = 32

  type, bind(C) :: tenlode_error
    integer(c_int) :: status
    integer(c_int32_t) :: cause
    character(kind=c_char) :: message(1016)
  end type

  type, bind(C) :: tenlode_text
    type(c_ptr) :: bytes
    integer(c_int64_t) :: size
  end type

  type, bind(C) :: tenlode_texts
    integer(c_int64_t) :: count
    type(c_ptr) :: items
  end type

  type, bind(C) :: tenlode_range
    integer(c_int64_t) :: start, count, step
  end type

  ! The start of the struct. `mpi_comm` is a communicator's Fortran handle.
  type, bind(C) :: tenlode_open_options
    integer(c_int32_t) :: struct_size = 0, flags = 0, threads = 0
    integer(c_int) :: format = 0, backend = 0, attr_layout = 0
    integer(c_int64_t) :: update_memory = 0, offset = 0, size = 0
    type(c_ptr) :: image = c_null_ptr
    real(c_double) :: timeout = 0
    type(c_ptr) :: parameters = c_null_ptr
    integer(c_int64_t) :: mpi_comm = 0
  end type

  type, bind(C) :: tenlode_file_info
    type(c_ptr) :: name
    integer(c_int) :: mode, format, backend, attr_layout
    integer(c_int32_t) :: capabilities, threads
    integer(c_int64_t) :: size, reserved(8)
  end type

  type, bind(C) :: tenlode_node
    type(c_ptr) :: file
    integer(c_int64_t) :: opaque(15)
  end type

  type, bind(C) :: tenlode_info
    integer(c_int) :: kind, dtype
    integer(c_int32_t) :: rank, is_null
    integer(c_int64_t) :: count, attr_count
    integer(c_int32_t) :: field_count, string_size
    integer(c_int) :: padding, charset, byte_order, flavor, layout
    integer(c_int32_t) :: filters, deflate_level, is_growable
    integer(c_int64_t) :: reserved(8), shape(TENLODE_MAX_RANK), chunk(TENLODE_MAX_RANK)
  end type

  ! The start of the struct, which is only ever lent.
  type, bind(C) :: tenlode_entry
    type(c_ptr) :: path, name
  end type

  type, bind(C) :: tenlode_tensor
    integer(c_int) :: dtype
    integer(c_int32_t) :: rank
    type(c_ptr) :: shape, data
  end type

  type, bind(C) :: tenlode_read_options
    integer(c_int32_t) :: struct_size = 0
    integer(c_int) :: cast = 0
    type(c_ptr) :: slice = c_null_ptr, field = c_null_ptr
    integer(c_int32_t) :: slice_rank = 0, reserved = 0
  end type

  type, bind(C) :: tenlode_write_options
    integer(c_int32_t) :: struct_size = 0, flags = 0
    integer(c_int) :: cast = 0
    integer(c_int32_t) :: slice_rank = 0
    type(c_ptr) :: slice = c_null_ptr
    integer(c_int) :: stored_dtype = 0, byte_order = 0, padding = 0
    integer(c_int32_t) :: string_size = 0
    integer(c_int) :: charset = 0, layout = 0
    type(c_ptr) :: chunk = c_null_ptr, fill = c_null_ptr, codec = c_null_ptr
    integer(c_int32_t) :: deflate = 0, reserved = 0
  end type

  ! Shapes that several calls have.
  abstract interface
    integer(c_int) function call_with_path(at, path, err) bind(C)
      import
      type(tenlode_node), value :: at
      character(kind=c_char), intent(in) :: path(*)
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function call_with_path_and_name(at, path, name, err) bind(C)
      import
      type(tenlode_node), value :: at
      character(kind=c_char), intent(in) :: path(*), name(*)
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function call_with_path_to_node(at, path, out, err) bind(C)
      import
      type(tenlode_node), value :: at
      character(kind=c_char), intent(in) :: path(*)
      type(tenlode_node), intent(out) :: out
      type(tenlode_error), intent(inout) :: err
    end function

    subroutine call_that_releases(memory) bind(C)
      import
      type(c_ptr), value :: memory
    end subroutine
  end interface

  procedure(call_with_path), bind(C, name="tenlode_remove") :: tenlode_remove
  procedure(call_with_path_and_name), bind(C, name="tenlode_remove_attr") :: tenlode_remove_attr
  procedure(call_with_path_and_name), bind(C, name="tenlode_link") :: tenlode_link
  procedure(call_with_path_and_name), bind(C, name="tenlode_move") :: tenlode_move
  procedure(call_with_path_to_node), bind(C, name="tenlode_find") :: tenlode_find
  procedure(call_with_path_to_node), bind(C, name="tenlode_make_group") :: tenlode_make_group
  procedure(call_that_releases), bind(C, name="tenlode_free") :: tenlode_free
  procedure(call_that_releases), bind(C, name="tenlode_walk_close") :: tenlode_walk_close

  interface
    integer(c_int) function tenlode_commit(file, err) bind(C)
      import
      type(c_ptr), value :: file
      type(tenlode_error), intent(inout) :: err
    end function

    subroutine tenlode_describe_file(file, info) bind(C)
      import
      type(c_ptr), value :: file
      type(tenlode_file_info), intent(out) :: info
    end subroutine

    integer(c_int) function tenlode_libhdf5_version(version, err) bind(C)
      import
      integer(c_int32_t), intent(out) :: version(3)
      type(tenlode_error), intent(inout) :: err
    end function

    type(tenlode_node) function tenlode_root(file) bind(C)
      import
      type(c_ptr), value :: file
    end function

    integer(c_int) function tenlode_find_attr(at, path, name, out, err) bind(C)
      import
      type(tenlode_node), value :: at
      character(kind=c_char), intent(in) :: path(*), name(*)
      type(tenlode_node), intent(out) :: out
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_describe(at, path, info, err) bind(C)
      import
      type(tenlode_node), value :: at
      type(c_ptr), value :: path
      type(tenlode_info), intent(out) :: info
      type(tenlode_error), intent(inout) :: err
    end function

    ! Fortran ignores letter case, so this cannot share the name of the mode TENLODE_READ.
    integer(c_int) function tenlode_read_numbers(at, path, dtype, dst, count, options, err) &
        bind(C, name="tenlode_read")
      import
      type(tenlode_node), value :: at
      type(c_ptr), value :: path, dst
      integer(c_int), value :: dtype
      integer(c_int64_t), value :: count
      type(tenlode_read_options), intent(in) :: options
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_read_texts(at, path, options, out, err) bind(C)
      import
      type(tenlode_node), value :: at
      type(c_ptr), value :: path
      type(tenlode_read_options), intent(in) :: options
      type(c_ptr), intent(out) :: out
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_walk_open(at, path, flags, out, err) bind(C)
      import
      type(tenlode_node), value :: at
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int32_t), value :: flags
      type(c_ptr), intent(out) :: out
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_walk_next(walk, entry, err) bind(C)
      import
      type(c_ptr), value :: walk
      type(c_ptr), intent(out) :: entry
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_write(at, path, tensor, options, err) bind(C)
      import
      type(tenlode_node), value :: at
      character(kind=c_char), intent(in) :: path(*)
      type(tenlode_tensor), intent(in) :: tensor
      type(tenlode_write_options), intent(in) :: options
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_define(at, path, dtype, rank, shape, options, err) bind(C)
      import
      type(tenlode_node), value :: at
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: dtype
      integer(c_int32_t), value :: rank
      integer(c_int64_t), intent(in) :: shape(*)
      type(tenlode_write_options), intent(in) :: options
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_int) function tenlode_write_attr(at, path, name, tensor, options, err) bind(C)
      import
      type(tenlode_node), value :: at
      character(kind=c_char), intent(in) :: path(*), name(*)
      type(tenlode_tensor), intent(in) :: tensor
      type(tenlode_write_options), intent(in) :: options
      type(tenlode_error), intent(inout) :: err
    end function

    integer(c_size_t) function strlen(text) bind(C)
      import
      type(c_ptr), value :: text
    end function
  end interface
end module
