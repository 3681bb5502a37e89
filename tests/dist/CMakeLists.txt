weft_library(weft_host_steps SOURCES host_steps.cpp LINK weft_device)
weft_library(weft_dist_team SOURCES host_peers.cpp paper_job.cpp team.cpp
  LINK weft_dist weft_host_steps weft_reference GTest::gtest)

# Runs a test program once more, with WEFTFFT_TEST_TRANSPORT and any further variables.
function(weft_test_over transport program ranks)
  add_test(NAME ${program}.${transport}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}>)
  set_tests_properties(${program}.${transport} PROPERTIES TIMEOUT 900
                       ENVIRONMENT "WEFTFFT_TEST_TRANSPORT=${transport};${ARGN}")
endfunction()

weft_test(dist_graph_test SOURCES chooser_test.cpp graph_test.cpp overlap_test.cpp rounds_test.cpp LINK weft_dist_team)
weft_test(dist_plan_test SOURCES faults_test.cpp plan_test.cpp timed_wait_test.cpp tolerance_test.cpp
  LINK weft_dist_team RANKS 4)
weft_test(dist_calls_test SOURCES calls_test.cpp order_test.cpp LINK weft_dist_team weft_local_trial RANKS 3)
weft_test(dist_budget_test SOURCES budget_test.cpp LINK weft_dist_team RANKS 4)
weft_test(dist_random_test SOURCES random_test.cpp LINK weft_dist_team RANKS 8)
weft_test(dist_solver_test SOURCES adjoint_test.cpp ends_test.cpp halo_test.cpp map_test.cpp LINK weft_dist_team RANKS 4)
weft_test(dist_transport_test SOURCES close_test.cpp transport_test.cpp LINK weft_dist_team RANKS 4)
weft_test_over(mpi dist_transport_test 4)
weft_test_over(mpi-device dist_transport_test 4)

weft_program(failing_job SOURCES failing_job.cpp LINK weft_dist_team)
add_test(NAME dist_endings_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/endings_test $<TARGET_FILE:failing_job>
                                        ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3)

if(WEFTFFT_NCCL AND WEFTFFT_WITH_CUDA AND WEFTFFT_NCCL_INCLUDE_DIR)
  add_library(weft_nccl_stand_in SHARED nccl_stand_in.cpp)
  weft_configure(weft_nccl_stand_in)
  target_link_libraries(weft_nccl_stand_in PRIVATE fmt::fmt weft_host_steps)
  target_include_directories(weft_nccl_stand_in SYSTEM PRIVATE ${WEFTFFT_NCCL_INCLUDE_DIR} ${WEFTFFT_CUDA_INCLUDE_DIR})
  set_target_properties(weft_nccl_stand_in PROPERTIES OUTPUT_NAME nccl SOVERSION 2)
  weft_test_over(nccl dist_transport_test 4 LD_PRELOAD=$<TARGET_FILE:weft_nccl_stand_in>)
  weft_test_over(nccl dist_budget_test 4 LD_PRELOAD=$<TARGET_FILE:weft_nccl_stand_in> GTEST_FILTER=Budget.ThePeak*)
  weft_test(nccl_test SOURCES nccl_test.cpp LINK weft_dist_team weft_nccl_stand_in RANKS 4)
  set_tests_properties(nccl_test.4_ranks PROPERTIES ENVIRONMENT WEFTFFT_TEST_TRANSPORT=nccl)
  # Unlike the default RUNPATH, an RPATH goes before a real NCCL on LD_LIBRARY_PATH.
  target_link_options(nccl_test PRIVATE LINKER:--disable-new-dtags)
endif()

weft_library(weft_filter_trial SOURCES filter_trial.cpp LINK weft_dist_team)
weft_test(filter_test SOURCES filter_test.cpp LINK weft_filter_trial weft_local_trial)
add_test(NAME filter_test.oclgrind
  COMMAND ${PROJECT_SOURCE_DIR}/tests/support/under_oclgrind $<TARGET_FILE:filter_test> --gtest_filter=FusedFilter.*)
set_tests_properties(filter_test.oclgrind PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
weft_test(locale_test SOURCES locale_test.cpp LINK weft_filter_trial weft_local_trial weft_tomo)
weft_test(filter_ranks_test SOURCES filter_ranks_test.cpp LINK weft_filter_trial RANKS 4)
add_test(NAME formula_speed_checks COMMAND weftfft-formula-speed 8)
add_test(NAME pencil_speed_checks COMMAND weftfft-pencil-speed 4x5x6)
if(TARGET weftfft-filter-speed)
  add_test(NAME filter_speed_checks COMMAND weftfft-filter-speed 8)
endif()

weft_test(dist_launch_test SOURCES launch_test.cpp LINK weft_dist RANKS 1 2)
set_tests_properties(dist_launch_test.1_ranks dist_launch_test.2_ranks PROPERTIES
  ENVIRONMENT "OCL_ICD_VENDORS=pocl.icd;POCL_DEVICES=pthread pthread")

# These compare a GPU's free memory before and after, and CUDA counts what other programs take too.
if(EXISTS /dev/nvidiactl)
  get_directory_property(transport_tests TESTS)
  list(FILTER transport_tests INCLUDE REGEX "^dist_transport_test")
  set_tests_properties(${transport_tests} PROPERTIES RUN_SERIAL ON)
endif()
