add_library(weftfft_fortran STATIC
            array.f90 axes.f90 c_api.f90 constants.f90 device.f90 errors.f90 filter.f90 halo.f90 map.f90 options.f90
            plan.f90 redistribute.f90 space.f90 weftfft.f90)
add_library(weftfft::fortran ALIAS weftfft_fortran)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set_target_properties(weftfft_fortran PROPERTIES EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${modules})
target_include_directories(weftfft_fortran INTERFACE $<BUILD_INTERFACE:${modules}>)
target_link_libraries(weftfft_fortran PUBLIC weftfft_whole)
target_compile_options(weftfft_fortran PRIVATE
  $<$<Fortran_COMPILER_ID:GNU>:-std=f2018 -Wall -Wextra -Wno-maybe-uninitialized $<$<BOOL:${WEFTFFT_WERROR}>:-Werror>>)
