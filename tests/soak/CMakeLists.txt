lanekeep_tests(soak LABEL slow WHOLE TIMEOUT 3600 LINKS lanekeep_agents_test_support lanekeep_broker NEEDS programs)
add_test(NAME soak.short COMMAND soak_test --gtest_filter=-FullSoak.*)
set_tests_properties(soak.short PROPERTIES LABELS system TIMEOUT 600)
