# Lets a project that asks for h5fortran build against tenlode unchanged.

include(CMakeFindDependencyMacro)
find_dependency(tenlode CONFIG HINTS "${CMAKE_CURRENT_LIST_DIR}/../tenlode")

if(NOT TARGET h5fortran::h5fortran)
  add_library(h5fortran::h5fortran INTERFACE IMPORTED)
  set_target_properties(h5fortran::h5fortran PROPERTIES INTERFACE_LINK_LIBRARIES tenlode::fortran)
endif()
