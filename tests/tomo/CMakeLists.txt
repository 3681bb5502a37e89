weft_test(tomo_test SOURCES correction_test.cpp filter_test.cpp projector_test.cpp sinogram_test.cpp tilt_test.cpp
  LINK weft_tomo)
if(WEFTFFT_WITH_CUDA)
  target_sources(tomo_test PRIVATE cuda_test.cpp)
endif()
weft_test(tomo_ranks_test SOURCES ranks_test.cpp tilted_ranks_test.cpp LINK weft_tomo RANKS 3)

foreach(test tomo_test tomo_ranks_test)
  add_test(NAME ${test}.oclgrind
    COMMAND ${PROJECT_SOURCE_DIR}/tests/support/under_oclgrind $<TARGET_FILE:${test}> --gtest_filter=*.Small*)
  set_tests_properties(${test}.oclgrind PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()

# For its checks, at the sizes of the tests above. It asserts no speed.
add_test(NAME reconstruction_speed_checks COMMAND weftfft-reconstruction-speed 128 150 3)
set_tests_properties(reconstruction_speed_checks PROPERTIES TIMEOUT 900)
add_test(NAME laminography_speed_checks COMMAND weftfft-laminography-speed 48)

weft_test(tomo_pipeline_test SOURCES chunking_test.cpp LINK weft_pipeline)
