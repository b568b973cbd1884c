# libzip loads a cryptography library, which takes longer than most jobs do.
find_dependency_library(zip zip.h)
add_tenlode_module(zip SOURCES extent.c read.c write.c LIBRARIES dep::zip)
