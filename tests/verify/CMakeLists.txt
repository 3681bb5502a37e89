weft_test(verify_test
  SOURCES capacity_test.cpp probe_test.cpp reference_test.cpp report_test.cpp results_file_test.cpp selection_test.cpp
  LINK weft_verify)

weft_program(faulty_verify SOURCES faulty_verify.cpp LINK weft_verify)
weft_test(verify_program_test SOURCES program_test.cpp LINK weft_verify)
add_dependencies(verify_program_test weftfft-verify faulty_verify)
target_compile_definitions(verify_program_test PRIVATE
  WEFTFFT_VERIFY="$<TARGET_FILE:weftfft-verify>"
  FAULTY_VERIFY="$<TARGET_FILE:faulty_verify>"
  MPI_LAUNCHER="${MPIEXEC_EXECUTABLE}")
