add_test(NAME slurm_jobs_test
         COMMAND ${PROJECT_SOURCE_DIR}/scripts/with-slurm ${CMAKE_CURRENT_SOURCE_DIR}/jobs_test $<TARGET_FILE_DIR:weftfft>)
set_tests_properties(slurm_jobs_test PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)

add_test(NAME slurm_check_test
         COMMAND ${PROJECT_SOURCE_DIR}/scripts/with-slurm ${CMAKE_CURRENT_SOURCE_DIR}/check_test $<TARGET_FILE_DIR:weftfft>)
set_tests_properties(slurm_check_test PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
