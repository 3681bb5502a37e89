find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(weftfft_python NB_SUPPRESS_WARNINGS
                    bindings/memory.cpp bindings/module.cpp bindings/nufft.cpp bindings/plans.cpp
                    bindings/spaces.cpp bindings/tomo.cpp)
weft_configure(weftfft_python)
target_link_libraries(weftfft_python PRIVATE weft_tomo)
if(TARGET weft_pipeline)
  target_sources(weftfft_python PRIVATE bindings/reconstruct.cpp)
  target_link_libraries(weftfft_python PRIVATE weft_pipeline)
endif()
target_compile_definitions(weftfft_python PRIVATE WEFTFFT_WITH_FILES=$<TARGET_EXISTS:weft_pipeline>)

# pip hides the user's packages from a build through PYTHONPATH, which -E ignores.
execute_process(COMMAND ${Python_EXECUTABLE} -E -c "import jaxlib; print(jaxlib.__path__[0])"
                OUTPUT_VARIABLE jaxlib OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(WEFTFFT_XLA_HEADERS xla/ffi/api/ffi.h PATHS ${jaxlib}/include NO_DEFAULT_PATH DOC "jaxlib's include folder")
if(WEFTFFT_XLA_HEADERS)
  target_sources(weftfft_python PRIVATE bindings/xla.cpp)
  # Its C header names members like their types, which GCC accepts only when it is not pedantic.
  set_source_files_properties(bindings/xla.cpp PROPERTIES
                              COMPILE_OPTIONS "-Wno-pedantic;-isystem;${WEFTFFT_XLA_HEADERS}")
else()
  message(STATUS "weftfft.jax: off, for want of jaxlib")
endif()
target_compile_definitions(weftfft_python PRIVATE WEFTFFT_WITH_XLA=$<BOOL:${WEFTFFT_XLA_HEADERS}>)

# The module's copy of the library stays its own, even in a process that also loads libweftfft.
target_link_options(weftfft_python PRIVATE LINKER:--exclude-libs,ALL)
# The wheel is built where it runs, and must find the MPI that it was built with.
set_target_properties(weftfft_python PROPERTIES OUTPUT_NAME _native INSTALL_RPATH_USE_LINK_PATH ON)
# A RUNPATH would hide the interpreter's own path. Under conda the module would then load the system's older
# libstdc++, and SciPy could not be imported after it.
target_link_options(weftfft_python PRIVATE LINKER:--disable-new-dtags)

# The module's types, for mypy and for editors.
nanobind_add_stub(weftfft_stub MODULE _native OUTPUT _native.pyi PYTHON_PATH $<TARGET_FILE_DIR:weftfft_python>
                  DEPENDS weftfft_python)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_native.pyi DESTINATION weftfft COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS weftfft_python LIBRARY DESTINATION weftfft COMPONENT python EXCLUDE_FROM_ALL)
if(SKBUILD AND TARGET weftfft)
  add_dependencies(weftfft_stub weftfft)
  install(TARGETS weftfft RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python EXCLUDE_FROM_ALL)
endif()
