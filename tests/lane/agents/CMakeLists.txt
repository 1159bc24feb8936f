lanekeep_tests(agents_rules FOLDER unit LINKS lanekeep_agents lanekeep_broker_server)

lanekeep_library(lanekeep_agents_test_support FOLDERS support LINKS lanekeep_broker_rig)
lanekeep_tests(agents FOLDER system LABEL system TIMEOUT 600 LINKS lanekeep_agents_test_support NEEDS programs)

if(NOT LANEKEEP_SANITIZE)
  lanekeep_tests(agents_vm FOLDER slow LABEL slow WHOLE TIMEOUT 6000
    LINKS lanekeep_agents_test_support lanekeep_vm_test_support NEEDS programs)
  set_tests_properties(agents_vm PROPERTIES RESOURCE_LOCK vm)
endif()
