# The same jobs through tenlode and through ADIOS2's own C API.
find_package(ADIOS2 2.12 QUIET COMPONENTS C)
if(NOT ADIOS2_FOUND)
  return()
endif()

add_executable(ours_adios2 jobs.c ours.c)
target_link_libraries(ours_adios2 PRIVATE tenlode)
add_dependencies(ours_adios2 tenlode_modules)
add_executable(bare_adios2 jobs.c bare.c)
target_link_libraries(bare_adios2 PRIVATE adios2::c)
