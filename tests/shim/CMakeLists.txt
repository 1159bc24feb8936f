lanekeep_tests(shim LINKS lanekeep_shim)
lanekeep_tests(shim_system FOLDER system LABEL system LINKS lanekeep_shim NEEDS programs)
lanekeep_tests(shim_lane FOLDER lane LABEL system NEEDS programs)
