# jobs.f90 is built twice: on our module, and on the Fortran API of the system's libhdf5.

if(NOT TARGET tenlode_fortran)
  return()
endif()
enable_language(Fortran)

function(add_fortran_jobs name storage)
  add_executable(${name} ${storage} jobs.f90)
  set_target_properties(${name} PROPERTIES
                        Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}_modules)
  target_link_libraries(${name} PRIVATE tenlode_fortran_settings)
endfunction()

add_fortran_jobs(ours_fortran ours.f90)
target_link_libraries(ours_fortran PRIVATE h5fortran::h5fortran)
add_dependencies(ours_fortran tenlode_modules)

# A module file only suits the compiler that made it, so the one in CMAKE_PREFIX_PATH will not do.
set(system_only NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH NO_SYSTEM_ENVIRONMENT_PATH)
find_path(SYSTEM_HDF5_MODULES hdf5.mod PATH_SUFFIXES hdf5/serial ${system_only})
find_library(SYSTEM_HDF5_FORTRAN NAMES hdf5_serial_fortran hdf5_fortran ${system_only})
if(SYSTEM_HDF5_MODULES AND SYSTEM_HDF5_FORTRAN)
  add_fortran_jobs(libhdf5_fortran libhdf5.f90)
  target_include_directories(libhdf5_fortran PRIVATE ${SYSTEM_HDF5_MODULES})
  target_link_libraries(libhdf5_fortran PRIVATE ${SYSTEM_HDF5_FORTRAN})
endif()
