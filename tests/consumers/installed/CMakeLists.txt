# A user's project that finds an installed tenlode.
cmake_minimum_required(VERSION 3.20)
project(installed C Fortran)

find_package(tenlode 0.1 REQUIRED)
add_executable(user ../user.c)
target_link_libraries(user PRIVATE tenlode::tenlode)
add_executable(static_user ../user.c)
target_link_libraries(static_user PRIVATE tenlode::static)

find_package(h5fortran REQUIRED)
add_executable(fortran_user ../user.f90)
target_link_libraries(fortran_user PRIVATE h5fortran::h5fortran)
