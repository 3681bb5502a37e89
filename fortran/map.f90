! Formulas over arrays, and their totals.
module weftfft_maps
  use, intrinsic :: iso_c_binding
  use weftfft_axes
  use weftfft_c
  use weftfft_constants
  use weftfft_errors
  use weftfft_arrays
  use weftfft_devices
  use weftfft_settings
  use weftfft_spaces
  implicit none
  private

  !> An array that formulas read or write. By default it has the space's element, and no ghost cells.
  type, public :: weftfft_named_array
    character(len=64) :: name
    integer :: element = -1
    integer, allocatable :: ghosts(:)
  end type

  type, public :: weftfft_map
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: create => map_create, apply, set => map_set, synchronize, destroy => map_destroy
  end type

  type, public :: weftfft_reduce
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: create => reduce_create, run, set => reduce_set, destroy => reduce_destroy
  end type

  !> Keeps all to which `c` points.
  type :: description
    type(c_formulas) :: c
    type(objection) :: problem
    character(kind=c_char, len=:), allocatable :: text
    character(kind=c_char, len=65), allocatable :: names(:)
    integer(c_int64_t), allocatable :: ghosts(:, :)
    type(c_named_array), allocatable :: arrays(:)
    type(parameter_list) :: parameters
  end type

contains

  subroutine describe(axes, text, arrays, parameters, made)
    integer, intent(in) :: axes
    character(len=*), intent(in) :: text
    type(weftfft_named_array), intent(in) :: arrays(:)
    type(weftfft_parameter), intent(in), optional :: parameters(:)
    type(description), intent(out), target :: made
    integer :: i
    allocate (made%names(size(arrays)), made%ghosts(WEFTFFT_MAX_AXES, size(arrays)), made%arrays(size(arrays)))
    do i = 1, size(arrays)
      made%names(i) = c_text(arrays(i)%name)
      made%arrays(i) = c_named_array(c_loc(made%names(i)), element=max(0, arrays(i)%element), &
                                     has_element=merge(1, 0, arrays(i)%element >= 0))
      if (.not. allocated(arrays(i)%ghosts)) cycle
      made%ghosts(:, i) = row_major(arrays(i)%ghosts, axes, 'ghosts', made%problem)
      made%arrays(i)%ghosts = c_loc(made%ghosts(1, i))
    end do
    call parameters_for(parameters, made%parameters)
    made%text = formula_for(text, axes, made%problem)
    if (made%problem%raised()) made%text = c_null_char
    made%c = c_formulas(c_loc(made%text), parameters=made%parameters%address, array_count=size(arrays), &
                        parameter_count=size(made%parameters%each))
    if (size(arrays) > 0) made%c%arrays = c_loc(made%arrays)
  end subroutine

  subroutine map_create(self, device, space, text, arrays, parameters, stat, errmsg)
    class(weftfft_map), intent(out) :: self
    type(weftfft_device), intent(in) :: device
    type(weftfft_space), intent(in) :: space
    character(len=*), intent(in) :: text
    type(weftfft_named_array), intent(in) :: arrays(:)
    type(weftfft_parameter), intent(in), optional :: parameters(:)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(description), target :: made
    call describe(space%axes, text, arrays, parameters, made)
    call report(weftfft_map_create(device%handle, space%handle, made%c, self%handle), stat, errmsg, made%problem)
  end subroutine

  subroutine apply(self, arrays, stream, stat, errmsg)
    class(weftfft_map), intent(in) :: self
    type(weftfft_view), intent(in) :: arrays(:)
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_map_apply(self%handle, [arrays%c], size(arrays), stream_or_default(stream)), stat, errmsg)
  end subroutine

  subroutine map_set(self, name, value, stat, errmsg)
    class(weftfft_map), intent(in) :: self
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: value
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_map_set(self%handle, c_text(name), value), stat, errmsg)
  end subroutine

  subroutine synchronize(self, timeout, stat, errmsg)
    class(weftfft_map), intent(in) :: self
    real(c_double), intent(in), optional :: timeout
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_map_synchronize(self%handle, timeout_or_forever(timeout)), stat, errmsg)
  end subroutine

  subroutine map_destroy(self)
    class(weftfft_map), intent(inout) :: self
    call weftfft_map_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  subroutine reduce_create(self, device, space, text, arrays, parameters, shells, stat, errmsg)
    class(weftfft_reduce), intent(out) :: self
    type(weftfft_device), intent(in) :: device
    type(weftfft_space), intent(in) :: space
    character(len=*), intent(in) :: text
    type(weftfft_named_array), intent(in) :: arrays(:)
    type(weftfft_parameter), intent(in), optional :: parameters(:)
    integer, intent(in), optional :: shells
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(description), target :: made
    call describe(space%axes, text, arrays, parameters, made)
    if (present(shells)) made%c%shells = shells
    call report(weftfft_reduce_create(device%handle, space%handle, made%c, self%handle), stat, errmsg, made%problem)
  end subroutine

  !> Waits. `totals` gets a value for each total, or for each of its shells.
  subroutine run(self, arrays, totals, stream, stat, errmsg)
    class(weftfft_reduce), intent(in) :: self
    type(weftfft_view), intent(in) :: arrays(:)
    real(c_double), intent(out), contiguous :: totals(:)
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_reduce_run(self%handle, [arrays%c], size(arrays), totals, size(totals, kind=c_int64_t), &
                stream_or_default(stream)), stat, errmsg)
  end subroutine

  subroutine reduce_set(self, name, value, stat, errmsg)
    class(weftfft_reduce), intent(in) :: self
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: value
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_reduce_set(self%handle, c_text(name), value), stat, errmsg)
  end subroutine

  subroutine reduce_destroy(self)
    class(weftfft_reduce), intent(inout) :: self
    call weftfft_reduce_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine
end module
