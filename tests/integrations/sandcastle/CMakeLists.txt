if(LANEKEEP_SANITIZE)
  return()
endif()

lanekeep_tests(sandcastle LABEL vm WHOLE TIMEOUT 1500
  LINKS lanekeep_agents_test_support lanekeep_vm_test_support NEEDS programs)
set_tests_properties(sandcastle PROPERTIES ENVIRONMENT GTEST_FILTER=Sandcastle.*)
add_test(NAME sandcastle_slow COMMAND sandcastle_test --gtest_filter=SandcastleSlow.*)
set_tests_properties(sandcastle_slow PROPERTIES LABELS slow TIMEOUT 6000)
set_tests_properties(sandcastle sandcastle_slow PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: ")
