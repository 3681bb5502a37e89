weft_library(weft_tomo
  SOURCES algebra.cpp angles.cpp bad_frames.cpp center.cpp checks.cpp correction.cpp filter_bytes.cpp frame_mean.cpp
          gridding.cpp host_images.cpp kernel_set.cpp projector.cpp ramp_filter.cpp retrieval.cpp mirror_triples.cpp
          sinogram_rows.cpp stripe_filter.cpp sweep.cpp
  LINK weft_dist)

foreach(kernel combine crop_lines crop_slices dot dot_in_pairs extend_lines fit_cylinders fit_ends grid_to_lines
               lines_to_grid mark_pixels mean_squares minus_log multiply normalize pad_lines pad_slices set_modulus
               stripe_means stripe_offsets stripe_subtract weigh_lines)
  weft_embed(weft_tomo kernels/${kernel}.cl)
endforeach()
