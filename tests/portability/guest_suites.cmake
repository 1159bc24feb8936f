# The guest tools' unit tests, for a build without the host tools.
lanekeep_tests(common FOLDER common)
lanekeep_tests(shim FOLDER shim LINKS lanekeep_shim)
lanekeep_tests(envscrub FOLDER envscrub LINKS lanekeep_envscrub)
lanekeep_tests(guard_unit FOLDER guard/unit LINKS lanekeep_guard_cli lanekeep_syscall_policy)
