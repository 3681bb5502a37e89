! The Fortran API, which docs/fortran.md describes. Axes are in Fortran's order, and indices count from 1.
module weftfft
  use weftfft_arrays, only: weftfft_array, weftfft_view
  use weftfft_axes, only: weftfft_box
  use weftfft_constants
  use weftfft_devices, only: weftfft_device
  use weftfft_filters, only: weftfft_filter
  use weftfft_halos, only: weftfft_halo
  use weftfft_maps, only: weftfft_map, weftfft_named_array, weftfft_reduce
  use weftfft_pencils, only: weftfft_pencil, weftfft_redistribute
  use weftfft_plans, only: weftfft_plan
  use weftfft_settings, only: weftfft_options, weftfft_parameter
  use weftfft_spaces, only: weftfft_space
  implicit none
end module
