# The Python package, in the build tree's python/ folder. Python_EXECUTABLE chooses the interpreter.

find_package(Python 3.11 COMPONENTS Interpreter Development.Module NumPy)
if(NOT Python_FOUND AND TENLODE_PYTHON)
  message(FATAL_ERROR "The Python package needs Python 3.11 or later, its headers and NumPy")
elseif(NOT Python_FOUND)
  message(WARNING "The Python package is left out: it needs Python 3.11, its headers and NumPy")
  return()
endif()

set(package_folder ${CMAKE_CURRENT_BINARY_DIR}/tenlode)
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(tenlode_python MODULE WITH_SOABI ${sources})
target_link_libraries(tenlode_python PRIVATE tenlode Python::NumPy Threads::Threads)
target_compile_options(tenlode_python PRIVATE -Wmissing-prototypes -Wvla
                                              -Wno-missing-field-initializers)
set_target_properties(tenlode_python PROPERTIES OUTPUT_NAME _native
                                                LIBRARY_OUTPUT_DIRECTORY ${package_folder})

file(MAKE_DIRECTORY ${package_folder})
file(GLOB modules CONFIGURE_DEPENDS tenlode/*.py tenlode/*.pyi tenlode/py.typed)
foreach(module ${modules})
  get_filename_component(name ${module} NAME)
  file(CREATE_LINK ${module} ${package_folder}/${name} SYMBOLIC)
endforeach()

# For a package that has the library and the program too.
if(TENLODE_PYTHON_INSTALL_DIR)
  install(TARGETS tenlode_python LIBRARY DESTINATION ${TENLODE_PYTHON_INSTALL_DIR}/tenlode)
  install(FILES ${modules} DESTINATION ${TENLODE_PYTHON_INSTALL_DIR}/tenlode)
  return()
endif()

# The component "python" is a folder for sys.path, with its own library, modules and program. Those
# are copied as they are: a wheel has no links, and they go on finding the codecs that they use.
set(as_component COMPONENT python EXCLUDE_FROM_ALL)
set_target_properties(tenlode_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
install(TARGETS tenlode_python LIBRARY DESTINATION tenlode ${as_component})
install(FILES ${modules} DESTINATION tenlode ${as_component})
install(PROGRAMS $<TARGET_FILE:tenlode> DESTINATION tenlode/lib
        RENAME $<TARGET_SONAME_FILE_NAME:tenlode> ${as_component})
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenlode DESTINATION tenlode/lib USE_SOURCE_PERMISSIONS
        ${as_component})
if(TENLODE_CLI)
  install(PROGRAMS $<TARGET_FILE:tenlode_cli> DESTINATION tenlode/bin ${as_component})
  install(FILES _tenlode_command.py DESTINATION . ${as_component})
endif()
