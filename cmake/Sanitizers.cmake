# Compiles the planners and the parsers with ASan, UBSan and libstdc++'s assertions. All other files keep their
# flags, so that a compiler cache already has them.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
# The sanitizers bring false warnings, and the plain build gives the true ones.
set(options ${sanitizers} -D_GLIBCXX_ASSERTIONS -Og -g1 -w)

target_link_options(weft_core PUBLIC ${sanitizers})
foreach(target weft_core weft_local weft_exchange weft_graph weft_dist)
  target_compile_options(${target} PRIVATE ${options})
endforeach()

# weft_sanitize(FOLDER file...)
function(weft_sanitize folder)
  foreach(file ${ARGN})
    set(path ${PROJECT_SOURCE_DIR}/${folder}/${file})
    if(NOT EXISTS ${path})
      message(FATAL_ERROR "Cannot sanitize ${path}, which does not exist.")
    endif()
    set_property(SOURCE ${path} DIRECTORY ${folder} PROPERTY COMPILE_OPTIONS ${options} -O0)
  endforeach()
endfunction()

weft_sanitize(cli arguments.cpp check/machine_file.cpp dry_run.cpp flags.cpp node.cpp reconstruct_command.cpp task.cpp)
weft_sanitize(tomo/pipeline options.cpp settings.cpp)
weft_sanitize(io frame_files.cpp location.cpp spectrum_record.cpp)
