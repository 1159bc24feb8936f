lanekeep_tests(turns_rules FOLDER rules LINKS lanekeep_broker_server)
lanekeep_tests(turns LABEL system LINKS lanekeep_agents_test_support NEEDS programs)

# A guest takes only static tools, which a build with sanitizers does not have.
if(NOT LANEKEEP_SANITIZE)
  lanekeep_tests(turns_vm FOLDER vm LABEL vm WHOLE TIMEOUT 3000
    LINKS lanekeep_agents_test_support lanekeep_vm_test_support NEEDS programs)
  set_tests_properties(turns_vm PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
endif()
