cmake_minimum_required(VERSION 3.25)
project(poisson Fortran)

find_package(weftfft REQUIRED COMPONENTS fortran)
add_executable(poisson poisson.f90)
target_link_libraries(poisson PRIVATE weftfft::fortran)
