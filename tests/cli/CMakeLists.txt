weft_test(cli_values_test
  SOURCES arguments_test.cpp check_test.cpp dry_run_test.cpp measurement_test.cpp prediction_test.cpp
          progress_test.cpp task_test.cpp
  LINK weft_cli weft_reference weft_sample_files nlohmann_json::nlohmann_json)

weft_test(cli_check_test SOURCES check_trials_test.cpp LINK weft_cli weft_dist_team RANKS 4)

weft_test(cli_pipeline_test SOURCES pipeline_test.cpp LINK weft_cli weft_dist_team weft_sample_files RANKS 4)
weft_test(cli_flawed_scan_test SOURCES flawed_scan_test.cpp LINK weft_cli weft_sample_files RANKS 2)
weft_test(reconstruct_call_test SOURCES reconstruct_call_test.cpp LINK weft_cli weft_sample_files RANKS 3)
weft_test(beamline_test SOURCES instrument_test.cpp iteration_test.cpp quick_look_test.cpp resume_test.cpp
  LINK weft_pipeline weft_sample_files RANKS 2)
# It simulates its scans, which takes minutes without optimisation.
target_compile_options(beamline_test PRIVATE -O1)

weft_program(troubled_program SOURCES troubled_program.cpp LINK weft_cli)

weft_test(cli_program_test
  SOURCES budget_test.cpp commands_test.cpp mishap_test.cpp process.cpp reconstruct_test.cpp
          refusal_test.cpp tooth_test.cpp
  LINK weft_pipeline weft_reference weft_sample_files nlohmann_json::nlohmann_json)
add_dependencies(cli_program_test weftfft troubled_program)
target_compile_definitions(cli_program_test PRIVATE
  WEFTFFT_MPIEXEC="${MPIEXEC_EXECUTABLE}"
  WEFTFFT_PROGRAM="$<TARGET_FILE:weftfft>"
  WEFTFFT_TROUBLED_PROGRAM="$<TARGET_FILE:troubled_program>")

weft_test(cli_transform_test SOURCES transform_test.cpp LINK weft_cli weft_reference weft_sample_files RANKS 1 2)
