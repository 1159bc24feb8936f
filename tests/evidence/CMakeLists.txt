lanekeep_tests(evidence_rules FOLDER rules LINKS lanekeep_evidence)
lanekeep_tests(evidence LABEL system LINKS lanekeep_evidence NEEDS lane-evidence git_shim)
