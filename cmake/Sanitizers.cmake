# Compiles the planners and the parsers with ASan, UBSan and libstdc++'s assertions. All other libraries keep their
# flags, so that a compiler cache already has them.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
# The sanitizers bring false warnings, and the plain build gives the true ones.
set(options ${sanitizers} -D_GLIBCXX_ASSERTIONS -Og -g1 -fno-omit-frame-pointer -w)

target_link_options(weft_core PUBLIC ${sanitizers})
foreach(target weft_core weft_local weft_exchange weft_graph weft_dist)
  target_compile_options(${target} PRIVATE ${options})
endforeach()

# The parsers run once, so optimising them would cost more than it saves.
foreach(target weft_io weft_pipeline weft_cli)
  target_compile_options(${target} PRIVATE ${options} -O0)
endforeach()
