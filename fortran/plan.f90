! A transform and its inverse.
module weftfft_plans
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

  type, public :: weftfft_plan
    type(c_ptr) :: handle = c_null_ptr
    type(weftfft_box) :: input_box, output_box
    !> What this rank's arrays need: out of place the first two, and in place the third.
    integer(c_int64_t) :: input_bytes = 0, output_bytes = 0, capacity_bytes = 0, device_bytes = 0
    integer :: grid(2) = 0
    !> They belong to the plan.
    type(weftfft_space) :: space, spectrum
    character(len=:), allocatable :: report
  contains
    procedure :: create, forward, inverse, forward_adjoint, inverse_adjoint, forward_fields, inverse_fields
    procedure :: frequencies, synchronize, close, destroy
  end type

contains

  subroutine create(self, device, shape, kinds, element, comm, norm, modes, ghosts, whole_axes, input_box, &
      output_box, options, stat, errmsg)
    class(weftfft_plan), intent(out) :: self
    type(weftfft_device), intent(in) :: device
    integer, intent(in) :: shape(:)
    integer, intent(in), optional :: kinds(:), element, norm, modes(:), ghosts(:), whole_axes(:)
    type(*), intent(in), optional :: comm
    type(weftfft_box), intent(in), optional :: input_box, output_box
    type(weftfft_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection) :: problem
    type(c_transform) :: transform
    type(c_options) :: c
    type(c_box), target :: boxes(2)
    integer(c_int64_t), target :: kept(WEFTFFT_MAX_AXES), widths(WEFTFFT_MAX_AXES)
    integer(c_int) :: status
    transform%shape = row_major(shape, size(shape), 'shape', problem)
    transform%kinds = kinds_for(kinds, size(shape), problem)
    if (present(element)) transform%element = element
    if (present(norm)) transform%norm = norm
    if (present(modes)) kept = row_major(modes, size(shape), 'modes', problem)
    if (present(modes)) transform%modes = c_loc(kept)
    c = options_for(options)
    c%whole_axes = bits_for(whole_axes, size(shape), 'whole_axes', problem)
    if (present(ghosts)) widths = row_major(ghosts, size(shape), 'ghosts', problem)
    if (present(ghosts)) c%ghosts = c_loc(widths)
    if (present(input_box)) boxes(1) = box_for(input_box, size(shape), problem)
    if (present(input_box)) c%input_box = c_loc(boxes(1))
    if (present(output_box)) boxes(2) = box_for(output_box, size(shape), problem)
    if (present(output_box)) c%output_box = c_loc(boxes(2))
    transform%axes = axes_for(shape, problem)
    if (present(comm)) then
      status = weftfft_plan_create_f(device%handle, handle_of(comm), transform, c, self%handle)
    else
      status = weftfft_plan_create_local(device%handle, transform, c, self%handle)
    end if
    if (status == WEFTFFT_OK) status = describe(self, size(shape))
    call report(status, stat, errmsg, problem)
  end subroutine

  integer(c_int) function describe(self, axes) result(status)
    type(weftfft_plan), intent(inout) :: self
    integer, intent(in) :: axes
    type(c_plan_info) :: info
    status = weftfft_plan_describe(self%handle, info)
    if (status == WEFTFFT_OK) status = weftfft_plan_space(self%handle, self%space%handle)
    if (status == WEFTFFT_OK) status = weftfft_plan_spectrum(self%handle, self%spectrum%handle)
    if (status /= WEFTFFT_OK) return
    self%space%axes = axes
    self%spectrum%axes = axes
    self%input_box = box_from(info%input_box, axes)
    self%output_box = box_from(info%output_box, axes)
    self%input_bytes = info%input_bytes
    self%output_bytes = info%output_bytes
    self%capacity_bytes = info%capacity_bytes
    self%device_bytes = info%summary%device_bytes
    self%grid = info%grid(2:1:-1)
    self%report = text_at(info%summary%report)
  end function

  subroutine forward(self, input, output, stream, stat, errmsg)
    class(weftfft_plan), intent(in) :: self
    class(weftfft_view), intent(in) :: input, output
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_plan_forward(self%handle, input%c, output%c, stream_or_default(stream)), stat, errmsg)
  end subroutine

  subroutine inverse(self, output, input, stream, stat, errmsg)
    class(weftfft_plan), intent(in) :: self
    class(weftfft_view), intent(in) :: output, input
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_plan_inverse(self%handle, output%c, input%c, stream_or_default(stream)), stat, errmsg)
  end subroutine

  subroutine forward_adjoint(self, output, input, stream, stat, errmsg)
    class(weftfft_plan), intent(in) :: self
    class(weftfft_view), intent(in) :: output, input
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_plan_forward_adjoint(self%handle, output%c, input%c, stream_or_default(stream)), stat, errmsg)
  end subroutine

  subroutine inverse_adjoint(self, input, output, stream, stat, errmsg)
    class(weftfft_plan), intent(in) :: self
    class(weftfft_view), intent(in) :: input, output
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_plan_inverse_adjoint(self%handle, input%c, output%c, stream_or_default(stream)), stat, errmsg)
  end subroutine

  subroutine forward_fields(self, inputs, outputs, stream, stat, errmsg)
    class(weftfft_plan), intent(in) :: self
    type(weftfft_view), intent(in) :: inputs(:), outputs(:)
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection) :: problem
    if (size(inputs) /= size(outputs)) problem%text = 'There must be as many outputs as inputs.'
    call report(weftfft_plan_forward_fields(self%handle, [inputs%c], [outputs%c], &
                merge(-1, size(inputs), problem%raised()), stream_or_default(stream)), stat, errmsg, problem)
  end subroutine

  subroutine inverse_fields(self, outputs, inputs, stream, stat, errmsg)
    class(weftfft_plan), intent(in) :: self
    type(weftfft_view), intent(in) :: outputs(:), inputs(:)
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection) :: problem
    if (size(inputs) /= size(outputs)) problem%text = 'There must be as many outputs as inputs.'
    call report(weftfft_plan_inverse_fields(self%handle, [outputs%c], [inputs%c], &
                merge(-1, size(inputs), problem%raised()), stream_or_default(stream)), stat, errmsg, problem)
  end subroutine

  !> `values` gets the bounds of `output_box` along the axis.
  subroutine frequencies(self, axis, spacing, values, stat, errmsg)
    class(weftfft_plan), intent(in) :: self
    integer, intent(in) :: axis
    real(c_double), intent(in) :: spacing
    real(c_double), allocatable, intent(out) :: values(:)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection) :: problem
    if (axis >= 1 .and. axis <= self%space%axes) then
      allocate (values(self%output_box%lower(axis):self%output_box%upper(axis)))
    else
      allocate (values(0))
      problem%text = 'The array has no such axis. Axes count from 1.'
    end if
    call report(weftfft_plan_frequencies(self%handle, self%space%axes - axis, spacing, values), &
                stat, errmsg, problem)
  end subroutine

  subroutine synchronize(self, timeout, stat, errmsg)
    class(weftfft_plan), intent(in) :: self
    real(c_double), intent(in), optional :: timeout
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_plan_synchronize(self%handle, timeout_or_forever(timeout)), stat, errmsg)
  end subroutine

  subroutine close(self, stat, errmsg)
    class(weftfft_plan), intent(in) :: self
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_plan_close(self%handle), stat, errmsg)
  end subroutine

  subroutine destroy(self)
    class(weftfft_plan), intent(inout) :: self
    call self%space%destroy()
    call self%spectrum%destroy()
    call weftfft_plan_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine
end module
