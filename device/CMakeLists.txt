find_package(OpenCL 1.2 REQUIRED)

weft_library(weft_device
  SOURCES array.cpp box_copy.cpp box_piece.cpp device.cpp host_array.cpp kernel_cache.cpp kernel_set.cpp nvidia.cpp
          profiler.cpp programs.cpp shared_library.cpp tuning_record.cpp watch.cpp wire_codec.cpp workspace.cpp
          opencl/api.cpp opencl/devices.cpp opencl/driver.cpp opencl/event.cpp
          opencl/memory.cpp opencl/program.cpp
  LINK weft_core OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
foreach(text box_copy.cl box_packing.cl box_table.cl box_transpose.cl wire_codec.cl)
  weft_embed(weft_device ${text})
endforeach()
target_compile_definitions(weft_device PUBLIC CL_TARGET_OPENCL_VERSION=120)

# Only the toolkit's headers are needed, so this does not ask for nvcc, as FindCUDAToolkit would.
if(WEFTFFT_CUDA)
  find_path(WEFTFFT_CUDA_INCLUDE_DIR nvrtc.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda /opt/cuda
    PATH_SUFFIXES include
    DOC "The folder with cuda.h and nvrtc.h")
endif()

if(WEFTFFT_CUDA AND EXISTS "${WEFTFFT_CUDA_INCLUDE_DIR}/cuda.h")
  set(WEFTFFT_WITH_CUDA 1 CACHE INTERNAL "")
  message(STATUS "CUDA back end: on, with the headers in ${WEFTFFT_CUDA_INCLUDE_DIR}")
  target_sources(weft_device PRIVATE cuda/api.cpp cuda/compiler.cpp cuda/devices.cpp
                 cuda/driver.cpp cuda/event.cpp cuda/memory.cpp cuda/module.cpp cuda/peers.cpp cuda/toolkit.cpp
                 cuda/virtual_memory.cpp)
  target_include_directories(weft_device SYSTEM PUBLIC ${WEFTFFT_CUDA_INCLUDE_DIR})
  cmake_path(GET WEFTFFT_CUDA_INCLUDE_DIR PARENT_PATH cuda_root)
  set_property(SOURCE cuda/toolkit.cpp PROPERTY COMPILE_DEFINITIONS WEFTFFT_CUDA_ROOT="${cuda_root}")
else()
  set(WEFTFFT_WITH_CUDA 0 CACHE INTERNAL "")
  message(STATUS "CUDA back end: off")
  target_sources(weft_device PRIVATE cuda/absent.cpp)
endif()
target_compile_definitions(weft_device PUBLIC WEFTFFT_WITH_CUDA=${WEFTFFT_WITH_CUDA})
