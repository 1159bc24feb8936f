lanekeep_tests(gate LABEL system LINKS lanekeep_gate NEEDS programs)
add_test(NAME gate.every_point COMMAND gate_test --gtest_filter=CommitFaults.*:GateFaults.*:AsGitWould.ForRandom*)
set_tests_properties(gate.every_point PROPERTIES LABELS slow TIMEOUT 7200 ENVIRONMENT LANEKEEP_TEST_EVERY_POINT=1)

# A guest takes only static tools, which a build with sanitizers does not have.
if(NOT LANEKEEP_SANITIZE)
  lanekeep_tests(gate_vm FOLDER vm LABEL vm WHOLE TIMEOUT 3000 LINKS lanekeep_vm_test_support NEEDS programs)
  set_tests_properties(gate_vm PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
endif()
