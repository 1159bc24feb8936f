# Each file in targets/ is a fuzz target. Any compiler builds them all into the replay test; the `fuzz` preset
# also builds each into a libFuzzer program.
lanekeep_library(lanekeep_fuzz_support FOLDERS support LINKS lanekeep_sys)

lanekeep_tests(fuzz FOLDER replay LINKS lanekeep_fuzz_support lanekeep_shim lanekeep_images lanekeep_broker_server
  lanekeep_gate lanekeep_guest resolv)
file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
target_sources(fuzz_test PRIVATE ${targets})

if(NOT LANEKEEP_FUZZ)
  return()
endif()

add_library(lanekeep_fuzzer_main OBJECT support/fuzzer_main.cpp)
add_custom_target(fuzz_all)

# lanekeep_fuzzer(NAME [SOURCES file...] LINKS lib...)
# SOURCES takes a few files from a library that would take minutes to compile whole.
function(lanekeep_fuzzer name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  list(TRANSFORM ARG_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(fuzz_${name} targets/${name}.cpp ${ARG_SOURCES})
  target_link_libraries(fuzz_${name} PRIVATE lanekeep_fuzzer_main lanekeep_fuzz_support ${ARG_LINKS})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
  add_dependencies(fuzz_all fuzz_${name})
endfunction()

find_package(OpenSSL 3 REQUIRED)

lanekeep_fuzzer(archive LINKS lanekeep_transfer)
lanekeep_fuzzer(commits SOURCES lane/gate/commit_text.cpp lane/run/commits_reply.cpp LINKS lanekeep_sys)
lanekeep_fuzzer(devcontainer SOURCES lane/images/devcontainer.cpp lane/policy/document.cpp LINKS lanekeep_wire)
lanekeep_fuzzer(dns SOURCES guest/dns.cpp LINKS resolv)
lanekeep_fuzzer(git_arguments LINKS lanekeep_shim)
lanekeep_fuzzer(git_config LINKS lanekeep_git)
lanekeep_fuzzer(git_index LINKS lanekeep_evidence)
lanekeep_fuzzer(git_refs LINKS lanekeep_evidence)
lanekeep_fuzzer(globs LINKS lanekeep_evidence)
lanekeep_fuzzer(guard_log LINKS lanekeep_evidence)
lanekeep_fuzzer(http SOURCES broker/server/head.cpp broker/server/message_reader.cpp
  LINKS lanekeep_broker)
lanekeep_fuzzer(policy SOURCES lane/policy/document.cpp lane/policy/parse.cpp lane/policy/policy.cpp
  LINKS lanekeep_broker lanekeep_envscrub lanekeep_evidence lanekeep_registry)
lanekeep_fuzzer(proof LINKS lanekeep_proof)
lanekeep_fuzzer(protocol LINKS lanekeep_relay)
lanekeep_fuzzer(redaction LINKS lanekeep_envscrub)
lanekeep_fuzzer(sign_in SOURCES broker/sign_in.cpp LINKS lanekeep_wire)
lanekeep_fuzzer(snapshot LINKS lanekeep_evidence)
lanekeep_fuzzer(tls_hello SOURCES broker/server/tls_hello.cpp LINKS OpenSSL::SSL)
lanekeep_fuzzer(usage SOURCES broker/server/usage.cpp LINKS lanekeep_wire)
