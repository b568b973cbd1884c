# The program that the Python tests of writing talk to. Its faults.c replaces system calls for the
# whole process, the modules included, so the library needs no seam of its own.
if(NOT HDF5_FOUND)
  return()
endif()

add_executable(driver_editor editor.c faults.c)
target_link_libraries(driver_editor PRIVATE dep::jansson tenlode_internal)
set_target_properties(driver_editor PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(driver_editor tenlode_modules)
