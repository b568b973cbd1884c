# The C++ header's own tests, and the examples, which test_cxx_examples.py judges.
enable_language(CXX)

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/cxx/*.cpp)
foreach(source test_cxx.cpp ${examples})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wpedantic
                                         $<$<BOOL:${TENLODE_WERROR}>:-Werror>)
  target_link_libraries(${name} PRIVATE tenlode)
endforeach()
target_link_libraries(test_cxx PRIVATE dep::cmocka)
add_test(NAME test_cxx COMMAND test_cxx)
