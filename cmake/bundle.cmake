# The last step of installing: copy what is needed of the environment TENLODE_BUNDLE_FROM.

install(CODE "set(environment [[${TENLODE_BUNDLE_FROM}]])
              set(script [[${PROJECT_SOURCE_DIR}/tools/bundle.py]])
              set(folder [[${bundle_folder}]])")
install(CODE [[
  get_filename_component(folder "${folder}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
  list(TRANSFORM CMAKE_INSTALL_MANIFEST_FILES PREPEND "$ENV{DESTDIR}" OUTPUT_VARIABLE installed)
  message(STATUS "Installing: the libraries from ${environment}, in $ENV{DESTDIR}${folder}")
  execute_process(COMMAND "${environment}/bin/python" "${script}" "${environment}"
                          "$ENV{DESTDIR}${folder}" ${installed} COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB copies "$ENV{DESTDIR}${folder}/*")
  foreach(copy ${copies})
    get_filename_component(name "${copy}" NAME)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${folder}/${name}")
  endforeach()
]])
