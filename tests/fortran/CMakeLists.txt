# test_*.f90 check themselves. driver.f90 is run by tests/fortran/test_fortran.py.

if(NOT TARGET tenlode_fortran)
  return()
endif()
enable_language(Fortran)

add_library(fortran_test_support STATIC checks.f90)
set_target_properties(fortran_test_support PROPERTIES
                      Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules)
target_include_directories(fortran_test_support PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/modules)
target_link_libraries(fortran_test_support PUBLIC h5fortran::h5fortran tenlode_fortran_settings)
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  # Values must come back exactly. gfortran takes the bounds of allocatables for uninitialized.
  target_compile_options(fortran_test_support PUBLIC -Wno-compare-reals -Wno-uninitialized
                         -Wno-maybe-uninitialized -Wno-function-elimination -O0)
endif()

file(GLOB programs CONFIGURE_DEPENDS test_*.f90 driver.f90)
foreach(source ${programs})
  get_filename_component(stem ${source} NAME_WE)
  set(name fortran_${stem})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fortran_test_support)
  add_dependencies(${name} tenlode_modules)
  if(stem MATCHES "^test_")
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${stem})
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${stem})
  endif()
endforeach()
