! A GPU, or a CPU under OpenCL.
module weftfft_devices
  use, intrinsic :: iso_c_binding
  use weftfft_axes
  use weftfft_c
  use weftfft_constants
  use weftfft_errors
  use weftfft_settings
  implicit none
  private

  type, public :: weftfft_device
    type(c_ptr) :: handle = c_null_ptr
    character(len=:), allocatable :: name
    !> `index` counts from 0, as CUDA's devices do.
    integer :: backend = 0, index = 0
    integer(c_int64_t) :: memory = 0
  contains
    procedure :: create, destroy
  end type

contains

  !> With `comm` and no `index`, it is collective, and deals a node's devices out to its ranks.
  subroutine create(self, comm, backend, index, stat, errmsg)
    class(weftfft_device), intent(out) :: self
    type(*), intent(in), optional :: comm
    integer, intent(in), optional :: backend, index
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(c_device_info) :: info
    integer(c_int) :: status
    if (present(backend)) info%backend = backend
    if (present(index)) info%index = index
    if (present(comm) .and. .not. present(index)) then
      status = weftfft_device_for_rank_f(handle_of(comm), info%backend, self%handle)
    else
      status = weftfft_device_create(info%backend, info%index, self%handle)
    end if
    if (status == WEFTFFT_OK) status = weftfft_device_describe(self%handle, info)
    call report(status, stat, errmsg)
    if (status /= WEFTFFT_OK) return
    self%name = text_at(info%name)
    self%backend = info%backend
    self%index = info%index
    self%memory = info%memory
  end subroutine

  subroutine destroy(self)
    class(weftfft_device), intent(inout) :: self
    call weftfft_device_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine
end module
