weft_library(weft_nufft
  SOURCES crowds.cpp design.cpp grid_request.cpp gridder.cpp job.cpp kaiser_bessel.cpp kernels.cpp nufft.cpp router.cpp
  LINK weft_dist)
foreach(kernel add_crowds frame interpolate move_values route sort spread)
  weft_embed(weft_nufft kernels/${kernel}.cl)
endforeach()
