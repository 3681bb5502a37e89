weft_test(device_test
  SOURCES array_test.cpp box_copy_test.cpp device_test.cpp driver_test.cpp kernel_test.cpp opencl_test.cpp
          identity_test.cpp programs_test.cpp shared_library_test.cpp
  LINK weft_device)
add_test(NAME device_test.oclgrind
  COMMAND ${PROJECT_SOURCE_DIR}/tests/support/under_oclgrind $<TARGET_FILE:device_test>
          --gtest_filter=Kernel.*:Programs.*:Array.*:-*65535Blocks)
set_tests_properties(device_test.oclgrind PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)

weft_test(kernel_cache_test SOURCES kernel_cache_test.cpp LINK weft_device)

if(WEFTFFT_WITH_CUDA)
  weft_test(cuda_test SOURCES cuda_compiler_test.cpp cuda_test.cpp LINK weft_device)

  add_library(weft_broken_cuda SHARED broken_cuda.cpp)
  weft_configure(weft_broken_cuda)
  target_include_directories(weft_broken_cuda SYSTEM PRIVATE ${WEFTFFT_CUDA_INCLUDE_DIR})
  set_target_properties(weft_broken_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
  weft_test(broken_cuda_test SOURCES broken_cuda_test.cpp LINK weft_device weft_broken_cuda)
  # An RPATH goes before a real driver on LD_LIBRARY_PATH. NVIDIA's OpenCL would need that driver.
  target_link_options(broken_cuda_test PRIVATE LINKER:--disable-new-dtags)
  set_tests_properties(broken_cuda_test PROPERTIES ENVIRONMENT OCL_ICD_VENDORS=pocl.icd)
endif()
