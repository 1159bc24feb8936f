find_package(SQLite3 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_path(LANEKEEP_TOML_INCLUDE toml++/toml.h REQUIRED)

# From the bottom up. A library links only those above it here.
lanekeep_library(lanekeep_registry FOLDERS registry LINKS lanekeep_host SQLite::SQLite3)
lanekeep_library(lanekeep_transfer FOLDERS workspace/transfer LINKS lanekeep_registry lanekeep_evidence lanekeep_tar)
lanekeep_library(lanekeep_machine FOLDERS machine machine/local machine/lima machine/container
  LINKS lanekeep_transfer lanekeep_lima ${LANEKEEP_GUARD})
lanekeep_library(lanekeep_workspace FOLDERS workspace workspace/worktree workspace/copy
  LINKS lanekeep_transfer ${LANEKEEP_GUARD})
lanekeep_library(lanekeep_relay FOLDERS relay LINKS lanekeep_host ${CMAKE_DL_LIBS})
lanekeep_library(lanekeep_record FOLDERS policy record
  LINKS lanekeep_registry lanekeep_broker lanekeep_envscrub lanekeep_evidence)
lanekeep_library(lanekeep_run FOLDERS run run/afterwards run/turns
  LINKS lanekeep_record lanekeep_relay lanekeep_machine lanekeep_workspace)
lanekeep_library(lanekeep_agents FOLDERS agents agents/packages agents/own LINKS lanekeep_run)
lanekeep_library(lanekeep_images FOLDERS images LINKS lanekeep_run)
lanekeep_library(lanekeep_report FOLDERS report LINKS lanekeep_run)
lanekeep_library(lanekeep_proof FOLDERS proof LINKS lanekeep_host)
lanekeep_library(lanekeep_gate FOLDERS gate LINKS lanekeep_agents lanekeep_proof)
lanekeep_library(lanekeep_cli FOLDERS cli cli/front_door cli/live cli/vm
  LINKS lanekeep_gate lanekeep_images lanekeep_report lanekeep_shim)

lanekeep_program(lane MAIN main.cpp LINKS lanekeep_cli)
if(LANEKEEP_LINUX AND NOT LANEKEEP_SANITIZE) # To load and bind these would take a millisecond of every command.
  target_link_options(lane PRIVATE -static-libstdc++ -static-libgcc)
endif()
lanekeep_program(lane-signer MAIN proof/signer/main.cpp INTO libexec/lanekeep LINKS lanekeep_wire OpenSSL::Crypto)

lanekeep_data(kubernetes machine/container/role.yaml)
lanekeep_data(policy policy/policy.schema.json policy/policy.template.jsonc)
lanekeep_data(agents agents/presets/claude.jsonc agents/presets/codex.jsonc agents/presets/gemini.jsonc
  agents/presets/opencode.jsonc)
