weft_test(device_test
  SOURCES array_test.cpp box_copy_test.cpp device_test.cpp driver_test.cpp kernel_test.cpp opencl_test.cpp
          programs_test.cpp shared_library_test.cpp
  LINK weft_device)
add_test(NAME device_test.oclgrind
  COMMAND ${PROJECT_SOURCE_DIR}/tests/support/under_oclgrind $<TARGET_FILE:device_test>
          --gtest_filter=Kernel.*:Programs.*:Array.*:-*65535Blocks)
set_tests_properties(device_test.oclgrind PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)

weft_test(kernel_cache_test SOURCES kernel_cache_test.cpp LINK weft_device)

if(WEFTFFT_WITH_CUDA)
  weft_test(cuda_test SOURCES cuda_compiler_test.cpp cuda_test.cpp LINK weft_device)
endif()
