# test_*.c are cmocka programs. driver_*.c are programs that the Python tests run.
# A folder with a CMakeLists.txt of its own builds tests that need more than that.

find_dependency_library(cmocka cmocka.h)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC tenlode_internal dep::cmocka)

file(GLOB_RECURSE programs CONFIGURE_DEPENDS test_*.c driver_*.c)
if(TENLODE_MINIMAL)
  target_compile_definitions(test_support PRIVATE TENLODE_MINIMAL)
  target_link_options(test_support INTERFACE -fno-lto)
  list(FILTER programs INCLUDE REGEX
       "/test_(api|blocks|cast.*|chunk_cache|diff|host|minmax|pager|parallel|sources|structure|threads|types)\\.c$")
endif()
foreach(source ${programs})
  get_filename_component(folder ${source} DIRECTORY)
  if(EXISTS ${folder}/CMakeLists.txt)
    continue()
  endif()
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} tenlode_modules)
  if(name MATCHES "^test_")
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()

if(TENLODE_MINIMAL)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
  file(WRITE ${PROJECT_BINARY_DIR}/emulator.txt "${emulator}")
  add_executable(device minimal/device.c)
  target_link_libraries(device PRIVATE tenlode)
else()
  add_folders_that_build(support base stores/libhdf5 cli .)
endif()
