lanekeep_tests(compat LABEL system LINKS lanekeep_registry NEEDS programs)
