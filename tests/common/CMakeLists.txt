lanekeep_tests(common)
