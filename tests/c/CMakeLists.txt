weft_test(c_test SOURCES constants_test.cpp errors_test.cpp solver_test.cpp tomo_test.cpp values_test.cpp LINK weft_c RANKS 2)
# C leaves out the members that are 0.
target_compile_options(c_test PRIVATE -Wno-missing-field-initializers)
