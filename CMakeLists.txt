cmake_minimum_required(VERSION 3.22)
project(lanekeep VERSION 0.2.0 LANGUAGES CXX)

option(LANEKEEP_SANITIZE "Build with ASan and UBSan; the guest tools are then not static" OFF)
option(LANEKEEP_FUZZ "Instrument for libFuzzer, and build the fuzzers; needs clang" OFF)
option(LANEKEEP_TESTS "Build the tests and benchmarks" ON)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/parts.cmake)

set(parts common shim envscrub guard guest image)
if(LANEKEEP_HOST_TOOLS)
  list(APPEND parts common/host evidence image/builder vmctl broker lane)
endif()
foreach(part IN LISTS parts ITEMS packaging)
  add_subdirectory(${part})
endforeach()

if(LANEKEEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
