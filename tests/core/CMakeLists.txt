weft_test(core_test
  SOURCES arithmetic_test.cpp box_test.cpp host_memory_test.cpp launch_test.cpp text_test.cpp transform_test.cpp
  LINK weft_core)
