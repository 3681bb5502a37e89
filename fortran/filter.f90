! Transform, multiply and return, in one call.
module weftfft_filters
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

  type, public :: weftfft_filter
    type(c_ptr) :: handle = c_null_ptr
    type(weftfft_box) :: box, spectrum_box
    !> Of this rank's input, and of its output.
    integer(c_int64_t) :: bytes = 0
    type(weftfft_space) :: space
  contains
    procedure :: create, apply, adjoint, set, set_multiplier, frequencies, synchronize, close, destroy
  end type

contains

  subroutine create(self, device, shape, kinds, element, comm, formula, parameters, multiplier, padded_shape, &
      padding, data_start, whole_axes, box, options, stat, errmsg)
    class(weftfft_filter), intent(out) :: self
    type(weftfft_device), intent(in) :: device
    integer, intent(in) :: shape(:)
    integer, intent(in), optional :: kinds(:), element, multiplier, padded_shape(:), padding, data_start(:)
    integer, intent(in), optional :: whole_axes(:)
    type(*), intent(in), optional :: comm
    character(len=*), intent(in), optional :: formula
    type(weftfft_parameter), intent(in), optional :: parameters(:)
    type(weftfft_box), intent(in), optional :: box
    type(weftfft_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection) :: problem
    type(c_filtering) :: filtering
    type(c_options) :: c
    type(c_filter_info) :: info
    type(c_box), target :: own
    type(parameter_list), target :: list
    character(kind=c_char, len=:), allocatable, target :: text
    integer(c_int64_t), target :: start(WEFTFFT_MAX_AXES)
    integer(c_int) :: status
    filtering%shape = row_major(shape, size(shape), 'shape', problem)
    filtering%kinds = kinds_for(kinds, size(shape), problem)
    if (present(element)) filtering%element = element
    if (present(multiplier)) filtering%multiplier = multiplier
    if (present(padding)) filtering%padding = padding
    if (present(padded_shape)) filtering%padded_shape = row_major(padded_shape, size(shape), 'padded_shape', problem)
    if (present(data_start)) start = row_major(data_start - 1, size(shape), 'data_start', problem)
    if (present(data_start)) filtering%data_start = c_loc(start)
    if (present(formula)) text = formula_for(formula, size(shape), problem)
    if (present(formula)) filtering%formula = c_loc(text)
    call parameters_for(parameters, list)
    filtering%parameters = list%address
    filtering%parameter_count = size(list%each)
    c = options_for(options)
    c%whole_axes = bits_for(whole_axes, size(shape), 'whole_axes', problem)
    if (present(box)) own = box_for(box, size(shape), problem)
    if (present(box)) c%input_box = c_loc(own)
    filtering%axes = axes_for(shape, problem)
    if (present(comm)) then
      status = weftfft_filter_create_f(device%handle, handle_of(comm), filtering, c, self%handle)
    else
      status = weftfft_filter_create_local(device%handle, filtering, c, self%handle)
    end if
    if (status == WEFTFFT_OK) status = weftfft_filter_describe(self%handle, info)
    if (status == WEFTFFT_OK) status = weftfft_filter_space(self%handle, self%space%handle)
    call report(status, stat, errmsg, problem)
    if (status /= WEFTFFT_OK) return
    self%space%axes = size(shape)
    self%box = box_from(info%box, size(shape))
    self%spectrum_box = box_from(info%spectrum_box, size(shape))
    self%bytes = info%bytes
  end subroutine

  subroutine apply(self, input, output, stream, stat, errmsg)
    class(weftfft_filter), intent(in) :: self
    class(weftfft_view), intent(in) :: input, output
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_filter_apply(self%handle, input%c, output%c, stream_or_default(stream)), stat, errmsg)
  end subroutine

  subroutine adjoint(self, input, output, stream, stat, errmsg)
    class(weftfft_filter), intent(in) :: self
    class(weftfft_view), intent(in) :: input, output
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_filter_adjoint(self%handle, input%c, output%c, stream_or_default(stream)), stat, errmsg)
  end subroutine

  subroutine set(self, name, value, stat, errmsg)
    class(weftfft_filter), intent(in) :: self
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: value
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_filter_set(self%handle, c_text(name), value), stat, errmsg)
  end subroutine

  subroutine set_multiplier(self, multiplier, stat, errmsg)
    class(weftfft_filter), intent(in) :: self
    class(weftfft_view), intent(in) :: multiplier
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_filter_set_multiplier(self%handle, multiplier%c), stat, errmsg)
  end subroutine

  !> `values` gets the bounds of `spectrum_box` along the axis.
  subroutine frequencies(self, axis, spacing, values, stat, errmsg)
    class(weftfft_filter), intent(in) :: self
    integer, intent(in) :: axis
    real(c_double), intent(in) :: spacing
    real(c_double), allocatable, intent(out) :: values(:)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection) :: problem
    if (axis >= 1 .and. axis <= self%space%axes) then
      allocate (values(self%spectrum_box%lower(axis):self%spectrum_box%upper(axis)))
    else
      allocate (values(0))
      problem%text = 'The array has no such axis. Axes count from 1.'
    end if
    call report(weftfft_filter_frequencies(self%handle, self%space%axes - axis, spacing, values), &
                stat, errmsg, problem)
  end subroutine

  subroutine synchronize(self, timeout, stat, errmsg)
    class(weftfft_filter), intent(in) :: self
    real(c_double), intent(in), optional :: timeout
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_filter_synchronize(self%handle, timeout_or_forever(timeout)), stat, errmsg)
  end subroutine

  subroutine close(self, stat, errmsg)
    class(weftfft_filter), intent(in) :: self
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_filter_close(self%handle), stat, errmsg)
  end subroutine

  subroutine destroy(self)
    class(weftfft_filter), intent(inout) :: self
    call self%space%destroy()
    call weftfft_filter_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine
end module
