lanekeep_tests(guard_unit FOLDER unit LINKS lanekeep_guard_cli lanekeep_syscall_policy)
lanekeep_tests(guard LABEL system LINKS lanekeep_guard NEEDS lane-guard)
lanekeep_tests(guard_cli FOLDER cli LABEL system NEEDS programs)
lanekeep_tests(guard_slow FOLDER slow LABEL slow TIMEOUT 1800 NEEDS programs)
