! From Fortran's order of axes, and its indices from 1, to the library's and back.
module weftfft_axes
  use, intrinsic :: iso_c_binding
  use weftfft_c
  use weftfft_constants
  use weftfft_errors
  implicit none
  private
  public :: row_major, kinds_for, bits_for, box_for, box_from, formula_for, axes_for

  !> The global indices lower(i) to upper(i) along each axis.
  type, public :: weftfft_box
    integer, allocatable :: lower(:), upper(:)
  end type

contains

  !> A count of axes that the library refuses, after an objection.
  integer(c_int) function axes_for(shape, problem)
    integer, intent(in) :: shape(:)
    type(objection), intent(in) :: problem
    axes_for = merge(-1, size(shape), problem%raised())
  end function

  function row_major(values, axes, name, problem) result(reversed)
    integer, intent(in) :: values(:), axes
    character(len=*), intent(in) :: name
    type(objection), intent(inout) :: problem
    integer(c_int64_t) :: reversed(WEFTFFT_MAX_AXES)
    reversed = 0
    if (axes > WEFTFFT_MAX_AXES) then
      problem%text = 'An array has at most 8 axes.'
    else if (size(values) /= axes) then
      problem%text = '`'//name//'` needs one value for each axis.'
    else
      reversed(:axes) = values(axes:1:-1)
    end if
  end function

  function kinds_for(kinds, axes, problem) result(reversed)
    integer, intent(in), optional :: kinds(:)
    integer, intent(in) :: axes
    type(objection), intent(inout) :: problem
    integer(c_int) :: reversed(WEFTFFT_MAX_AXES)
    reversed = WEFTFFT_DEFAULT
    if (present(kinds)) reversed = int(row_major(kinds, merge(1, axes, size(kinds) == 1), 'kinds', problem), c_int)
  end function

  !> A bit for each of the axes that `chosen` names.
  integer(c_int) function bits_for(chosen, axes, name, problem) result(bits)
    integer, intent(in), optional :: chosen(:)
    integer, intent(in) :: axes
    character(len=*), intent(in) :: name
    type(objection), intent(inout) :: problem
    integer :: i
    bits = 0
    if (.not. present(chosen) .or. axes > WEFTFFT_MAX_AXES) return
    if (any(chosen < 1 .or. chosen > axes)) then
      problem%text = '`'//name//'` names an axis that the array does not have. Axes count from 1.'
      return
    end if
    do i = 1, size(chosen)
      bits = ibset(bits, axes - chosen(i))
    end do
  end function

  type(c_box) function box_for(box, axes, problem)
    type(weftfft_box), intent(in) :: box
    integer, intent(in) :: axes
    type(objection), intent(inout) :: problem
    if (.not. (allocated(box%lower) .and. allocated(box%upper))) then
      problem%text = 'A box needs both `lower` and `upper`.'
      return
    end if
    box_for%start = row_major(box%lower - 1, axes, 'lower', problem)
    box_for%shape = max(0_c_int64_t, row_major(box%upper, axes, 'upper', problem) - box_for%start)
  end function

  type(weftfft_box) function box_from(box, axes)
    type(c_box), intent(in) :: box
    integer, intent(in) :: axes
    allocate (box_from%lower(axes), box_from%upper(axes))
    box_from%lower = int(box%start(axes:1:-1)) + 1
    box_from%upper = int(box%start(axes:1:-1) + box%shape(axes:1:-1))
  end function

  recursive function reversed_list(list) result(reversed)
    character(len=*), intent(in) :: list
    character(len=:), allocatable :: reversed
    integer :: comma
    comma = index(list, ',')
    reversed = list
    if (comma > 0) reversed = reversed_list(list(comma + 1:))//','//list(:comma - 1)
  end function

  !> Renumbers the indices, frequencies and wavenumbers of a formula, and reverses its stencils' offsets.
  function formula_for(text, axes, problem) result(formula)
    character(len=*), intent(in) :: text
    integer, intent(in) :: axes
    type(objection), intent(inout) :: problem
    character(len=*), parameter :: digits = '0123456789'
    character(len=*), parameter :: in_names = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_'//digits
    character(len=:), allocatable :: formula, rest, word
    integer :: length, axis
    formula = ''
    rest = trim(text)//' '
    do while (len(rest) > 1)
      length = max(1, verify(rest, in_names) - 1)
      if (rest(1:1) == '[') length = max(1, index(rest, ']'))
      word = rest(:length)
      rest = rest(length + 1:)
      if (word(1:1) == '[' .and. length > 2) word = '['//reversed_list(word(2:length - 1))//']'
      if (length == 2 .and. scan(word(1:1), 'ifk') > 0 .and. scan(word(length:), digits) > 0) then
        axis = index(digits, word(2:2)) - 1
        if (axis < 1 .or. axis > axes) then
          problem%text = 'The formula has '//word//', and the array has no such axis. Axes count from 1.'
          exit
        end if
        word = word(1:1)//digits(axes - axis + 1:axes - axis + 1)
        if (word(1:1) == 'i') word = '('//word//'+1)'
      end if
      formula = formula//word
    end do
    formula = formula//c_null_char
  end function
end module
