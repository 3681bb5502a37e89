! Ghost cells.
module weftfft_halos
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

  type, public :: weftfft_halo
    type(c_ptr) :: handle = c_null_ptr
    !> This rank's box with its ghost cells, and the bytes of such an array.
    type(weftfft_box) :: padded_box
    integer(c_int64_t) :: bytes = 0
  contains
    procedure :: create, update, accumulate, synchronize, close, destroy
  end type

contains

  subroutine create(self, device, space, widths, periodic_axes, options, stat, errmsg)
    class(weftfft_halo), intent(out) :: self
    type(weftfft_device), intent(in) :: device
    type(weftfft_space), intent(in) :: space
    integer, intent(in) :: widths(:)
    integer, intent(in), optional :: periodic_axes(:)
    type(weftfft_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection) :: problem
    type(c_halo_info) :: info
    integer(c_int64_t) :: reversed(WEFTFFT_MAX_AXES)
    integer(c_int) :: periodic, status
    reversed = row_major(widths, space%axes, 'widths', problem)
    periodic = bits_for(periodic_axes, space%axes, 'periodic_axes', problem)
    if (problem%raised()) reversed = -1
    status = weftfft_halo_create(device%handle, space%handle, reversed, periodic, options_for(options), self%handle)
    if (status == WEFTFFT_OK) status = weftfft_halo_describe(self%handle, info)
    call report(status, stat, errmsg, problem)
    if (status /= WEFTFFT_OK) return
    self%padded_box = box_from(info%padded_box, space%axes)
    self%bytes = info%bytes
  end subroutine

  subroutine update(self, padded, stream, stat, errmsg)
    class(weftfft_halo), intent(in) :: self
    class(weftfft_view), intent(in) :: padded
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_halo_update(self%handle, padded%c, stream_or_default(stream)), stat, errmsg)
  end subroutine

  subroutine accumulate(self, padded, stream, stat, errmsg)
    class(weftfft_halo), intent(in) :: self
    class(weftfft_view), intent(in) :: padded
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_halo_accumulate(self%handle, padded%c, stream_or_default(stream)), stat, errmsg)
  end subroutine

  subroutine synchronize(self, timeout, stat, errmsg)
    class(weftfft_halo), intent(in) :: self
    real(c_double), intent(in), optional :: timeout
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_halo_synchronize(self%handle, timeout_or_forever(timeout)), stat, errmsg)
  end subroutine

  subroutine close(self, stat, errmsg)
    class(weftfft_halo), intent(in) :: self
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_halo_close(self%handle), stat, errmsg)
  end subroutine

  subroutine destroy(self)
    class(weftfft_halo), intent(inout) :: self
    call weftfft_halo_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine
end module
