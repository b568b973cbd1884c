# The library, shared and static, and the function that adds a module to it.

function(glob_sources out)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/)
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${out} ${found} PARENT_SCOPE)
endfunction()

# What the modules need too. Each takes its own copy of the parts that it uses.
glob_sources(common_sources base/*.c stores/*.c stores/hdf5/pager/*.c stores/hdf5/filters/*.c
             stores/hdf5/format/*.c)
glob_sources(own_sources stores/hdf5/*.c
             stores/numpy/*.c api/*.c api/*/*.c conventions/*.c conventions/*/*.c)
if(TENLODE_MINIMAL)
  list(FILTER common_sources EXCLUDE REGEX "/filters/(nbit|scale_offset)\\.c$")
  list(FILTER common_sources EXCLUDE REGEX "/base/staged_folder\\.c$")
  list(FILTER own_sources EXCLUDE REGEX "/conventions/(keras|openpmd)/")
else()
  list(APPEND own_sources ${PROJECT_SOURCE_DIR}/src/stores/jansson/stand_ins.c)
endif()

add_library(tenlode_common_objects OBJECT ${common_sources})
add_library(tenlode_own_objects OBJECT ${own_sources})
target_link_libraries(tenlode_common_objects PRIVATE tenlode_settings ${core_libraries})
target_link_libraries(tenlode_own_objects PRIVATE tenlode_settings ${core_libraries})
set(all_objects $<TARGET_OBJECTS:tenlode_common_objects> $<TARGET_OBJECTS:tenlode_own_objects>)

add_library(tenlode_common STATIC $<TARGET_OBJECTS:tenlode_common_objects>)
target_link_libraries(tenlode_common PUBLIC ${core_libraries})

# With the internal symbols within reach: for tests and fuzz targets.
add_library(tenlode_internal STATIC ${all_objects})
target_include_directories(tenlode_internal PUBLIC include src)
target_link_libraries(tenlode_internal PUBLIC ${core_libraries})

add_library(tenlode SHARED ${all_objects})
add_library(tenlode::tenlode ALIAS tenlode)
target_link_libraries(tenlode PRIVATE ${core_libraries})
set(public_includes $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(tenlode PUBLIC ${public_includes})
# GCC exports a function that it compiles for several vector widths, whatever its visibility.
target_link_options(tenlode PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(tenlode PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

if(TENLODE_MINIMAL)
  target_link_options(tenlode PRIVATE LINKER:-Bsymbolic-functions
                      $<$<C_COMPILER_ID:GNU>:-flto-partition=one>)
  add_custom_command(TARGET tenlode POST_BUILD VERBATIM COMMAND ${CMAKE_STRIP}
                     -o ${PROJECT_BINARY_DIR}/libtenlode-stripped.so $<TARGET_FILE:tenlode>)
endif()

# One object in which only the public symbols are global, so that ours cannot clash with a user's.
set(sealed_object ${PROJECT_BINARY_DIR}/tenlode.o)
add_custom_command(OUTPUT ${sealed_object} DEPENDS tenlode_internal
  COMMAND ${CMAKE_LINKER} -r -o ${sealed_object} --whole-archive $<TARGET_FILE:tenlode_internal>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=tenlode_*
          --remove-section=.gnu.lto_* ${sealed_object}
  VERBATIM)
add_library(tenlode_static STATIC ${sealed_object})
add_library(tenlode::static ALIAS tenlode_static)
set_target_properties(tenlode_static PROPERTIES OUTPUT_NAME tenlode EXPORT_NAME static
                                                LINKER_LANGUAGE C)
set(bundle_folder ${CMAKE_INSTALL_LIBDIR}/tenlode/bundled)
if(TENLODE_BUNDLE_FROM)
  set(installed_deflate $<INSTALL_PREFIX>/${bundle_folder}/libdeflate.so.0)
else()
  set(installed_deflate ${TENLODE_deflate_LIBRARY})
endif()
target_link_libraries(tenlode_static INTERFACE $<BUILD_INTERFACE:${TENLODE_deflate_LIBRARY}>
                      $<INSTALL_INTERFACE:${installed_deflate}> -pthread m ${CMAKE_DL_LIBS})
target_include_directories(tenlode_static INTERFACE ${public_includes})

set(module_folder ${CMAKE_INSTALL_LIBDIR}/tenlode)
file(RELATIVE_PATH modules_from_program ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBDIR}/tenlode)
set_source_files_properties(src/stores/module.c PROPERTIES COMPILE_DEFINITIONS
  "MODULES_FROM_PROGRAM=\"${modules_from_program}\";MODULES_INSTALLED=\"${CMAKE_INSTALL_FULL_LIBDIR}/tenlode\"")

add_custom_target(tenlode_modules)
add_dependencies(tenlode tenlode_modules)

# add_tenlode_module(NAME SOURCES ... LIBRARIES ...) builds lib/tenlode/NAME.so, or links it in.
# Its sources are compiled in the target tenlode_NAME_objects.
function(add_tenlode_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  set(objects tenlode_${name}_objects)
  add_library(${objects} OBJECT ${arg_SOURCES})
  target_link_libraries(${objects} PRIVATE tenlode_settings ${core_libraries} ${arg_LIBRARIES})
  string(TOUPPER ${name} upper_name)
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/stores/module.c DIRECTORY ${PROJECT_SOURCE_DIR}
               APPEND PROPERTY COMPILE_DEFINITIONS HAVE_MODULE_${upper_name})
  if(TENLODE_LINK_MODULES)
    foreach(library tenlode tenlode_internal)
      target_sources(${library} PRIVATE $<TARGET_OBJECTS:${objects}>)
      target_link_libraries(${library} PRIVATE ${arg_LIBRARIES})
    endforeach()
    target_link_libraries(tenlode_static INTERFACE "$<BUILD_INTERFACE:${arg_LIBRARIES}>")
    return()
  endif()
  add_library(tenlode_${name} MODULE $<TARGET_OBJECTS:${objects}>)
  target_link_libraries(tenlode_${name} PRIVATE tenlode_common ${arg_LIBRARIES})
  target_link_options(tenlode_${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(tenlode_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenlode)
  add_dependencies(tenlode_modules tenlode_${name})
  install(TARGETS tenlode_${name} LIBRARY DESTINATION ${module_folder})
endfunction()
