weft_library(weft_core
  SOURCES arithmetic.cpp box.cpp control_groups.cpp environment.cpp error_bound.cpp failure.cpp fork_guard.cpp
          hex_float.cpp host_memory.cpp launch.cpp process_memory.cpp shell.cpp svg.cpp system_files.cpp text.cpp
          threads.cpp transform.cpp version.cpp wire_format.cpp
  LINK fmt::fmt Threads::Threads)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS WEFTFFT_VERSION="${PROJECT_VERSION}")
