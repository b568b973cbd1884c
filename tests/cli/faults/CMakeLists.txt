# The command line once more, with allocations and reads that fail on request.

if(NOT TARGET tenlode_cli)
  return()
endif()
add_executable(tenlode_faulty faults.c $<TARGET_OBJECTS:tenlode_cli>)
target_link_libraries(tenlode_faulty PRIVATE tenlode_internal)
add_dependencies(tenlode_faulty tenlode_cli)
foreach(function malloc calloc realloc aligned_alloc strdup pread64)
  target_link_options(tenlode_faulty PRIVATE LINKER:--wrap=${function})
endforeach()

# And with the calls of an awkward file system.
add_executable(tenlode_mounted mounts.c $<TARGET_OBJECTS:tenlode_cli>)
target_link_libraries(tenlode_mounted PRIVATE tenlode_internal)
add_dependencies(tenlode_mounted tenlode_cli tenlode_modules)
set_target_properties(tenlode_mounted PROPERTIES ENABLE_EXPORTS ON)
