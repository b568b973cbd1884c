# A Debian package. Configure with CMAKE_INSTALL_PREFIX=/usr and Debian's libraries.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tenlode authors")
set(CPACK_PACKAGE_DESCRIPTION
    "A C library, command line and Fortran module that read and write tensors and attributes.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libhdf5-dev") # Fortran programs link it
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdeflate-dev")
include(CPack)
