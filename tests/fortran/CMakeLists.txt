# test_*.f90 check themselves. driver.f90 is run by tests/fortran/test_fortran.py.

if(NOT TARGET tenlode_fortran)
  return()
endif()
enable_language(Fortran)
set(CMAKE_Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)

add_library(fortran_checks STATIC checks.f90)
target_include_directories(fortran_checks PUBLIC ${CMAKE_Fortran_MODULE_DIRECTORY})
target_link_libraries(fortran_checks PUBLIC tenlode_fortran_settings)
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  # Values must come back exactly. gfortran takes the bounds of allocatables for uninitialized.
  target_compile_options(fortran_checks PUBLIC -Wno-compare-reals -Wno-uninitialized
                         -Wno-maybe-uninitialized -Wno-function-elimination -O0)
endif()
add_library(fortran_test_support INTERFACE)
target_link_libraries(fortran_test_support INTERFACE fortran_checks h5fortran::h5fortran)

add_custom_target(fortran_tests)
function(add_fortran_program stem source)
  set(name fortran_${stem})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fortran_test_support)
  add_dependencies(${name} tenlode_modules)
  add_dependencies(fortran_tests ${name})
  if(stem MATCHES "^test_")
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${stem})
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${stem})
  endif()
endfunction()

file(GLOB programs CONFIGURE_DEPENDS test_*.[fF]90 driver.f90)
# gfortran 15 changed the format of module files.
if(NOT CMAKE_Fortran_COMPILER_ID STREQUAL GNU OR CMAKE_Fortran_COMPILER_VERSION VERSION_GREATER 15)
  list(FILTER programs EXCLUDE REGEX "/test_first_release\\.f90$")
endif()
foreach(source ${programs})
  get_filename_component(stem ${source} NAME_WE)
  add_fortran_program(${stem} ${source})
endforeach()

if(TARGET fortran_test_first_release)
  target_include_directories(fortran_test_first_release BEFORE PRIVATE first_release)
  # With libhdf5 in the process, if we have it, such a program must still get its own type ids.
  target_link_options(fortran_test_first_release PRIVATE LINKER:--no-as-needed)
endif()
if(TARGET tenlode_adios2_objects)
  target_compile_definitions(fortran_test_restart PRIVATE HAVE_ADIOS2)
endif()

get_target_property(definitions tenlode_fortran COMPILE_DEFINITIONS)
set(debian_modules /usr/include/hdf5/serial)
if(HAVE_HDF5_MODULE IN_LIST definitions)
  target_compile_definitions(fortran_test_hdf5_module PRIVATE REAL_MODULE)
elseif(EXISTS ${debian_modules}/hdf5.mod AND NOT TENLODE_LINK_MODULES)
  add_fortran_program(test_foreign_module test_hdf5_module.F90)
  target_compile_definitions(fortran_test_foreign_module PRIVATE REAL_MODULE FOREIGN_MODULE)
  target_include_directories(fortran_test_foreign_module BEFORE PRIVATE ${debian_modules})
  target_link_libraries(fortran_test_foreign_module PRIVATE hdf5_serialhl_fortran
                        hdf5_serial_fortran)
  # The run path of a sanitized build would have the linker try conda's libcurl for it.
  target_link_options(fortran_test_foreign_module PRIVATE
                      LINKER:-rpath-link,/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
else()
  add_test(NAME fortran_test_foreign_module COMMAND sh -c "echo it needs libhdf5-dev; exit 77")
  set_tests_properties(fortran_test_foreign_module PROPERTIES SKIP_RETURN_CODE 77)
endif()
