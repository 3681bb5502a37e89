! The axes differ in length and kind, so that any mix-up of their order shows. It passes integer communicators.
program module_test
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi
  use weftfft
  implicit none

  integer, parameter :: n(3) = [8, 6, 5]
  real(real64), parameter :: pi = acos(-1.0_real64)
  type(weftfft_device) :: gpu
  integer :: rank, ranks, threading, status

  call MPI_Init_thread(MPI_THREAD_FUNNELED, threading, status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, status)
  call gpu%create(MPI_COMM_WORLD)
  call expect(len(gpu%name) > 0 .and. gpu%memory > 0, 'the device is described')
  call plans()
  call halos_and_maps()
  call pencils()
  call host_arrays()
  call copies()
  call errors()
  call gpu%destroy()
  call MPI_Finalize(status)

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what
    if (holds) return
    print '(2a)', 'FAILED: ', what
    error stop 1
  end subroutine

  !> The element (i, j, k) holds i + 10 j + 100 k.
  function labels(box)
    type(weftfft_box), intent(in) :: box
    real(real64), allocatable :: labels(:, :, :)
    integer :: i, j, k
    labels = reshape([(((real(i + 10*j + 100*k, real64), i=box%lower(1), box%upper(1)), &
                        j=box%lower(2), box%upper(2)), k=box%lower(3), box%upper(3))], &
                     [(box%upper(i) - box%lower(i) + 1, i=1, 3)])
  end function

  subroutine plans()
    type(weftfft_plan) :: plan
    type(weftfft_map) :: fill
    type(weftfft_reduce) :: peak
    type(weftfft_array) :: u, spectrum
    real(real64), allocatable :: frequencies(:)
    real(real64) :: totals(2)
    integer :: i
    call plan%create(gpu, n, [WEFTFFT_R2C, WEFTFFT_C2C, WEFTFFT_BATCH], WEFTFFT_F64, MPI_COMM_WORLD, &
                     norm=WEFTFFT_NORM_FORWARD, whole_axes=[3])
    call expect(plan%output_box%upper(1) <= 5 .and. plan%input_box%upper(3) == 5, 'r2c halves the first axis')
    call u%create(gpu, plan%input_bytes)
    call spectrum%create(gpu, plan%output_bytes)
    call fill%create(gpu, plan%space, 'u = cos(2*pi*(3*(i1-1)/8 + (i2-1)/6))', [weftfft_named_array('u')])
    call fill%apply([u%view()])
    call plan%forward_fields([u%view()], [spectrum%view()])
    call peak%create(gpu, plan%spectrum, 'max(k1 * re(s)); max(k2 * re(s))', [weftfft_named_array('s')])
    call peak%run([spectrum%view()], totals)
    call expect(all(abs(totals - [1.5_real64, 0.5_real64]) < 1e-12_real64), 'the wave is at (3, 1)')
    call plan%frequencies(1, 0.5_real64, frequencies)
    call expect(all([(abs(frequencies(i) - (i - 1)/4.0_real64) < 1e-15_real64, &
                      i=plan%output_box%lower(1), plan%output_box%upper(1))]), 'frequencies')
    call peak%destroy()
    call fill%destroy()
    call u%destroy()
    call spectrum%destroy()
    call plan%close()
    call plan%destroy()
  end subroutine

  subroutine halos_and_maps()
    type(weftfft_space) :: space
    type(weftfft_halo) :: halo
    type(weftfft_map) :: fill
    type(weftfft_reduce) :: steps
    type(weftfft_named_array) :: padded(1)
    type(weftfft_array) :: u
    type(weftfft_box) :: box
    real(real64) :: totals(3)
    box = weftfft_pencil(n, [1, ranks], rank, 1)
    call space%create(n, WEFTFFT_F64, MPI_COMM_WORLD, box)
    call halo%create(gpu, space, [2, 0, 1], periodic_axes=[1, 3])
    call expect(all(halo%padded_box%lower == box%lower - [2, 0, 1]), 'the padded box')
    padded(1) = weftfft_named_array('u', ghosts=[2, 0, 1])
    call u%create(gpu, halo%bytes)
    call fill%create(gpu, space, 'u = i1 + a * i3', padded, [weftfft_parameter('a', 1)])
    call fill%set('a', 100.0_real64)
    call fill%apply([u%view()])
    call halo%update(u)
    call steps%create(gpu, space, 'min(u); min(u[2,0,0] - u); min(u[0, 0, 1] - u)', padded)
    call steps%run([u%view()], totals)
    call expect(all(nint(totals) == [101, -6, -400]), 'stencils wrap around')
    call steps%destroy()
    call fill%destroy()
    call u%destroy()
    call halo%destroy()
    call space%destroy()
  end subroutine

  subroutine pencils()
    type(weftfft_box) :: along_x, along_z
    type(weftfft_redistribute) :: move
    type(weftfft_array) :: source, lines
    real(real64), allocatable :: expected(:, :, :), found(:, :, :)
    along_x = weftfft_pencil(n, [1, ranks], rank, 1)
    along_z = weftfft_pencil(n, [1, ranks], rank, 3)
    call expect(all(along_x%upper(:2) == n(:2)) .and. along_z%upper(1) == n(1), 'the grid cuts the later axis')
    call move%create(gpu, n, along_x, along_z, WEFTFFT_F64, MPI_COMM_WORLD, target_order=[3, 1, 2])
    allocate (expected, source=labels(along_z))
    allocate (found(size(expected, 3), size(expected, 1), size(expected, 2)))
    call source%create(gpu, 8*size(labels(along_x), kind=int64))
    call lines%create(gpu, 8*size(found, kind=int64))
    call source%upload(labels(along_x))
    call move%run(source, lines)
    call lines%download(found)
    call expect(all(nint(found) == nint(reshape(expected, shape(found), order=[2, 3, 1]))), 'z is the fastest')
    call source%destroy()
    call lines%destroy()
    call move%destroy()
  end subroutine

  subroutine host_arrays()
    type(weftfft_filter) :: slope
    real(real64), target :: u(8, 6), du(8, 6), wide(16, 6)
    real(real64) :: x(8, 6)
    integer :: i
    x = spread([(2*pi*i/8, i=1, 8)], 2, 6)
    u = sin(x)
    call slope%create(gpu, [8, 6], [WEFTFFT_R2C], WEFTFFT_F64, formula='i * length * f1', &
                      parameters=[weftfft_parameter('length', 8)], &
                      options=weftfft_options(residence=WEFTFFT_ON_HOST))
    call slope%apply(weftfft_view(u), weftfft_view(du))
    call expect(maxval(abs(du - cos(x))) < 1e-12_real64, 'f1 is along the first axis')
    call slope%apply(weftfft_view(u), weftfft_view(wide(::2, :)), stat=status)
    call expect(status == WEFTFFT_USAGE_ERROR, 'an array with gaps is refused')
    call slope%destroy()
  end subroutine

  subroutine copies()
    type(weftfft_array) :: array
    real(real64) :: values(5, 4)
    character(len=200) :: message
    integer :: i
    values = reshape([(i, i=1, 20)], [5, 4])
    call array%create(gpu, 160_int64)
    call array%upload(real(values), stat=status, errmsg=message)
    call expect(status == WEFTFFT_USAGE_ERROR .and. index(message, 'take 80 bytes') > 0, 'the wrong precision')
    call array%upload(values)
    call array%download(values(:, 1), offset=120_int64)
    call expect(all(nint(values(:, 1)) == [16, 17, 18, 19, 20]), 'a part')
    call array%destroy()
    call array%create(gpu, 0_int64)
    call array%upload(values(1:5, rank + 3:1))
    call array%destroy()
  end subroutine

  !> A mistake on the last rank alone fails on all.
  subroutine errors()
    type(weftfft_plan) :: plan
    type(weftfft_map) :: map
    type(weftfft_halo) :: halo
    character(len=200) :: message
    logical :: is_last
    is_last = rank == ranks - 1
    call plan%create(gpu, n, spread(WEFTFFT_C2C, 1, merge(2, 3, is_last)), comm=MPI_COMM_WORLD, &
                     stat=status, errmsg=message)
    call expect(status == WEFTFFT_USAGE_ERROR .and. (index(message, '`kinds`') > 0 .eqv. is_last), message)
    call plan%create(gpu, n, comm=MPI_COMM_WORLD, options=weftfft_options(memory_budget=100), &
                     stat=status, errmsg=message)
    call expect(status == WEFTFFT_MEMORY_ERROR .and. index(message, 'budget') > 0, message)
    call plan%create(gpu, n, [WEFTFFT_R2C, WEFTFFT_C2C, WEFTFFT_BATCH], WEFTFFT_F64, MPI_COMM_WORLD)
    call map%create(gpu, plan%space, merge('u = i0', 'u = i1', is_last), [weftfft_named_array('u')], &
                    stat=status, errmsg=message)
    call expect(status == WEFTFFT_USAGE_ERROR .and. (index(message, 'count from 1') > 0 .eqv. is_last), message)
    call halo%create(gpu, plan%space, [1, 1, 1], [merge(0, 1, is_last)], stat=status)
    call expect(status == WEFTFFT_USAGE_ERROR, 'a halo with no such axis')
    call plan%destroy()
  end subroutine
end program
