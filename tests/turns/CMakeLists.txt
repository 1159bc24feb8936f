lanekeep_tests(turns_rules FOLDER rules LINKS lanekeep_broker_server)
lanekeep_tests(turns LABEL system LINKS lanekeep_agents_test_support NEEDS programs)
