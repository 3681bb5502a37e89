# find_package(weftfft) gives weftfft::weftfft, weftfft::tomo, weftfft::local and, if it was built, weftfft::reconstruct.
# With COMPONENTS local, it does not look for MPI.
include(CMakeFindDependencyMacro)
include(${CMAKE_CURRENT_LIST_DIR}/weftfftTargets.cmake)

foreach(weftfft_component ${weftfft_FIND_COMPONENTS})
  if(TARGET weftfft::${weftfft_component})
    set(weftfft_${weftfft_component}_FOUND TRUE)
  elseif(weftfft_FIND_REQUIRED_${weftfft_component})
    set(weftfft_FOUND FALSE)
    set(weftfft_NOT_FOUND_MESSAGE "There is no component ${weftfft_component}: only weftfft, tomo and local, and reconstruct in a build with HDF5.")
    return()
  endif()
endforeach()

if(NOT weftfft_FIND_COMPONENTS STREQUAL "local")
  # FindMPI serves only the languages that the caller has enabled.
  foreach(weftfft_language CXX C Fortran)
    if(CMAKE_${weftfft_language}_COMPILER_LOADED)
      find_dependency(MPI 3.1 COMPONENTS ${weftfft_language})
      foreach(weftfft_target weftfft::weftfft weftfft::reconstruct)
        if(TARGET ${weftfft_target})
          set_property(TARGET ${weftfft_target} PROPERTY INTERFACE_LINK_LIBRARIES MPI::MPI_${weftfft_language})
        endif()
      endforeach()
      break()
    endif()
  endforeach()
endif()
