weft_test(nufft_test SOURCES design_test.cpp nufft_test.cpp LINK weft_nufft weft_dist_team RANKS 4)
