# The program that the Python tests of writing talk to. Its faults.c replaces system calls for the
# whole process, the modules included, so the library needs no seam of its own.
if(NOT HDF5_FOUND)
  return()
endif()

add_executable(driver_editor editor.c faults.c)
target_link_libraries(driver_editor PRIVATE dep::jansson tenlode_internal)
set_target_properties(driver_editor PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(driver_editor tenlode_modules)

add_executable(test_libhdf5_host test_libhdf5_host.c)
target_link_libraries(test_libhdf5_host PRIVATE test_support HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  find_package(MPI REQUIRED COMPONENTS C)
  target_link_libraries(test_libhdf5_host PRIVATE MPI::MPI_C)
endif()
add_dependencies(test_libhdf5_host tenlode_modules)
add_test(NAME test_libhdf5_host COMMAND test_libhdf5_host)
