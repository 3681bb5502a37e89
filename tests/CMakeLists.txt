# weft_test(NAME SOURCES file... LINK target... [RANKS count...])
# One GoogleTest program. With RANKS it gets an MPI main, and runs under mpirun once for each count.
function(weft_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LINK;RANKS")
  if(ARG_RANKS)
    weft_program(${name} SOURCES ${ARG_SOURCES} LINK ${ARG_LINK} weft_mpi_test_main)
    foreach(ranks ${ARG_RANKS})
      add_test(NAME ${name}.${ranks}_ranks
               COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${name}>)
      set_tests_properties(${name}.${ranks}_ranks PROPERTIES TIMEOUT 900)
    endforeach()
  else()
    weft_program(${name} SOURCES ${ARG_SOURCES} LINK ${ARG_LINK} GTest::gmock GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900)
  endif()
  # Tests spend their time in kernels, and optimising GoogleTest's macros doubles the build.
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE WEFTFFT_STORED="${PROJECT_SOURCE_DIR}/tests/stored")
endfunction()

weft_library(weft_mpi_test_main SOURCES support/mpi_main.cpp LINK GTest::gmock GTest::gtest MPI::MPI_CXX ${CMAKE_DL_LIBS})

# In a new build CTest starts the tests in this order. The long ones go first, so that no core is idle at the end.
foreach(folder local cli slurm dist docs nufft verify tomo io install c fortran device bench core)
  add_subdirectory(${folder})
endforeach()
