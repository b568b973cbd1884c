# A Fortran project that fetched h5fortran, with only the repository changed. It needs libhdf5's
# Fortran library, and has the lines of the one in docs/fortran-building.md.
cmake_minimum_required(VERSION 3.20)
project(app LANGUAGES Fortran)

set(CMAKE_Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
set(h5fortran_BUILD_TESTING false)

include(FetchContent)
FetchContent_Declare(h5fortran GIT_REPOSITORY ${TENLODE_URL} GIT_TAG ${TENLODE_COMMIT})
FetchContent_MakeAvailable(h5fortran)

add_executable(app app.f90)
target_link_libraries(app PRIVATE h5fortran::h5fortran)

# Projects also name the target without its namespace, and export libraries that link it.
add_library(mixed_io STATIC mixed_io.f90)
target_link_libraries(mixed_io PRIVATE h5fortran)
install(TARGETS mixed_io EXPORT fetchTargets)
install(EXPORT fetchTargets DESTINATION cmake)
add_executable(mixed mixed.f90)
target_link_libraries(mixed PRIVATE mixed_io)

add_subdirectory(c)
