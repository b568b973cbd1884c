# ours/*.c use the library, and peers/libhdf5_*.c and peers/plain_*.c do the same jobs without it.
# A folder with a CMakeLists.txt of its own builds programs that need more than that.

function(add_bench_programs pattern prefix)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${prefix}${name} ${source})
    target_include_directories(${prefix}${name} PRIVATE .)
    target_link_libraries(${prefix}${name} PRIVATE ${ARGN} m)
    add_dependencies(${prefix}${name} tenlode_modules)
  endforeach()
endfunction()

add_bench_programs(ours/*.c ours_ tenlode)
add_bench_programs(peers/plain_*.c "")
if(HDF5_FOUND)
  add_bench_programs(peers/libhdf5_*.c "" HDF5::HDF5)
endif()

add_folders_that_build(.)
