! Solves Poisson's equation in a box that is periodic along x and y, with no flux through its ends in z.
program poisson
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use weftfft
  implicit none

  integer, parameter :: n(3) = [48, 32, 20]
  real(real64), parameter :: pi = acos(-1.0_real64)
  type(weftfft_device) :: gpu
  type(weftfft_filter) :: solver
  type(weftfft_array) :: on_gpu
  real(real64), allocatable :: exact(:, :, :), u(:, :, :)
  real(real64) :: wave(3), error
  integer :: i, j, k, rank, threading

  call MPI_Init_thread(MPI_THREAD_FUNNELED, threading)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)

  call gpu%create(MPI_COMM_WORLD)
  call solver%create(gpu, n, [WEFTFFT_R2C, WEFTFFT_C2C, WEFTFFT_DCT2], WEFTFFT_F64, MPI_COMM_WORLD, &
                     formula='if(f > 0, -1 / (2 * pi * f)^2, 0)', &
                     options=weftfft_options(placement=WEFTFFT_IN_PLACE))
  associate (lower => solver%box%lower, upper => solver%box%upper)
    allocate (exact(lower(1):upper(1), lower(2):upper(2), lower(3):upper(3)))
  end associate

  wave = [2*pi*3/n(1), 2*pi*2/n(2), pi/n(3)]
  do concurrent(i=lbound(exact, 1):ubound(exact, 1), j=lbound(exact, 2):ubound(exact, 2), &
                k=lbound(exact, 3):ubound(exact, 3))
    exact(i, j, k) = sin(wave(1)*i)*cos(wave(2)*j)*cos(wave(3)*(k - 0.5_real64))
  end do
  u = -sum(wave**2)*exact

  call on_gpu%create(gpu, solver%bytes)
  call on_gpu%upload(u)
  call solver%apply(on_gpu, on_gpu)
  call on_gpu%download(u)

  error = maxval(abs(u - exact))
  call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD)
  if (rank == 0) print '(a, es8.1)', 'The largest error is', error
  call on_gpu%destroy()
  call solver%destroy()
  call gpu%destroy()
  call MPI_Finalize()
  if (.not. error < 1e-12_real64) error stop 1
end program
