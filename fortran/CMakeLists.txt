# The module h5fortran. Without a Fortran compiler there is no target h5fortran::h5fortran.

include(CheckLanguage)
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
  return()
endif()
enable_language(Fortran)

# Projects that fetch h5fortran look for its module files here.
set(module_build_folder ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR})
set(module_install_folder ${CMAKE_INSTALL_INCLUDEDIR}/tenlode/fortran)

add_library(tenlode_fortran SHARED tenlode_c.f90 constants.f90 shared_names.F90 request.f90
            types.F90 view.F90 handle.f90 load.f90 store.f90 resize.f90 inquiry.f90 file.F90
            steps.f90 h5fortran.f90 handles.c descriptor.c libhdf5_ids.c)
file(GLOB openpmd_sources CONFIGURE_DEPENDS openpmd/*.[fF]90)
target_sources(tenlode_fortran PRIVATE ${openpmd_sources})
add_library(tenlode::fortran ALIAS tenlode_fortran)
target_link_libraries(tenlode_fortran PUBLIC tenlode PRIVATE Threads::Threads)
target_include_directories(tenlode_fortran PRIVATE .
  PUBLIC $<BUILD_INTERFACE:${module_build_folder}> $<INSTALL_INTERFACE:${module_install_folder}>)
set_target_properties(tenlode_fortran PROPERTIES
  EXPORT_NAME fortran VERSION ${PROJECT_VERSION} SOVERSION 0 INSTALL_RPATH $ORIGIN
  Fortran_MODULE_DIRECTORY ${module_build_folder})

add_library(h5fortran INTERFACE)
add_library(h5fortran::h5fortran ALIAS h5fortran)
target_link_libraries(h5fortran INTERFACE tenlode_fortran)

include(libhdf5.cmake)
if(libhdf5_fortran_libraries)
  target_compile_definitions(tenlode_fortran PRIVATE HAVE_HDF5_MODULE
                             $<$<VERSION_GREATER_EQUAL:${HDF5_VERSION},2>:HAVE_HDF5_COMPLEX>)
  # CMake exports no plain path within the checkout, where make's environments lie.
  foreach(folder ${libhdf5_fortran_includes})
    target_include_directories(tenlode_fortran PUBLIC $<1:${folder}>)
  endforeach()
  target_link_libraries(tenlode_fortran INTERFACE ${libhdf5_fortran_libraries})
  # The stand-in of an earlier build would hide the real module.
  file(REMOVE ${module_build_folder}/hdf5.mod)
  install(CODE "set(folder \"${module_install_folder}\")" CODE [[
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
    file(REMOVE "$ENV{DESTDIR}${folder}/hdf5.mod")]])
else()
  target_sources(tenlode_fortran PRIVATE hdf5.f90)
endif()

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
  target_sources(tenlode_fortran PRIVATE first_release.c)
  # It takes the address of the first element of arrays that may be empty.
  set_source_files_properties(view.F90 PROPERTIES COMPILE_OPTIONS
                              "-fcheck=no-bounds;-fno-sanitize=null")
  # For `select rank`, gfortran multiplies the bounds of an array that is not allocated yet.
  set_source_files_properties(file.F90 openpmd/pmd_reader.F90 PROPERTIES COMPILE_OPTIONS -fwrapv)
endif()
target_link_libraries(tenlode_fortran PRIVATE $<BUILD_INTERFACE:tenlode_fortran_settings>)

install(TARGETS tenlode_fortran h5fortran EXPORT tenlodeTargets LIBRARY NAMELINK_SKIP)
# As a linker script, -ltenlode_fortran also brings libhdf5 to a program that needs it.
list(JOIN libhdf5_fortran_libraries "\" \"" quoted)
if(libhdf5_fortran_libraries)
  set(libhdf5_run_path " -Wl,-rpath,${libhdf5_folder}")
  set(script ${CMAKE_CURRENT_BINARY_DIR}/script/libtenlode_fortran.so)
  file(CONFIGURE OUTPUT ${script} CONTENT
       "/* GNU ld script */\nINPUT(libtenlode_fortran.so.0 AS_NEEDED(\"${quoted}\"))\n")
  install(FILES ${script} TYPE LIB)
else()
  install(TARGETS tenlode_fortran LIBRARY NAMELINK_ONLY)
endif()
install(DIRECTORY ${module_build_folder}/ DESTINATION ${module_install_folder}
        FILES_MATCHING PATTERN *.mod)

file(RELATIVE_PATH includes_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM libhdf5_fortran_includes PREPEND " -I" OUTPUT_VARIABLE libhdf5_flags)
list(JOIN libhdf5_flags "" libhdf5_flags)
configure_file(tenlode-fortran.pc.in tenlode-fortran.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tenlode-fortran.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES h5fortranConfig.cmake h5fortranConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/h5fortran)
