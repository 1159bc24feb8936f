lanekeep_tests(shim LINKS lanekeep_shim)
lanekeep_tests(shim_system FOLDER system LABEL system LINKS lanekeep_shim NEEDS git_shim lane)
lanekeep_tests(shim_lane FOLDER lane LABEL system NEEDS programs)
