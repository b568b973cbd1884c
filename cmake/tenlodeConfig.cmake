# Defines tenlode::tenlode, tenlode::static and, if it was built, tenlode::fortran.
include(${CMAKE_CURRENT_LIST_DIR}/tenlodeTargets.cmake)
