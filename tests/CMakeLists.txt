find_package(GTest REQUIRED)
find_library(LANEKEEP_RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)

# Optimising the tests themselves would double the build and speed up nothing.
add_compile_options(-O0 -U_FORTIFY_SOURCE -Wno-conversion)

lanekeep_library(lanekeep_test_support FOLDERS support
  LINKS lanekeep_common GTest::gtest GTest::gmock GTest::gtest_main ${LANEKEEP_RAPIDCHECK})
target_compile_definitions(lanekeep_test_support PRIVATE
  LANEKEEP_BUILD_FOLDER="${PROJECT_BINARY_DIR}" LANEKEEP_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

add_custom_target(unit_tests) # The programs of the tests labelled unit.

# lanekeep_tests(NAME [FOLDER dir] [LABEL label] [WHOLE] [TIMEOUT s] [LINKS lib...] [NEEDS program...])
# One test program from the folder's .cpp files; ctest names its tests NAME.Suite.Test.
# Labels: unit (runs no built program; the default), system, vm, and slow (only under `./dev test --all`).
# WHOLE runs the program as a single ctest test, for tests that share something costly, such as a VM.
function(lanekeep_tests name)
  cmake_parse_arguments(ARG "WHOLE" "FOLDER;LABEL;TIMEOUT" "LINKS;NEEDS" ${ARGN})
  set(defaults FOLDER . LABEL unit TIMEOUT 180)
  while(defaults)
    list(POP_FRONT defaults key value)
    if(NOT ARG_${key})
      set(ARG_${key} ${value})
    endif()
  endwhile()
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_FOLDER}/*.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE lanekeep_test_support ${ARG_LINKS})
  if(ARG_NEEDS)
    add_dependencies(${name}_test ${ARG_NEEDS})
  endif()
  if(ARG_LABEL STREQUAL "unit")
    add_dependencies(unit_tests ${name}_test)
  endif()
  set(properties LABELS ${ARG_LABEL} TIMEOUT ${ARG_TIMEOUT})
  if(ARG_WHOLE)
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES ${properties} COST 1000) # The longest start first.
  else()
    # ctest keeps the list that it finds, so a GTEST_FILTER meant for one run must not shorten it.
    gtest_discover_tests(${name}_test TEST_PREFIX ${name}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
      TEST_FILTER * DISCOVERY_TIMEOUT 60 PROPERTIES ${properties})
  endif()
endfunction()

if(NOT LANEKEEP_HOST_TOOLS)
  include(portability/guest_suites.cmake)
  return()
endif()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt lane/*/CMakeLists.txt integrations/*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
