# Every *_posix.cpp. Linked ahead of the libraries, each takes the place of its *_linux.cpp twin.
set(patterns common evidence broker vmctl lane)
list(TRANSFORM patterns REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*_posix.cpp")
file(GLOB_RECURSE twins CONFIGURE_DEPENDS ${patterns})
add_library(posix_twins OBJECT ${twins})
target_link_libraries(posix_twins PUBLIC lanekeep_common)

# The host tools as a Mac gets them, but for the *_darwin.cpp files. They land in build/posix/.
function(posix_program name folder main library)
  add_executable(posix_${name} ${PROJECT_SOURCE_DIR}/${main})
  target_link_libraries(posix_${name} PRIVATE posix_twins ${library})
  set_target_properties(posix_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/posix/${folder} UNITY_BUILD OFF)
endfunction()
posix_program(lane bin lane/main.cpp lanekeep_cli)
posix_program(lane-broker libexec/lanekeep broker/server/main.cpp lanekeep_broker_server)
posix_program(lane-qemu libexec/lanekeep vmctl/qemu/main.cpp lanekeep_lima_qemu)
set(needs programs posix_lane posix_lane-broker posix_lane-qemu)

# The same promises, of both twins.
foreach(twin IN ITEMS linux posix)
  lanekeep_tests(platform_${twin} FOLDER unit)
endforeach()
target_link_libraries(platform_posix_test PRIVATE posix_twins)

add_test(NAME portability.sources COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sources.sh)
set_tests_properties(portability.sources PROPERTIES LABELS unit)

if(NOT LANEKEEP_SANITIZE) # A guest takes only static tools.
  lanekeep_tests(portability FOLDER system LABEL system LINKS lanekeep_lima NEEDS ${needs})
  lanekeep_tests(portability_vm FOLDER vm LABEL slow WHOLE TIMEOUT 3000
    LINKS lanekeep_broker_rig lanekeep_vm_test_support NEEDS ${needs})
  set_tests_properties(portability_vm PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
endif()

foreach(machine IN ITEMS arm64 macos)
  add_test(NAME portability.${machine}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${machine}.sh ${CMAKE_CURRENT_BINARY_DIR}/${machine})
  set_tests_properties(portability.${machine} PROPERTIES LABELS slow TIMEOUT 3000 SKIP_RETURN_CODE 77)
endforeach()
