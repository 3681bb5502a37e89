! How an array is spread over the ranks.
module weftfft_spaces
  use, intrinsic :: iso_c_binding
  use weftfft_axes
  use weftfft_c
  use weftfft_constants
  use weftfft_errors
  use weftfft_settings
  implicit none
  private

  type, public :: weftfft_space
    type(c_ptr) :: handle = c_null_ptr
    integer :: axes = 0
  contains
    procedure :: create, destroy
  end type

contains

  subroutine create(self, shape, element, comm, box, stat, errmsg)
    class(weftfft_space), intent(out) :: self
    integer, intent(in) :: shape(:), element
    type(*), intent(in), optional :: comm
    type(weftfft_box), intent(in), optional :: box
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection) :: problem
    type(c_box) :: own
    integer(c_int64_t) :: extents(WEFTFFT_MAX_AXES)
    integer(c_int) :: status
    self%axes = size(shape)
    extents = row_major(shape, self%axes, 'shape', problem)
    if (present(comm) .neqv. present(box)) problem%text = 'A space takes both `comm` and `box`, or neither.'
    if (present(box)) own = box_for(box, self%axes, problem)
    if (present(comm)) then
      status = weftfft_space_create_f(handle_of(comm), extents, axes_for(shape, problem), element, own, self%handle)
    else
      status = weftfft_space_create_local(extents, axes_for(shape, problem), element, self%handle)
    end if
    call report(status, stat, errmsg, problem)
  end subroutine

  subroutine destroy(self)
    class(weftfft_space), intent(inout) :: self
    call weftfft_space_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine
end module
