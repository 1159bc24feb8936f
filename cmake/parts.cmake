# How a part declares its library, its programs and its data. The build tree mirrors the install.

# lanekeep_library(NAME [FOLDERS dir...] [LINKS lib...])
# Every .cpp in the folders (default: this one), except the programs' *main.cpp and other systems' files.
function(lanekeep_library name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;LINKS" ${ARGN})
  if(NOT ARG_FOLDERS)
    set(ARG_FOLDERS .)
  endif()
  list(TRANSFORM ARG_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "${LANEKEEP_FOREIGN_SOURCES}")
  # A file with a POSIX twin stays an object of its own, so that a test can link the twin in its place.
  foreach(source IN LISTS sources)
    string(REGEX REPLACE "_linux\\.cpp$" "_posix.cpp" twin ${source})
    if(NOT twin STREQUAL source AND EXISTS ${twin})
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARG_LINKS})
endfunction()

add_custom_target(programs) # Everything that is installed, without the tests.

# lanekeep_program(TARGET MAIN file [OUTPUT name] [INTO folder] [STATIC | GUEST] LINKS lib...)
# GUEST is a static program that runs in a lane, and so is built only for Linux.
function(lanekeep_program target)
  cmake_parse_arguments(ARG "STATIC;GUEST" "MAIN;OUTPUT;INTO" "LINKS" ${ARGN})
  if(ARG_GUEST AND NOT LANEKEEP_LINUX)
    return()
  endif()
  if(NOT ARG_INTO)
    set(ARG_INTO bin)
  endif()
  add_executable(${target} ${ARG_MAIN})
  target_link_libraries(${target} PRIVATE ${ARG_LINKS})
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ARG_INTO} UNITY_BUILD OFF)
  if(ARG_OUTPUT)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${ARG_OUTPUT})
  endif()
  if((ARG_STATIC OR ARG_GUEST) AND LANEKEEP_LINUX AND NOT LANEKEEP_SANITIZE)
    target_link_options(${target} PRIVATE -static)
  endif()
  add_dependencies(programs ${target})
  install(TARGETS ${target} RUNTIME DESTINATION ${ARG_INTO})
endfunction()

# lanekeep_data(FOLDER file...): copies the files to share/lanekeep/FOLDER, with their modes.
function(lanekeep_data folder)
  foreach(file IN LISTS ARGN)
    get_filename_component(name ${file} NAME)
    set(copy ${PROJECT_BINARY_DIR}/share/lanekeep/${folder}/${name})
    configure_file(${file} ${copy} COPYONLY)
    install(FILES ${copy} DESTINATION share/lanekeep/${folder})
  endforeach()
endfunction()

add_custom_target(generated) # Sources that the build writes, which the linter needs too.
