! The part of hdf5_file that answers questions. After a failure that `stat` or `errmsg` caught,
! a function gives -1 or false, and an allocatable argument is not allocated.
module h5fortran_inquiry
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use tenlode_c
  use h5fortran_constants
  use h5fortran_request
  use h5fortran_handle
  use h5fortran_load
  use h5fortran_types
  implicit none
  private
  public :: file_inquiry
  public :: get_dtype ! for first_release.c

  type, extends(file_handle) :: file_inquiry
  contains
    procedure :: exist, exist_attr, is_group
    procedure :: ndim
    procedure :: ndims => ndim
    procedure :: shape => get_shape
    procedure :: class => get_class
    procedure :: dtype => get_type_id
    procedure :: get_strpad, string_length
    procedure :: layout, is_contig, is_chunked, is_compact, chunks, deflate
    procedure :: list, list_attr
  end type

  integer(c_int), parameter :: CLASS_INTEGER = 1, CLASS_FLOAT = 2, CLASS_SEQUENCE = 11, &
    CLASS_REFERENCE = 12, CLASS_TIME = 7, FLAVOR_TIME = 5

  ! The start of the struct in tenlode/types.h.
  type, bind(C) :: stored_type
    integer(c_int) :: dtype, flavor
    integer(c_int32_t) :: size, item_size, items, rank
    type(c_ptr) :: shape
    integer(c_int8_t) :: big_endian, is_odd
    integer(c_int) :: padding, charset, type_class
    type(c_ptr) :: base
    integer(c_int32_t) :: field_count, label_count
    type(c_ptr) :: fields, labels, bits, part_names, tag, unit
  end type

  interface
    integer(c_int) function tenlode_describe_type(at, path, out, err) bind(C)
      import
      type(tenlode_node), value :: at
      type(c_ptr), value :: path
      type(c_ptr), intent(out) :: out
      type(tenlode_error), intent(inout) :: err
    end function
  end interface

