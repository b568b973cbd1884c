# commands/NAME.c defines `const command command_NAME`. The command table is made from those names.

file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB command_sources CONFIGURE_DEPENDS commands/*.c)
if(TENLODE_MINIMAL)
  list(FILTER command_sources EXCLUDE REGEX "/(keras|pmd)_[^/]*$")
  list(FILTER sources EXCLUDE REGEX "/(keras|pmd)_[^/]*$")
endif()

set(declarations "")
set(entries "")
foreach(source ${command_sources})
  get_filename_component(name ${source} NAME_WE)
  string(APPEND declarations "extern const command command_${name};\n")
  string(APPEND entries "    &command_${name},\n")
endforeach()
file(CONFIGURE OUTPUT command_table.c CONTENT
     "#include \"command.h\"\n\n${declarations}\nconst command *const all_commands[] = {\n${entries}    NULL,\n};\n")

add_executable(tenlode_cli ${sources} ${command_sources} ${CMAKE_CURRENT_BINARY_DIR}/command_table.c)
set_target_properties(tenlode_cli PROPERTIES OUTPUT_NAME tenlode)
target_include_directories(tenlode_cli PRIVATE .)
# It gets the library's warnings, but only its public headers and symbols.
target_compile_options(tenlode_cli PRIVATE $<TARGET_PROPERTY:tenlode_settings,INTERFACE_COMPILE_OPTIONS>)
target_link_libraries(tenlode_cli PRIVATE tenlode_static)
add_dependencies(tenlode_cli tenlode_modules)
install(TARGETS tenlode_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

# Builds and installs what the program prints when it is given the remaining arguments.
function(add_printed_file name destination)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/printed/${name})
  add_custom_command(OUTPUT ${path} COMMAND tenlode_cli ${ARGN} > ${path} DEPENDS tenlode_cli)
  target_sources(tenlode_manuals PRIVATE ${path})
  install(FILES ${path} DESTINATION ${destination})
endfunction()

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/printed)
  add_custom_target(tenlode_manuals ALL)
  add_printed_file(tenlode.1 ${CMAKE_INSTALL_MANDIR}/man1 help --man)
  add_printed_file(tenlode ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
  add_printed_file(_tenlode ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completion zsh)
endif()
