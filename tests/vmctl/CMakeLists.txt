lanekeep_tests(vmctl LINKS lanekeep_run)
