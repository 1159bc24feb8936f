if(NOT LANEKEEP_HOST_TOOLS)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(SQLite3 REQUIRED)
# Only SHA-256 is taken from libcrypto. Loading the shared library would add a millisecond to each start.
find_library(LANEKEEP_CRYPTO NAMES libcrypto.a crypto REQUIRED)

lanekeep_library(lanekeep_base FOLDERS base LINKS lanekeep_common ${LANEKEEP_CRYPTO})
lanekeep_library(lanekeep_registry FOLDERS registry LINKS lanekeep_base SQLite::SQLite3)
lanekeep_library(lanekeep_relay FOLDERS relay LINKS lanekeep_base)
lanekeep_library(lanekeep_local FOLDERS provider/local LINKS lanekeep_base lanekeep_evidence ${LANEKEEP_GUARD})
lanekeep_library(lanekeep_run FOLDERS policy record run
  LINKS lanekeep_local lanekeep_registry lanekeep_relay lanekeep_broker lanekeep_envscrub lanekeep_evidence)
lanekeep_data(policy policy/policy.schema.json policy/policy.template.jsonc)

lanekeep_library(lanekeep_cli FOLDERS cli LINKS lanekeep_run lanekeep_shim CLI11::CLI11)

foreach(folder IN ITEMS transfer gate image provider/lima broker agents report)
  add_subdirectory(${folder})
endforeach()

lanekeep_program(lane MAIN main.cpp LINKS lanekeep_cli)
