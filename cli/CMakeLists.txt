# The benchmarks share it.
weft_library(weft_main SOURCES program.cpp LINK weft_io)

weft_library(weft_cli
  SOURCES
    # The commands
    bench_command.cpp devices_command.cpp plan_command.cpp reconstruct_command.cpp transform_command.cpp
    # What is asked
    arguments.cpp flags.cpp node.cpp task.cpp
    # Doing it
    dry_run.cpp allocated_plan.cpp measurement.cpp noise.cpp
    finite_values.cpp imaginary_part.cpp strategy.cpp
    # What is printed
    job_script.cpp progress.cpp results_json.cpp results_text.cpp saved_file.cpp scaling_plot.cpp
    # The check of a machine
    check/chirp.cpp check/command.cpp check/device_rates.cpp check/examine.cpp check/findings.cpp check/link_trial.cpp
    check/machine_file.cpp check/report_json.cpp check/report_text.cpp check/survey.cpp check/timed_calls.cpp
    check/transform_trial.cpp check/verdict.cpp
    LINK weft_device weft_dist weft_io weft_main weft_pipeline CLI11::CLI11 nlohmann_json::nlohmann_json)
# These run once, and optimising their libraries' templates would treble their compile time.
set_source_files_properties(arguments.cpp results_json.cpp check/machine_file.cpp check/report_json.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

weft_program(weftfft SOURCES main.cpp LINK weft_cli)
weft_program(weftfft-phantom SOURCES demo/phantom.cpp LINK weft_cli)
weft_program(weftfft-scan SOURCES demo/scan.cpp LINK weft_cli)
