# FFTW is under the GPL, so only the tests and weftfft-verify may link it.
weft_library(weft_reference
  SOURCES line_transform.cpp reference.cpp
  LINK weft_core FFTW::long_double)

weft_library(weft_verify
  SOURCES
    # What to run
    case.cpp hard_transforms.cpp request.cpp selection.cpp suites.cpp
    # Checking one case
    array_part.cpp checker.cpp dense_probe.cpp examples.cpp guarded_array.cpp outer_probe.cpp
    # Processes
    capacity.cpp child_process.cpp launched_ranks.cpp program.cpp run_context.cpp scratch_cache.cpp supervisor.cpp
    worker.cpp
    # Results
    json_lines.cpp plot.cpp record.cpp report.cpp results_file.cpp run_log.cpp
  LINK weft_reference weft_dist)
target_link_libraries(weft_verify PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

weft_program(weftfft-verify SOURCES main.cpp LINK weft_verify)
