lanekeep_tests(layout)
