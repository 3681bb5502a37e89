weft_library(weft_tomo
  SOURCES algebra.cpp angles.cpp bad_frames.cpp center.cpp checks.cpp correction.cpp filter_bytes.cpp frame_mean.cpp
          gridding.cpp host_images.cpp mirror_triples.cpp projector.cpp ramp_filter.cpp retrieval.cpp
          sources.cpp stripe_filter.cpp sweep.cpp
  LINK weft_nufft)

# The table in which sources.cpp finds a kernel's text by its file's name.
set(texts "")
foreach(kernel copy_lines copy_slices extend_lines fit_cylinders fit_ends grid_to_lines lines_to_grid mark_pixels
               mean_squares minus_log normalize stripe_means stripe_offsets stripe_subtract weigh_lines)
  weft_embed(weft_tomo kernels/${kernel}.cl)
  string(APPEND texts "{\"${kernel}\",\n#include \"kernels/${kernel}.cl.inc\"\n},\n")
endforeach()
file(CONFIGURE OUTPUT embedded/kernel_texts.inc CONTENT "@texts@" @ONLY)
