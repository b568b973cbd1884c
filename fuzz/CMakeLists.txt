# Each fuzz_NAME.c is a libFuzzer target; seeds_NAME.py FOLDER writes the inputs that it starts from.

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tenlode_internal)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()

# These belong to a module, but need nothing of ADIOS2.
file(GLOB folder_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/stores/adios2/folder/*.c)
target_sources(fuzz_bp_folder PRIVATE ${folder_sources})

add_executable(write_hdf5_seeds write_hdf5_seeds.c)
target_link_libraries(write_hdf5_seeds PRIVATE tenlode_internal)
add_dependencies(write_hdf5_seeds tenlode_modules)
add_dependencies(fuzz_hdf5 write_hdf5_seeds)
