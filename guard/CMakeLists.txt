if(NOT LANEKEEP_LINUX)
  return()
endif()

# libseccomp runs here, once. Building a filter at each start would cost ten times as much as loading one.
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp>=2.5)
lanekeep_library(lanekeep_syscall_policy FOLDERS seccomp LINKS lanekeep_sys PkgConfig::SECCOMP)
add_executable(compile_filters seccomp/main.cpp)
target_link_libraries(compile_filters PRIVATE lanekeep_syscall_policy)

set(filters ${CMAKE_CURRENT_BINARY_DIR}/filters.inc)
add_custom_command(OUTPUT ${filters} COMMAND compile_filters ${filters} DEPENDS compile_filters)
add_custom_target(guard_filters DEPENDS ${filters})
add_dependencies(generated guard_filters)

lanekeep_library(lanekeep_guard FOLDERS . view kernel limits process LINKS lanekeep_common)
target_include_directories(lanekeep_guard PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(lanekeep_guard guard_filters)

lanekeep_library(lanekeep_guard_cli FOLDERS cli LINKS lanekeep_guard)
lanekeep_program(lane-guard MAIN cli/main.cpp GUEST LINKS lanekeep_guard_cli)

lanekeep_data(apparmor apparmor/lanekeep)
