lanekeep_tests(recipes LABEL system TIMEOUT 600 LINKS lanekeep_agents_test_support NEEDS programs)
