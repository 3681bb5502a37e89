! Pencils, and moving an array from some boxes to others.
module weftfft_pencils
  use, intrinsic :: iso_c_binding
  use weftfft_axes
  use weftfft_c
  use weftfft_constants
  use weftfft_errors
  use weftfft_arrays
  use weftfft_devices
  use weftfft_settings
  implicit none
  private

  public :: weftfft_pencil

  type, public :: weftfft_redistribute
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: create, run, adjoint, synchronize, close, destroy
  end type

contains

  !> The box of an MPI rank in which `axis` is whole. `grid` cuts the other two axes, in their order.
  type(weftfft_box) function weftfft_pencil(shape, grid, rank, axis, stat, errmsg) result(pencil)
    integer, intent(in) :: shape(:), grid(2), rank, axis
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection) :: problem
    type(c_box) :: box
    integer(c_int64_t) :: extents(WEFTFFT_MAX_AXES)
    integer(c_int) :: status
    extents = row_major(shape, size(shape), 'shape', problem)
    if (axis < 1 .or. axis > size(shape)) problem%text = 'The array has no such axis. Axes count from 1.'
    status = weftfft_pencil_box(extents, axes_for(shape, problem), [grid(2), grid(1)], rank, size(shape) - axis, box)
    call report(status, stat, errmsg, problem)
    if (status == WEFTFFT_OK) pencil = box_from(box, size(shape))
  end function

  !> An order lists the axes as they lie in memory, the fastest first.
  subroutine create(self, device, shape, source_box, target_box, element, comm, source_order, target_order, &
      options, stat, errmsg)
    class(weftfft_redistribute), intent(out) :: self
    type(weftfft_device), intent(in) :: device
    integer, intent(in) :: shape(:), element
    type(weftfft_box), intent(in) :: source_box, target_box
    type(*), intent(in) :: comm
    integer, intent(in), optional :: source_order(:), target_order(:)
    type(weftfft_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection) :: problem
    type(c_redistribution) :: c
    integer(c_int), target :: before(WEFTFFT_MAX_AXES), after(WEFTFFT_MAX_AXES)
    integer :: axes
    axes = size(shape)
    c%shape = row_major(shape, axes, 'shape', problem)
    c%source_box = box_for(source_box, axes, problem)
    c%target_box = box_for(target_box, axes, problem)
    c%element = element
    if (present(source_order)) before = int(row_major(axes - source_order, axes, 'source_order', problem), c_int)
    if (present(source_order)) c%source_order = c_loc(before)
    if (present(target_order)) after = int(row_major(axes - target_order, axes, 'target_order', problem), c_int)
    if (present(target_order)) c%target_order = c_loc(after)
    c%axes = axes_for(shape, problem)
    call report(weftfft_redistribute_create_f(device%handle, handle_of(comm), c, options_for(options), self%handle), &
                stat, errmsg, problem)
  end subroutine

  subroutine run(self, source, target, stream, stat, errmsg)
    class(weftfft_redistribute), intent(in) :: self
    class(weftfft_view), intent(in) :: source, target
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_redistribute_run(self%handle, source%c, target%c, stream_or_default(stream)), stat, errmsg)
  end subroutine

  subroutine adjoint(self, target, source, stream, stat, errmsg)
    class(weftfft_redistribute), intent(in) :: self
    class(weftfft_view), intent(in) :: target, source
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_redistribute_adjoint(self%handle, target%c, source%c, stream_or_default(stream)), &
                stat, errmsg)
  end subroutine

  subroutine synchronize(self, timeout, stat, errmsg)
    class(weftfft_redistribute), intent(in) :: self
    real(c_double), intent(in), optional :: timeout
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_redistribute_synchronize(self%handle, timeout_or_forever(timeout)), stat, errmsg)
  end subroutine

  subroutine close(self, stat, errmsg)
    class(weftfft_redistribute), intent(in) :: self
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_redistribute_close(self%handle), stat, errmsg)
  end subroutine

  subroutine destroy(self)
    class(weftfft_redistribute), intent(inout) :: self
    call weftfft_redistribute_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine
end module
