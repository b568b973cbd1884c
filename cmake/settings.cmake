# Compiler settings and output folders, for every target of the project.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out like an installed one, so modules are found in the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Percentiles are specified to the bit, which rules out fused multiply-add.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-ffp-contract=off>"
                    -ffunction-sections -fdata-sections)
add_compile_definitions("$<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE;_FILE_OFFSET_BITS=64;_TIME_BITS=64>")
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
if(TENLODE_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>)
endif()
if(TENLODE_SANITIZE)
  add_compile_options(-fsanitize=${TENLODE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${TENLODE_SANITIZE})
  # The runtimes need libstdc++ from the start, and it must be the one that ADIOS2 was built for.
  find_library(TENLODE_CXX_RUNTIME stdc++)
  if(TENLODE_CXX_RUNTIME)
    get_filename_component(runtime_folder ${TENLODE_CXX_RUNTIME} DIRECTORY)
    add_link_options(LINKER:-rpath,${runtime_folder}
                     LINKER:--push-state,--no-as-needed,${TENLODE_CXX_RUNTIME},--pop-state)
  endif()
endif()
if(TENLODE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
endif()

# What the product's own sources are compiled with.
add_library(tenlode_settings INTERFACE)
target_include_directories(tenlode_settings INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                      ${PROJECT_SOURCE_DIR}/src)
target_compile_options(tenlode_settings INTERFACE -Wconversion -Wvla
                       "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(TENLODE_MINIMAL)
  target_compile_definitions(tenlode_settings INTERFACE TENLODE_MINIMAL)
  # Unwind tables are a sixth of the size, and only debuggers and profilers read them.
  target_compile_options(tenlode_settings INTERFACE -fno-asynchronous-unwind-tables
                                                    -fno-unwind-tables)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    # Objects keep their machine code too, for the static library.
    target_compile_options(tenlode_settings INTERFACE $<$<CONFIG:MinSizeRel>:-Oz> -flto
                                                      -ffat-lto-objects)
    add_link_options(-flto=auto)
  endif()
endif()
if(TENLODE_LINK_MODULES)
  target_compile_definitions(tenlode_settings INTERFACE TENLODE_LINKED_MODULES)
endif()

# Adds each folder that has a CMakeLists.txt, right below the given folders.
function(add_folders_that_build)
  list(TRANSFORM ARGN APPEND /*/CMakeLists.txt)
  file(GLOB parts CONFIGURE_DEPENDS ${ARGN})
  foreach(part ${parts})
    get_filename_component(folder ${part} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()
