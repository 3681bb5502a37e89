weft_library(weft_tomo
  SOURCES algebra.cpp alignment.cpp angles.cpp axis_transform.cpp bad_frames.cpp center.cpp checks.cpp correction.cpp
          filter_bytes.cpp frame_mean.cpp gridding.cpp host_images.cpp likeness.cpp mirror_triples.cpp plane_plan.cpp
          plane_projector.cpp projector.cpp ramp_filter.cpp retrieval.cpp slice_gridder.cpp solver.cpp sources.cpp
          stripes.cpp sweep.cpp whole_turn.cpp
  LINK weft_nufft)

# The table in which sources.cpp finds a kernel's text by its file's name.
set(texts "")
foreach(kernel align_images copy_lines copy_slices extend_lines fit_cylinders fit_ends grid_to_lines level_counts
               lines_to_grid lines_to_plane mark_pixels mean_squares minus_log mix_layers normalize plane_frame
               plane_to_lines stripe_frame stripe_means stripe_noise stripe_offsets stripe_pairs stripe_subtract weigh_lines)
  weft_embed(weft_tomo kernels/${kernel}.cl)
  string(APPEND texts "{\"${kernel}\",\n#include \"kernels/${kernel}.cl.inc\"\n},\n")
endforeach()
file(CONFIGURE OUTPUT embedded/kernel_texts.inc CONTENT "@texts@" @ONLY)
