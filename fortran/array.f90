! Memory on a device, and views of the caller's own arrays.
module weftfft_arrays
  use, intrinsic :: iso_c_binding
  use weftfft_axes
  use weftfft_c
  use weftfft_constants
  use weftfft_errors
  use weftfft_devices
  use weftfft_settings
  implicit none
  private

  !> What calls read and write.
  type, public :: weftfft_view
    type(c_view) :: c
  end type

  !> Of a contiguous array that has the TARGET attribute, at the address that it has at that point.
  interface weftfft_view
    module procedure view_f32, view_f64, view_cf32, view_cf64
  end interface

  type, public, extends(weftfft_view) :: weftfft_array
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: create, view, destroy
    procedure, private :: upload_f32, upload_f64, upload_cf32, upload_cf64
    procedure, private :: download_f32, download_f64, download_cf32, download_cf64
    generic :: upload => upload_f32, upload_f64, upload_cf32, upload_cf64
    generic :: download => download_f32, download_f64, download_cf32, download_cf64
  end type

contains

  subroutine create(self, device, bytes, stat, errmsg)
    class(weftfft_array), intent(out) :: self
    type(weftfft_device), intent(in) :: device
    integer(c_int64_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call report(weftfft_array_create(device%handle, bytes, self%handle), stat, errmsg)
    self%c = weftfft_array_view(self%handle)
  end subroutine

  type(weftfft_view) function view(self)
    class(weftfft_array), intent(in) :: self
    view%c = self%c
  end function

  subroutine destroy(self)
    class(weftfft_array), intent(inout) :: self
    self%c = c_view()
    call weftfft_array_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  !> The library refuses the view of an array with gaps, by its size.
  type(weftfft_view) function view_at(values, bits, is_dense) result(view)
    type(*), intent(in), target :: values(..)
    integer, intent(in) :: bits
    logical, intent(in) :: is_dense
    ! gfortran gives an empty section of unknown rank a negative extent.
    view%c%bytes = product(max(0_c_int64_t, shape(values, c_int64_t)))*(bits/8)
    if (view%c%bytes > 0 .and. .not. is_dense) view%c%bytes = -1
    if (view%c%bytes > 0) view%c%data = c_loc(values)
  end function

  type(weftfft_view) function view_f32(values) result(view)
    real(c_float), intent(in), target :: values(..)
    view = view_at(values, storage_size(values), is_contiguous(values))
  end function

  type(weftfft_view) function view_f64(values) result(view)
    real(c_double), intent(in), target :: values(..)
    view = view_at(values, storage_size(values), is_contiguous(values))
  end function

  type(weftfft_view) function view_cf32(values) result(view)
    complex(c_float), intent(in), target :: values(..)
    view = view_at(values, storage_size(values), is_contiguous(values))
  end function

  type(weftfft_view) function view_cf64(values) result(view)
    complex(c_double), intent(in), target :: values(..)
    view = view_at(values, storage_size(values), is_contiguous(values))
  end function

  subroutine upload_f32(self, values, offset, stream, stat, errmsg)
    class(weftfft_array), intent(in) :: self
    real(c_float), intent(in), contiguous, target :: values(..)
    integer(c_int64_t), intent(in), optional :: offset
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call copy(weftfft_array_upload, self, view_f32(values), offset, stream, stat, errmsg)
  end subroutine

  subroutine upload_f64(self, values, offset, stream, stat, errmsg)
    class(weftfft_array), intent(in) :: self
    real(c_double), intent(in), contiguous, target :: values(..)
    integer(c_int64_t), intent(in), optional :: offset
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call copy(weftfft_array_upload, self, view_f64(values), offset, stream, stat, errmsg)
  end subroutine

  subroutine upload_cf32(self, values, offset, stream, stat, errmsg)
    class(weftfft_array), intent(in) :: self
    complex(c_float), intent(in), contiguous, target :: values(..)
    integer(c_int64_t), intent(in), optional :: offset
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call copy(weftfft_array_upload, self, view_cf32(values), offset, stream, stat, errmsg)
  end subroutine

  subroutine upload_cf64(self, values, offset, stream, stat, errmsg)
    class(weftfft_array), intent(in) :: self
    complex(c_double), intent(in), contiguous, target :: values(..)
    integer(c_int64_t), intent(in), optional :: offset
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call copy(weftfft_array_upload, self, view_cf64(values), offset, stream, stat, errmsg)
  end subroutine

  subroutine download_f32(self, values, offset, stream, stat, errmsg)
    class(weftfft_array), intent(in) :: self
    real(c_float), intent(inout), contiguous, target :: values(..)
    integer(c_int64_t), intent(in), optional :: offset
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call copy(weftfft_array_download, self, view_f32(values), offset, stream, stat, errmsg)
  end subroutine

  subroutine download_f64(self, values, offset, stream, stat, errmsg)
    class(weftfft_array), intent(in) :: self
    real(c_double), intent(inout), contiguous, target :: values(..)
    integer(c_int64_t), intent(in), optional :: offset
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call copy(weftfft_array_download, self, view_f64(values), offset, stream, stat, errmsg)
  end subroutine

  subroutine download_cf32(self, values, offset, stream, stat, errmsg)
    class(weftfft_array), intent(in) :: self
    complex(c_float), intent(inout), contiguous, target :: values(..)
    integer(c_int64_t), intent(in), optional :: offset
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call copy(weftfft_array_download, self, view_cf32(values), offset, stream, stat, errmsg)
  end subroutine

  subroutine download_cf64(self, values, offset, stream, stat, errmsg)
    class(weftfft_array), intent(in) :: self
    complex(c_double), intent(inout), contiguous, target :: values(..)
    integer(c_int64_t), intent(in), optional :: offset
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    call copy(weftfft_array_download, self, view_cf64(values), offset, stream, stat, errmsg)
  end subroutine

  subroutine copy(direction, array, host, offset, stream, stat, errmsg)
    procedure(weftfft_array_upload) :: direction
    type(weftfft_array), intent(in) :: array
    type(weftfft_view), intent(in) :: host
    integer(c_int64_t), intent(in), optional :: offset
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection) :: problem
    character(len=200) :: text
    integer(c_int64_t) :: start
    start = 0
    if (present(offset)) then
      start = offset
    else if (host%c%bytes /= array%c%bytes) then
      ! Most often the values have the wrong precision.
      write (text, '(a, i0, a, i0, a)') 'The values take ', host%c%bytes, ' bytes, and the array has ', &
        array%c%bytes, '. To copy a part, give its `offset`.'
      problem%text = trim(text)
      start = -1
    end if
    call report(direction(array%handle, start, host%c%data, host%c%bytes, stream_or_default(stream)), &
                stat, errmsg, problem)
  end subroutine
end module
