# A guest takes only static tools, which a build with sanitizers does not have.
if(LANEKEEP_SANITIZE)
  return()
endif()

lanekeep_tests(containers FOLDER system LABEL system LINKS lanekeep_guard lanekeep_cli NEEDS programs)
lanekeep_tests(containers_vm FOLDER slow LABEL slow WHOLE TIMEOUT 6000
  LINKS lanekeep_vm_test_support NEEDS programs)
set_tests_properties(containers_vm PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
