# Installs the libraries and headers, with a CMake package and a pkg-config file that can be moved.

include(CMakePackageConfigHelpers)

install(TARGETS tenlode EXPORT tenlodeTargets)
# With the modules linked in, a static library would need libraries that its package cannot name.
if(NOT TENLODE_LINK_MODULES)
  install(TARGETS tenlode_static EXPORT tenlodeTargets)
endif()
install(DIRECTORY include/tenlode TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenlode)
install(EXPORT tenlodeTargets NAMESPACE tenlode:: DESTINATION ${package_folder})
write_basic_package_version_file(tenlodeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/tenlodeConfig.cmake ${PROJECT_BINARY_DIR}/tenlodeConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH includes_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(TENLODE_BUNDLE_FROM)
  set(bundled "\${libdir}/tenlode/bundled")
  # In any other order, pkgconf fails to escape a space in the prefix.
  set(private_libraries "-L${bundled} -Wl,-rpath,${bundled} -l:libdeflate.so.0")
else()
  set(private_libraries ${TENLODE_deflate_LIBRARY})
endif()
configure_file(cmake/tenlode.pc.in tenlode.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenlode.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
