weft_library(weft_local_trial SOURCES order_checker.cpp trial.cpp LINK weft_graph weft_reference GTest::gtest)

weft_test(planner_test
  SOURCES cache_test.cpp codegen_test.cpp cuts_test.cpp filter_design_test.cpp graph_test.cpp sweep_test.cpp
  LINK weft_graph)
if(WEFTFFT_WITH_CUDA)
  target_sources(planner_test PRIVATE cuda_kernels_test.cpp)
endif()
weft_test(paths_test SOURCES paths_test.cpp LINK weft_local_trial)
weft_test(local_plan_test
  SOURCES cluster_test.cpp fusion_test.cpp kept_modes_test.cpp local_plan_test.cpp modes_test.cpp order_test.cpp process_test.cpp
          random_test.cpp threads_test.cpp tuning_test.cpp
  LINK weft_local_trial)

weft_program(races_test SOURCES races_test.cpp LINK weft_local_trial GTest::gtest_main)
add_test(NAME races_test COMMAND ${PROJECT_SOURCE_DIR}/tests/support/under_oclgrind $<TARGET_FILE:races_test>)
set_tests_properties(races_test PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
