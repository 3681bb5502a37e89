# The libraries that users link. The programs and the tests use inner parts, so they link the static ones.

# weft_shared_library(NAME AS alias PARTS static_library...)
function(weft_shared_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "AS" "PARTS")
  list(TRANSFORM ARG_PARTS REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  add_library(${name} SHARED ${objects})
  add_library(weftfft::${ARG_AS} ALIAS ${name})
  target_link_libraries(${name} PRIVATE ${ARG_PARTS})
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined LINKER:--as-needed)
  target_compile_features(${name} INTERFACE cxx_std_20)
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  # A minor release may add members to the option structs, so programs are rebuilt for it.
  set_target_properties(${name} PROPERTIES
    EXPORT_NAME ${ARG_AS} LINK_DEPENDS ${exports} LINKER_LANGUAGE CXX
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

# Each holds the code of the smaller ones too, since it needs inner parts that those must not export.
set(local_parts weft_core weft_device weft_local weft_exchange weft_graph)
weft_shared_library(weftfft_local AS local PARTS ${local_parts})
set(whole_parts ${local_parts} weft_transpose weft_dist weft_nufft weft_tomo weft_c)
weft_shared_library(weftfft_whole AS weftfft PARTS ${whole_parts})
set_target_properties(weftfft_whole PROPERTIES OUTPUT_NAME weftfft)
target_link_libraries(weftfft_whole INTERFACE $<BUILD_INTERFACE:MPI::MPI_CXX>)

add_library(weftfft_tomo INTERFACE)
add_library(weftfft::tomo ALIAS weftfft_tomo)
target_link_libraries(weftfft_tomo INTERFACE weftfft_whole)
set_target_properties(weftfft_tomo PROPERTIES EXPORT_NAME tomo)

# Only this one links HDF5, so the others never clash with a program's own.
if(TARGET weft_pipeline)
  weft_shared_library(weftfft_reconstruct AS reconstruct PARTS ${whole_parts} weft_io weft_pipeline)
  target_link_libraries(weftfft_reconstruct INTERFACE $<BUILD_INTERFACE:MPI::MPI_CXX>)
endif()
