lanekeep_tests(live_rules FOLDER rules LINKS lanekeep_relay lanekeep_broker lanekeep_guest)
lanekeep_tests(live LABEL system LINKS lanekeep_agents_test_support NEEDS programs)

# A guest takes only static tools, which a build with sanitizers does not have.
if(NOT LANEKEEP_SANITIZE)
  lanekeep_tests(live_vm FOLDER vm LABEL vm WHOLE TIMEOUT 3000
    LINKS lanekeep_broker_rig lanekeep_vm_test_support NEEDS programs)
  set_tests_properties(live_vm PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
endif()
