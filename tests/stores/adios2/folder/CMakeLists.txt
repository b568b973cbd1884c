# The part of the ADIOS2 store that lists folders, which needs no ADIOS2.

add_executable(test_bp_folder test_bp_folder.c ${PROJECT_SOURCE_DIR}/src/stores/adios2/folder.c)
target_link_libraries(test_bp_folder PRIVATE test_support)
target_link_options(test_bp_folder PRIVATE LINKER:--wrap=readdir64)
add_test(NAME test_bp_folder COMMAND test_bp_folder)
