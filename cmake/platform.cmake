# What is built for which system. docs/internals/portability.md has the rules.
string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux LANEKEEP_LINUX)
option(LANEKEEP_HOST_TOOLS "Build lane, lane-evidence and lane-broker, and not the guest tools alone" ON)

if(LANEKEEP_LINUX)
  set(LANEKEEP_FOREIGN_SOURCES "_(posix|darwin)\\.cpp$")
  set(LANEKEEP_GUARD lanekeep_guard) # For the libraries whose *_linux.cpp files use it.
elseif(APPLE)
  set(LANEKEEP_FOREIGN_SOURCES "_linux\\.cpp$")
  set(LANEKEEP_TESTS OFF) # They need lanes in place.
  add_compile_options(-include ${PROJECT_SOURCE_DIR}/common/sys/darwin_names.hpp)
  # Its system types are narrower, and no test has seen what Apple's own compiler warns of.
  add_compile_options(-Wno-conversion -Wno-error)
  # The parts prefer static libraries, for a quick start. Here those would each need a list of others.
  pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
  set(LANEKEEP_RE2 PkgConfig::RE2)
  find_library(LANEKEEP_LIBARCHIVE archive REQUIRED)
  find_library(LANEKEEP_CRYPTO crypto REQUIRED)
  link_libraries(iconv) # On Linux it is part of libc.
else()
  message(FATAL_ERROR "lanekeep builds for Linux and macOS, and not for ${CMAKE_SYSTEM_NAME}")
endif()
