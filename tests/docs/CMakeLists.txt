add_library(weft_excerpts OBJECT excerpts.cpp)
target_link_libraries(weft_excerpts PRIVATE weftfft::tomo)
weft_configure(weft_excerpts)

weft_test(manual_test SOURCES manual_test.cpp LINK weft_cli weft_verify)
target_compile_definitions(manual_test PRIVATE WEFTFFT_SOURCE="${PROJECT_SOURCE_DIR}")

# A page's commands include those that install the build, and run the benchmarks and the examples.
if(WEFTFFT_INSTALL)
  weft_test(manual_commands_test SOURCES commands_test.cpp LINK weft_io weft_sample_files)
  target_compile_definitions(manual_commands_test PRIVATE
    WEFTFFT_SOURCE="${PROJECT_SOURCE_DIR}" WEFTFFT_BUILD="${PROJECT_BINARY_DIR}")
endif()
