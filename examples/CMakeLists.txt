# Each example is built against the public library, and run as a test in an empty folder.

file(GLOB sources CONFIGURE_DEPENDS *.c)
if(TARGET tenlode_fortran)
  enable_language(Fortran)
  file(GLOB fortran_sources CONFIGURE_DEPENDS *.f90)
  list(APPEND sources ${fortran_sources})
endif()

foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  if(source MATCHES "\\.f90$")
    target_link_libraries(example_${name} PRIVATE h5fortran::h5fortran tenlode_fortran_settings)
  else()
    target_link_libraries(example_${name} PRIVATE tenlode m)
  endif()
  add_test(NAME example_${name} COMMAND sh -c
           "rm -rf run_${name} && mkdir run_${name} && cd run_${name} && exec \"$0\""
           $<TARGET_FILE:example_${name}>)
endforeach()
