lanekeep_tests(e2e LABEL system NEEDS programs)
