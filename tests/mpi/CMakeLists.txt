# run.sh runs these.
if(NOT TENLODE_MPI)
  return()
endif()

add_executable(mpi_slices slices.c)
target_link_libraries(mpi_slices PRIVATE tenlode MPI::MPI_C)
add_dependencies(mpi_slices tenlode_modules)
add_executable(mpi_series series.c)
target_link_libraries(mpi_series PRIVATE tenlode MPI::MPI_C)
add_dependencies(mpi_series tenlode_modules)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/mpi example)
