lanekeep_tests(envscrub LINKS lanekeep_envscrub)
lanekeep_tests(envscrub_system FOLDER system LABEL system LINKS lanekeep_envscrub NEEDS lane-envscrub lane)
