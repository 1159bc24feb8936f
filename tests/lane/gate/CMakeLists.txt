lanekeep_tests(gate LABEL system LINKS lanekeep_gate NEEDS programs)

# A guest takes only static tools, which a build with sanitizers does not have.
if(NOT LANEKEEP_SANITIZE)
  lanekeep_tests(gate_vm FOLDER vm LABEL vm WHOLE TIMEOUT 3000 LINKS lanekeep_vm_test_support NEEDS programs)
  set_tests_properties(gate_vm PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
endif()
