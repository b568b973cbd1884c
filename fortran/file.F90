! The part of hdf5_file that reads and writes.
module h5fortran_file
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use tenlode_c
  use h5fortran_constants
  use h5fortran_request
  use h5fortran_view
  use h5fortran_handle
  use h5fortran_inquiry
  use h5fortran_load
  use h5fortran_store
  use h5fortran_resize
  implicit none
  private

  type, extends(file_inquiry), public :: file_values
  contains
    procedure :: read => read_dataset
    procedure :: readattr
    generic :: read_alloc => alloc_i8, alloc_i16, alloc_i32, alloc_i64, alloc_r32, alloc_r64, &
      alloc_c32, alloc_c64, alloc_logical, alloc_text
    generic :: write => write_dataset, write_with_compact_third
    procedure :: writeattr, append, resize, create, create_group, softlink, move, delete, delete_attr
    procedure :: write_group => create_group
    procedure, private :: write_dataset, write_with_compact_third
    procedure, private :: alloc_i8, alloc_i16, alloc_i32, alloc_i64, alloc_r32, alloc_r64, &
      alloc_c32, alloc_c64, alloc_logical, alloc_text
  end type

contains

  subroutine read_dataset(self, dname, A, istart, iend, stride, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: dname
    class(*), intent(inout), target :: A(..)
    integer, intent(in), optional :: istart(:), iend(:), stride(:)
    include "outcome.inc"
    type(request) :: req

    call begin(self, req, dname)
    call look_up_value(req)
    call load(req, A, istart, iend, stride)
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine readattr(self, obj_name, attr_name, A, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: obj_name, attr_name
    class(*), intent(inout), target :: A(..)
    include "outcome.inc"
    type(request) :: req

    call begin(self, req, obj_name, attr_name)
    call look_up_value(req)
    call load(req, A)
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine write_dataset(self, dname, A, chunk_size, istart, iend, stride, compact, dset_dims, &
      datatype, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: dname
    class(*), intent(in), target :: A(..)
    integer, intent(in), optional :: chunk_size(:), istart(:), iend(:), stride(:), dset_dims(:)
    logical, intent(in), optional :: compact
    integer(HID_T), intent(in), optional :: datatype
    include "outcome.inc"
    type(request) :: req

    call begin_change(self, req, dname)
    call store_dataset(self, req, A, chunk_size, istart, iend, stride, compact, dset_dims, datatype)
    call conclude(req, stat, errmsg)
  end subroutine

  ! For a scalar, h5fortran's third argument is `compact`. By keyword it goes to write_dataset.
  subroutine write_with_compact_third(self, dname, A, is_compact, datatype, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: dname
    class(*), intent(in), target :: A
    logical, intent(in) :: is_compact
    integer(HID_T), intent(in), optional :: datatype
    include "outcome.inc"

    call write_dataset(self, dname, A, compact=is_compact, datatype=datatype, stat=stat, &
      errmsg=errmsg)
  end subroutine

  subroutine writeattr(self, obj_name, attr, A, datatype, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: obj_name, attr
    class(*), intent(in), target :: A(..)
    integer(HID_T), intent(in), optional :: datatype
    include "outcome.inc"
    type(request) :: req

    call begin_change(self, req, obj_name, attr)
    call store_attr(req, A, datatype)
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine append(self, dname, A, chunk_size, datatype, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: dname
    class(*), intent(in), target :: A(..)
    integer, intent(in), optional :: chunk_size(:)
    integer(HID_T), intent(in), optional :: datatype
    include "outcome.inc"
    type(request) :: req

    call begin_change(self, req, dname)
    call append_dataset(self, req, A, chunk_size, datatype)
    call conclude(req, stat, errmsg)
  end subroutine

  ! `dims` is the new shape, or as a scalar the new extent of the last axis.
  subroutine resize(self, dname, dims, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: dname
    class(*), intent(in), target :: dims(..)
    include "outcome.inc"
    type(request) :: req

    call begin_change(self, req, dname)
    call resize_dataset(req, dims)
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine create(self, dname, dtype, dset_dims, mem_dims, chunk_size, compact, charlen, &
      fill_value, growable, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: dname
    integer(HID_T), intent(in) :: dtype
    class(*), intent(in) :: dset_dims(:)
    integer, intent(in), optional :: mem_dims(:), chunk_size(:), charlen
    logical, intent(in), optional :: compact, growable
    class(*), intent(in), target, optional :: fill_value
    include "outcome.inc"
    type(request) :: req
    integer(int64) :: whole(size(dset_dims))

    if (present(mem_dims)) continue ! nothing is transferred, so it has no bearing
    call begin_change(self, req, dname)
    select type (dset_dims)
    type is (integer(int32))
      whole = dset_dims
    type is (integer(int64))
      whole = dset_dims
    class default
      call fail(req, TENLODE_ERR_TYPE, "dset_dims must be int32 or integer(HSIZE_T)")
    end select
    if (.not. failed(req)) call create_dataset(self, req, dtype, whole, chunk_size, compact, &
      charlen, fill_value, is_set(growable))
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine create_group(self, group_path, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: group_path
    include "outcome.inc"
    type(request) :: req

    call begin_change(self, req, group_path)
    if (.not. failed(req)) req%status = tenlode_make_group(req%root, req%path, req%node, req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine softlink(self, tgt, link, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: tgt, link
    include "outcome.inc"
    type(request) :: req

    call begin_change(self, req, link)
    if (.not. failed(req)) &
      req%status = tenlode_link(req%root, req%path, trim(tgt) // c_null_char, req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine move(self, obj_name, new_name, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: obj_name, new_name
    include "outcome.inc"
    type(request) :: req

    call begin_change(self, req, obj_name)
    if (new_name == "") call fail(req, TENLODE_ERR_ARGUMENT, "a name is empty")
    if (.not. failed(req)) &
      req%status = tenlode_move(req%root, req%path, trim(new_name) // c_null_char, req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine delete(self, obj_name, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: obj_name
    include "outcome.inc"
    type(request) :: req

    call begin_change(self, req, obj_name)
    if (.not. failed(req)) req%status = tenlode_remove(req%root, req%path, req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine delete_attr(self, obj_name, attr_name, stat, errmsg)
    class(file_values), intent(in), target :: self
    character(*), intent(in) :: obj_name, attr_name
    include "outcome.inc"
    type(request) :: req

    call begin_change(self, req, obj_name, attr_name)
    if (.not. failed(req)) req%status = tenlode_remove_attr(req%root, req%path, req%attr, req%err)
    call conclude(req, stat, errmsg)
  end subroutine

  ! Starts a read_alloc: the extents to give a variable of that rank, and the length of strings.
  subroutine find_extents(self, req, obj_name, attr_name, variable_rank, extents, length)
    class(file_values), intent(in), target :: self
    type(request), intent(inout) :: req
    character(*), intent(in) :: obj_name
    character(*), intent(in), optional :: attr_name
    integer, intent(in) :: variable_rank
    integer(int64), intent(out) :: extents(MAX_RANK)
    integer, intent(out) :: length
    character(12) :: digits

    extents = 1
    call begin(self, req, obj_name, attr_name)
    call look_up_value(req)
    if (failed(req) .or. variable_rank == 0) then
      call match_shape(req, extents(:0))
    else if (variable_rank == req%info%rank .and. variable_rank <= MAX_RANK) then
      extents(:variable_rank) = stored_shape(req)
    else
      write (digits, "(i0)") variable_rank
      call fail(req, TENLODE_ERR_SHAPE, "has shape " // trim(numbers(stored_shape(req))) // &
        ", which cannot be given to a variable of rank " // trim(digits))
    end if
    length = 0
    if (failed(req)) return
    if (req%info%dtype == TENLODE_STRING) call measure_strings(req, length)
  end subroutine

#define TYPE_SPEC
#define ALLOCATE_AND_LOAD(allocation) \
  allocate (TYPE_SPEC allocation, stat=allocation_stat); \
  call check_allocation(req, allocation_stat); \
  if (.not. failed(req)) call load(req, A); \
  if (failed(req) .and. allocated(A)) deallocate (A)

  subroutine alloc_i8(self, obj_name, A, attr_name, stat, errmsg)
    integer(int8), allocatable, intent(out), target :: A(..)
#include "read_alloc.inc"
  end subroutine

  subroutine alloc_i16(self, obj_name, A, attr_name, stat, errmsg)
    integer(int16), allocatable, intent(out), target :: A(..)
#include "read_alloc.inc"
  end subroutine

  subroutine alloc_i32(self, obj_name, A, attr_name, stat, errmsg)
    integer(int32), allocatable, intent(out), target :: A(..)
#include "read_alloc.inc"
  end subroutine

  subroutine alloc_i64(self, obj_name, A, attr_name, stat, errmsg)
    integer(int64), allocatable, intent(out), target :: A(..)
#include "read_alloc.inc"
  end subroutine

  subroutine alloc_r32(self, obj_name, A, attr_name, stat, errmsg)
    real(real32), allocatable, intent(out), target :: A(..)
#include "read_alloc.inc"
  end subroutine

  subroutine alloc_r64(self, obj_name, A, attr_name, stat, errmsg)
    real(real64), allocatable, intent(out), target :: A(..)
#include "read_alloc.inc"
  end subroutine

  subroutine alloc_c32(self, obj_name, A, attr_name, stat, errmsg)
    complex(real32), allocatable, intent(out), target :: A(..)
#include "read_alloc.inc"
  end subroutine

  subroutine alloc_c64(self, obj_name, A, attr_name, stat, errmsg)
    complex(real64), allocatable, intent(out), target :: A(..)
#include "read_alloc.inc"
  end subroutine

  subroutine alloc_logical(self, obj_name, A, attr_name, stat, errmsg)
    logical, allocatable, intent(out), target :: A(..)
#include "read_alloc.inc"
  end subroutine

#undef TYPE_SPEC
#define TYPE_SPEC character(length) ::

  subroutine alloc_text(self, obj_name, A, attr_name, stat, errmsg)
    character(:), allocatable, intent(out), target :: A(..)
#include "read_alloc.inc"
  end subroutine
end module
