cmake_minimum_required(VERSION 3.25)
project(wave CXX)

find_package(weftfft 0.1 REQUIRED)
add_executable(wave wave.cpp)
target_link_libraries(wave PRIVATE weftfft::weftfft)

# Whichever library comes first serves the names that both have.
add_executable(both wave.cpp)
target_link_libraries(both PRIVATE weftfft::local weftfft::tomo)

add_executable(reconstruct reconstruct.cpp)
target_link_libraries(reconstruct PRIVATE weftfft::reconstruct)
