if(NOT HDF5_FOUND)
  return()
endif()

set(libraries HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  # Its headers include mpi.h, whether or not we use it.
  find_package(MPI REQUIRED COMPONENTS C)
  list(APPEND libraries MPI::MPI_C)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_tenlode_module(libhdf5 SOURCES ${sources} LIBRARIES ${libraries})
if(TENLODE_MPI AND HDF5_IS_PARALLEL)
  target_compile_definitions(tenlode_libhdf5_objects PRIVATE HAVE_PARALLEL_HDF5)
endif()
