# What every part uses. A library that one part needs is looked up in that part's folder.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_path(LANEKEEP_EXPECTED_INCLUDE tl/expected.hpp REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/platform.cmake)
