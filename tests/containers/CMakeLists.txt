# A guest takes only static tools, which a build with sanitizers does not have.
if(LANEKEEP_SANITIZE)
  return()
endif()

lanekeep_tests(containers FOLDER system LABEL system LINKS lanekeep_guard lanekeep_cli NEEDS programs)
lanekeep_tests(containers_vm FOLDER vm LABEL vm WHOLE TIMEOUT 3000 LINKS lanekeep_vm_test_support NEEDS programs)
# The tests of the boundary always run. Those of everyday use wait for --all.
set(everyday Containers.BothBuilders*:Containers.TheWorkTree*:Containers.AnApiClient*:Containers.Compose*)
set_tests_properties(containers_vm PROPERTIES ENVIRONMENT GTEST_FILTER=-${everyday})
add_test(NAME containers_slow COMMAND containers_vm_test --gtest_filter=${everyday})
set_tests_properties(containers_slow PROPERTIES LABELS slow TIMEOUT 6000)
set_tests_properties(containers_vm containers_slow PROPERTIES RESOURCE_LOCK vm SKIP_REGULAR_EXPRESSION "skipped: no VM can run")
