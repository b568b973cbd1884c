# run.sh runs these.
if(NOT TENLODE_MPI)
  return()
endif()

foreach(name model series slices)
  add_executable(mpi_${name} ${name}.c)
  target_link_libraries(mpi_${name} PRIVATE tenlode MPI::MPI_C)
  add_dependencies(mpi_${name} tenlode_modules)
endforeach()
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/mpi example)
