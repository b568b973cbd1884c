# A program that uses libhdf5 itself, beside us.
if(NOT HDF5_FOUND)
  return()
endif()

add_executable(test_libhdf5_host test_libhdf5_host.c)
target_link_libraries(test_libhdf5_host PRIVATE test_support HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  find_package(MPI REQUIRED COMPONENTS C)
  target_link_libraries(test_libhdf5_host PRIVATE MPI::MPI_C)
endif()
add_dependencies(test_libhdf5_host tenlode_modules)
add_test(NAME test_libhdf5_host COMMAND test_libhdf5_host)

add_executable(test_other_libhdf5 test_other_libhdf5.c)
target_link_libraries(test_other_libhdf5 PRIVATE test_support)
set_target_properties(test_other_libhdf5 PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(test_other_libhdf5 tenlode_modules)
add_test(NAME test_other_libhdf5 COMMAND test_other_libhdf5)
