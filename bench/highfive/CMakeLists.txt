# NAME.cpp becomes the peer highfive_NAME, where HighFive is installed.

find_path(HIGHFIVE_INCLUDE highfive/highfive.hpp)
if(NOT HIGHFIVE_INCLUDE OR NOT HDF5_FOUND)
  return()
endif()
enable_language(CXX)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(highfive_${name} ${source})
  target_compile_features(highfive_${name} PRIVATE cxx_std_17)
  target_include_directories(highfive_${name} PRIVATE ..)
  target_include_directories(highfive_${name} SYSTEM PRIVATE ${HIGHFIVE_INCLUDE})
  target_link_libraries(highfive_${name} PRIVATE HDF5::HDF5)
endforeach()
