lanekeep_library(lanekeep_sys FOLDERS sys)
target_include_directories(lanekeep_sys SYSTEM PUBLIC ${LANEKEEP_EXPECTED_INCLUDE})
target_compile_definitions(lanekeep_sys PRIVATE LANEKEEP_VERSION="${PROJECT_VERSION}")

lanekeep_library(lanekeep_git FOLDERS git secrets LINKS lanekeep_sys)
lanekeep_library(lanekeep_wire FOLDERS wire terminal LINKS lanekeep_sys nlohmann_json::nlohmann_json)

add_library(lanekeep_common INTERFACE)
target_link_libraries(lanekeep_common INTERFACE lanekeep_sys lanekeep_git lanekeep_wire)

add_subdirectory(tar)
# The shim links these two, and must not get the JSON library with them from a unity build.
set_source_files_properties(wire/lane_card.cpp wire/refusal.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
