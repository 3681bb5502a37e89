! How a call's failure reaches its caller.
module weftfft_errors
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  use weftfft_c
  implicit none
  private
  public :: report, text_at, c_text

  !> What is wrong with arguments that only this module can judge. A collective call then gets a description that
  !> the library refuses, so that all ranks fail together.
  type, public :: objection
    character(len=:), allocatable :: text
  contains
    procedure :: raised
  end type

contains

  logical function raised(self)
    class(objection), intent(in) :: self
    raised = allocated(self%text)
  end function

  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(len=:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(string) bind(c)
        import
        type(c_ptr), value :: string
      end function
    end interface
    allocate (character(len=strlen(address)) :: text)
    call c_f_pointer(address, letters, [len(text)])
    text = transfer(letters, text)
  end function

  function c_text(text)
    character(len=*), intent(in) :: text
    character(len=len_trim(text) + 1) :: c_text
    c_text = trim(text)//c_null_char
  end function

  !> Follows the rule of ALLOCATE: without `stat`, a failure ends the program.
  subroutine report(status, stat, errmsg, problem)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(objection), intent(in), optional :: problem
    character(len=:), allocatable :: message
    if (present(stat)) stat = status
    if (status == 0) return
    message = text_at(weftfft_last_error())
    if (present(problem)) then
      if (problem%raised()) message = problem%text
    end if
    if (present(errmsg)) errmsg = message
    if (present(stat)) return
    write (error_unit, '(2a)') 'weftfft: ', message
    error stop 1
  end subroutine
end module
