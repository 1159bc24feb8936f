lanekeep_tests(record LINKS lanekeep_record)
