weft_library(weft_c
  SOURCES array.cpp device.cpp filter.cpp halo.cpp map.cpp nufft.cpp options.cpp plan.cpp redistribute.cpp space.cpp status.cpp
          tomo.cpp values.cpp
  LINK weft_dist weft_tomo)
