! What the calls that make an operator share.
module weftfft_settings
  use, intrinsic :: iso_c_binding
  use weftfft_c
  use weftfft_constants
  use weftfft_errors
  implicit none
  private
  public :: options_for, handle_of, stream_or_default, timeout_or_forever, parameters_for

  type, public :: weftfft_options
    integer(c_int64_t) :: memory_budget = 0, host_budget = 0
    integer :: placement = WEFTFFT_OUT_OF_PLACE, residence = WEFTFFT_ON_DEVICE
    integer :: mode = WEFTFFT_DEFAULT, transport = WEFTFFT_DEFAULT, grid(2) = WEFTFFT_DEFAULT
    logical :: arrays_allocated = .false., output_like_input = .false., tune = .false.
    real(c_double) :: tolerance = 0
  end type

  type, public :: weftfft_parameter
    character(len=64) :: name
    real(c_double) :: value
  end type

  !> Keeps the names to which `each` points.
  type, public :: parameter_list
    character(kind=c_char, len=65), allocatable :: names(:)
    type(c_parameter), allocatable :: each(:)
    type(c_ptr) :: address = c_null_ptr
  end type

contains

  type(c_options) function options_for(options) result(c)
    type(weftfft_options), intent(in), optional :: options
    if (.not. present(options)) return
    c = c_options(memory_budget=options%memory_budget, host_budget=options%host_budget, &
                  placement=options%placement, residence=options%residence, mode=options%mode, &
                  transport=options%transport, grid=options%grid(2:1:-1), tolerance=options%tolerance, &
                  arrays_allocated=merge(1, 0, options%arrays_allocated), tune=merge(1, 0, options%tune), &
                  output_like_input=merge(1, 0, options%output_like_input))
  end function

  !> MPI defines type(MPI_Comm) as one integer, so this needs neither of its modules.
  integer(c_int) function handle_of(comm)
    type(*), intent(in), target :: comm
    integer, pointer :: handle
    call c_f_pointer(c_loc(comm), handle)
    handle_of = handle
  end function

  type(c_ptr) function stream_or_default(stream)
    type(c_ptr), intent(in), optional :: stream
    stream_or_default = c_null_ptr
    if (present(stream)) stream_or_default = stream
  end function

  real(c_double) function timeout_or_forever(timeout)
    real(c_double), intent(in), optional :: timeout
    timeout_or_forever = -1
    if (present(timeout)) timeout_or_forever = timeout
  end function

  subroutine parameters_for(parameters, list)
    type(weftfft_parameter), intent(in), optional :: parameters(:)
    type(parameter_list), intent(out), target :: list
    integer :: i, count
    count = 0
    if (present(parameters)) count = size(parameters)
    allocate (list%names(count), list%each(count))
    do i = 1, count
      list%names(i) = c_text(parameters(i)%name)
      list%each(i) = c_parameter(c_loc(list%names(i)), parameters(i)%value)
    end do
    if (count > 0) list%address = c_loc(list%each)
  end subroutine
end module
