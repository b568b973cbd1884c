# A user's project that finds an installed tenlode. It starts as the one in docs/building.md.
cmake_minimum_required(VERSION 3.20)
project(app C)

find_package(tenlode REQUIRED)
add_executable(app app.c)
target_link_libraries(app PRIVATE tenlode::tenlode)

find_package(tenlode 0.1 REQUIRED)
add_executable(static_user ../user.c)
target_link_libraries(static_user PRIVATE tenlode::static)

enable_language(Fortran)
find_package(h5fortran REQUIRED)
add_executable(fortran_user ../user.f90)
target_link_libraries(fortran_user PRIVATE h5fortran::h5fortran)
