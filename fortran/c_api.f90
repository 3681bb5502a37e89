! The declarations of weftfft.h that the module uses. A test compares the two.
module weftfft_c
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: c_box
    integer(c_int64_t) :: start(8) = 0
    integer(c_int64_t) :: shape(8) = 0
  end type

  type, bind(c) :: c_view
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: bytes = 0
    integer(c_int64_t) :: first = 0
  end type

  type, bind(c) :: c_parameter
    type(c_ptr) :: name = c_null_ptr
    real(c_double) :: value = 0
  end type

  type, bind(c) :: c_named_array
    type(c_ptr) :: name = c_null_ptr
    type(c_ptr) :: ghosts = c_null_ptr
    integer(c_int) :: element = 0
    integer(c_int) :: has_element = 0
  end type

  type, bind(c) :: c_options
    integer(c_int64_t) :: memory_budget = 0
    integer(c_int64_t) :: host_budget = 0
    type(c_ptr) :: input_box = c_null_ptr
    type(c_ptr) :: output_box = c_null_ptr
    integer(c_int) :: placement = 0
    integer(c_int) :: residence = 0
    integer(c_int) :: mode = 0
    integer(c_int) :: transport = 0
    integer(c_int) :: grid(2) = 0
    integer(c_int) :: arrays_allocated = 0
    integer(c_int) :: output_like_input = 0
    integer(c_int) :: tune = 0
    integer(c_int) :: whole_axes = 0
    type(c_ptr) :: workspace = c_null_ptr
    real(c_double) :: tolerance = 0
    type(c_ptr) :: ghosts = c_null_ptr
    type(c_ptr) :: formulas = c_null_ptr
    integer(c_int) :: reserved(8) = 0
  end type

  type, bind(c) :: c_summary
    integer(c_int64_t) :: device_bytes = 0
    integer(c_int64_t) :: host_bytes = 0
    type(c_ptr) :: report = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: c_device_info
    integer(c_int) :: backend = 0
    integer(c_int) :: index = 0
    type(c_ptr) :: name = c_null_ptr
    integer(c_int64_t) :: memory = 0
    integer(c_int64_t) :: free_memory = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: c_transform
    integer(c_int64_t) :: shape(8) = 0
    integer(c_int) :: kinds(8) = 0
    integer(c_int) :: axes = 0
    integer(c_int) :: element = 0
    integer(c_int) :: norm = 0
    integer(c_int) :: reserved(7) = 0
    type(c_ptr) :: modes = c_null_ptr
  end type

  type, bind(c) :: c_plan_info
    type(c_box) :: input_box
    type(c_box) :: output_box
    integer(c_int64_t) :: input_bytes = 0
    integer(c_int64_t) :: output_bytes = 0
    integer(c_int64_t) :: capacity_bytes = 0
    integer(c_int) :: input_element = 0
    integer(c_int) :: output_element = 0
    integer(c_int) :: mode = 0
    integer(c_int) :: transport = 0
    integer(c_int) :: grid(2) = 0
    type(c_summary) :: summary
  end type

  type, bind(c) :: c_filtering
    integer(c_int64_t) :: shape(8) = 0
    integer(c_int64_t) :: padded_shape(8) = 0
    type(c_ptr) :: data_start = c_null_ptr
    type(c_ptr) :: formula = c_null_ptr
    type(c_ptr) :: parameters = c_null_ptr
    integer(c_int) :: parameter_count = 0
    integer(c_int) :: multiplier = 0
    integer(c_int) :: kinds(8) = 0
    integer(c_int) :: axes = 0
    integer(c_int) :: element = 0
    integer(c_int) :: padding = 0
    integer(c_int) :: reserved(9) = 0
  end type

  type, bind(c) :: c_filter_info
    type(c_box) :: box
    type(c_box) :: spectrum_box
    integer(c_int64_t) :: bytes = 0
    integer(c_int) :: element = 0
    integer(c_int) :: mode = 0
    type(c_summary) :: summary
  end type

  type, bind(c) :: c_redistribution
    integer(c_int64_t) :: shape(8) = 0
    type(c_box) :: source_box
    type(c_box) :: target_box
    integer(c_int) :: axes = 0
    integer(c_int) :: element = 0
    type(c_ptr) :: source_order = c_null_ptr
    type(c_ptr) :: target_order = c_null_ptr
    integer(c_int) :: reserved(4) = 0
  end type

  type, bind(c) :: c_formulas
    type(c_ptr) :: text = c_null_ptr
    type(c_ptr) :: arrays = c_null_ptr
    type(c_ptr) :: parameters = c_null_ptr
    integer(c_int64_t) :: shells = 0
    integer(c_int) :: array_count = 0
    integer(c_int) :: parameter_count = 0
    integer(c_int) :: reserved(8) = 0
  end type

  type, bind(c) :: c_halo_info
    type(c_box) :: padded_box
    integer(c_int64_t) :: bytes = 0
    type(c_summary) :: summary
  end type

  interface
    type(c_ptr) function weftfft_last_error() bind(c)
      import
    end function
    integer(c_int) function weftfft_device_create(backend, index, device) bind(c)
      import
      integer(c_int), value :: backend, index
      type(c_ptr), intent(out) :: device
    end function
    integer(c_int) function weftfft_device_for_rank_f(comm, backend, device) bind(c)
      import
      integer(c_int), value :: comm, backend
      type(c_ptr), intent(out) :: device
    end function
    integer(c_int) function weftfft_device_describe(device, info) bind(c)
      import
      type(c_ptr), value :: device
      type(c_device_info), intent(out) :: info
    end function
    subroutine weftfft_device_destroy(device) bind(c)
      import
      type(c_ptr), value :: device
    end subroutine
    integer(c_int) function weftfft_array_create(device, bytes, array) bind(c)
      import
      type(c_ptr), value :: device
      integer(c_int64_t), value :: bytes
      type(c_ptr), intent(out) :: array
    end function
    type(c_view) function weftfft_array_view(array) bind(c)
      import
      type(c_ptr), value :: array
    end function
    integer(c_int) function weftfft_array_upload(array, offset, values, bytes, stream) bind(c)
      import
      type(c_ptr), value :: array, values, stream
      integer(c_int64_t), value :: offset, bytes
    end function
    integer(c_int) function weftfft_array_download(array, offset, values, bytes, stream) bind(c)
      import
      type(c_ptr), value :: array, values, stream
      integer(c_int64_t), value :: offset, bytes
    end function
    subroutine weftfft_array_destroy(array) bind(c)
      import
      type(c_ptr), value :: array
    end subroutine
    integer(c_int) function weftfft_plan_create_f(device, comm, transform, options, plan) bind(c)
      import
      type(c_ptr), value :: device
      integer(c_int), value :: comm
      type(c_transform), intent(in) :: transform
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function weftfft_plan_create_local(device, transform, options, plan) bind(c)
      import
      type(c_ptr), value :: device
      type(c_transform), intent(in) :: transform
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function weftfft_plan_describe(plan, info) bind(c)
      import
      type(c_ptr), value :: plan
      type(c_plan_info), intent(out) :: info
    end function
    integer(c_int) function weftfft_plan_forward(plan, input, output, stream) bind(c)
      import
      type(c_ptr), value :: plan, stream
      type(c_view), value :: input, output
    end function
    integer(c_int) function weftfft_plan_inverse(plan, output, input, stream) bind(c)
      import
      type(c_ptr), value :: plan, stream
      type(c_view), value :: output, input
    end function
    integer(c_int) function weftfft_plan_forward_fields(plan, inputs, outputs, count, stream) bind(c)
      import
      type(c_ptr), value :: plan, stream
      type(c_view), intent(in) :: inputs(*), outputs(*)
      integer(c_int), value :: count
    end function
    integer(c_int) function weftfft_plan_inverse_fields(plan, outputs, inputs, count, stream) bind(c)
      import
      type(c_ptr), value :: plan, stream
      type(c_view), intent(in) :: outputs(*), inputs(*)
      integer(c_int), value :: count
    end function
    integer(c_int) function weftfft_plan_forward_adjoint(plan, output, input, stream) bind(c)
      import
      type(c_ptr), value :: plan, stream
      type(c_view), value :: output, input
    end function
    integer(c_int) function weftfft_plan_inverse_adjoint(plan, input, output, stream) bind(c)
      import
      type(c_ptr), value :: plan, stream
      type(c_view), value :: input, output
    end function
    integer(c_int) function weftfft_plan_frequencies(plan, axis, spacing, frequencies) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: axis
      real(c_double), value :: spacing
      real(c_double), intent(out) :: frequencies(*)
    end function
    integer(c_int) function weftfft_plan_synchronize(plan, timeout_seconds) bind(c)
      import
      type(c_ptr), value :: plan
      real(c_double), value :: timeout_seconds
    end function
    integer(c_int) function weftfft_plan_close(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end function
    subroutine weftfft_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine
    integer(c_int) function weftfft_filter_create_f(device, comm, filtering, options, filter) bind(c)
      import
      type(c_ptr), value :: device
      integer(c_int), value :: comm
      type(c_filtering), intent(in) :: filtering
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: filter
    end function
    integer(c_int) function weftfft_filter_create_local(device, filtering, options, filter) bind(c)
      import
      type(c_ptr), value :: device
      type(c_filtering), intent(in) :: filtering
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: filter
    end function
    integer(c_int) function weftfft_filter_describe(filter, info) bind(c)
      import
      type(c_ptr), value :: filter
      type(c_filter_info), intent(out) :: info
    end function
    integer(c_int) function weftfft_filter_set(filter, parameter, value) bind(c)
      import
      type(c_ptr), value :: filter
      character(kind=c_char), intent(in) :: parameter(*)
      real(c_double), value :: value
    end function
    integer(c_int) function weftfft_filter_set_multiplier(filter, multiplier) bind(c)
      import
      type(c_ptr), value :: filter
      type(c_view), value :: multiplier
    end function
    integer(c_int) function weftfft_filter_apply(filter, input, output, stream) bind(c)
      import
      type(c_ptr), value :: filter, stream
      type(c_view), value :: input, output
    end function
    integer(c_int) function weftfft_filter_adjoint(filter, input, output, stream) bind(c)
      import
      type(c_ptr), value :: filter, stream
      type(c_view), value :: input, output
    end function
    integer(c_int) function weftfft_filter_frequencies(filter, axis, spacing, frequencies) bind(c)
      import
      type(c_ptr), value :: filter
      integer(c_int), value :: axis
      real(c_double), value :: spacing
      real(c_double), intent(out) :: frequencies(*)
    end function
    integer(c_int) function weftfft_filter_synchronize(filter, timeout_seconds) bind(c)
      import
      type(c_ptr), value :: filter
      real(c_double), value :: timeout_seconds
    end function
    integer(c_int) function weftfft_filter_close(filter) bind(c)
      import
      type(c_ptr), value :: filter
    end function
    subroutine weftfft_filter_destroy(filter) bind(c)
      import
      type(c_ptr), value :: filter
    end subroutine
    integer(c_int) function weftfft_redistribute_create_f(device, comm, redistribution, options, &
        redistribute) bind(c)
      import
      type(c_ptr), value :: device
      integer(c_int), value :: comm
      type(c_redistribution), intent(in) :: redistribution
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: redistribute
    end function
    integer(c_int) function weftfft_redistribute_run(redistribute, source, target, stream) bind(c)
      import
      type(c_ptr), value :: redistribute, stream
      type(c_view), value :: source, target
    end function
    integer(c_int) function weftfft_redistribute_adjoint(redistribute, target, source, stream) bind(c)
      import
      type(c_ptr), value :: redistribute, stream
      type(c_view), value :: target, source
    end function
    integer(c_int) function weftfft_redistribute_synchronize(redistribute, timeout_seconds) bind(c)
      import
      type(c_ptr), value :: redistribute
      real(c_double), value :: timeout_seconds
    end function
    integer(c_int) function weftfft_redistribute_close(redistribute) bind(c)
      import
      type(c_ptr), value :: redistribute
    end function
    subroutine weftfft_redistribute_destroy(redistribute) bind(c)
      import
      type(c_ptr), value :: redistribute
    end subroutine
    integer(c_int) function weftfft_pencil_box(shape, axes, grid, rank, axis, box) bind(c)
      import
      integer(c_int64_t), intent(in) :: shape(*)
      integer(c_int), value :: axes, rank, axis
      integer(c_int), intent(in) :: grid(2)
      type(c_box), intent(out) :: box
    end function
    integer(c_int) function weftfft_space_create_f(comm, shape, axes, element, box, space) bind(c)
      import
      integer(c_int), value :: comm, axes, element
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_box), intent(in) :: box
      type(c_ptr), intent(out) :: space
    end function
    integer(c_int) function weftfft_space_create_local(shape, axes, element, space) bind(c)
      import
      integer(c_int64_t), intent(in) :: shape(*)
      integer(c_int), value :: axes, element
      type(c_ptr), intent(out) :: space
    end function
    integer(c_int) function weftfft_plan_space(plan, space) bind(c)
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(out) :: space
    end function
    integer(c_int) function weftfft_plan_spectrum(plan, space) bind(c)
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(out) :: space
    end function
    integer(c_int) function weftfft_filter_space(filter, space) bind(c)
      import
      type(c_ptr), value :: filter
      type(c_ptr), intent(out) :: space
    end function
    subroutine weftfft_space_destroy(space) bind(c)
      import
      type(c_ptr), value :: space
    end subroutine
    integer(c_int) function weftfft_map_create(device, space, formulas, map) bind(c)
      import
      type(c_ptr), value :: device, space
      type(c_formulas), intent(in) :: formulas
      type(c_ptr), intent(out) :: map
    end function
    integer(c_int) function weftfft_map_apply(map, arrays, count, stream) bind(c)
      import
      type(c_ptr), value :: map, stream
      type(c_view), intent(in) :: arrays(*)
      integer(c_int), value :: count
    end function
    integer(c_int) function weftfft_map_set(map, parameter, value) bind(c)
      import
      type(c_ptr), value :: map
      character(kind=c_char), intent(in) :: parameter(*)
      real(c_double), value :: value
    end function
    integer(c_int) function weftfft_map_synchronize(map, timeout_seconds) bind(c)
      import
      type(c_ptr), value :: map
      real(c_double), value :: timeout_seconds
    end function
    subroutine weftfft_map_destroy(map) bind(c)
      import
      type(c_ptr), value :: map
    end subroutine
    integer(c_int) function weftfft_reduce_create(device, space, formulas, reduce) bind(c)
      import
      type(c_ptr), value :: device, space
      type(c_formulas), intent(in) :: formulas
      type(c_ptr), intent(out) :: reduce
    end function
    integer(c_int) function weftfft_reduce_run(reduce, arrays, count, results, result_count, &
        stream) bind(c)
      import
      type(c_ptr), value :: reduce, stream
      type(c_view), intent(in) :: arrays(*)
      integer(c_int), value :: count
      real(c_double), intent(out) :: results(*)
      integer(c_int64_t), value :: result_count
    end function
    integer(c_int) function weftfft_reduce_set(reduce, parameter, value) bind(c)
      import
      type(c_ptr), value :: reduce
      character(kind=c_char), intent(in) :: parameter(*)
      real(c_double), value :: value
    end function
    subroutine weftfft_reduce_destroy(reduce) bind(c)
      import
      type(c_ptr), value :: reduce
    end subroutine
    integer(c_int) function weftfft_halo_create(device, space, widths, periodic, options, halo) bind(c)
      import
      type(c_ptr), value :: device, space
      integer(c_int64_t), intent(in) :: widths(*)
      integer(c_int), value :: periodic
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: halo
    end function
    integer(c_int) function weftfft_halo_describe(halo, info) bind(c)
      import
      type(c_ptr), value :: halo
      type(c_halo_info), intent(out) :: info
    end function
    integer(c_int) function weftfft_halo_update(halo, padded, stream) bind(c)
      import
      type(c_ptr), value :: halo, stream
      type(c_view), value :: padded
    end function
    integer(c_int) function weftfft_halo_accumulate(halo, padded, stream) bind(c)
      import
      type(c_ptr), value :: halo, stream
      type(c_view), value :: padded
    end function
    integer(c_int) function weftfft_halo_synchronize(halo, timeout_seconds) bind(c)
      import
      type(c_ptr), value :: halo
      real(c_double), value :: timeout_seconds
    end function
    integer(c_int) function weftfft_halo_close(halo) bind(c)
      import
      type(c_ptr), value :: halo
    end function
    subroutine weftfft_halo_destroy(halo) bind(c)
      import
      type(c_ptr), value :: halo
    end subroutine
  end interface
end module
