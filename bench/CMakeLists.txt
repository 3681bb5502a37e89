weft_program(weftfft-reconstruction-speed SOURCES reconstruction.cpp LINK weft_main weft_tomo)
weft_program(weftfft-laminography-speed SOURCES laminography.cpp LINK weft_main weft_tomo)
weft_program(weftfft-formula-speed SOURCES formulas.cpp LINK weft_main weft_dist)
weft_program(weftfft-nufft-speed SOURCES nufft.cpp LINK weft_main weft_nufft)
weft_program(weftfft-pencil-speed SOURCES pencils.cpp LINK weft_main weft_dist)
weft_program(weftfft-planning-speed SOURCES planning.cpp LINK weft_main weft_dist)

set(WEFTFFT_VKFFT_DIR "" CACHE PATH "The folder with vkFFT.h, which makes VkFFT a rival; see scripts/fetch-vkfft")
function(weft_find_cuda_library variable name)
  find_library(${variable} ${name} HINTS ${WEFTFFT_CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib lib64/stubs lib/stubs ${ARGN})
endfunction()

weft_library(weft_rivals
  SOURCES rivals/cases.cpp rivals/comparison.cpp rivals/set_limit.cpp rivals/case_times.cpp
  LINK weft_verify)

if(WEFTFFT_WITH_CUDA)
  weft_find_cuda_library(WEFTFFT_CUFFT_LIBRARY cufft)
endif()
if(WEFTFFT_WITH_CUDA AND WEFTFFT_CUFFT_LIBRARY)
  target_link_libraries(weft_rivals PUBLIC ${WEFTFFT_CUFFT_LIBRARY})
  target_sources(weft_rivals PRIVATE rivals/cufft_variants.cpp)
  weft_program(weftfft-against-cufft SOURCES against_cufft.cpp LINK weft_main weft_dist ${WEFTFFT_CUFFT_LIBRARY})
  weft_program(weftfft-filter-speed SOURCES filter.cpp LINK weft_main weft_dist ${WEFTFFT_CUFFT_LIBRARY})
  weft_embed(weftfft-filter-speed copy_corner.cl)
  weft_embed(weftfft-filter-speed low_pass.cl)
  weft_program(weftfft-vortex-speed SOURCES vortex.cpp LINK weft_main weft_dist ${WEFTFFT_CUFFT_LIBRARY})
  weft_embed(weftfft-vortex-speed vortex_stage.cl)
endif()

if(WEFTFFT_VKFFT_DIR)
  if(NOT WEFTFFT_WITH_CUDA OR NOT EXISTS ${WEFTFFT_VKFFT_DIR}/vkFFT.h)
    message(FATAL_ERROR "WEFTFFT_VKFFT_DIR needs the CUDA back end, and must name the folder with vkFFT.h.")
  endif()
  foreach(name cuda cudart nvrtc)
    weft_find_cuda_library(WEFTFFT_${name}_LIBRARY ${name} REQUIRED)
    target_link_libraries(weft_rivals PUBLIC ${WEFTFFT_${name}_LIBRARY})
  endforeach()
  target_sources(weft_rivals PRIVATE rivals/vkfft_variants.cpp)
  target_include_directories(weft_rivals SYSTEM PRIVATE ${WEFTFFT_VKFFT_DIR})
  # Its host code mostly writes kernels, and is slow to optimise. Inlined, it would warn though it is a system header.
  set_source_files_properties(rivals/vkfft_variants.cpp PROPERTIES
    COMPILE_DEFINITIONS VKFFT_BACKEND=1 COMPILE_OPTIONS "-O1;-Wno-maybe-uninitialized")
endif()

weft_program(weftfft-rivals SOURCES rivals/main.cpp LINK weft_main weft_rivals CLI11::CLI11)
target_compile_options(weftfft-rivals PRIVATE -O0)
target_compile_definitions(weftfft-rivals PRIVATE
  WEFTFFT_WITH_CUFFT=$<TARGET_EXISTS:weftfft-against-cufft> WEFTFFT_WITH_VKFFT=$<BOOL:${WEFTFFT_VKFFT_DIR}>)
# With the stand-in for the driver's library on the program's path, it would never find the real one.
if(WEFTFFT_VKFFT_DIR)
  cmake_path(GET WEFTFFT_nvrtc_LIBRARY PARENT_PATH toolkit_libraries)
  set_target_properties(weftfft-rivals PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH ${toolkit_libraries})
endif()

if(TARGET weft_io)
  # libpng has brought zlib.
  weft_program(weftfft-file-speed SOURCES files.cpp LINK weft_io ZLIB::ZLIB)
endif()
