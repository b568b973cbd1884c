# The libraries that more than one part uses. Give CMAKE_PREFIX_PATH to choose where they come from.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# Defines the target dep::NAME. Not every distribution has a .pc file or CMake package for these.
function(find_dependency_library name header)
  find_path(TENLODE_${name}_INCLUDE ${header} PATH_SUFFIXES lib${name})
  find_library(TENLODE_${name}_LIBRARY ${name})
  if(NOT TENLODE_${name}_INCLUDE OR NOT TENLODE_${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} and its header ${header} were not found: "
                        "install them, or run `make`, which does")
  endif()
  add_library(dep::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(dep::${name} PROPERTIES
    IMPORTED_LOCATION ${TENLODE_${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${TENLODE_${name}_INCLUDE})
endfunction()

find_dependency_library(deflate libdeflate.h)
set(core_libraries dep::deflate Threads::Threads m ${CMAKE_DL_LIBS})

if(NOT TENLODE_MINIMAL)
  find_dependency_library(jansson jansson.h)
  add_library(jansson_header INTERFACE)
  target_include_directories(jansson_header SYSTEM INTERFACE ${TENLODE_jansson_INCLUDE})
  list(APPEND core_libraries $<BUILD_INTERFACE:jansson_header>)

  if(TENLODE_MPI)
    find_package(MPI REQUIRED COMPONENTS C)
    set(HDF5_PREFER_PARALLEL ON)
  endif()
  find_package(HDF5 1.10.8 COMPONENTS C)
endif()
