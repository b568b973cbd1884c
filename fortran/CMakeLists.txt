# The module h5fortran. Without a Fortran compiler there is no target h5fortran::h5fortran.

include(CheckLanguage)
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
  return()
endif()
enable_language(Fortran)

set(module_build_folder ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(module_install_folder ${CMAKE_INSTALL_INCLUDEDIR}/tenlode/fortran)

add_library(tenlode_fortran SHARED tenlode_c.f90 constants.f90 request.f90 view.F90 handle.f90
            load.f90 store.f90 inquiry.f90 file.F90 h5fortran.f90 handles.c descriptor.c)
file(GLOB openpmd_sources CONFIGURE_DEPENDS openpmd/*.[fF]90)
target_sources(tenlode_fortran PRIVATE ${openpmd_sources})
add_library(tenlode::fortran ALIAS tenlode_fortran)
add_library(h5fortran::h5fortran ALIAS tenlode_fortran)
target_link_libraries(tenlode_fortran PUBLIC tenlode PRIVATE Threads::Threads)
target_include_directories(tenlode_fortran PRIVATE .
  PUBLIC $<BUILD_INTERFACE:${module_build_folder}> $<INSTALL_INTERFACE:${module_install_folder}>)
set_target_properties(tenlode_fortran PROPERTIES
  EXPORT_NAME fortran VERSION ${PROJECT_VERSION} SOVERSION 0 INSTALL_RPATH $ORIGIN
  Fortran_MODULE_DIRECTORY ${module_build_folder})

# What the project's own Fortran sources are compiled with.
add_library(tenlode_fortran_settings INTERFACE)
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  # -frecursive keeps every local on the stack, which threads need.
  set(flags -std=f2018 -Wall -Wextra -frecursive -ffree-line-length-none)
  if(TENLODE_WERROR)
    list(APPEND flags -Werror)
  endif()
  target_compile_options(tenlode_fortran_settings INTERFACE
                         "$<$<COMPILE_LANGUAGE:Fortran>:${flags}>")
  # It takes the address of the first element of arrays that may be empty.
  set_source_files_properties(view.F90 PROPERTIES COMPILE_OPTIONS
                              "-fcheck=no-bounds;-fno-sanitize=null")
  # For `select rank`, gfortran multiplies the bounds of an array that is not allocated yet.
  set_source_files_properties(file.F90 openpmd/pmd_reader.F90 PROPERTIES COMPILE_OPTIONS -fwrapv)
endif()
target_link_libraries(tenlode_fortran PRIVATE $<BUILD_INTERFACE:tenlode_fortran_settings>)

install(TARGETS tenlode_fortran EXPORT tenlodeTargets)
install(DIRECTORY ${module_build_folder}/ DESTINATION ${module_install_folder}
        FILES_MATCHING PATTERN *.mod)

file(RELATIVE_PATH includes_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(tenlode-fortran.pc.in tenlode-fortran.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tenlode-fortran.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES h5fortranConfig.cmake h5fortranConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/h5fortran)
