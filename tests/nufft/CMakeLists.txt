weft_test(nufft_test SOURCES design_test.cpp nufft_test.cpp LINK weft_nufft weft_dist_team RANKS 4)
add_test(NAME nufft_speed_checks COMMAND weftfft-nufft-speed tilted f32 4x5x6 1e-2)
