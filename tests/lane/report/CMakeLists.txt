lanekeep_tests(report LABEL system NEEDS programs)
