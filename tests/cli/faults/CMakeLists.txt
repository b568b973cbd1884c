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
