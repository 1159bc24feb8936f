lanekeep_tests(policy LINKS lanekeep_record)
