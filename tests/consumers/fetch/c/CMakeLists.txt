# The project's C programs: one on tenlode, and one that gets libhdf5 through h5fortran.
enable_language(C)

add_executable(user ../../user.c)
target_link_libraries(user PRIVATE tenlode::tenlode)

add_executable(libhdf5_user libhdf5_user.c)
target_link_libraries(libhdf5_user PRIVATE h5fortran::h5fortran)