contains

  ! Whether the object or attribute is there. Damage is an error, not an absence.
  logical function is_there(self, req, obj_name, attr_name, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    type(request), intent(inout) :: req
    character(*), intent(in) :: obj_name
    character(*), intent(in), optional :: attr_name
    include "outcome.inc"

    call begin(self, req, obj_name, attr_name)
    call look_up(req)
    is_there = .not. failed(req)
    if (req%status == TENLODE_ERR_NOT_FOUND .or. req%status == TENLODE_ERR_TYPE) &
      req%status = TENLODE_OK
    call conclude(req, stat, errmsg)
  end function

  logical function exist(self, obj_name, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: obj_name
    include "outcome.inc"
    type(request) :: req

    exist = is_there(self, req, obj_name, stat=stat, errmsg=errmsg)
  end function

  logical function exist_attr(self, obj_name, attr_name, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: obj_name, attr_name
    include "outcome.inc"
    type(request) :: req

    exist_attr = is_there(self, req, obj_name, attr_name, stat, errmsg)
  end function

  logical function is_group(self, obj_name, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: obj_name
    include "outcome.inc"
    type(request) :: req

    is_group = is_there(self, req, obj_name, stat=stat, errmsg=errmsg)
    if (is_group) is_group = req%info%kind == TENLODE_KIND_GROUP
  end function

  ! Starts a request on a dataset or attribute, and tells whether req%info describes it.
  logical function described(self, req, obj_name, attr_name)
    class(file_inquiry), intent(in), target :: self
    type(request), intent(inout) :: req
    character(*), intent(in) :: obj_name
    character(*), intent(in), optional :: attr_name

    call begin(self, req, obj_name, attr_name)
    call look_up_value(req)
    described = .not. failed(req)
  end function

  integer function ndim(self, dname, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: dname
    include "outcome.inc"
    type(request) :: req

    ndim = -1
    if (described(self, req, dname)) ndim = req%info%rank
    call conclude(req, stat, errmsg)
  end function

  subroutine get_shape(self, obj_name, dims, attr_name, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: obj_name
    integer(HSIZE_T), allocatable, intent(out) :: dims(:)
    character(*), intent(in), optional :: attr_name
    include "outcome.inc"
    type(request) :: req

    if (described(self, req, obj_name, attr_name)) dims = stored_shape(req)
    call conclude(req, stat, errmsg)
  end subroutine

  integer function get_class(self, dname, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: dname
    include "outcome.inc"
    type(request) :: req

    get_class = H5T_NO_CLASS_F
    if (described(self, req, dname)) then
      select case (req%info%dtype)
      case (TENLODE_BOOL)
        get_class = H5T_ENUM_F
      case (TENLODE_I8:TENLODE_U64)
        get_class = H5T_INTEGER_F
      case (TENLODE_F16:TENLODE_LONG_DOUBLE)
        get_class = H5T_FLOAT_F
      case (TENLODE_STRING)
        get_class = H5T_STRING_F
      case (TENLODE_C64, TENLODE_C128, TENLODE_RECORD)
        get_class = H5T_COMPOUND_F
      end select
      select case (req%info%flavor)
      case (TENLODE_FLAVOR_ENUM)
        get_class = H5T_ENUM_F
      case (TENLODE_FLAVOR_BITFIELD)
        get_class = H5T_BITFIELD_F
      case (TENLODE_FLAVOR_OPAQUE)
        get_class = H5T_OPAQUE_F
      case (TENLODE_FLAVOR_NATIVE_COMPLEX)
        get_class = H5T_COMPLEX_F
      end select
      if (get_class == H5T_NO_CLASS_F .or. req%info%flavor == FLAVOR_TIME) &
        get_class = rare_class(req)
    end if
    call conclude(req, stat, errmsg)
  end function

  ! The classes that a dtype does not tell apart.
  integer function rare_class(req)
    type(request), intent(inout) :: req
    type(c_ptr) :: address
    type(stored_type), pointer :: stored

    rare_class = H5T_NO_CLASS_F
    req%status = tenlode_describe_type(req%node, c_null_ptr, address, req%err)
    if (failed(req)) return
    call c_f_pointer(address, stored)
    select case (stored%type_class)
    case (CLASS_INTEGER)
      rare_class = H5T_INTEGER_F
    case (CLASS_FLOAT)
      rare_class = H5T_FLOAT_F
    case (CLASS_TIME) ! NumPy's times, which have a unit, are stored as opaque
      rare_class = merge(H5T_OPAQUE_F, H5T_TIME_F, c_associated(stored%unit))
    case (CLASS_SEQUENCE)
      rare_class = H5T_VLEN_F
    case (CLASS_REFERENCE)
      rare_class = H5T_REFERENCE_F
    end select
    call tenlode_free(address)
  end function

  integer(HID_T) function get_type_id(self, dname, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: dname
    include "outcome.inc"
    type(request) :: req

    get_type_id = get_dtype(self, dname, stat, errmsg)
    if (get_type_id == -1) return
    call begin(self, req, dname)
    get_type_id = public_id(req, get_type_id)
    call conclude(req, stat, errmsg)
  end function

  ! Our id of the Fortran type of the same class and size. Fortran has no unsigned integers.
  integer(HID_T) function get_dtype(self, dname, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: dname
    include "outcome.inc"
    type(request) :: req

    get_dtype = -1
    if (described(self, req, dname)) then
      select case (req%info%dtype)
      case (TENLODE_BOOL:TENLODE_I64, TENLODE_F32, TENLODE_F64, TENLODE_C64:TENLODE_STRING)
        get_dtype = TYPE_BASE + req%info%dtype
      case (TENLODE_U8:TENLODE_U64)
        get_dtype = TYPE_BASE + req%info%dtype - TENLODE_U8 + TENLODE_I8
      case default
        call fail(req, TENLODE_ERR_TYPE, "no Fortran type matches its stored type")
      end select
    end if
    call conclude(req, stat, errmsg)
  end function

  integer function get_strpad(self, dset_name, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: dset_name
    include "outcome.inc"
    type(request) :: req

    get_strpad = -1
    if (described(self, req, dset_name)) then
      if (req%info%dtype /= TENLODE_STRING) then
        call fail(req, TENLODE_ERR_TYPE, "does not hold strings")
      else if (req%info%padding == TENLODE_SPACE_PADDED) then
        get_strpad = H5T_STR_SPACEPAD_F
      else if (req%info%padding == TENLODE_NULL_PADDED) then
        get_strpad = H5T_STR_NULLPAD_F
      else
        get_strpad = H5T_STR_NULLTERM_F
      end if
    end if
    call conclude(req, stat, errmsg)
  end function

  ! The bytes of a string, or of the longest in an array, less its padding.
  integer function string_length(self, obj_name, attr_name, stat, errmsg) result(length)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: obj_name
    character(*), intent(in), optional :: attr_name
    include "outcome.inc"
    type(request) :: req

    if (described(self, req, obj_name, attr_name)) call measure_strings(req, length)
    if (failed(req)) length = -1
    call conclude(req, stat, errmsg)
  end function

  integer function layout(self, dname, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: dname
    include "outcome.inc"
    type(request) :: req

    layout = -1
    if (described(self, req, dname)) then
      select case (req%info%layout)
      case (TENLODE_LAYOUT_COMPACT)
        layout = H5D_COMPACT_F
      case (TENLODE_LAYOUT_CHUNKED)
        layout = H5D_CHUNKED_F
      case (TENLODE_LAYOUT_VIRTUAL)
        layout = H5D_VIRTUAL_F
      case default
        layout = H5D_CONTIGUOUS_F
      end select
    end if
    call conclude(req, stat, errmsg)
  end function

  logical function is_contig(self, dname, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: dname
    include "outcome.inc"
    is_contig = layout(self, dname, stat, errmsg) == H5D_CONTIGUOUS_F
  end function

  logical function is_chunked(self, dname, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: dname
    include "outcome.inc"
    is_chunked = layout(self, dname, stat, errmsg) == H5D_CHUNKED_F
  end function

  logical function is_compact(self, dname, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: dname
    include "outcome.inc"
    is_compact = layout(self, dname, stat, errmsg) == H5D_COMPACT_F
  end function

  logical function deflate(self, dname, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: dname
    include "outcome.inc"
    type(request) :: req

    deflate = described(self, req, dname)
    if (deflate) deflate = iand(req%info%filters, TENLODE_FILTER_DEFLATE) /= 0
    call conclude(req, stat, errmsg)
  end function

  ! Elements past the dataset's rank, and all of them if it is not chunked, are -1.
  subroutine chunks(self, dname, chunk_size, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: dname
    class(*), intent(inout) :: chunk_size(:)
    include "outcome.inc"
    type(request) :: req
    integer(int64) :: extents(size(chunk_size))

    extents = -1
    if (described(self, req, dname)) then
      if (req%info%layout == TENLODE_LAYOUT_CHUNKED .and. size(extents) < req%info%rank) then
        call fail(req, TENLODE_ERR_SHAPE, &
          "chunk_size needs one element for each axis of shape " // trim(numbers(stored_shape(req))))
      else if (req%info%layout == TENLODE_LAYOUT_CHUNKED) then
        extents(:req%info%rank) = req%info%chunk(req%info%rank:1:-1)
      end if
    end if
    select type (chunk_size)
    type is (integer(int64))
      chunk_size = extents
    type is (integer(int32))
      if (any(extents > huge(0_int32))) call fail(req, TENLODE_ERR_RANGE, &
        "chunk size " // trim(numbers(extents)) // " does not fit int32")
      if (.not. failed(req)) chunk_size = int(extents, int32)
    class default
      call fail(req, TENLODE_ERR_TYPE, "chunk_size must be int32 or integer(HSIZE_T)")
    end select
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine list(self, group_path, names, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: group_path
    character(:), allocatable, intent(out) :: names(:)
    include "outcome.inc"
    type(request) :: req

    call begin(self, req, group_path)
    call collect_names(req, TENLODE_WALK_CHILDREN, names)
    call conclude(req, stat, errmsg)
  end subroutine

  subroutine list_attr(self, obj_name, names, stat, errmsg)
    class(file_inquiry), intent(in), target :: self
    character(*), intent(in) :: obj_name
    character(:), allocatable, intent(out) :: names(:)
    include "outcome.inc"
    type(request) :: req

    call begin(self, req, obj_name)
    call collect_names(req, TENLODE_WALK_ATTRS, names)
    call conclude(req, stat, errmsg)
  end subroutine

  ! Walks twice: first to size `names`, then to fill it.
  subroutine collect_names(req, flags, names)
    type(request), intent(inout) :: req
    integer(c_int), intent(in) :: flags
    character(:), allocatable, intent(inout) :: names(:)
    type(c_ptr) :: walk, next
    type(tenlode_entry), pointer :: item
    character(:), pointer :: name
    integer(int64) :: n
    integer :: pass, longest, allocation_stat

    longest = 0
    do pass = 1, 2
      if (failed(req)) exit
      req%status = tenlode_walk_open(req%root, req%path, flags, walk, req%err)
      if (failed(req)) exit
      n = 0
      do
        req%status = tenlode_walk_next(walk, next, req%err)
        if (failed(req) .or. .not. c_associated(next)) exit
        call c_f_pointer(next, item)
        call string_at(item%name, int(strlen(item%name), int64), name)
        n = n + 1
        longest = max(longest, len(name))
        if (pass == 1) cycle
        if (n <= size(names, kind=int64)) names(n) (:) = name
      end do
      call tenlode_walk_close(walk)
      if (pass == 2 .or. failed(req)) exit
      allocate (character(longest) :: names(n), stat=allocation_stat)
      call check_allocation(req, allocation_stat)
    end do
    if (failed(req) .and. allocated(names)) deallocate (names)
  end subroutine
end module
