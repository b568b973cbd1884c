# The peer is openPMD-api's C++ library, so this needs its package and a C++ compiler.

include(CheckLanguage)
check_language(CXX)
if(TENLODE_MINIMAL OR NOT CMAKE_CXX_COMPILER)
  return()
endif()
enable_language(CXX)
find_package(openPMD 0.17 CONFIG QUIET)
if(NOT openPMD_FOUND)
  return()
endif()

add_executable(ours_openpmd ours.c)
target_link_libraries(ours_openpmd PRIVATE tenlode)
add_dependencies(ours_openpmd tenlode_modules)

add_executable(openpmd_api peer.cpp)
target_link_libraries(openpmd_api PRIVATE openPMD::openPMD)
# A conda build needs the C++ runtime that lies beside it, which may be newer than the compiler's.
target_link_options(openpmd_api PRIVATE -L$<TARGET_FILE_DIR:openPMD::openPMD>)
